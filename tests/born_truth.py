"""Slow, obvious Born machines, and small models that between them use every kind of tile."""

import itertools
from collections import defaultdict

import numpy as np

import bosonlab as bl
import optics_truth


def parity_tile(modes, photons, bits, seed, keeps=None, noise=None):
    rng = np.random.default_rng(seed)
    readout = bl.Readout.parity(rng.integers(2, size=(modes, bits)), photons)
    return bl.Tile(bl.random_isometry(modes, photons, rng=rng), readout, keeps, noise)


def mixed_model(bits=4):
    tiles = [
        parity_tile(11, 1, bits, 0, noise=bl.Noise(0.8, 1)),
        parity_tile(4, 3, bits, 1, noise=bl.Noise(0.3, 0.7)),
        parity_tile(4, 2, bits, 2, "distinct", bl.Noise(0.1, 0.8)),
    ]
    return bl.Model(tiles)


def distribution(model):
    """Row -> probability, by summing over every combination of the tiles' outcomes."""
    total = {(0,) * model.bits: 1.0}
    for tile in model.tiles:
        shots = optics_truth.distribution(tile.isometry, tile.noise.transmittance, tile.noise.indistinguishability)
        shots = optics_truth.post_selected(shots) if tile.keeps == "distinct" else shots
        grown = defaultdict(float)
        for (row, p), (bits, q) in itertools.product(
            total.items(), zip(tile.readout(list(shots)), shots.values(), strict=True)
        ):
            grown[tuple((bits ^ np.array(row)).tolist())] += p * q
        total = grown
    return dict(total)


def kernel_matrix(first, second, rate):
    return (1 - 2 * rate) ** (np.asarray(first)[:, None] != np.asarray(second)).sum(axis=2)
