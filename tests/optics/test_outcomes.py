import itertools

import numpy as np
import pytest

import bosonlab as bl
import optics_truth as truth
from bosonlab.optics.isometries import complex_normal
from bosonlab.optics.outcomes import all_outcomes, colliding_pairs, outcome_probabilities
from bosonlab.optics.postselection import SignPairs


@pytest.mark.parametrize(("modes", "photons"), [(1, 1), (5, 2), (4, 4), (7, 3)])
def test_outcomes_are_listed_in_order(modes, photons):
    for collisions, listing in [(True, itertools.combinations_with_replacement), (False, itertools.combinations)]:
        assert all_outcomes(modes, photons, collisions).tolist() == list(map(list, listing(range(modes), photons)))


@pytest.mark.parametrize("noise", [(1, 1), (0.7, 0.6), (1, 0)])
def test_probabilities_and_colliding_pairs_equal_brute_force(noise):
    V = bl.random_isometry(5, 4, rng=0)
    right = truth.distribution(V, *noise)
    outcomes, probabilities = bl.outcome_distribution(V, bl.Noise(*noise))
    np.testing.assert_allclose(probabilities, [right[tuple(row)] for row in outcomes.tolist()], atol=1e-14)
    pairs = sum(p * sum(a == b >= 0 for a, b in itertools.combinations(key, 2)) for key, p in right.items())
    assert colliding_pairs(V, bl.Noise(*noise)) == pytest.approx(pairs)


@pytest.mark.parametrize("visibility", [1, 0])
@pytest.mark.parametrize("collisions", [True, False])
@pytest.mark.parametrize(("modes", "photons"), [(1, 1), (6, 1), (6, 6), (9, 7), (13, 4)])
def test_the_whole_list_agrees_with_each_outcomes_own_permanent(modes, photons, collisions, visibility):
    V, noise = bl.random_isometry(modes, photons, rng=modes), bl.Noise(0.9, visibility)
    outcomes, probabilities = bl.outcome_distribution(V, noise, collisions=collisions)
    np.testing.assert_allclose(probabilities, outcome_probabilities(V, outcomes, noise), rtol=1e-9)
    assert not collisions or probabilities.sum() == pytest.approx(0.9**photons)


def test_known_collisions():
    np.testing.assert_allclose(81 * bl.outcome_distribution(truth.THIRDS[:, :2])[1], [8, 25, 4, 8, 4, 32])
    values, acceptance, _ = SignPairs(truth.THIRDS[:, :2] + 0j, bl.Noise()).parities(np.eye(3)[:1])
    assert (values[0], acceptance) == pytest.approx((-25 / 33, 33 / 81))


def test_a_huge_distribution_is_refused_with_sampling_offered():
    with pytest.raises(ValueError, match="sample_photons"):
        bl.outcome_distribution(bl.random_isometry(100, 10, rng=0))


@pytest.mark.parametrize("visibility", [1, 0.8, 0])
@pytest.mark.parametrize("photons", [1, 2, 3, 4, 5])
def test_post_selected_parities_and_their_gradient(photons, visibility):
    rng, noise = np.random.default_rng(photons), bl.Noise(1, visibility)
    V, words, slopes = bl.random_isometry(6, photons, rng=rng), rng.random((9, 6)) < 0.4, rng.normal(size=9)
    values, _, gradient = SignPairs(V, noise).parities(words)
    right = truth.parities(truth.post_selected(truth.distribution(V, 1, visibility)), words)
    np.testing.assert_allclose(values, right, atol=1e-11)

    def objective(V):
        values, acceptance, _ = SignPairs(V, noise).parities(words)
        return slopes @ values + 0.3 * np.log(acceptance)

    direction = complex_normal(V.shape, rng)
    slope = truth.slope_along(objective, V, direction)
    assert np.vdot(gradient(slopes, 0.3), direction).real == pytest.approx(slope, rel=1e-5)
