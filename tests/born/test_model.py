import itertools

import numpy as np
import pandas as pd
import pytest

import born_truth as truth
import bosonlab as bl
import optics_truth
from goodness import p_value


def as_vector(distribution, bits):
    return np.array([distribution.get(row, 0) for row in itertools.product((0, 1), repeat=bits)])


MODELS = {
    "three tiles": truth.mixed_model,
    "lossy": lambda: bl.Model([truth.parity_tile(5, 3, 4, 0, noise=bl.Noise(0.6, 0.9))]),
    "clicks": lambda: bl.Model([truth.parity_tile(5, 3, 4, 0, "distinct", bl.Noise(0.05, 0.9))]),
    "rank": lambda: bl.Model([bl.Tile(bl.random_isometry(6, 3, rng=0), bl.Readout.rank(6, 3, bits=4))]),
}


@pytest.mark.parametrize("name", MODELS)
def test_probabilities_and_samples_equal_brute_force(name):
    model = MODELS[name]()
    right = truth.distribution(model)
    np.testing.assert_allclose(model.probabilities(), as_vector(right, 4), atol=1e-13)
    assert p_value(model.sample(70_000, rng=0), right) > 1e-3


def test_the_chi_square_test_rejects_a_model_that_ignores_what_a_tile_keeps():
    wrong = bl.Model([truth.parity_tile(5, 3, 4, 0, "all", bl.Noise(1, 0.9))])
    assert p_value(wrong.sample(70_000, rng=0), truth.distribution(MODELS["clicks"]())) < 1e-6


def test_collisions_are_dropped_and_the_rest_renormalised():
    tile = bl.Tile(optics_truth.THIRDS[:, :2], bl.Readout.bare(3, 2))
    assert tile.acceptance.value == pytest.approx(33 / 81)
    np.testing.assert_allclose(33 * bl.Model([tile]).probabilities()[[0b110, 0b101, 0b011]], [25, 4, 4])
    assert bl.Model([tile]).with_noise(bl.Noise(0.5)).tiles[0].acceptance.value == pytest.approx(33 / 81 / 4)
    assert bl.Model([tile]).log_likelihood([[1, 1, 1]]) == -np.inf


def test_a_sampled_acceptance_agrees_with_enumeration():
    tile = bl.Tile(bl.random_isometry(17, 9, rng=0), bl.Readout.bare(17, 9))
    exact = bl.outcome_distribution(tile.isometry, collisions=False)[1].sum()
    assert abs(tile.acceptance.value - exact) < 4 * tile.acceptance.standard_error < exact


def test_a_tiny_acceptance_is_refused():
    model = bl.Model([bl.Tile(optics_truth.SPLITTER, bl.Readout.bare(2, 2))])
    for call in (lambda: model.sample(5), model.probabilities):
        with pytest.raises(ValueError, match="acceptance"):
            call()


def test_many_photons_get_probabilities_from_their_parities():
    model = bl.Model([truth.parity_tile(40, 9, 3, 0, noise=bl.Noise(0.15, 1))])
    assert not model.tiles[0].listable
    right = dict(zip(itertools.product((0, 1), repeat=3), model.probabilities(), strict=True))
    assert p_value(model.sample(50_000, rng=0), right) > 1e-3


def test_samples_and_probabilities_are_taken_after_repair():
    data = bl.read_table(pd.DataFrame({"colour": ["red", "green", "blue"] * 5, "on": [True, False, True] * 5}))
    model = bl.Model([truth.parity_tile(6, 2, 3, 0)], data.encoding)
    rows, chances = model.sample(20_000, rng=0), model.probabilities()
    assert np.array_equal(rows, data.encoding.repair(rows))
    assert set(model.decode(rows).colour) <= {"red", "green", "blue"}
    assert p_value(rows, dict(zip(itertools.product((0, 1), repeat=3), chances, strict=True))) > 1e-3


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: bl.Tile(np.eye(4)[:, :2], bl.Readout.bare(3, 2)), "modes × photons"),
        (lambda: bl.Tile(np.eye(3)[:, :2], bl.Readout.bare(3, 2), "all"), "keeps"),
        (lambda: bl.Model([]), "at least one Tile"),
        (lambda: bl.Model([truth.parity_tile(4, 2, 3, 0), truth.parity_tile(4, 2, 5, 0)]), "3 bits.*gives 5"),
        (lambda: truth.mixed_model(21).probabilities(), "model.sample"),
        (lambda: truth.mixed_model().sample(10**12), "count"),
        (lambda: bl.Model([truth.parity_tile(70, 60, 3, 0)]).sample(1), "At most 30"),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()
