"""Small models with no symmetry, and their output worked out by brute force."""

import itertools
from collections import Counter

import numpy as np

from bosonlab import Model, Readout, Tile, random_isometry


def bare(modes=5, photons=2, seed=0):
    return Model([Tile(random_isometry(modes, photons, rng=seed), Readout.bare(modes, photons))])


def tiled(tiles=3, modes=5, photons=2, bits=3, keeps="distinct"):
    rng = np.random.default_rng(1)
    readouts = [Readout.parity(rng.integers(0, 2, (modes, bits)), photons) for _ in range(tiles)]
    return Model([Tile(random_isometry(modes, photons, rng=rng), readout, keeps) for readout in readouts])


def outcome_chances(tile, visibility=1.0):
    """Chance of each kept outcome, not renormalised: a double sum over the photons' permutations."""
    V, k = tile.isometry, tile.photons
    orders = list(itertools.permutations(range(k)))
    chances = Counter()
    for modes in itertools.product(range(tile.modes), repeat=k):  # photon i leaves by modes[i]
        if tile.keeps == "all" or len(set(modes)) == k:
            for order in orders:
                moved = sum(order[i] != i for i in range(k))
                term = np.prod(V[modes, range(k)] * V[modes, order].conj()) * visibility ** (moved / 2)
                chances[tuple(sorted(modes))] += term.real
    return dict(chances)


def row_chances(model, visibility=1.0):
    rows = {(0,) * model.bits: 1.0}
    for tile in model.tiles:
        chances, before, rows = outcome_chances(tile, visibility), rows, Counter()
        total = sum(chances.values())
        for bits, chance in zip(tile.readout(np.array(list(chances))), chances.values(), strict=True):
            for row, earlier in before.items():
                rows[tuple((row ^ bits).tolist())] += earlier * chance / total
    return dict(rows)
