import math
import tracemalloc
from fractions import Fraction

import numpy as np
import pytest

import bosonlab as bl
from bosonlab import _threads
from bosonlab.gaussian import ComplexProblem, moments, paper_example

PAIR = [[2, 1], [1, 2]]
FRUSTRATED = [[1, 0.3, -0.3], [0.3, 1, 0.3], [-0.3, 0.3, 1]]
UNITS = np.array([1e6, 1, 1e-6])
PROBLEMS = {
    "sign lost": ("x^3*y", [[0.5, -0.25], [-0.25, 0.5]], None),
    "eigenvalue above 1": ("x^2*y^2", PAIR, None),
    "mixed signs": ("x1^4 - 3*x1*x2 + x2 - 20", PAIR, None),
    "means": ("x1^2*x2 + x2 - x1", [[1, -0.4], [-0.4, 0.5]], [0.7, -1.2]),
    "negative mean": ("x1^3", [[1]], [-2]),
    "singular": ("x1*x2 + x3^2*x1^2", [[1, -1, 0], [-1, 1, 0], [0, 0, 0]], [0, 0, 2]),
    "no variance": ("x1^2 + 1", [[0]], [3]),
    "mixed units": ("x1^2*x3^2 + x2^2", (np.eye(3) + 1) * np.outer(UNITS, UNITS), None),
    "tiny": ("x1^2*x2^2", np.multiply(PAIR, 1e-70), None),
    "huge": ("x1^2*x2^2", np.multiply(PAIR, 1e70), None),
    "unused variables": ("x1*x3", FRUSTRATED, [0, 5, 0]),
    "frustrated but positive": ("x1^2*x2^2*x3^2", FRUSTRATED, None),
    "constant": ("7", PAIR, None),
}


def coverage(runs, truth, widening=1.0):
    return (abs(runs.values - truth) <= 1.96 * widening * runs.standard_errors).mean(axis=0)


@pytest.mark.parametrize("squared", [False, True])
@pytest.mark.parametrize("name", PROBLEMS)
def test_every_method_finds_the_exact_value(name, squared):
    problem = bl.GaussianProblem(*PROBLEMS[name], squared=squared)
    truth = problem.exact()
    assert problem.gbs_method in problem.methods()
    for method in problem.methods():
        estimate = problem.estimate(method, 10**9 if "gbs" in method else 2**16, rng=1)
        assert abs(estimate.value - truth) <= 4.5 * estimate.standard_error, method
        assert estimate.standard_error < abs(truth) * (1e-3 if "gbs" in method else 0.3), method


def test_known_answers():
    for name, truth in ("sign lost", -0.375), ("eigenvalue above 1", 6):
        estimate = bl.GaussianProblem(*PROBLEMS[name]).estimate("gbs-p", shots=10**12, rng=0)
        assert estimate.value == pytest.approx(truth, rel=1e-4)


@pytest.mark.parametrize("text", ["x1", "x1^2 - 2", "0", "x1*x2 - 1"])
def test_a_zero_expectation_is_estimated_but_has_no_sample_size(text):
    problem = bl.GaussianProblem(text, PAIR)
    for method in problem.methods():
        estimate = problem.estimate(method, 4096, rng=0)
        assert abs(estimate.value) <= 4 * estimate.standard_error
    with pytest.raises(ValueError, match="exactly 0"):
        problem.recommend()


def test_a_large_mean_does_not_swamp_the_error_bar():
    estimate = bl.GaussianProblem("x1", [[1]], [1e9]).estimate("mc", 10**4, rng=0)
    assert estimate.standard_error == pytest.approx(0.01, rel=0.05)
    lost = bl.GaussianProblem("(x1 - 1e6)^4", [[1]], [1e6]).estimate("qmc", 4096, rng=0)
    assert abs(lost.value - 3) < 2 * lost.standard_error


@pytest.mark.parametrize(
    ("problem", "method", "message"),
    [
        (bl.GaussianProblem("x1*x2 + x2*x3 + x1*x3", FRUSTRATED), "gbs-p", r"\(1, 0, 1\) is negative.*'mc'"),
        (bl.GaussianProblem("x1 + x2", PAIR, [1, -1]), "gbs-p", "negative"),
        (bl.GaussianProblem("x1^2", PAIR), "gbs-i", "squared.*'gbs-p'"),
        (bl.GaussianProblem("x1^2", PAIR, squared=True), "gbs-p", "plain.*'gbs-i'"),
        (bl.GaussianProblem("x1^2", PAIR, [1, 0]), "radial", "zero mean"),
        (bl.GaussianProblem("x1^2", PAIR), "gbs", "must be one of"),
        (bl.GaussianProblem("x1^800/1e987", [[1]]), "mc", "too high"),
    ],
)
def test_a_method_that_would_be_wrong_says_why(problem, method, message):
    with pytest.raises(ValueError, match=message):
        problem.estimate(method, 100, rng=0)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"shots": 10, "scale": 1}, "less than 0.333333"),
        ({"shots": 10, "scale": 0}, "scale must be"),
        ({"shots": 10, "scale": "best"}, "'auto'"),
        ({"shots": 10, "scale": [0.1, 0]}, "above 0"),
        ({"shots": 0}, "shots must be"),
        ({}, "either shots"),
        ({"counts": [[2, 2]]}, "which scale"),
        ({"counts": [[2, 2, 0]], "scale": 0.1}, "2 columns"),
        ({"counts": [[2, 0.5]], "scale": 0.1}, "whole numbers"),
        ({"counts": [[2, 0], [-1, -1]], "scale": 0.1}, "terms need 4"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        bl.GaussianProblem("x1^2*x2^2", PAIR).estimate("gbs-p", **options)


@pytest.mark.parametrize(
    ("problem", "method", "shots", "scale"),
    [
        (paper_example(3, 5).problem(), "gbs-p", 10**7, 1),
        (paper_example(3, 20).problem(), "gbs-p", 10**7, "auto"),
        (bl.GaussianProblem(*PROBLEMS["mixed signs"]), "gbs-p", 10**5, "auto"),
        (paper_example(1, 10).problem(), "gbs-i", 10**6, 1),
        (bl.GaussianProblem("x1^6", [[1]], squared=True), "gbs-i", 10**5, 0.3),
        (paper_example(1, 20).problem(), "mc", 1000, 1),
        (bl.GaussianProblem("x1^6 + x1*x2", PAIR), "mc", 1000, 1),
        (paper_example(1, 10).problem(), "radial", 1000, 1),
    ],
)
def test_intervals_cover_from_few_shots_to_many(problem, method, shots, scale):
    runs = problem.convergence(method, shots, runs=500, marks=12 if "gbs" in method else 3, scale=scale, rng=0)
    assert coverage(runs, problem.exact()).min() > 0.925


def test_the_coverage_test_rejects_naive_error_bars():
    problem = paper_example(3, 5).problem()
    runs = problem.convergence("gbs-p", 1000, runs=2000, marks=1, scale=1, rng=0)
    assert runs.values.mean() / problem.exact() == pytest.approx(0.58, abs=0.03)
    assert coverage(runs, problem.exact(), runs.values.std() / runs.standard_errors.mean())[0] < 0.9


@pytest.mark.parametrize("method", ["gbs-i", "mc", "radial"])
def test_error_bars_match_the_real_spread(method):
    problem = bl.GaussianProblem("x1*x2 + 2*x1^2 + x2 - 1", PAIR, squared=True)
    runs = problem.convergence(method, 2000, runs=400, marks=1, rng=0)
    assert runs.values.std() == pytest.approx(runs.standard_errors.mean(), rel=0.12)


def test_sobol_points_converge_faster_than_random_ones():
    problem = bl.GaussianProblem("x1*x2 + x1^2", PAIR)
    runs = problem.convergence("qmc", 2**14, runs=8, marks=3, rng=0)
    assert runs.shots.tolist() == [16, 512, 2**14]
    assert abs(runs.values[:, -1] - 3).max() < problem.estimate("mc", 2**14, rng=0).standard_error / 2


@pytest.mark.parametrize("method", ["gbs-p", "mc", "radial", "qmc"])
def test_a_seed_fixes_the_result_on_any_number_of_threads(method, monkeypatch):
    problem, values = bl.GaussianProblem("x1^2*x2^2", PAIR), []
    for threads, seed in (1, 0), (2, 0), (2, 1):
        monkeypatch.setattr(_threads, "THREADS", threads)
        values.append(problem.estimate(method, 200_000, rng=seed).value)
    assert values[0] == values[1] != values[2]


def test_draws_take_constant_memory():
    problem = bl.GaussianProblem("x1^2*x2^2", PAIR)
    problem.estimate("mc", 10)
    tracemalloc.start()
    problem.estimate("mc", 10**7, rng=0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 40e6


@pytest.mark.parametrize("squared", [False, True])
def test_measured_counts(squared):
    problem = bl.GaussianProblem(*PROBLEMS["means"], squared=squared)
    samples = bl.sample_gbs(problem.program(0.3), 100_000, max_photons=3, rng=0)
    estimate = problem.estimate(problem.gbs_method, counts=samples)
    assert samples.overflow.mean() > 0.05 and estimate.samples == 100_000 and not estimate.note
    assert abs(estimate.value - problem.exact()) < 3 * estimate.standard_error < 0.5
    assert problem.estimate(problem.gbs_method, counts=samples.counts, scale=0.3).value == pytest.approx(estimate.value)
    redrawn = problem.estimate(problem.gbs_method, counts=samples.counts[~samples.overflow], scale=0.3)
    assert "Do not trust" in redrawn.note
    for wrong in {"counts": samples, "scale": 0.2}, {"counts": bl.sample_gbs(np.eye(2) / 2, 10)}:
        with pytest.raises(ValueError, match="another covariance"):
            problem.estimate(problem.gbs_method, **wrong)


@pytest.mark.parametrize("squared", [False, True])
def test_measured_counts_need_no_hafnians(squared, monkeypatch):
    truth = bl.GaussianProblem(*PROBLEMS["sign lost"], squared=squared).exact()
    monkeypatch.setattr(moments, "CAPACITIES", (8,))
    problem = bl.GaussianProblem(*PROBLEMS["sign lost"], squared=squared)
    estimate = problem.estimate(problem.gbs_method, counts=bl.sample_gbs(problem.program(), 50_000, rng=0))
    assert abs(estimate.value - truth) < 3 * estimate.standard_error < 0.2 * abs(truth)
    assert "only measured" in problem.estimate("mc", 100).note


def test_lost_photons_are_noticed():
    problem = bl.GaussianProblem("x1^2*x2^2", PAIR)
    counts = bl.sample_gbs(problem.program(), 2000, max_photons=120, rng=0).counts
    assert not problem.estimate("gbs-p", counts=counts, scale="auto").note
    lossy = np.random.default_rng(0).binomial(counts, 0.99)
    assert "odd number" in problem.estimate("gbs-p", counts=lossy, scale="auto").note


def exponential(index):
    return Fraction(1, math.prod(map(math.factorial, index)))


def test_a_power_series_needs_no_cut_for_gbs():
    plain = bl.GaussianProblem(exponential, [[0.5, -0.2], [-0.2, 0.4]])
    estimate = plain.estimate("gbs-p", 200_000, rng=0)
    assert abs(estimate.value - math.exp(0.25)) < 2 * estimate.standard_error < 0.2
    slow = bl.GaussianProblem(exponential, [[0.95]], squared=True)  # E[exp(x·y)] = 1/√(1 − B²)
    estimate = slow.estimate("gbs-i", 200_000, rng=0)
    assert abs(estimate.value - (1 - 0.95**2) ** -0.5) < 2 * estimate.standard_error < 0.5
    with pytest.raises(ValueError, match="degree="):
        plain.estimate("mc", 100)
    with pytest.raises(ValueError, match="still growing"):
        bl.GaussianProblem(exponential, [[1.2]], squared=True).estimate("gbs-i", 100)


COMPLEX_TERMS = {
    ((1, 1), (1, 1)): 1,
    ((2, 0), (1, 1)): -0.5,
    ((0, 2), (2, 0)): 2,
    ((1, 0), (0, 0)): 9,
    ((0, 0), (0, 0)): 3,
}


def test_complex_moments_are_permanents():
    cov = np.array([[1, 0.5j], [-0.5j, 0.8]])
    z = np.linalg.cholesky(cov) @ (np.random.default_rng(0).normal(size=(2, 400_000, 2)) @ [1, 1j]) / 2**0.5
    mean = sum(a * (z.T**i * z.T.conj() ** j).prod(axis=1).mean() for (i, j), a in COMPLEX_TERMS.items())
    assert ComplexProblem(COMPLEX_TERMS, cov).exact() == pytest.approx(mean, abs=0.03)
    with pytest.raises(ValueError, match="negative or complex"):
        ComplexProblem(COMPLEX_TERMS, cov).estimate(10)


@pytest.mark.parametrize(
    ("cov", "squared"), [([[1, 0.5j], [-0.5j, 0.8]], True), ([[1, 0.6], [0.6, 0.8]], False), (np.ones((2, 2)), False)]
)
def test_complex_estimates(cov, squared):
    problem = ComplexProblem(COMPLEX_TERMS, cov, squared)
    estimate = problem.estimate(100_000, rng=0)
    assert abs(estimate.value - problem.exact()) < 3 * estimate.standard_error < 0.1 * problem.exact()
    assert problem.interferometer() @ problem.interferometer().conj().T == pytest.approx(np.eye(4), abs=1e-7)
