import itertools

import numpy as np
import pytest

import born_truth as truth
import bosonlab as bl
import optics_truth
from bosonlab.born.training import loss as losses
from bosonlab.born.training.centres import Centres, as_signs
from bosonlab.born.training.flips import flip_isometry, flip_readouts, sharpness
from bosonlab.born.training.optimiser import Adam
from bosonlab.born.words import SlicedRows, Words, all_rows
from bosonlab.optics.isometries import complex_normal


def every_word(bits, rate):
    masks = all_rows(bits)
    weights = masks.sum(axis=1, dtype=int)
    return Words(
        np.append(0, weights.cumsum()), masks.nonzero()[1], rate**weights * (1 - rate) ** (bits - weights), bits
    )


@pytest.mark.parametrize("bits", [4, 10])  # tiles that touch few bits take another path
def test_the_loss_is_the_true_mmd_and_its_gradient_is_right(bits, monkeypatch):
    monkeypatch.setattr(losses, "_ACCEPTANCE_PRICE", 0)
    model, rng = truth.mixed_model(bits), np.random.default_rng(0)
    rows, isometries = (rng.integers(2, size=(30, bits), dtype=np.uint8), [tile.isometry for tile in model.tiles])

    def loss(isometries):
        return losses.Loss(model.tiles, True)(isometries, every_word(bits, 0.2), SlicedRows.of(rows), rng)

    emitted = truth.distribution(model)
    support, chances = list(emitted), np.array(list(emitted.values()))
    right = chances @ truth.kernel_matrix(support, support, 0.2) @ chances
    right += (truth.kernel_matrix(rows, rows, 0.2).sum() - 30) / 30 / 29
    right -= 2 * chances @ truth.kernel_matrix(support, rows, 0.2).mean(axis=1)
    value, gradients = loss(isometries)
    assert value == pytest.approx(right)
    for at, G in enumerate(gradients):
        direction = complex_normal(G.shape, rng)
        slope = optics_truth.slope_along(
            lambda V, at=at: loss([*isometries[:at], V, *isometries[at + 1 :]])[0], isometries[at], direction
        )
        assert np.vdot(G, direction).real == pytest.approx(slope, rel=1e-5)


def test_adam_stays_on_the_isometries_and_finds_the_nearest_one():
    goal, adam = bl.random_isometry(7, 3, rng=0), Adam([bl.random_isometry(7, 3, rng=1)])
    for step in range(400):
        adam.step([adam.isometries[0] - goal], 0.1 * (1 - step / 400))
    np.testing.assert_allclose(adam.isometries[0].conj().T @ adam.isometries[0], np.eye(3), atol=1e-12)
    np.testing.assert_allclose(adam.isometries[0], goal, atol=1e-3)


def test_centres_lower_the_true_mmd_and_avoid_barred_rows():
    rng, blur = np.random.default_rng(0), np.linspace(0.85, 0.95, 8)
    rows = (rng.random((40, 8)) < np.linspace(0.1, 0.9, 8)).astype(np.uint8)
    centres, space = Centres(as_signs(rows[:24] ^ 1), rows, {0.2: 1.0}), all_rows(8)

    def true_error():
        chances = ((1 + blur * centres.signs[:, None] * as_signs(space)) / 2).prod(axis=2).mean(axis=0)
        across = truth.kernel_matrix(space, rows, 0.2).mean(axis=1)
        return chances @ truth.kernel_matrix(space, space, 0.2) @ chances - 2 * chances @ across

    errors = [true_error()]
    for _ in range(8):
        centres.refine(blur, as_signs(rows), np.full(40, 1 / 40), rng)
        errors.append(true_error())
    assert centres.error(blur, as_signs(rows), {0.2: 1.0}) == pytest.approx(errors[-1], rel=1e-5)
    assert errors[-1] + truth.kernel_matrix(rows, rows, 0.2).mean() < 0.03 < errors[0] - errors[-1]
    assert not any(np.array_equal(a, b) for a, b in itertools.product(centres.signs < 0, rows))


@pytest.mark.parametrize("meet", [False, True])
def test_a_flip_tile_can_make_any_pattern_at_about_its_rates(meet):
    rng, rates = np.random.default_rng(0), np.linspace(0.01, 0.06, 6)
    (readout,) = flip_readouts(rng.random((50, 6)) < 0.2, 24, 3)
    tile = bl.Tile(flip_isometry(readout, rates, meet, rng), readout)
    assert bl.Model([tile]).probabilities().min() > 0
    np.testing.assert_allclose((1 - sharpness([tile])) / 2, rates, atol=0.015)
