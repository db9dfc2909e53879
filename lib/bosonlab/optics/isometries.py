"""Isometries: the k columns of an m-mode interferometer U[out, in] that the photons enter."""

import numpy as np
from numpy.typing import ArrayLike

from bosonlab import _checks
from bosonlab._threads import serial_blas, slices, spread


def as_isometry(V: ArrayLike, tolerance: float = 1e-4) -> np.ndarray:
    """Return V as a complex m×k matrix, after checking that its columns are orthonormal."""
    matrix = _checks.matrix("V", V).astype(complex, copy=False)
    modes, photons = matrix.shape
    if not 1 <= photons <= modes:
        raise ValueError(
            f"V must have shape (modes, photons) with modes ≥ photons ≥ 1, but has shape {matrix.shape}. "
            "For a unitary U and k photons, pass U[:, :k]."
        )
    probes = np.exp(1j * np.outer(np.arange(photons) ** 2, [1, 2**0.5]))  # two generic vectors cost only O(m·k)
    with serial_blas():
        error = np.abs((matrix @ probes).conj().T @ matrix - probes.conj().T).max()
    if not error <= tolerance:
        raise ValueError(
            f"V must be an isometry (orthonormal columns), but V†V is about {error:.2g} away from the identity. "
            "Pass columns of a unitary, or np.linalg.qr(V).Q."
        )
    return matrix


def adjoint(matrices: np.ndarray) -> np.ndarray:
    """Return the conjugate transpose of a matrix, or of each in a stack."""
    return matrices.conj().swapaxes(-1, -2)


def gram(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Return left†·right, for matrices or stacks, sharing tall ones among the threads."""
    parts = spread(lambda rows: adjoint(left[..., rows, :]) @ right[..., rows, :], _row_blocks(left))
    return np.sum(parts, axis=0)


def times(tall: np.ndarray, square: np.ndarray) -> np.ndarray:
    """Return tall·square, for matrices or stacks, sharing tall ones among the threads."""
    product = np.empty(tall.shape, np.result_type(tall, square))
    spread(lambda rows: np.matmul(tall[..., rows, :], square, out=product[..., rows, :]), _row_blocks(tall))
    return product


def _row_blocks(matrices: np.ndarray) -> list[slice]:
    return slices(matrices.shape[-2], max(256, 2**16 // matrices.shape[-1]))


def nearest_isometry(matrices: np.ndarray) -> np.ndarray:
    """Return the polar factor A·(A†A)^(−1/2) of a well-conditioned matrix, or of each in a stack."""
    values, vectors = np.linalg.eigh(gram(matrices, matrices))
    return times(matrices, vectors / np.sqrt(values)[..., None, :] @ adjoint(vectors))


def complex_normal(shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    """Return complex normal numbers of mean square 1."""
    return rng.standard_normal((*shape, 2)).view(complex)[..., 0] / np.sqrt(2)


def random_isometry(modes: int, photons: int, *, rng: _checks.Seed = None) -> np.ndarray:
    """Return the first `photons` columns of a Haar-random unitary on `modes` modes.

    >>> random_isometry(6, 2, rng=0).shape
    (6, 2)
    """
    photons = _checks.whole("photons", photons, 1, 10_000)
    modes = _checks.whole("modes", modes, photons, 10**8 // photons)
    q, r = np.linalg.qr(complex_normal((modes, photons), _checks.generator(rng)))
    return q * np.sign(r.diagonal())
