"""A number with its error bar."""

from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import numpy as np

from bosonlab import _checks


@dataclass(frozen=True, eq=False, repr=False)
class Estimate:
    """A value (or an array of them), its standard error, and the samples behind it (None if exact).

    >>> Estimate(0.5, 0.01, samples=2500)
    0.5 ± 0.01 (2,500 samples)
    """

    value: Any
    standard_error: Any
    samples: int | None = None

    def interval(self, confidence: float = 0.95) -> tuple[Any, Any]:
        """Return the ends of the normal confidence interval."""
        confidence = _checks.number("confidence", confidence, 0, 1, strict=True)
        margin = NormalDist().inv_cdf((1 + confidence) / 2) * self.standard_error
        return self.value - margin, self.value + margin

    def __repr__(self) -> str:
        def show(numbers: Any, digits: int) -> str:
            return np.array2string(np.asarray(numbers), formatter={"all": lambda x: f"{x:.{digits}g}"})

        if self.samples is None:
            return f"{show(self.value, 6)} (exact)"
        return f"{show(self.value, 6)} ± {show(self.standard_error, 2)} ({self.samples:,} samples)"
