"""The squeezers, interferometer and displacement that make a Gaussian boson sampler."""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln


@dataclass(frozen=True, eq=False, repr=False)
class GBSProgram:
    """The state exp(½·a†·matrix·a† + loops·a†)|0⟩, and the optics that prepare it.

    Squeeze mode i by `squeezing[i]`, apply `interferometer` (rows are outputs), then displace mode j by
    `displacement[j]`. A positive squeezing r encodes +tanh r: in Strawberry Fields that is `Sgate(-r)`.
    For a problem with covariance B and mean γ, `matrix` is √t·B·√t and `loops` is √t·γ, with t = `scale`.
    """

    matrix: np.ndarray
    loops: np.ndarray
    scale: np.ndarray
    squeezing: np.ndarray
    interferometer: np.ndarray
    displacement: np.ndarray

    @classmethod
    def encoding(cls, cov: np.ndarray, mean: np.ndarray, scale: np.ndarray) -> "GBSProgram":
        """Return the program for a symmetric `cov` and a `mean`, with one `scale` for each variable."""
        roots = np.sqrt(scale)
        with np.errstate(over="ignore", invalid="ignore"):
            matrix, loops = roots[:, None] * cov * roots, roots * mean
            if not np.isfinite(matrix.sum() + loops @ loops):
                raise ValueError("scale is too large: the scaled covariance or mean overflows.")
        values, vectors = np.linalg.eigh(matrix)
        if (largest := abs(values).max()) >= 1:
            raise ValueError(
                f"A sampler needs every eigenvalue of the scaled matrix inside (−1, 1), but one has size "
                f"{largest:.6g}. Multiply the scale (or the matrix) by less than {1 / largest:.6g}, "
                'or let a GaussianProblem choose with scale="auto".'
            )
        values, vectors = values[::-1], vectors[:, ::-1]
        vectors = vectors * np.sign(vectors[abs(vectors).argmax(axis=0), np.arange(len(values))])
        return cls(matrix, loops, scale, np.arctanh(values), vectors, vectors @ (loops @ vectors / (1 - values)))

    @property
    def modes(self) -> int:
        return len(self.matrix)

    @property
    def decibels(self) -> np.ndarray:
        """The size of each squeezing, as experiments quote it."""
        return 20 / np.log(10) * abs(self.squeezing)

    @property
    def log_vacuum(self) -> float:
        """log d, where d is the chance of no photon at all."""
        return float(-np.log1p(np.sinh(self.squeezing) ** 2).sum() / 2 - self.loops @ self.displacement)

    @property
    def mode_photons(self) -> np.ndarray:
        """The mean number of photons in each output mode."""
        return self.interferometer**2 @ np.sinh(self.squeezing) ** 2 + self.displacement**2

    @property
    def mean_photons(self) -> float:
        return float(self.mode_photons.sum())

    def photon_covariance(self) -> np.ndarray:
        """Return the covariance of the modes' photon counts."""
        mix, shift = self.interferometer, self.displacement
        number = mix * np.sinh(self.squeezing) ** 2 @ mix.T
        pair = mix * np.sinh(2 * self.squeezing) / 2 @ mix.T
        return number**2 + pair**2 + 2 * np.outer(shift, shift) * (number + pair) + np.diag(self.mode_photons)

    def log_exposures(self, patterns: np.ndarray) -> np.ndarray:
        """Return log(d·t^I / I!) for each row I. The chance of I is this exposure times M(I)²."""
        logs = np.log(np.where(self.scale > 0, self.scale, 1.0))
        return self.log_vacuum + patterns @ logs - gammaln(patterns + 1.0).sum(axis=1)

    def __repr__(self) -> str:
        return (
            f"GBSProgram({self.modes} modes, squeezing up to {self.decibels.max():.3g} dB, "
            f"{self.mean_photons:.3g} photons on average)"
        )
