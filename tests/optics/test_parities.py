import numpy as np
import pytest

import bosonlab as bl
import optics_truth as truth
from bosonlab.optics.isometries import complex_normal

NOISES = [(1, 1), (0.6, 1), (1, 0.7), (0.8, 0.4), (0.9, 0)]


def circuit(modes, photons, words=21, density=0.3):
    rng = np.random.default_rng(modes)
    return bl.random_isometry(modes, photons, rng=rng), rng.random((words, modes)) < density, rng


@pytest.mark.parametrize("noise", NOISES)
@pytest.mark.parametrize(("modes", "photons"), [(4, 1), (4, 2), (5, 4)])
def test_exact_parities_equal_brute_force(modes, photons, noise):
    V, words, _ = circuit(modes, photons)
    estimate = bl.parity_expectation(V, words, noise=bl.Noise(*noise))
    np.testing.assert_allclose(estimate.value, truth.parities(truth.distribution(V, *noise), words), atol=1e-13)
    assert not estimate.standard_error.any()


@pytest.mark.parametrize("photons", [5, 9, 11, 13])
def test_exact_parities_equal_thewalrus_permanents(photons):
    from thewalrus import perm

    V, words, _ = circuit(20, photons, words=9)
    S = np.where(np.eye(photons), 1, 0.9)
    right = [perm(S * (np.eye(photons) - 1.4 * V[word].conj().T @ V[word])).real for word in words]
    np.testing.assert_allclose(bl.parity_expectation(V, words, noise=bl.Noise(0.7, 0.81)).value, right, atol=1e-12)


def test_parities_count_collisions():
    assert bl.parity_expectation(truth.THIRDS[:, :2], [[1, 0, 0]]).value == pytest.approx([23 / 81])


@pytest.mark.parametrize("samples", [100, 1300])
def test_intervals_cover_and_words_err_independently(samples):
    V, words, _ = circuit(30, 14, words=1, density=0.15)
    exact = bl.parity_expectation(V, words).value
    estimate = bl.parity_expectation(V, words.repeat(2000, axis=0), samples, rng=0)
    low, high = estimate.interval()
    assert 0.92 < ((low <= exact) & (exact <= high)).mean() < 0.97
    errors = (estimate.value - exact) / estimate.value.std()
    assert abs(errors.mean()) < 0.09
    assert abs(np.corrcoef(errors[::2], errors[1::2])[0, 1]) < 0.12
    twin = bl.parity_expectation(V, words, noise=bl.Noise(1, 0)).value
    assert abs(np.mean(estimate.value - twin) / estimate.value.std()) > 0.09


def test_the_hoeffding_size_keeps_its_promise():
    V, words, _ = circuit(30, 14, words=200, density=0.1)
    errors = bl.parity_expectation(V, words, bl.hoeffding_samples(0.1, 0.05), rng=0).value
    assert np.mean(np.abs(errors - bl.parity_expectation(V, words).value) > 0.1) <= 0.05


def test_more_signs_than_one_random_word_holds():
    blocks = [bl.random_isometry(5, 5, rng=seed) for seed in range(14)]
    V = sum(np.kron(np.diag(np.arange(14) == at), block) for at, block in enumerate(blocks))
    words = np.isin(np.arange(70), [0, 31, 66])[None]
    right = np.prod([bl.parity_expectation(blocks[j // 5], [np.arange(5) == j % 5]).value for j in (0, 31, 66)])
    estimate = bl.parity_expectation(V, words, 40_000, rng=0)
    assert abs(estimate.value - right) < 4 * estimate.standard_error < 0.01


@pytest.mark.parametrize("noise", NOISES)
@pytest.mark.parametrize(("modes", "photons"), [(5, 1), (6, 3), (9, 6), (14, 11)])
def test_the_gradient_equals_finite_differences(modes, photons, noise):
    V, words, rng = circuit(modes, photons)
    targets, direction, noise = rng.uniform(-1, 1, 21), complex_normal(V.shape, rng), bl.Noise(*noise)
    loss, G = bl.parity_loss(V, words, targets, noise=noise)
    assert loss == pytest.approx(np.mean((bl.parity_expectation(V, words, noise=noise).value - targets) ** 2))
    slope = truth.slope_along(lambda V: bl.parity_loss(V, words, targets, noise=noise)[0], V, direction)
    assert np.vdot(G, direction).real == pytest.approx(slope, rel=1e-6)


@pytest.mark.parametrize("samples", [4, 700])
def test_the_sampled_gradient_belongs_to_the_sampled_loss(samples):
    V, words, rng = circuit(30, 13, density=0.1)
    targets = rng.uniform(-1, 1, 21)
    G = bl.parity_loss(V, words, targets, samples, rng=0)[1]
    direction = G / np.linalg.norm(G)
    slope = truth.slope_along(lambda V: bl.parity_loss(V, words, targets, samples, rng=0)[0], V, direction, 2e-3)
    assert np.linalg.norm(G) == pytest.approx(slope, rel=2e-3)


def test_the_sampled_loss_and_gradient_are_unbiased():
    V, words, _ = circuit(12, 6, words=16, density=0.2)
    targets = bl.parity_expectation(V, words).value  # the true loss and gradient are zero
    losses, gradients = zip(*(bl.parity_loss(V, words, targets, 3, rng=seed) for seed in range(1500)), strict=True)
    assert abs(np.mean(losses)) < 4 * np.std(losses) / np.sqrt(1500)
    assert (np.abs(np.mean(gradients, axis=0)) <= 4 * np.std(gradients, axis=0) / np.sqrt(1500)).all()
    plain = [np.mean((bl.parity_expectation(V, words, 3, rng=seed).value - targets) ** 2) for seed in range(50)]
    assert np.mean(plain) > 4 * np.std(losses) / np.sqrt(1500)  # squaring the estimate would be caught


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: bl.parity_expectation(np.eye(3), [[1, 0]]), "3 bits wide, but is 2"),
        (lambda: bl.parity_expectation(np.eye(3), [[0, 1, 2]]), "only 0 and 1"),
        (lambda: bl.parity_expectation(np.eye(3), [[0, 1, 1]], 1), "samples"),
        (lambda: bl.parity_expectation(np.eye(40), np.eye(40)), "Pass samples="),
        (lambda: bl.parity_loss(np.eye(3), np.eye(3), [0.0]), "targets"),
        (lambda: bl.parity_loss(np.eye(3), np.eye(3), [0, 0, np.nan]), "finite"),
        (lambda: bl.Noise(1.5), "transmittance"),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()
