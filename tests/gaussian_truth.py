"""Slow, obvious definitions, to test the Gaussian code against."""

import itertools
import math
from fractions import Fraction

import numpy as np


def moment(index, cov, mean=None):
    """The loop hafnian, as an exact sum over every way to pair factors or leave them single."""

    def pairings(factors):
        if not factors:
            return Fraction(1)
        first, *rest = factors
        single = Fraction(float(mean[first])) * pairings(rest) if mean is not None else 0
        return single + sum(
            Fraction(float(cov[first][other])) * pairings(rest[:place] + rest[place + 1 :])
            for place, other in enumerate(rest)
        )

    return pairings([variable for variable, power in enumerate(index) for _ in range(power)])


def chance(index, cov, mean=None):
    """The probability of a photon pattern, from its definition."""
    cov, loops = np.asarray(cov), np.zeros(len(cov)) if mean is None else np.asarray(mean)
    one = np.eye(len(cov))
    vacuum = math.sqrt(np.linalg.det(one - cov @ cov)) * math.exp(-loops @ np.linalg.solve(one - cov, loops))
    return vacuum * float(moment(index, cov, mean)) ** 2 / math.prod(map(math.factorial, index))


def indices(variables, degree):
    return [index for index in itertools.product(range(degree + 1), repeat=variables) if sum(index) <= degree]


def odd_product(number):
    """number!!, for an odd number."""
    return math.prod(range(1, number + 1, 2))


def random_covariance(size, seed):
    factor = np.random.default_rng(seed).normal(size=(size, size))
    return factor @ factor.T / size
