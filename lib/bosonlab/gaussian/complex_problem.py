"""Complex Gaussian expectations, on a sampler of single photons (Appendix F of the paper)."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gammaln

from bosonlab import _checks
from bosonlab.estimate import Estimate
from bosonlab.gaussian import normal
from bosonlab.gaussian.estimators.counting import Terms
from bosonlab.gaussian.estimators.gbs_i import Importance
from bosonlab.gaussian.estimators.gbs_p import Probability
from bosonlab.gaussian.measured import Tally
from bosonlab.gaussian.polynomial import exact, exponent_rows
from bosonlab.optics.permanents import permanent
from bosonlab.optics.sampler import sample_photons

MAX_PHOTONS = 20


class ComplexProblem:
    """μ = Σ a·E[z^I·conj(z)^J] = Σ a·Per(C_IJ) for circular complex z, or Σ a·|Per|² if `squared`.

    `cov` is C = E[z·z†], and `terms` maps pairs (I, J) of exponent tuples to real coefficients.

    >>> ComplexProblem({((1, 1), (1, 1)): 1}, [[2, 1], [1, 2]]).exact()
    5.0
    """

    def __init__(self, terms: Mapping[Any, Any], cov: ArrayLike, squared: bool = False) -> None:
        self.cov, self.squared = normal.covariance("cov", _checks.matrix("cov", cov)), bool(squared)
        if not isinstance(terms, Mapping) or not all(isinstance(key, tuple) and len(key) == 2 for key in terms):
            raise ValueError("terms must map pairs of exponent tuples to numbers, as in {((1, 0), (0, 1)): 2}.")
        rows, columns = (exponent_rows([key[side] for key in terms], len(self.cov)) for side in (0, 1))
        coefficients = np.array([float(exact(*term)) for term in terms.items()])
        live = (rows.sum(axis=1) == columns.sum(axis=1)) & (coefficients != 0)
        _checks.whole("The degree of a term in z", int(rows[live].sum(axis=1).max(initial=0)), 0, MAX_PHOTONS)
        self._rows, self._columns, self._coefficients = rows[live], columns[live], coefficients[live]
        pairs = zip(self._rows, self._columns, strict=True)
        self._permanents = np.array([permanent(self.cov.repeat(i, axis=0).repeat(j, axis=1)) for i, j in pairs])

    def exact(self) -> float | complex:
        """Return μ, which is complex only for a plain problem with a complex covariance."""
        return (self._coefficients @ (abs(self._permanents) ** 2 if self.squared else self._permanents)).item()

    def interferometer(self) -> np.ndarray:
        """Return the unitary [[A, R], [R, −A]], with A = C/‖C‖ and R = √(1 − A²)."""
        values, vectors = np.linalg.eigh(self.cov / self._norm)
        rest = vectors * np.sqrt((1 - values**2).clip(0)) @ vectors.conj().T
        return np.block([[self.cov / self._norm, rest], [rest, -self.cov / self._norm]])

    def estimate(self, shots: int, *, rng: _checks.Seed = None) -> Estimate:
        """Estimate μ from `shots` runs of the boson sampler for each distinct input J.

        The squared problem uses the importance estimator, and the plain one the probability estimator.
        """
        if not self.squared and (self.cov.imag.any() or self.cov.real.min() < 0):
            raise ValueError(
                "cov must have no negative or complex entry, since photon counts show only |Per|. "
                "Use exact(), or squared=True."
            )
        shots, rng = _checks.whole("shots", shots, 1), _checks.generator(rng)
        estimator, results, total = Importance() if self.squared else Probability(), [(0.0, 0.0)], 0
        unitary, size = self.interferometer(), len(self.cov)
        for column, terms in self._groups():
            counts = np.zeros((shots, size + 1), np.int16)  # the last column collects the spare modes
            if column.any():
                for modes in sample_photons(unitary[:, :size], shots, inputs=np.arange(size).repeat(column), rng=rng).T:
                    counts[np.arange(shots), np.minimum(modes, size)] += 1
                total += shots
            exposures = -2 * column.sum() * math.log(self._norm) - gammaln(column + 1.0).sum()
            exposures -= gammaln(terms.patterns + 1.0).sum(axis=1)
            tallies = Tally.of(counts[:, :size], size)[terms.patterns]
            (value,), (error,) = estimator.conclude(terms, exposures, tallies[None], shots)
            results.append((value, error))
        values, errors = np.transpose(results)
        return Estimate(float(values.sum()), math.hypot(*errors) if self.squared else float(errors.sum()), total)

    @property
    def _norm(self) -> float:
        return float(np.linalg.norm(self.cov, 2)) or 1.0

    def _groups(self) -> Iterator[tuple[np.ndarray, Terms]]:
        for column in np.unique(self._columns, axis=0):
            chosen = (self._columns == column).all(axis=1) & (self._permanents != 0)
            if chosen.any():
                coefficients, moments = self._coefficients[chosen], np.log(abs(self._permanents[chosen]))
                yield (column, Terms(self._rows[chosen], np.sign(coefficients), np.log(abs(coefficients)), moments))
