"""Flip tiles: small circuits that each flip a few related bits of a row. This design is ours.

A tile has a dark mode for each photon, a mode for each of its bits and a mode for each pair of them. Three
photons can then make any pattern on six bits, in 24 modes, so no row is impossible.
"""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from bosonlab.born.baselines import mutual_information, pair_counts
from bosonlab.born.readouts import Readout
from bosonlab.born.tile import Tile
from bosonlab.born.training.loss import Loss
from bosonlab.born.words import Words
from bosonlab.optics.isometries import nearest_isometry


def flip_readouts(residuals: np.ndarray, modes: int, photons: int, least_modes: int = 1) -> list[Readout]:
    """Return readouts that between them cover every bit, grouping bits whose `residuals` go together."""
    width = residuals.shape[1]
    size = max(size for size in range(1, 2 * photons + 1) if size == 1 or photons + size * (size + 1) // 2 <= modes)
    links = mutual_information(pair_counts(residuals), len(residuals))
    np.fill_diagonal(links, 0)
    free, readouts = np.ones(width, bool), []
    for seed in np.argsort(-links.max(axis=1), kind="stable"):
        if not free[seed]:
            continue
        group, free[seed] = [seed], False
        while len(group) < size and free.any():
            group.append(np.where(free, (links[group] ** 2).sum(axis=0), -1).argmax())
            free[group[-1]] = False
        subsets = [*combinations(group, 1), *combinations(group, 2)]
        patterns = np.zeros((max(photons + len(subsets), least_modes), width), np.uint8)
        for mode, subset in enumerate(subsets, photons):
            patterns[mode, subset] = 1
        readouts.append(Readout.parity(patterns, photons))
    return readouts


def is_flip_readout(readout: Readout) -> bool:
    """Say whether the readout begins as `flip_readouts` makes them: dark modes, then one for each of its bits."""
    if (patterns := readout.patterns) is None or readout.photons == 1:
        return False
    expected = [0] * readout.photons + [1] * int(patterns.any(axis=0).sum())
    return patterns.sum(axis=1)[: len(expected)].tolist() == expected


def flip_isometry(readout: Readout, rates: np.ndarray, meet: bool, rng: np.random.Generator) -> np.ndarray:
    """Return a circuit that flips each of the readout's bits at about its rate.

    Each photon mostly stays in a home mode, a dark one. If they `meet`, two photons instead cross on a
    splitter between a dark mode and a bright one. They leave together (the Hong-Ou-Mandel effect), so the bright
    mode's pattern cancels, and the tile works only because they interfere.
    """
    patterns, photons = readout.patterns, readout.photons
    assert patterns is not None
    support = np.flatnonzero(patterns.any(axis=0))
    patterns, each = patterns[:, support], (1 - (1 - 2 * rates[support]) ** (1 / photons)) / 2
    homes = np.arange(photons)
    if meet:
        homes[1] = photons + int((patterns[photons : photons + len(support)] @ each).argmax())
    chances = np.empty((readout.modes, photons))
    for photon, home in enumerate(homes):
        flipped = patterns ^ patterns[home]
        chances[:, photon] = np.where(flipped, each / (1 - each), 1).prod(axis=1)
        chances[~flipped.any(axis=1) | np.isin(np.arange(readout.modes), homes), photon] = 0
        chances[home, photon] = 1
    V = np.sqrt((chances + 1e-5) / chances.sum(axis=0)) * np.exp(2j * np.pi * rng.random(chances.shape))
    V = nearest_isometry(V)
    if meet:
        angle = np.arccos(np.sqrt(2 * each.max())) / 2  # just off balance, so that they part at the right rate
        V[:, :2] = V[:, :2] @ np.array([[np.cos(angle), np.sin(angle)], [np.sin(angle), -np.cos(angle)]])
    return V


def sharpness(tiles: Sequence[Tile]) -> np.ndarray:
    """Return 1 − 2·(the chance that the tiles flip it) for each bit."""
    return Loss(tiles, True).parities([tile.isometry for tile in tiles], Words.single_bits(tiles[0].readout.bits))[0]
