"""Slow, obvious optics: the textbook definitions that the kernels are tested against."""

import itertools
import math
from collections import defaultdict

import numpy as np

THIRDS = np.array([[1, 2, 2], [2, 1, -2], [2, -2, 1]]) / 3
SPLITTER = np.array([[1, 1], [1, -1]]) / np.sqrt(2)


def permanent(A):
    rows = range(len(A))
    return sum(math.prod(A[i][order[i]] for i in rows) for order in itertools.permutations(rows))


def distribution(V, transmittance=1.0, indistinguishability=1.0):
    """Outcome -> probability, from photons with explicit internal states and a loss mode each."""
    modes, photons = V.shape
    overlap = math.sqrt(indistinguishability)
    state = {(): 1.0}  # a polynomial in creation operators, one for each (mode, internal state)
    for photon in range(photons):
        routes = {(-1, photon + 1): math.sqrt(1 - transmittance)}
        for mode in range(modes):
            routes[mode, 0] = V[mode, photon] * math.sqrt(transmittance * overlap)
            routes[mode, photon + 1] = V[mode, photon] * math.sqrt(transmittance * (1 - overlap))
        grown = defaultdict(complex)
        for (monomial, amplitude), (route, factor) in itertools.product(state.items(), routes.items()):
            if factor:
                grown[tuple(sorted((*monomial, route)))] += amplitude * factor
        state = grown
    probabilities = defaultdict(float)
    for monomial, amplitude in state.items():
        norm = math.prod(math.factorial(monomial.count(route)) for route in set(monomial))
        probabilities[tuple(mode for mode, _ in monomial)] += abs(amplitude) ** 2 * norm
    return dict(probabilities)


def post_selected(probabilities):
    kept = {key: p for key, p in probabilities.items() if key[0] >= 0 and len(set(key)) == len(key)}
    return {key: p / sum(kept.values()) for key, p in kept.items()}


def parities(probabilities, words):
    def sign(word, outcome):
        return (-1) ** sum(int(word[mode]) for mode in outcome if mode >= 0)

    return np.array([sum(p * sign(word, outcome) for outcome, p in probabilities.items()) for word in words])


def slope_along(function, V, direction, step=1e-6):
    return (function(V + step * direction) - function(V - step * direction)) / (2 * step)
