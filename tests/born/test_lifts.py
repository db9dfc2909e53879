"""Training through readouts and lifts."""

import itertools

import numpy as np
import pytest

import bosonlab as bl
from bosonlab.born.lifts import LIFTS
from goodness import p_value

ROWS = np.array([[0, 0, 1, 1]] * 300 + [[1, 1, 1, 1]] * 100, np.uint8)
TARGET = np.bincount([3, 3, 3, 15], minlength=16) / 4
READOUTS = [
    bl.Readout.rank(9, 2, bits=4),
    bl.interpolation_tower(4)[0],
    bl.interpolation_tower(4)[1],
    bl.bleed_tower(4)[2],
    bl.bleed_tower(4, star="0011")[2],
    bl.parity_tower(4)[1],
    bl.Readout.parity(["0000", "0011", "1100", "0000"], 2),
    bl.Readout.from_function(lambda outcome: 3 * outcome[1] % 16, 6, 2, bits=4),
    bl.Readout.from_table({(0, 1): "0011", (0, 2): "1111"}, modes=4, default="0000"),
]


def fit(data, **options):
    return bl.fit(data, **{"progress": False, "rng": 0} | options)


def total_variation(model, target):
    return np.abs(model.probabilities() - target).sum() / 2


@pytest.mark.parametrize("readout", READOUTS, ids=str)
def test_every_readout_trains_saves_and_loads(readout, tmp_path):
    model = fit(ROWS, readout=readout, steps=60)
    assert total_variation(model, TARGET) < 0.15
    loaded = bl.load(model.save(tmp_path / "model.npz"))
    assert loaded.tiles[0].readout == readout
    assert np.array_equal(loaded.sample(200, rng=1), model.sample(200, rng=1))


def test_a_bare_model_learns_a_random_sampler(tmp_path):
    bare = bl.Readout.bare(8, 2)
    truth = bl.Model([bl.Tile(bl.random_isometry(8, 2, rng=0), bare)])
    rows = truth.sample(20_000, rng=1)
    models = [fit(rows, readout=bare, rng=seed, steps=200) for seed in range(5)]
    assert min(total_variation(model, truth.probabilities()) for model in models) < 0.05
    assert bl.load(models[0].save(tmp_path / "bare.npz")).tiles[0].readout == bare


@pytest.mark.parametrize("loss", ["all-shots", "post-selected"])
@pytest.mark.parametrize("lift", LIFTS)
def test_each_lift_improves_on_its_start_with_either_loss(lift, loss):
    rows = np.array([[0, 0, 0, 1], [0, 1, 1, 0], [1, 1, 0, 1]] * 100)
    target = np.bincount([1, 6, 13], minlength=16) / 3
    options = {"readout": bl.Readout.rank(8, 2, bits=4), "lift": lift, "loss": loss}
    model = fit(rows, steps=80, **options)
    assert (model.made["lift"], model.made["loss"]) == (lift, loss)
    assert total_variation(model, target) < 0.85 * total_variation(fit(rows, steps=0, **options), target)


def test_the_guided_lift_follows_the_model():
    level = bl.Readout.rank(4, 2, bits=2)  # the row 01 has the ranks 1 and 5
    model = bl.Model([bl.Tile(bl.random_isometry(4, 2, rng=3), level)])
    V = model.tiles[0].isometry
    a, b = (abs(V[i, 0] * V[j, 1] + V[i, 1] * V[j, 0]) ** 2 for i, j in [(0, 2), (2, 3)])
    first = np.mean([sum(draws) * a / (sum(draws) * (a - b) + 8 * b) for draws in itertools.product([0, 1], repeat=8)])
    expected, rows = {(0, 2): first, (2, 3): 1 - first}, [[0, 1]] * 20_000
    assert p_value(level.lift(rows, "guided", model, rng=0), expected) > 1e-4
    assert p_value(level.lift(rows, "stochastic", rng=0), expected) < 1e-9


def test_a_trained_model_emits_its_post_selected_distribution():
    model = fit(np.eye(4)[[0, 1, 2, 3] * 20], readout=bl.bleed_tower(4)[2], lift="stochastic", steps=10)
    rows, tile = list(itertools.product([0, 1], repeat=4)), model.tiles[0]
    assert p_value(model.sample(20_000, rng=1), dict(zip(rows, model.probabilities(), strict=True))) > 1e-4
    kept = tile.readout.accepts(bl.sample_photons(tile.isometry, 20_000, rng=2))
    assert tile.acceptance.value == pytest.approx(kept.mean(), abs=0.015)


def test_unreachable_rows_stop_the_fit():
    with pytest.raises(ValueError, match=r"100 of the 400 rows.*level 2"):
        fit(ROWS, readout=bl.bleed_tower(4)[0])
    with pytest.raises(ValueError, match="100 of the 400 rows"):
        fit(ROWS, readout=bl.Readout.bare(4, 2))


def test_many_photons_train_on_the_gurvits_loss_but_cannot_be_guided():
    rows, level = np.random.default_rng(0).integers(2, size=(40, 160)), bl.interpolation_tower(160)[0]
    model = fit(rows, readout=level, lift="stochastic", steps=12)
    assert model.made["loss"] == "all-shots"
    assert np.isfinite(model.history).all()
    with pytest.raises(ValueError, match="stochastic"):
        fit(rows, readout=level, lift="guided")


def test_climbing_starts_where_every_row_is_reached():
    tower = bl.bleed_tower(4)
    models = tower.climb(ROWS, steps=30, progress=False, rng=0)
    assert {index: model.tiles[0].readout for index, model in models.items()} == dict(list(enumerate(tower))[1:])
    assert max(total_variation(model, TARGET) for model in models.values()) < 0.1


def test_training_from_an_embedded_model_uses_the_new_modes():
    tower, rows = bl.parity_tower(4), np.array([[0, 0, 0, 0], [1, 1, 1, 1]] * 200)
    below = fit(rows[::2], readout=tower[0], steps=30)
    start = tower.embed(tower.embed(tower.embed(below)))
    target = np.bincount([0, 15]) / 2
    assert total_variation(start, target) > 0.49
    assert total_variation(fit(rows, start=start, steps=150), target) < 0.1
