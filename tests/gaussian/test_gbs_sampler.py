import numpy as np
import pytest

import bosonlab as bl
from bosonlab import _threads
from bosonlab.gaussian import sampler
from gaussian_truth import chance, indices, random_covariance
from goodness import p_value


def with_eigenvalues(values, seed=0):
    mix = np.linalg.qr(np.random.default_rng(seed).normal(size=(len(values), len(values))))[0]
    return mix * values @ mix.T


def law(matrix, mean, cap):
    chances = {index: chance(index, matrix, mean) for index in indices(len(matrix), cap)}
    return chances | {(-1,) * len(matrix): 1 - sum(chances.values())}


@pytest.mark.parametrize(
    ("matrix", "mean"),
    [
        (with_eigenvalues([0.8, 0.6, 0.3]), None),
        (with_eigenvalues([0.7, -0.6, 0.2]), np.array([0.4, -0.3, 0.2])),
        (with_eigenvalues([0.7, 0.7, 0.6, 0.5, 0]), None),
        (np.zeros((2, 2)), np.array([1.0, -0.5])),
    ],
)
def test_patterns_follow_the_hafnians_and_wrong_samplers_do_not(matrix, mean):
    samples, truth = bl.sample_gbs(matrix, 100_000, mean, max_photons=6, rng=0), law(matrix, mean, 6)
    assert p_value(samples.counts, truth) > 1e-3
    assert p_value(samples.counts[:, ::-1], truth) < 1e-6
    assert p_value(bl.sample_gbs(matrix + 0.03, 100_000, mean, max_photons=6, rng=0).counts, truth) < 1e-6


def test_the_cap_does_not_bias_the_samples():
    capped = bl.sample_gbs([[0.9]], 400_000, max_photons=5, rng=0)
    assert (capped.counts == 0).mean() == pytest.approx(0.435890, abs=0.003)
    assert capped.overflow.mean() == pytest.approx(0.280329, abs=0.003)
    free = bl.sample_gbs([[0.9]], 400_000, max_photons=400, rng=0)
    assert free.counts.mean() == pytest.approx(81 / 19, abs=0.04)
    assert free.program.mean_photons == pytest.approx(81 / 19)


def test_bright_states_have_the_right_photon_totals():
    values = np.array([0.97, 0.95, 0.9])
    samples = bl.sample_gbs(with_eigenvalues(values), 30_000, max_photons=80, rng=0)
    circle = np.exp(2j * np.pi * np.arange(2048) / 2048)[:, None]
    totals = np.fft.fft(np.sqrt((1 - values**2) / (1 - (circle * values) ** 2)).prod(axis=1)).real[:81] / 2048
    truth = {(total,): share for total, share in enumerate(totals)} | {(-3,): 1 - totals.sum()}
    assert p_value(samples.counts.sum(axis=1, keepdims=True), truth) > 1e-3


def test_shots_spoilt_by_rounding_or_too_costly_are_refused():
    with pytest.raises(ValueError, match="Rounding"):
        bl.sample_gbs(with_eigenvalues([0.98, -0.98, 0.9]), 3000, [1, 1, 1], max_photons=120, rng=0)
    with pytest.raises(ValueError, match="Lower max_photons"):
        bl.sample_gbs(np.zeros((2, 2)), 1, [14, 15], max_photons=1000, rng=0)
    assert sampler.MAX_TABLE >= 2**24  # so 25 photons always fit


def test_a_seed_fixes_the_samples_on_any_number_of_threads(monkeypatch):
    draws = []
    for threads in 1, 2:
        monkeypatch.setattr(_threads, "THREADS", threads)
        draws.append(bl.sample_gbs(with_eigenvalues([0.8, 0.6, 0.3]), 10_000, rng=0).counts)
    assert np.array_equal(*draws)
    assert bl.sample_gbs([[0.5]], 0).counts.shape == (0, 1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([[1.0]], 1), "eigenvalue"),
        (([[0, 0.5], [0.1, 0]], 1), "symmetric"),
        (([[0.5]], 10**12), "shots"),
        (([[0.5]], 1, [1, 2]), "mean"),
        (([[0.5]], 1, None, 10**6), "max_photons"),
        ((np.zeros((300, 300)), 1), "modes"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        bl.sample_gbs(*arguments)


def test_the_program_rebuilds_nearly_equal_eigenvalues():
    cov = with_eigenvalues([0.5, 0.5 + 1e-13, 0.2, 0.2])
    program = bl.GaussianProblem("x1^2", cov).program(scale=1)
    assert abs(program.interferometer * np.tanh(program.squeezing) @ program.interferometer.T - cov).max() < 1e-12


def test_the_master_theorem():
    cov, mean = random_covariance(2, 1) / 4, [0.3, -0.2]
    program = bl.GaussianProblem("1", cov, mean).program(scale=0.9)
    weights = dict(zip(indices(2, 60), np.exp(program.log_exposures(np.array(indices(2, 60)))), strict=True))
    assert bl.GaussianProblem(weights, cov, mean, squared=True).exact() == pytest.approx(1, abs=1e-10)


def walrus_state(program):
    """The program's quadrature means and covariance, built from thewalrus's gates."""
    from thewalrus import symplectic

    gates = symplectic.interferometer(program.interferometer) @ symplectic.squeezing(-program.squeezing)
    return np.append(2 * program.displacement, np.zeros(program.modes)), gates @ gates.T


def test_the_program_makes_the_state_that_thewalrus_expects():
    from thewalrus import quantum

    cov, mean = random_covariance(3, 0), np.array([0.5, -1, 0.2])
    program = bl.GaussianProblem("x1*x2*x3^2", cov, mean).program()
    means, state = walrus_state(program)
    assert quantum.Amat(state)[:3, :3] == pytest.approx(cov * np.sqrt(np.outer(program.scale, program.scale)))
    assert quantum.photon_number_mean_vector(means, state) == pytest.approx(program.mode_photons)
    assert quantum.photon_number_covmat(means, state) == pytest.approx(program.photon_covariance())


@pytest.mark.release
def test_the_program_has_the_probabilities_that_thewalrus_finds():
    from thewalrus import quantum

    cov, mean = random_covariance(2, 0), np.array([0.5, -1])
    chances = quantum.probabilities(*walrus_state(bl.GaussianProblem("x1", cov, mean).program(0.5)), 4)
    for index in indices(2, 3):
        assert chances[index] == pytest.approx(chance(index, cov / 2, mean / 2**0.5))
