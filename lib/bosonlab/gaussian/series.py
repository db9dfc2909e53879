"""Power series. GBS needs no cut, since a coefficient is looked up only when its pattern is seen."""

import math

import numpy as np

from bosonlab.gaussian.normal import Normal
from bosonlab.gaussian.polynomial import Polynomial, Series, indices_up_to
from bosonlab.gaussian.task import Task
from bosonlab.gaussian.wide import log_sum

PILOT_DEGREE = 40
PILOT_TERMS = 15_000


class Pilot:
    """A series listed in full up to a low `degree`, to tune the scale and allow for unseen terms."""

    def __init__(self, series: Series, normal: Normal, copies: int) -> None:
        size = len(normal.cov)
        self._series = series
        self.degree = max(d for d in range(PILOT_DEGREE + 1) if math.comb(d + size, d) <= PILOT_TERMS)
        self.task = Task(Polynomial.from_series(series, indices_up_to(self.degree, size)), normal, copies)
        self.max_photons = 60 if size <= 4 else 40 if size <= 12 else 25  # what the simulator always affords
        sizes = self.task.polynomial.rounded.log + copies * self.task.moments().log
        self._width = 2 * max(self.degree // 8, 1)
        bands = (self.degree - self.task.polynomial.degrees) // self._width
        self._last, self._before = log_sum(sizes[bands == 0]), log_sum(sizes[bands == 1])
        if self._last >= self._before and self._last > -math.inf:
            raise ValueError(
                f"The terms of this series are still growing at degree {self.degree}, so it may have no "
                "expectation. Pass degree= to cut it."
            )

    def extended(self, patterns: np.ndarray) -> Task:
        """Return the pilot's task with the terms on `patterns` of higher degree added."""
        known, more = (
            self.task.polynomial,
            Polynomial.from_series(self._series, patterns[patterns.sum(1) > self.degree]),
        )
        whole = Polynomial.of(np.vstack([known.exponents, more.exponents]), [*known.coefficients, *more.coefficients])
        return Task(whole, self.task.normal, self.task.copies)

    def tail(self, degree: int) -> float:
        """Return the size of the terms above `degree`, if they shrink as the pilot's last ones do."""
        if self._last == -math.inf:
            return 0.0
        decay = self._last - self._before
        return math.exp(self._last + decay * (1 + (degree - self.degree) / self._width)) / -math.expm1(decay)
