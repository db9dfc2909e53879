"""What each level can express: a search for the circuit nearest to a small target in total variation.

It descends on the exact output distribution, with no lift and no samples, so it measures the level and
not the training. Being a local search, it gives an upper bound.
"""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy import linalg, sparse

from bosonlab._checks import Progress
from bosonlab._threads import serial_blas
from bosonlab.born.model import Model
from bosonlab.born.readouts import Readout, ranks
from bosonlab.born.tile import Tile
from bosonlab.born.towers import universal
from bosonlab.born.training.optimiser import Adam
from bosonlab.born.words import all_rows, row_numbers
from bosonlab.optics.isometries import nearest_isometry, random_isometry
from bosonlab.optics.noise import Noise
from bosonlab.optics.parities import estimate_parities, parity_gradient

if TYPE_CHECKING:
    from bosonlab.born.towers.tower import Tower

MAX_BITS = 8
MAX_WORK = 1_000_000  # products in one evaluation of a level
STARTS, STEPS, RATE = 4, 250, 0.15

Output = Callable[[np.ndarray], tuple[np.ndarray, Callable[[np.ndarray], np.ndarray]]]


def best_fits(
    tower: "Tower", target: np.ndarray, progress: Progress | None, random: np.random.Generator
) -> pd.DataFrame:
    if tower.bits > MAX_BITS:
        raise ValueError(f"best_fits takes towers of at most {MAX_BITS} bits, but this one has {tower.bits}.")

    def distance(model: Model) -> float:
        return float(np.abs(model.probabilities() - target).sum() / 2)

    rows: list[tuple] = []
    for index, level in enumerate(tower):
        found: list[tuple[float, str, Model]] = []
        if level.trainable and universal.roaming_modes(level):
            exact = tower[index : index + 1].universal(target)
            found.append((distance(exact), "exact construction", exact))
        else:
            if rows and rows[-1][-1] and level.trainable and tower.nests(index - 1):
                found.append((rows[-1][2], "the level below", tower[index - 1 : index + 1].embed(rows[-1][-1])))
            output = _output(level)
            for attempt in range(STARTS if output else 0):
                if progress:
                    progress((index + attempt / STARTS) / len(tower), f"Level {index + 1}")
                start = random_isometry(level.modes, level.photons, rng=random)
                if found and not attempt:
                    start = nearest_isometry(found[0][2].tiles[0].isometry + 0.1 * start)
                model = Model([Tile(_descend(start, output, target), level)])  # type: ignore[arg-type]
                found.append((distance(model), "search", model))
        best = min(found, key=lambda fit: fit[0], default=(math.nan, "too large to search", None))
        rows.append((level.modes, level.photons, *best))
    columns = ["modes", "photons", "total_variation", "found_by", "model"]
    return pd.DataFrame(rows, pd.RangeIndex(1, len(rows) + 1, name="level"), columns)


def _descend(start: np.ndarray, output: Output, target: np.ndarray) -> np.ndarray:
    adam = Adam([start])
    with serial_blas():
        for step in range(STEPS):
            remaining = (1 + math.cos(math.pi * step / STEPS)) / 2
            chances, gradient = output(adam.isometries[0])
            gaps = chances - target  # |gap| has its corner rounded, ever less
            adam.step([gradient(gaps / np.hypot(gaps, remaining / len(gaps) / 4))], RATE * remaining)
    return adam.isometries[0]


def _output(level: Readout) -> Output | None:
    """Return V ↦ (the rows' probabilities, slopes ↦ gradient), or None if that is too slow."""
    budget = MAX_WORK // (level.photons * 2 ** (level.photons - 1))
    if level.keeps_collisions:
        return _through_parities(level) if max(level.modes, 2**level.bits) <= budget else None
    return _through_outcomes(level) if ranks.count_within(level.modes, level.photons, budget) else None


def _through_parities(level: Readout) -> Output:
    words = all_rows(level.bits) @ np.asarray(level.patterns).T & 1
    transform = linalg.hadamard(len(words)) / len(words)
    return lambda V: (
        transform @ estimate_parities(V, words, None, Noise()).value,
        lambda slopes: parity_gradient(V, words, transform @ slopes, Noise()),
    )


def _through_outcomes(level: Readout) -> Output:
    """Glynn's formula, for every collision-free outcome at once."""
    outcomes = level.outcomes()
    numbers, visits = row_numbers(level(outcomes)), outcomes.ravel()
    gather = sparse.csr_array((np.ones(len(visits)), (visits, np.arange(len(visits)) // level.photons)))
    signs = 1.0 - 2 * all_rows(level.photons)[: 2 ** (level.photons - 1)]
    weights = signs.prod(axis=1)

    def output(V: np.ndarray) -> tuple[np.ndarray, Callable[[np.ndarray], np.ndarray]]:
        sums = V @ signs.T + 1e-100  # never 0, so that a factor can be divided out again
        terms = sums[outcomes.T].prod(axis=0) * weights
        amplitudes = terms.sum(axis=1)
        totals = np.bincount(numbers, np.abs(amplitudes) ** 2, 2**level.bits)
        chances = totals / totals.sum()

        def gradient(slopes: np.ndarray) -> np.ndarray:
            pulls = 2 * (slopes - slopes @ chances)[numbers] / totals.sum() * amplitudes.conj()
            return (gather @ (pulls[:, None] * terms) / sums @ signs).conj()

        return chances, gradient

    return output
