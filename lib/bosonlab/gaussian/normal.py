"""A checked multivariate normal distribution."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from bosonlab import _checks

MAX_VARIABLES = 1000
TOLERANCE = 1e-10  # on correlations, so that the checks do not depend on units


def real_matrix(name: str, value: ArrayLike) -> np.ndarray:
    """Return `value` as a real, finite matrix."""
    array = _checks.matrix(name, value)
    if array.imag.any():
        raise ValueError(f"{name} must be real, but has complex entries.")
    return array.real.copy()


def hermitian(name: str, array: np.ndarray) -> np.ndarray:
    """Return the square matrix `array` with any asymmetry from rounding removed."""
    if array.shape[0] != array.shape[1] or not 1 <= len(array) <= MAX_VARIABLES:
        raise ValueError(f"{name} must be square, of size 1 to {MAX_VARIABLES}, but has shape {array.shape}.")
    mirror, roots = array.conj().T, np.sqrt(abs(array.diagonal()))
    uneven = abs(array / 2 - mirror / 2) > TOLERANCE * np.maximum(np.outer(roots, roots), abs(array))
    for i, j in np.argwhere(uneven)[:1]:
        raise ValueError(
            f"{name} must be {'Hermitian' if np.iscomplexobj(array) else 'symmetric'}, but entry "
            f"({i + 1}, {j + 1}) is {array[i, j]:.12g} and entry ({j + 1}, {i + 1}) is {array[j, i]:.12g}."
        )
    return np.where(array == mirror, array, array / 2 + mirror / 2)


def covariance(name: str, array: np.ndarray) -> np.ndarray:
    """Return `array` if it is symmetric and positive semi-definite."""
    array = hermitian(name, array)
    demand, variances = f"{name} must be positive semi-definite", array.diagonal().real
    if variances.min() < 0:
        raise ValueError(f"{demand}, but variable {variances.argmin() + 1} has variance {variances.min():g}.")
    roots = np.sqrt(variances)
    for i, j in np.argwhere(abs(array) * (1 - TOLERANCE) > np.outer(roots, roots))[:1]:
        raise ValueError(f"{demand}, but variables {i + 1} and {j + 1} have a correlation beyond ±1.")
    roots[roots == 0] = 1
    lowest = np.linalg.eigvalsh(array / roots / roots[:, None])[0]
    if lowest < -TOLERANCE:
        raise ValueError(f"{demand}, but its correlation matrix has the eigenvalue {lowest:.3g}.")
    return array


def mean_vector(mean: ArrayLike | None, size: int) -> np.ndarray:
    """Return `mean` as `size` real numbers; None means zeros."""
    if mean is None:
        return np.zeros(size)
    entries = np.array(mean, dtype=object, ndmin=1)
    if entries.shape != (size,):
        raise ValueError(f"mean must hold {size} numbers, one a variable, but has shape {entries.shape}.")
    return real_matrix("mean", [entries.tolist()])[0]


@dataclass(frozen=True, eq=False)
class Normal:
    """The distribution with covariance `cov` and mean `mean`. `Normal.checked` takes a user's input."""

    cov: np.ndarray
    mean: np.ndarray

    @classmethod
    def checked(cls, cov: ArrayLike, mean: ArrayLike | None) -> "Normal":
        matrix = covariance("cov", real_matrix("cov", cov))
        vector = mean_vector(mean, len(matrix))
        matrix.flags.writeable = vector.flags.writeable = False
        return cls(matrix, vector)

    def __getitem__(self, chosen: np.ndarray) -> "Normal":
        return Normal(self.cov[chosen][:, chosen], self.mean[chosen])

    @property
    def deviations(self) -> np.ndarray:
        return np.sqrt(self.cov.diagonal())

    @property
    def units(self) -> np.ndarray:
        """Each variable's root mean square, or 1 for a variable that is always zero."""
        sizes = np.hypot(self.deviations, self.mean)
        return np.where(sizes > 0, sizes, 1.0)

    def root(self) -> np.ndarray:
        """Return L with L·Lᵀ = cov, widest direction first. Each row is accurate in its own units."""
        deviations = np.where(self.deviations > 0, self.deviations, 1.0)
        values, vectors = np.linalg.eigh(self.cov / deviations / deviations[:, None])
        values[values < 4e-16 * values.max(initial=0)] = 0
        return (self.deviations[:, None] * vectors * np.sqrt(values))[:, ::-1]

    def signs(self) -> np.ndarray | None:
        """Return ±1 for each variable such that no covariance or mean stays negative, or None."""
        links = np.sign(np.block([[self.cov, self.mean[:, None]], [self.mean, 1.0]]))
        signs = np.zeros(len(links))
        while not signs.all():
            waiting = [np.flatnonzero(signs == 0)[-1]]  # the mean's row comes first, and keeps its sign
            signs[waiting] = 1
            for known in waiting:
                reached = np.flatnonzero((links[known] != 0) & (signs == 0))
                signs[reached] = signs[known] * links[known, reached]
                waiting.extend(reached)
        return signs[:-1] if (links * np.outer(signs, signs) >= 0).all() else None
