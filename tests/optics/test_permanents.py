import math
from fractions import Fraction

import numpy as np
import pytest

import bosonlab as bl
import optics_truth as truth
from bosonlab.optics.isometries import complex_normal
from bosonlab.optics.permanents import permanents


@pytest.mark.parametrize("size", range(1, 8))
def test_equals_the_sum_over_permutations(size):
    A = complex_normal((size, size), np.random.default_rng(size))
    assert bl.permanent(A) == pytest.approx(truth.permanent(A), rel=1e-12)
    assert bl.permanent(A.real) == pytest.approx(truth.permanent(A.real), rel=1e-12)
    assert bl.permanent(A.T) == pytest.approx(truth.permanent(A), rel=1e-12)


@pytest.mark.parametrize("size", [10, 16, 17, 19])
def test_agrees_with_thewalrus(size):
    from thewalrus import perm

    A = complex_normal((size, size), np.random.default_rng(size))
    assert bl.permanent(A) == pytest.approx(perm(A), rel=1e-9)


def test_a_large_rank_one_matrix_has_its_closed_form():
    u, v = np.exp(1j * np.random.default_rng(0).random((2, 23)))
    assert bl.permanent(np.outer(u, v)) == pytest.approx(math.factorial(23) * u.prod() * v.prod(), rel=1e-10)


@pytest.mark.parametrize(
    ("A", "right"),
    [
        (np.zeros((0, 0)), 1),
        (np.ones((18, 18), int), 6402373705728000),
        (np.full((3, 3), 7, np.uint8), 2058),
        (np.ones((3, 3), bool), 6),
        (np.full((4, 4), 1e-9), 24e-36),
        (np.ones((3, 3), np.complex64), 6),
        (np.zeros((5, 5)), 0),
    ],
)
def test_known_answers(A, right):
    assert bl.permanent(A) == pytest.approx(right, rel=1e-13, abs=0)


def test_integer_permanents_are_exact():
    derangements = round(Fraction(math.factorial(17)) * sum(Fraction((-1) ** i, math.factorial(i)) for i in range(18)))
    assert bl.permanent(1 - np.eye(17, dtype=int)) == derangements
    assert bl.permanent(-np.ones((17, 17), np.int8)) == -math.factorial(17)


def test_rows_and_columns_of_very_different_size_lose_nothing():
    A = complex_normal((6, 6), np.random.default_rng(0))
    scales = 10.0 ** np.array([-80, 80, 0, 30, -20, -10])
    for scaled in (A * scales, A * scales[:, None], A * scales * scales[::-1, None]):
        assert bl.permanent(scaled) == pytest.approx(truth.permanent(A), rel=1e-12)


def test_a_stack_gives_each_permanent():
    stack = complex_normal((40_000, 3, 3), np.random.default_rng(0))
    np.testing.assert_allclose(permanents(stack), truth.permanent(stack.transpose(1, 2, 0)), atol=1e-12)


@pytest.mark.parametrize(
    ("A", "cause"),
    [
        (np.ones((2, 3)), "square"),
        (np.ones(3), "matrix"),
        (np.array([[1, np.nan], [1, 1]]), "finite"),
        (np.array([[np.inf, 0], [0, 0]]), "finite"),
        ([[1, 2], [3]], "rectangular"),
        (np.ones((41, 41)), "at most 40"),
        (np.full((3, 3), 1e200), "beyond 1e308"),
    ],
)
def test_bad_input_names_its_cause(A, cause):
    with pytest.raises(ValueError, match=cause):
        bl.permanent(A)
