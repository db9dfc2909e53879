"""The towers' shapes, and the paper's claims about them, by exact enumeration."""

import itertools
import math

import numpy as np
import pytest

import bosonlab as bl
from goodness import p_value

BUILDERS = [bl.interpolation_tower, bl.bleed_tower, bl.parity_tower]


def shapes(tower):
    return [(level.modes, level.photons) for level in tower]


def random_model(level, **settings):
    return bl.Model([bl.Tile(bl.random_isometry(level.modes, level.photons, rng=0), level, **settings)])


def collision_free_chances(V):
    """Permanents as sums over permutations."""
    modes, photons = V.shape
    chances = {
        outcome: abs(sum(V[order, range(photons)].prod() for order in itertools.permutations(outcome))) ** 2
        for outcome in itertools.combinations(range(modes), photons)
    }
    total = sum(chances.values())
    return {outcome: chance / total for outcome, chance in chances.items()}


def statuses(tower):
    return tower.conditions()["status"].to_dict()


def test_the_towers_have_the_shapes_that_their_definitions_give():
    assert shapes(bl.interpolation_tower(16)) == [(26, 5), (37, 4), (75, 3), (363, 2), (65536, 1)]
    assert shapes(bl.interpolation_tower(64))[0] == (178, 13)
    assert shapes(bl.interpolation_tower(784))[::96] == [(10046, 97), (2**784, 1)]
    assert [(level.modes, level.photons, level.working) for level in bl.bleed_tower(8)] == [
        (12, 3, 12), (13, 3, 13), (29, 4, 26), (56, 5, 52), (109, 6, 104), (214, 7, 208), (263, 8, 256),
    ]  # fmt: skip
    assert shapes(bl.parity_tower(5, photons=1)) == [(6, 1), (17, 2), (28, 3), (34, 4), (36, 5)]


def test_base_photons_and_dilution_are_chosen():
    assert shapes(bl.interpolation_tower(16, photons=2)) == [(363, 2), (65536, 1)]
    assert shapes(bl.interpolation_tower(16, dilution=2))[0] == (37, 4)
    assert all(level.modes >= 3 * level.photons**2 for level in bl.bleed_tower(8, dilution=3))


@pytest.mark.parametrize("build", BUILDERS)
def test_a_huge_level_is_described_but_refused(build):
    tower = build(784)
    assert tower.table()["trainable"].iloc[[0, -1]].tolist() == [True, False]
    with pytest.raises(ValueError, match=r"about 2\^78\d.*limit"):
        bl.fit(np.zeros((10, 784), np.uint8), readout=tower[-1])
    with pytest.raises(ValueError, match="too large"):
        tower.universal([1])
    with pytest.raises(ValueError, match="too large"):
        tower.climb(np.zeros((10, 784), np.uint8))


@pytest.mark.parametrize("noise", [None, bl.Noise(0.8, 0.7)])
@pytest.mark.parametrize(
    "tower",
    [
        bl.bleed_tower(4),
        bl.bleed_tower(4, dilution=1.5, star="1001"),
        bl.parity_tower(4),
        bl.Tower([bl.Readout.rank(7, 2, bits=4), bl.Readout.rank(12, 2, bits=4)]),
        bl.Tower([bl.Readout.bare(4, 2), *bl.parity_tower(4)[:2]]),
    ],
    ids=repr,
)
def test_embedding_leaves_the_distribution_unchanged(tower, noise):
    for lower, upper in itertools.pairwise(tower):
        model = random_model(lower, noise=noise)
        embedded = tower.embed(model)
        assert embedded.tiles[0].readout == upper
        assert np.abs(embedded.probabilities() - model.probabilities()).max() < 1e-12


def test_an_embedding_that_would_change_the_distribution_is_refused():
    clashing = bl.Tower([bl.Readout.rank(7, 2, bits=4), bl.Readout.rank(16, 3, bits=4)])
    shifted = bl.Tower([bl.Readout.parity(["01", "10"], 2), bl.Readout.parity(["10", "01", "00"], 2)])
    for tower, message in [
        (bl.interpolation_tower(8), "as many photons"),
        (clashing, r"\(0, 1, 15\) and \(0, 1\)"),
        (shifted, "different bits"),
        (clashing[:1], "top"),
    ]:
        with pytest.raises(ValueError, match=message):
            tower.embed(random_model(tower[0]))
    with pytest.raises(ValueError, match="level of this tower"):
        bl.bleed_tower(4).embed(random_model(bl.Readout.bare(4, 2)))


@pytest.mark.parametrize("bits", [4, 5])
@pytest.mark.parametrize("build", [*BUILDERS, lambda bits: bl.bleed_tower(bits, dilution=2, star="1" * bits)])
def test_each_top_level_reproduces_a_random_distribution(build, bits):
    target = np.random.default_rng(bits).dirichlet(np.ones(2**bits))
    model = build(bits).universal(target)
    assert np.abs(model.probabilities() - target).max() < 1e-12


@pytest.mark.parametrize("build", BUILDERS)
def test_the_universal_model_samples_its_target_at_eight_bits(build):
    target = np.random.default_rng(0).dirichlet(np.ones(256))
    rows, samples = list(itertools.product([0, 1], repeat=8)), build(8).universal(target).sample(8000, rng=1)
    assert p_value(samples, dict(zip(rows, target, strict=True))) > 1e-4
    assert p_value(samples, dict(zip(rows, np.roll(target, 1), strict=True))) < 1e-9


def test_a_table_is_found_to_be_universal_whichever_mode_is_parked():
    table = bl.Readout.from_function(lambda o: {2: 3, 3: 1, 5: 2}.get(sum(o), 0) * (2 in o), 6, 2, bits=2)
    assert np.allclose(bl.Tower([table]).universal([0.1, 0.2, 0.3, 0.4]).probabilities(), [0.1, 0.2, 0.3, 0.4])
    with pytest.raises(ValueError, match="not universal"):
        bl.bleed_tower(4)[:3].universal(np.full(16, 1 / 16))


@pytest.mark.parametrize(
    ("tower", "index"),
    [(bl.bleed_tower(5), 3), (bl.bleed_tower(4), 0), (bl.interpolation_tower(8), 0), (bl.parity_tower(5), 2)],
    ids=repr,
)
def test_the_hidden_sampler_is_recovered_from_the_output_bits(tower, index):
    reduction = tower.reduction(index)
    V, other = (bl.random_isometry(reduction.modes, reduction.photons, rng=seed) for seed in (0, 1))
    model = reduction.hide(V)
    assert model.tiles[0].readout == tower[index]
    recovered = reduction.recover(model.sample(20_000, rng=2))
    assert p_value(recovered, collision_free_chances(V)) > 1e-4
    assert p_value(recovered, collision_free_chances(other)) < 1e-9


@pytest.mark.parametrize("bits", [64, 784])
def test_the_reduction_inverts_random_outcomes_of_large_levels(bits):
    for reduction in (bl.interpolation_tower(bits).reduction(1), bl.bleed_tower(bits).reduction(2)):
        random = np.random.default_rng(0)
        hidden = np.sort([random.choice(reduction.modes, reduction.photons, False) for _ in range(30)], axis=1)
        read = reduction.level(np.hstack([hidden, np.tile(reduction.parked, (30, 1))]))
        assert np.array_equal(reduction.recover(read), hidden)


@pytest.mark.parametrize("index", [1, 2])
def test_corollary_3_mixes_in_the_fixed_string(index):
    tower = bl.bleed_tower(4, star="0110")
    model = random_model(tower[index])
    expected = 0.7 * model.probabilities() + 0.3 * np.eye(16)[0b0110]
    assert np.abs(tower.mixture(model, 0.3).probabilities() - expected).max() < 1e-12


def test_a_mixture_that_would_not_be_exact_is_refused():
    tower = bl.bleed_tower(4, dilution=2, star="0110")
    with pytest.raises(ValueError, match="not exact"):
        tower.mixture(random_model(tower[2]), 0.3)
    with pytest.raises(ValueError, match="star="):
        bl.bleed_tower(4).mixture(random_model(bl.bleed_tower(4)[1]), 0.3)


@pytest.mark.parametrize("bits", [4, 8, 64, 784])
def test_the_report_on_theorem_2(bits):
    met = dict.fromkeys(["dilute", "1", "2a", "2b", "3", "5", "6"], "met") | {"4": "assumed"}
    assert statuses(bl.bleed_tower(bits)) == met | {"2b": "not met, not needed"}
    assert statuses(bl.interpolation_tower(bits)) == met | dict.fromkeys("135", "not met")
    parity = statuses(bl.parity_tower(bits))
    assert (parity["3"], parity["5"], parity["6"]) == ("met", "not met", "met")


@pytest.mark.parametrize("bits", [6, 32, 83])
def test_a_first_level_one_mode_short_of_dilute_is_reported(bits):
    assert bl.bleed_tower(bits).conditions().loc["dilute", "evidence"] == "Too few modes at level 1."


def test_the_report_finds_what_a_custom_tower_lacks():
    lossy = bl.Readout.from_function(lambda outcome: outcome[0], 6, 2, bits=4)
    wider = bl.Readout.from_function(lambda outcome: outcome[0], 7, 2, bits=4)
    report = statuses(bl.Tower([lossy, wider]))
    assert [report[name] for name in ["1", "2a", "3", "5", "6"]] == ["met", "not met", "met", "not met", "not met"]


@pytest.mark.parametrize("build", [bl.bleed_tower, bl.parity_tower])
def test_the_best_fit_never_worsens_and_is_exact_at_the_top(build):
    target = np.random.default_rng(0).dirichlet(np.full(32, 0.5))
    fits = build(5).best_fits(target, rng=0)
    errors = fits["total_variation"].to_numpy()
    assert (np.diff(errors) <= 0).all()
    assert errors[-1] < 1e-12 < errors[-2] < 0.02 < errors[0]
    for error, model in zip(errors, fits["model"], strict=True):
        assert math.isclose(np.abs(model.probabilities() - target).sum() / 2, error, abs_tol=1e-12)


def test_the_search_finds_a_distribution_that_the_level_can_express():
    tower = bl.bleed_tower(4)[1:2]
    assert tower.best_fits(random_model(tower[0]).probabilities(), rng=1)["total_variation"][1] < 0.02


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: bl.bleed_tower(3), "from 4"),
        (lambda: bl.parity_tower(10**9), "to 4,096"),
        (lambda: bl.bleed_tower(4, photons=15), "fewer"),
        (lambda: bl.bleed_tower(4, star="01"), "4 bits wide"),
        (lambda: bl.bleed_tower(8, dilution=0.5), "dilution"),
        (lambda: bl.interpolation_tower(4, photons=9), "equation 12"),
        (lambda: bl.interpolation_tower(4).reduction(-1), "No sampler"),
        (lambda: bl.bleed_tower(4).reduction(2).recover([[1, 1, 1, 1]]), "1 rows"),
        (lambda: bl.bleed_tower(4).universal([0.5, 0.5]), r"2\^4"),
        (lambda: bl.bleed_tower(4).universal(np.ones(16)), "sum to 16"),
        (lambda: bl.Tower([]), "readouts"),
        (lambda: bl.Tower([(7, 2)]), "readouts"),
        (lambda: bl.Tower([bl.Readout.bare(4, 2), bl.Readout.bare(5, 2)]), r"\[4, 5\]"),
    ],
)
def test_bad_input_is_explained(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_embedded_and_universal_models_have_exact_probabilities_at_eight_bits():
    tower, target = bl.bleed_tower(8), np.random.default_rng(0).dirichlet(np.ones(256))
    assert np.abs(tower.universal(target).probabilities() - target).max() < 1e-12
    model = first = random_model(tower[0])
    for _ in tower[1:]:
        model = tower.embed(model)
    assert np.abs(model.probabilities() - first.probabilities()).max() < 1e-12
