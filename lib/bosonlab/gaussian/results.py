"""What a Gaussian problem answers with."""

import math
from dataclasses import dataclass

import numpy as np

from bosonlab import _checks
from bosonlab._text import with_power
from bosonlab.estimate import Estimate
from bosonlab.gaussian.wide import LOG10, log_sum, scientific


@dataclass(frozen=True, eq=False, repr=False)
class NotedEstimate(Estimate):
    """An estimate, with a `note` whenever its error bar needs a caveat."""

    note: str = ""

    def __repr__(self) -> str:
        return f"{super().__repr__()}\n{self.note}".strip()


@dataclass(frozen=True, eq=False, repr=False)
class Convergence:
    """Running estimates: `values` and `standard_errors` are (runs, marks), after each number of `shots`."""

    method: str
    shots: np.ndarray
    values: np.ndarray
    standard_errors: np.ndarray
    note: str = ""

    @property
    def final(self) -> NotedEstimate:
        """The first run's last estimate."""
        value, error = float(self.values[0, -1]), float(self.standard_errors[0, -1])
        return NotedEstimate(value, error, int(self.shots[-1]), self.note)

    def __repr__(self) -> str:
        return f"Convergence({self.method!r}, {len(self.values)} runs; the first ends at {self.final})"


class SampleSize(float):
    """A whole number of samples (infinite past 1e308, where `log10` still holds it).

    `kind` is "exact" for the guaranteed size itself. Without hafnians it is an "upper bound" on that size,
    which still guarantees, or a "lower bound", which does not. `ratio` is the Q/μ² behind it, and
    `log10_cost` counts all operations.
    """

    method: str
    kind: str
    ratio: float
    log10: float
    log10_cost: float

    @classmethod
    def of(
        cls, method: str, kind: str, log_spread: float, epsilon: float, delta: float, costs: tuple[float, float]
    ) -> "SampleSize":
        """Apply Chebyshev's inequality to Q/μ² − 1 = exp(log_spread). `costs`: set-up, each sample."""
        epsilon = _checks.number("epsilon", epsilon, 0, math.inf, strict=True)
        delta = _checks.number("delta", delta, 0, 1, strict=True)
        log = max(0.0, log_spread - math.log(delta) - 2 * math.log(epsilon))
        size = cls(math.ceil(math.exp(log) * (1 - 1e-13)) if log < 709 else math.inf)
        log = math.log(size) if log < 709 else log
        size.method, size.kind, size.log10 = method, kind, log / LOG10
        size.ratio = 1 + math.exp(log_spread) if log_spread < 709 else math.inf
        size.log10_cost = log_sum(np.log(costs) + np.array([0, log])) / LOG10
        return size

    @property
    def text(self) -> str:
        """The size in words, such as "at most 1.2×10⁸"."""
        prefix = {"exact": "", "upper bound": "at most ", "lower bound": "at least "}[self.kind]
        return prefix + (f"{self:,.0f}" if self < 1e7 else with_power(scientific(self.log10 * LOG10)))

    def __str__(self) -> str:
        return super().__repr__()

    def __repr__(self) -> str:
        return f"{self.text} sample{'s' * (self != 1)} of {self.method} ({self.kind})"
