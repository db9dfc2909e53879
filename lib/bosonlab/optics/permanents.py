"""Permanents of real and complex matrices."""

from cmath import isfinite

import numpy as np
from numpy import ascontiguousarray, ndarray
from numpy.typing import ArrayLike

from bosonlab import _checks
from bosonlab._threads import slices, spread_kernels
from bosonlab.optics._glynn import each_permanent, permanent_share, wrapped_permanent

MAX_SIZE = 40
_THREADED_SIZE = 18
_READY = (np.dtype(complex), np.dtype(float))


def permanent(A: ArrayLike) -> complex | float:
    """Return Per(A) = Σ_σ Π_i A[i, σ(i)], by Glynn's formula in double precision and O(n·2^n) time.

    The permanent of an integer matrix is exact whenever a float can hold it.

    >>> permanent([[1, 2], [3, 4]])
    10.0
    """
    # Small matrices take a microsecond, so the full check waits until the answer is not finite.
    matrix = A if type(A) is ndarray and A.ndim == 2 and A.dtype in _READY else _checks.matrix("A", A)
    size, columns = matrix.shape
    if size != columns:
        raise ValueError(f"A must be square, but has shape {matrix.shape}.")
    value = permanent_share(ascontiguousarray(matrix), 0, 1) if 0 < size < _THREADED_SIZE else _large(matrix)
    if not isfinite(value):
        _checks.matrix("A", A)
        raise ValueError("The permanent of A is beyond 1e308. Divide A by a constant c, and multiply by c^n.")
    if matrix is not A and np.asarray(A).dtype.kind in "biu" and abs(value) < 2**62:
        rounding_is_enough = np.abs(matrix).sum(axis=1).prod() < 2**36
        return float(round(value.real) if rounding_is_enough else wrapped_permanent(np.array(A, np.int64, order="C")))
    return value


def permanents(stack: np.ndarray) -> np.ndarray:
    """Return the permanent of each matrix in a (count, n, n) array of float64 or complex128."""
    count, size, _ = stack.shape
    if not 0 < size < _THREADED_SIZE:
        return np.array([_large(matrix) for matrix in stack], stack.dtype)
    stack, values = np.ascontiguousarray(stack), np.empty(count, stack.dtype)
    spread_kernels(lambda rows: each_permanent(stack[rows], values[rows]), slices(count, 2**19 >> size))
    return values


def _large(matrix: np.ndarray) -> complex | float:
    """Share one permanent among the threads. The empty product, of a 0×0 matrix, is also settled here."""
    size = len(matrix)
    if size > MAX_SIZE:
        raise ValueError(
            f"An exact permanent may have at most {MAX_SIZE} rows, but this one has {size} and would take days. "
            "For parities, estimate it with samples=."
        )
    matrix, shares = np.ascontiguousarray(matrix), 1 << max(size - 25, min(size - 20, 3), 1)
    return sum(spread_kernels(lambda share: permanent_share(matrix, share, shares), range(shares))) if size else 1.0
