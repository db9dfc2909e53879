import itertools

import numpy as np
import pytest
from sklearn.metrics import mutual_info_score

import born_truth as truth
import bosonlab as bl
import optics_truth
from bosonlab.born.baselines import ChowLiu, IndependentBits
from bosonlab.born.scores import rbm, scoring
from bosonlab.born.words import all_rows
from goodness import p_value


@pytest.fixture(autouse=True)
def small_rbm_budget(monkeypatch):
    monkeypatch.setattr(rbm, "_BUDGET", 1e8)


def chain(rows, rng):
    return np.bitwise_xor.accumulate(rng.random((rows, 5)) < [0.3, 0.1, 0.3, 0.2, 0.15], axis=1)[:, [3, 0, 4, 1, 2]]


def test_chow_liu_finds_the_best_of_all_trees_and_samples_from_it():
    rows = chain(20_000, np.random.default_rng(0))
    tree = ChowLiu(rows)
    links = sorted(itertools.combinations(range(5), 2), key=lambda pair: -mutual_info_score(*rows.T[list(pair)]))
    assert {tuple(sorted(pair)) for pair in enumerate(tree.parents.tolist()) if pair[0] != pair[1]} == {
        (1, 3),
        (3, 4),
        (0, 4),
        (0, 2),
    }
    gain = sum(mutual_info_score(*rows.T[list(pair)]) for pair in links if pair in {(1, 3), (3, 4), (0, 4), (0, 2)})
    assert tree.log_likelihood(rows) - IndependentBits(rows).log_likelihood(rows) == pytest.approx(gain, rel=1e-4)
    chances = {tuple(row): np.exp(tree.log_likelihood([row])) for row in all_rows(5).tolist()}
    assert sum(chances.values()) == pytest.approx(1)
    assert (
        p_value(tree.sample(30_000, rng=0), chances)
        > 1e-3
        > p_value(IndependentBits(rows).sample(30_000, rng=0), chances)
    )


def test_the_rbm_learns_what_independent_bits_cannot():
    rng = np.random.default_rng(0)
    rows = chain(4000, rng).astype(np.uint8)
    learnt, blind = (
        bl.mmd(each.sample(5000, rng=0), rows).value for each in (rbm.RBM.tuned(rows, rng), IndependentBits(rows))
    )
    assert learnt < blind / 4


def test_interference_beats_the_twin_on_a_boson_samplers_output():
    train, test = bl.examples.boson_sampler().split(rng=0)
    model = bl.fit(train, readout=bl.Readout.parity(np.eye(8, dtype=int), 4), steps=250, progress=False, rng=0)
    card = bl.score(model, test, train=train)
    table = card.table.set_index("method")
    assert set(table.index) == {"model", *scoring.BASELINES}
    assert table.mmd2["classical twin"] - table.mmd2["model"] > 5 * table.standard_error["classical twin"]
    assert "Interference helped" in card.verdict
    assert table.log_likelihood["model"] == pytest.approx(model.log_likelihood(test))
    np.testing.assert_allclose(card.correlations["data"], np.corrcoef(test.bits.T), atol=1e-9)
    np.testing.assert_allclose(card.marginals["model"], test.bits.mean(axis=0), atol=0.04)


def test_the_twin_of_a_default_model_is_given_a_fair_start():
    train, test = bl.examples.ising().split(rng=0)
    card = bl.score(bl.fit(train, steps=50, progress=False, rng=0), test, train=train)
    assert "Interference added nothing" in card.verdict
    assert card.tiles.interference_in_rows.max() > 0.2


def test_the_verdict_says_when_the_model_loses_or_memorises():
    rng = np.random.default_rng(0)
    train, test = rng.random((2, 300, 24)) < 0.3
    model = bl.Model([bl.Tile(np.full((4, 1), 0.5), bl.Readout.parity(train[:4], 1))], made={"steps": 5})
    card = bl.score(model, test, train=train, samples=1000)
    assert "loses to independent bits, Chow–Liu and the RBM" in card.verdict
    assert "It memorises: 100%" in card.verdict
    assert card.test_nearest == pytest.approx((test[:, None] != train).sum(axis=2).min(axis=1).mean())


def test_without_training_rows_the_missing_baselines_are_named():
    tile = bl.Tile(optics_truth.SPLITTER, bl.Readout.parity([[0, 1], [1, 0]], 2))
    card = bl.score(bl.Model([tile]), np.zeros((9, 2), int))
    assert card.table.method.tolist() == ["model"]
    assert all(name in str(card).replace("\n", " ") for name in scoring.BASELINES)
    assert card.tiles[["acceptance", "interference", "interference_in_rows"]].iloc[0].tolist() == pytest.approx(
        [1, 0.5, 0.5]
    )


def test_parities_alone_give_the_same_score_as_samples(monkeypatch):
    patterns = np.vstack([np.eye(8, dtype=int), np.zeros((52, 8), int)])
    model = bl.Model([bl.Tile(bl.random_isometry(60, 12, rng=0), bl.Readout.parity(patterns, 12))])
    test = np.random.default_rng(0).random((2000, 8)) < 0.25
    sampled = bl.score(model, test)
    monkeypatch.setattr(scoring, "_SAMPLING_WORK", 1e6)
    unsampled = bl.score(model, test)
    assert "parities alone" in unsampled.verdict
    errors = np.hypot(sampled.mmd.standard_error, unsampled.mmd.standard_error)
    assert (np.abs(sampled.mmd.mmd2 - unsampled.mmd.mmd2) < 3 * errors).all()
    assert (errors < sampled.mmd.mmd2 / 5).all()
    np.testing.assert_allclose(unsampled.marginals["model"], sampled.marginals["model"], atol=0.05)


def test_sixty_photons_are_scored_without_sampling():
    card = bl.score(bl.Model([truth.parity_tile(64, 60, 3, 0)]), all_rows(3).repeat(50, axis=0))
    assert "years" in card.verdict
    assert abs(card.table.mmd2[0]) < 0.02


def test_the_wrong_width_names_both():
    with pytest.raises(ValueError, match=r"16.*15|15.*16"):
        bl.score(truth.mixed_model(16), np.zeros((9, 15), int))
