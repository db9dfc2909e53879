"""The unbiased squared maximum mean discrepancy (MMD²) between two sets of rows, with its error bar."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from bosonlab import _checks
from bosonlab._threads import slices
from bosonlab.born.kernels import flip_rate
from bosonlab.born.words import distance_counts, distinct_rows
from bosonlab.estimate import Estimate

MAX_ROWS = 20_000  # different rows of one set that are compared pair by pair


@dataclass(frozen=True, eq=False)
class Discrepancy:
    """MMD² to a reference set, for each bandwidth, and where its uncertainty comes from."""

    value: np.ndarray
    own_variance: np.ndarray
    pulls: np.ndarray  # (reference rows, bandwidths); their squares add up to the reference's variance

    @property
    def standard_error(self) -> np.ndarray:
        """The jackknife's figure, which errs on the large side (by up to √2) where MMD² is near zero."""
        return np.sqrt(self.own_variance + (self.pulls**2).sum(axis=0))

    def __sub__(self, other: "Discrepancy") -> "Discrepancy":
        """The difference from another to the same reference, whose share of the error largely cancels."""
        return Discrepancy(self.value - other.value, self.own_variance + other.own_variance, self.pulls - other.pulls)


class Reference:
    """Rows that others are compared with, under the Gaussian kernels with these flip rates."""

    def __init__(self, rows: np.ndarray, rates: list[float]) -> None:
        if len(rows) < 2:
            raise ValueError(f"MMD² needs at least 2 rows on each side, but one side has {len(rows)}.")
        self.rates = rates
        self.rows, self.repeats = distinct_rows(rows)
        if len(self.rows) > MAX_ROWS:  # a fixed random part; the error bar allows for it
            self.rows, self.repeats = distinct_rows(rows[np.random.default_rng(0).permutation(len(rows))[:MAX_ROWS]])
        self.count = int(self.repeats.sum())
        self.to_own = (self._kernel_sums(self) - 1) / (self.count - 1)

    def discrepancy(self, rows: np.ndarray) -> Discrepancy:
        """Return how far `rows` are from the reference."""
        other = Reference(rows, self.rates)
        (mine, my_pulls), (theirs, their_pulls) = self._side(other), other._side(self)
        return Discrepancy(mine + theirs, (their_pulls**2).sum(axis=0), my_pulls)

    def pulls(self, witness: np.ndarray) -> np.ndarray:
        """Return each row's part in the error of an MMD² whose witness function has these values on the rows."""
        spread = witness - self.repeats @ witness / self.count
        return 2 * spread * np.sqrt(self.repeats / self.count / (self.count - 1))[:, None]

    def _side(self, other: "Reference") -> tuple[np.ndarray, np.ndarray]:
        witness = self.to_own - self._kernel_sums(other) / other.count
        return self.repeats @ witness / self.count, self.pulls(witness)

    def _kernel_sums(self, other: "Reference") -> np.ndarray:
        kernels = (1 - 2 * np.array(self.rates)) ** np.arange(self.rows.shape[1] + 1)[:, None]
        pieces = slices(len(self.rows), max(1, 2**22 // len(kernels)))
        return np.vstack([distance_counts(self.rows[at], other.rows, other.repeats) @ kernels for at in pieces])


def mmd(first: Any, second: Any, weight: float | None = None, *, sigma: float | None = None) -> Estimate:
    """Return the unbiased MMD² between two sets of rows (Datasets or 0/1 arrays). It can be negative.

    The Gaussian kernel is set by its mean word `weight` (2 by default, less under 8 bits) or by `sigma`.

    >>> mmd([[0, 0], [0, 0]], [[1, 1], [1, 1]], weight=0.5).value  # 1 + 1 − 2·(1/2)²
    1.5
    """
    rows = _checks.bit_rows("first", getattr(first, "bits", first))
    others = _checks.bit_rows("second", getattr(second, "bits", second), rows.shape[1])
    if weight is None and sigma is None:
        weight = usual_weight(rows.shape[1])
    gap = Reference(others, [flip_rate(rows.shape[1], weight, sigma)]).discrepancy(rows)
    return Estimate(gap.value.item(), gap.standard_error.item(), len(rows))


def usual_weight(width: int) -> float:
    """Return the mean word weight that headline figures use."""
    return min(2, width / 4)
