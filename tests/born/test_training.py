import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import bosonlab as bl
from bosonlab.born.baselines import ChowLiu
from bosonlab.born.words import copied_share, row_keys

CHIP = bl.Chip(24, 12, "click", 0.05, 0.9)
STRIPES = bl.examples.bars_and_stripes(3)


def fit(data, **options):
    return bl.fit(data, progress=False, **{"rng": 0} | options)


def times_below_chow_liu(model, train, test):
    ours, theirs = (bl.mmd(method.sample(20_000, rng=1), test).value for method in (model, ChowLiu(train)))
    return theirs / max(ours, 1e-9)


@pytest.fixture(scope="module")
def digits():
    return bl.examples.digits().split(0.7, rng=0)


def test_the_default_model_of_the_digits_is_good_new_and_photonic(digits):
    train, test = digits
    model, known = fit(train), np.sort(row_keys(train.bits))
    assert times_below_chow_liu(model, train, test) > 6
    assert copied_share(model.sample(10_000, rng=2), known) < copied_share(test.bits, known) + 0.1
    assert np.mean(model.history[-5:]) < model.history[0]
    distinct, repeats = np.unique(row_keys(train.bits), return_counts=True)
    assert copied_share(model.tiles[0].readout.patterns, distinct[repeats == 1]) == 0
    assert bl.mmd(model.with_noise(bl.Noise(1, 0)).sample(3000, rng=0), test).value > 0.01


def test_a_model_for_a_chip_fits_it_and_is_good(digits):
    model = fit(digits[0], device=CHIP)
    assert {(tile.modes <= 24, tile.keeps, tile.noise) for tile in model.tiles} == {(True, "distinct", CHIP.noise)}
    assert times_below_chow_liu(model, *digits) > 1.5


@pytest.mark.parametrize(
    "chip", [bl.Chip(12, 6), bl.Chip(2, 1), bl.Chip(8, 4, min_modes=6, min_photons=2), bl.Chip(6, 2, "number", 1, 1)]
)
def test_every_tile_respects_a_small_chip(chip):
    for tile in fit(STRIPES, device=chip, steps=16).tiles:
        assert chip.min_modes <= tile.modes <= chip.modes
        assert chip.min_photons <= tile.photons <= chip.photons
        assert tile.keeps == ("all" if chip.detectors == "number" else "distinct")


def test_no_row_is_impossible_and_the_likelihood_beats_chow_liu():
    train, test = bl.examples.ising().split(rng=0)
    model = fit(train)
    assert model.probabilities().min() > 0
    assert model.log_likelihood(test) > ChowLiu(train).log_likelihood(test)


def test_fit_is_the_trainer_run_to_the_end_and_can_go_on():
    trainer = bl.Trainer(STRIPES, steps=45, rng=3)
    while not trainer.done:
        trainer.step()
        assert trainer.model.bits == 9
    assert trainer.model.to_bytes() == fit(STRIPES, steps=45, rng=3).to_bytes()
    assert trainer.held_out
    trainer.extend(5)
    while not trainer.done:
        trainer.step()
    assert len(trainer.model.history) == 50


def test_the_recorded_seed_makes_the_same_model():
    model = fit(STRIPES, steps=5, rng=None)
    assert fit(STRIPES, steps=5, rng=model.made["seed"]).history == model.history


def test_threads_do_not_change_the_model():
    program = """
import hashlib, numpy as np, bosonlab as bl
rows = np.random.default_rng(0).random((3000, 30)) < np.linspace(0.1, 0.6, 30)
model = bl.fit(rows, steps=50, progress=False, rng=0)
print(hashlib.sha256(model.to_bytes() + model.sample(70_000, rng=0).tobytes()).hexdigest())
"""
    settings = [os.environ | {"BOSONLAB_THREADS": count, "OPENBLAS_NUM_THREADS": count} for count in "12"]
    assert len({subprocess.check_output([sys.executable, "-c", program], env=each) for each in settings}) == 1


def test_an_interrupt_keeps_the_best_model_so_far():
    calls = []

    def words(width, count, rng):
        calls.append(count)
        if len(calls) == 70:
            raise KeyboardInterrupt
        return rng.random((count, width)) < 0.2

    readout = bl.Readout.parity(np.vstack([STRIPES.bits[:20], np.zeros((2, 9), int)]), 2)
    rows = STRIPES.bits[:20]
    model = fit(rows, readout=readout, kernel=bl.Kernel.custom(words))
    assert 50 < len(model.history) < 70
    errors = [bl.mmd(each.sample(5000, rng=0), rows).value for each in (model, fit(rows, readout=readout, steps=0))]
    assert errors[0] < errors[1]


def test_a_start_is_kept_unless_it_is_beaten():
    readout = bl.Readout.parity(np.eye(6, dtype=int), 2)
    true = bl.Model([bl.Tile(bl.random_isometry(6, 2, rng=0), readout)])
    model = fit(true.sample(50_000, rng=0), start=true, steps=3, rate=0.45)
    np.testing.assert_array_equal(model.tiles[0].isometry, true.tiles[0].isometry)


def test_many_photons_train_on_gurvits_estimates():
    readout = bl.Readout.parity(np.vstack([np.eye(9, dtype=int), np.zeros((21, 9), int)]), 12)
    history = fit(STRIPES, readout=readout, steps=60).history
    assert np.mean(history[-10:]) < 0.8 * np.mean(history[:3])


def test_signs_give_the_same_model_and_come_back_as_signs():
    ones, signs = fit(STRIPES.bits, steps=5), fit(2 * STRIPES.bits.astype(int) - 1, steps=5)
    np.testing.assert_array_equal(signs.decode(signs.sample(50, rng=0)), 2 * ones.sample(50, rng=0).astype(int) - 1)


@pytest.mark.parametrize(
    "rows",
    [np.zeros((9, 5), int), np.ones((4, 1), int), np.arange(40)[:, None] % 4 == [0, 1, 7]],
    ids=["all equal", "one bit", "a constant column"],
)
def test_odd_tables_get_a_sensible_model(rows):
    samples = fit(rows).sample(4000, rng=0)
    np.testing.assert_allclose(samples.mean(axis=0), rows.mean(axis=0), atol=0.12)


def test_going_on_reads_the_table_with_the_models_encoding():
    table = pd.DataFrame({"size": np.arange(200) / 7, "kind": ["a", "b"] * 100})
    model = fit(table, steps=2)
    assert fit(table[:50], start=model, steps=2).encoding == model.encoding


@pytest.mark.parametrize(
    ("data", "options", "cause"),
    [
        ([[0, 1]], {}, "at least 4 rows"),
        ([[0, 2]] * 9, {}, "only 0 and 1"),
        (STRIPES, {"readout": bl.Readout.rank(9, 2, bits=5)}, "5 bits, but the data is 9"),
        (STRIPES, {"readout": "parity"}, "must be a Readout"),
        (STRIPES, {"lift": "stochastic"}, "does not apply"),
        (STRIPES, {"kernel": 7}, "On 9 bits"),
        (STRIPES, {"steps": -1}, "steps"),
        (STRIPES, {"loss": "post-selected"}, "keeps every shot"),
        (STRIPES, {"readout": bl.Readout.rank(33, 2, bits=9), "device": CHIP}, "does not fit the device"),
        (STRIPES, {"rng": "seed"}, "rng"),
    ],
)
def test_bad_input_names_its_cause(data, options, cause):
    with pytest.raises(ValueError, match=cause):
        fit(data, **options)
