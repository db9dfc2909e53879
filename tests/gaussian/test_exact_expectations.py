import math
from fractions import Fraction

import numpy as np
import pytest

import bosonlab as bl
from bosonlab.gaussian import OutOfReach, moments
from bosonlab.gaussian.paper import COVARIANCE
from gaussian_truth import indices, moment, odd_product, random_covariance


def close(value):
    return pytest.approx(float(value), rel=1e-10, abs=0)


@pytest.mark.parametrize("seed", range(6))
def test_agrees_with_the_sum_over_pairings(seed):
    rng, cov = np.random.default_rng(seed), random_covariance(3, seed)
    mean, copies = rng.normal(size=3) if seed % 2 else None, 1 + seed // 4
    terms = {index: rng.normal() for index in indices(3, 5)}
    truth = sum(Fraction(a) * moment(index, cov, mean) ** copies for index, a in terms.items())
    assert bl.GaussianProblem(terms, cov, mean, squared=copies == 2).exact() == close(truth)


def test_constants_and_nothing():
    assert bl.GaussianProblem("7", [[1]]).exact() == 7
    assert bl.GaussianProblem({}, [[1]]).exact() == 0
    assert bl.GaussianProblem("x1^3", [[2]]).exact() == 0


def test_mixed_units():
    deviations = np.array([1000, 1000, 1, 1, 0.001, 0.001, 1, 1])
    cov = (1 + np.eye(8)) / 2 * np.outer(deviations, deviations)
    assert bl.GaussianProblem({(1,) * 8: 1}, cov).exact() == close(105 / 16)


def test_degree_200():
    assert bl.GaussianProblem({(67, 67, 66): 1}, COVARIANCE).exact() == close(1.27147355711231e139)


@pytest.mark.parametrize("variance", [Fraction(2) ** -900, Fraction(2) ** 900])
def test_moments_far_outside_floats(variance):
    problem = bl.GaussianProblem({(200,): variance**-100}, [[float(variance)]])
    assert problem.exact() == close(odd_product(199))


@pytest.mark.parametrize(("variance", "size"), [(1e-200, "3e-400"), (1e200, r"3e\+400")])
def test_an_answer_outside_floats_is_refused_but_has_a_sample_size(variance, size):
    problem = bl.GaussianProblem("x1^4", [[variance]])
    with pytest.raises(ValueError, match=size):
        problem.exact()
    assert problem.sample_size("mc").ratio == pytest.approx(105 / 9)


def test_tiny_correlations_are_not_taken_for_zero():
    assert bl.GaussianProblem("x1*x2*x3*x4", np.eye(4) + 1e-100).exact() == close(3e-200)


def test_cancellation_between_terms():
    gap = 2.0**-30
    problem = bl.GaussianProblem("(x1 - x2)^20", [[1, 1 - gap], [1 - gap, 1]])
    assert problem.exact() == close(odd_product(19) * (2 * gap) ** 10)
    assert problem.sample_size("mc").ratio == pytest.approx(odd_product(39) / odd_product(19) ** 2)
    assert bl.GaussianProblem("(x1 - 1e9)^6", [[4]], [1e9]).exact() == close(15 * 64)


def test_cancellation_inside_a_moment():
    cov = [[2, -1, -1], [-1, 2, -1], [-1, -1, 2]]  # singular: x3 = −x1 − x2
    direct = bl.GaussianProblem("x1^41*x2^41*x3^40", cov).exact()
    assert direct == close(bl.GaussianProblem("x1^41*x2^41*(x1 + x2)^40", cov).exact())
    assert bl.GaussianProblem("(x1 + x2 + x3)^12", cov).exact() == 0


def test_a_variable_that_never_varies():
    assert bl.GaussianProblem("x1^2*x2^3 + x3^2", np.diag([2, 0, 0]), [0, 3, 0]).exact() == 54


def test_sparse_polynomials_in_many_variables():
    cov = random_covariance(50, 0)
    terms = {tuple(np.bincount(np.random.default_rng(j).integers(50, size=6), minlength=50)): j for j in range(40)}
    assert bl.GaussianProblem(terms, cov).exact() == close(sum(a * moment(i, cov) for i, a in terms.items()))
    assert bl.GaussianProblem({(4,) * 50: 1}, np.eye(50)).exact() == close(3**50)


def test_power_series():
    problem = bl.GaussianProblem(lambda i: Fraction(1, math.factorial(i[0]) * math.factorial(i[1])), np.eye(2) + 1)
    assert problem.exact(degree=60) == close(math.exp(3))
    with pytest.raises(ValueError, match="degree="):
        problem.exact()
    with pytest.raises(ValueError, match="limit"):
        bl.GaussianProblem(lambda index: 1, np.eye(30)).exact(degree=30)


def test_too_much_work_is_refused(monkeypatch):
    monkeypatch.setattr(moments, "CAPACITIES", (2**12,))
    with pytest.raises(OutOfReach, match="4,096 steps"):
        bl.GaussianProblem({(2,) * 12: 1}, np.eye(12) + 1).exact()


@pytest.mark.parametrize(
    ("cov", "mean", "message"),
    [
        ([[1, 0.5], [0.4, 1]], None, "symmetric"),
        ([[1e-20, 5e-21], [4e-21, 1e-20]], None, "symmetric"),
        ([[1, 2], [2, 1]], None, "positive semi-definite"),
        ([[1e12, 2], [2, 1e-12]], None, "positive semi-definite"),
        ([[0, 1e-30], [1e-30, 1]], None, "positive semi-definite"),
        ([[-1e-30, 0], [0, 1]], None, "positive semi-definite"),
        (np.eye(3) * 1.9 - 0.9, None, "eigenvalue"),
        ([[1, np.nan], [np.nan, 1]], None, "finite"),
        ([[1, 1j], [-1j, 1]], None, "real"),
        ([[1, 0, 0], [0, 1, 0]], None, "square"),
        ([[1, 0], [0]], None, "rectangular"),
        ([[1]], None, "size 1×1"),
        (np.eye(2), [1], "mean must hold 2"),
        (np.eye(2), [1, np.inf], "mean must be finite"),
    ],
)
def test_bad_distributions_are_named(cov, mean, message):
    with pytest.raises(ValueError, match=message):
        bl.GaussianProblem("x1*x2", cov, mean)


def test_the_problem_keeps_its_own_covariance():
    cov = np.eye(1)
    problem = bl.GaussianProblem("x1^2", cov)
    cov *= 2
    assert problem.exact() == 1
