"""Outcomes (sorted lists of output modes), listed in full with their exact probabilities."""

import math

import numpy as np
from numpy.typing import ArrayLike

from bosonlab._threads import slices
from bosonlab.optics._listing import add_photon, divide_by_repeats, fill_outcomes
from bosonlab.optics.isometries import as_isometry
from bosonlab.optics.noise import Noise, as_noise
from bosonlab.optics.permanents import permanents
from bosonlab.optics.postselection import SignPairs, pair_count

MAX_OUTCOMES = 5_000_000
MAX_WORK = 2e10  # complex products


def outcome_count(modes: int, photons: int, collisions: bool = True) -> int:
    """Return the number of outcomes, exactly.

    >>> outcome_count(70, 35, collisions=False)
    112186277816662845432
    """
    return math.comb(int(modes) + (int(photons) - 1) * collisions, photons)


def all_outcomes(modes: int, photons: int, collisions: bool = True) -> np.ndarray:
    """Return every outcome, as a (count, photons) array in lexicographic order."""
    count = outcome_count(modes, photons, collisions)
    if count > MAX_OUTCOMES or count * photons > 10 * MAX_OUTCOMES:
        raise _too_many(modes, photons, count)
    outcomes = np.empty((count, photons), np.int64)
    fill_outcomes(int(modes), int(not collisions), outcomes)
    return outcomes


def can_enumerate(modes: int, photons: int, noise: Noise, collisions: bool = True) -> bool:
    """Say whether `outcome_distribution` will answer."""
    if (
        0 < noise.overlap < 1
        and outcome_count(modes, photons, collisions) * photons * pair_count(photons) > MAX_WORK / 20
    ):
        return False
    widest = outcome_count(modes, photons if collisions else min(photons, (modes + 1) // 2), collisions)
    return widest <= MAX_OUTCOMES and widest * photons <= 10 * MAX_OUTCOMES


def collision_free(outcomes: np.ndarray) -> np.ndarray:
    """Return the mask of the sorted outcomes in which every photon arrives, in a mode of its own."""
    kept = outcomes[:, 0] >= 0
    for photon in range(1, outcomes.shape[1]):
        kept &= outcomes[:, photon] != outcomes[:, photon - 1]
    return kept


def tally(shots: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the different rows of whole numbers, in order, and how often each occurs."""
    shots = shots[np.lexsort(shots.T[::-1])]
    firsts = np.flatnonzero(np.diff(shots, axis=0, prepend=shots[:1] - 1).any(axis=1))
    return shots[firsts], np.diff(firsts, append=len(shots))


def outcome_probabilities(V: np.ndarray, outcomes: np.ndarray, noise: Noise) -> np.ndarray:
    """Return the chance that a shot gives each sorted outcome of k photons."""
    photons = V.shape[1]
    if noise.overlap == 1:
        size, weigh = 2**20 // photons**2, lambda rows: np.abs(permanents(V[rows])) ** 2
    elif noise.overlap == 0:
        size, weigh = 2**20 // photons**2, lambda rows: permanents(np.abs(V[rows]) ** 2)
    else:
        size, weigh = 2**16 // pair_count(photons), SignPairs(V, noise).weigh
    probabilities = np.empty(len(outcomes))
    for rows in slices(len(outcomes), max(size, 1)):
        probabilities[rows] = weigh(outcomes[rows])
    return _as_chances(probabilities, outcomes, noise)


def _as_chances(weights: np.ndarray, outcomes: np.ndarray, noise: Noise) -> np.ndarray:
    divide_by_repeats(np.ascontiguousarray(outcomes, np.int64), weights)
    return np.maximum(weights, 0) * noise.transmittance ** outcomes.shape[1]


def _all_permanents(V: np.ndarray, collisions: bool) -> tuple[np.ndarray, np.ndarray]:
    """Return every outcome and its permanent. Adding a photon at a time costs k products an outcome, not k·2^k."""
    modes, photons = V.shape
    later, values = np.ones((photons + 1, modes), np.int64), np.ones(1, V.dtype)
    for count, column in enumerate(np.ascontiguousarray(V.T), 1):
        above = later[count - 1, :-1] if collisions else later[count - 1, 1:]
        later[count] = np.append(np.cumsum(above[::-1])[::-1], 0)
        outcomes, smaller = all_outcomes(modes, count, collisions), values
        add_photon(column, outcomes, later, smaller, values := np.empty(len(outcomes), V.dtype))
    return outcomes, values


def outcome_distribution(
    V: ArrayLike, noise: Noise | None = None, *, collisions: bool = True
) -> tuple[np.ndarray, np.ndarray]:
    """Return every outcome in which all k photons arrive, and the chance that a shot gives it.

    The chances are not renormalised: with loss, or without `collisions`, they add up to the share of shots kept.

    >>> U = np.array([[1, 2, 2], [2, 1, -2], [2, -2, 1]]) / 3
    >>> outcomes, probabilities = outcome_distribution(U[:, :2], collisions=False)
    >>> outcomes.tolist(), (81 * probabilities).round().tolist()
    ([[0, 1], [0, 2], [1, 2]], [25.0, 4.0, 4.0])
    """
    V, noise = as_isometry(V), as_noise(noise)
    modes, photons = V.shape
    if not can_enumerate(modes, photons, noise, collisions):
        raise _too_many(modes, photons, outcome_count(modes, photons, collisions))
    if 0 < noise.overlap < 1:
        outcomes = all_outcomes(modes, photons, collisions)
        return outcomes, outcome_probabilities(V, outcomes, noise)
    outcomes, values = _all_permanents(V if noise.overlap else np.abs(V) ** 2, collisions)
    return outcomes, _as_chances(values.real**2 + values.imag**2 if noise.overlap else values, outcomes, noise)


def colliding_pairs(V: ArrayLike, noise: Noise | None = None) -> float:
    """Return the expected number of pairs of photons that share a mode. One minus it bounds the acceptance."""
    intensities, noise = np.abs(as_isometry(V)) ** 2, as_noise(noise)
    pairs = (intensities.sum(axis=1) ** 2).sum() - (intensities**2).sum()
    return float(pairs * noise.transmittance**2 * (1 + noise.indistinguishability) / 2)


def _too_many(modes: int, photons: int, count: int) -> ValueError:
    return ValueError(
        f"{photons} photons in {modes} modes have about 10^{math.log10(count):.1f} outcomes, too many to list "
        f"(the limit is {MAX_OUTCOMES:,}, and lower for many or noisy photons). "
        "Draw samples instead, with sample_photons or model.sample."
    )
