"""Permanents of real and complex matrices."""

import numpy as np
from numpy.typing import ArrayLike

from bosonlab import _checks
from bosonlab._threads import slices, spread
from bosonlab.optics._glynn import permanent_shares, wrapped_permanent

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
    matrix = A if type(A) is np.ndarray and A.ndim == 2 and A.dtype in _READY else _checks.matrix("A", A)
    size, columns = matrix.shape
    if size != columns:
        raise ValueError(f"A must be square, but has shape {matrix.shape}.")
    value = permanents(matrix[None]).item()
    if value - value != 0:
        _checks.matrix("A", A)
        raise ValueError("The permanent of A is beyond 1e308. Divide A by a constant c, and multiply by c^n.")
    if matrix is not A and np.asarray(A).dtype.kind in "biu" and abs(value) < 2**62:
        rounding_is_enough = np.abs(matrix).sum(axis=1).prod() < 2**36
        return float(
            round(value) if rounding_is_enough else wrapped_permanent(np.array(A, np.int64, order="C"))
        )
    return value


def permanents(stack: np.ndarray) -> np.ndarray:
    """Return the permanent of each matrix in a (count, n, n) array of float64 or complex128."""
    count, size, _ = stack.shape
    if not 0 < size <= MAX_SIZE:
        if size == 0:
            return np.ones(count, stack.dtype)
        raise ValueError(
            f"An exact permanent may have at most {MAX_SIZE} rows, but this one has {size} and would take days. "
            "For parities, estimate it with samples=."
        )
    stack = np.ascontiguousarray(stack)
    if count << size < 1 << _THREADED_SIZE:
        values = np.empty(count, stack.dtype)
        permanent_shares(stack, 0, 1, values)
        return values
    shares = 1 if size < _THREADED_SIZE else 1 << max(size - 26, 1 + (size > 21))
    parts = np.empty((shares, count), stack.dtype)
    pieces = [(rows, share) for rows in slices(count, max(1, 2**17 >> size)) for share in range(shares)]
    spread(
        lambda piece: permanent_shares(stack[piece[0]], piece[1], shares, parts[piece[1], piece[0]]), pieces
    )
    return parts.sum(axis=0)
