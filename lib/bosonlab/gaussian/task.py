"""The exact quantities of one polynomial problem: its moments, its value, and Monte Carlo variances."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, TypeVar

import numpy as np

from bosonlab.gaussian.moments import OutOfReach, Recurrence
from bosonlab.gaussian.normal import Normal
from bosonlab.gaussian.polynomial import Polynomial
from bosonlab.gaussian.wide import Wide

MAX_PAIRS = 1_000_000
MAX_PAIR_EXPONENTS = 50_000_000
MAX_EXACT_PAIRS = 100_000

Result = TypeVar("Result")


@dataclass(frozen=True, eq=False)
class Task:
    """μ = Σ a_I·M(I)^copies, where `copies` is 1 for the plain problem and 2 for the squared one."""

    polynomial: Polynomial
    normal: Normal
    copies: int
    _known: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False)

    def once(self, key: Hashable, compute: Callable[[], Result]) -> Result:
        """Remember the result of `compute`, or that it is out of reach."""
        if key not in self._known:
            try:
                self._known[key] = compute()
            except OutOfReach as error:
                self._known[key] = OutOfReach(str(error))
        if isinstance(self._known[key], OutOfReach):
            raise OutOfReach(str(self._known[key]))
        return self._known[key]

    def moments(self) -> Wide:
        """Return M(I) for each term, good to 1e-10. A zero is exactly zero."""
        moments = self._rounded_moments()
        if (moments.error <= 1e-10 * abs(moments.mantissa)).all():
            return moments
        return self.once("moments", lambda: Wide.of(self._exact_moments()))

    def value(self) -> Fraction:
        """Return μ, good to 1e-11. A zero is exactly zero."""
        value, error = self._rounded_value()
        return value if error * 10**11 <= abs(value) else self._exact_value()

    def variance(self, radii: Sequence[Fraction]) -> Fraction:
        """Return Σ a_I·a_J·M(I+J)^copies·r(|I|)·r(|J|)/r(|I|+|J|) − μ², to 1e-7, with r = `radii`."""
        degrees, factors = self.polynomial.degrees, np.array(radii, object)
        left, right = self._pairs()
        sums, repeats = degrees[left] + degrees[right], 1 + (left != right)
        weights = self.polynomial.rounded * Wide.of(factors)[degrees]
        products = weights[left] * weights[right] * Wide.of(1 / factors)[sums]
        products *= Wide.of([Fraction(1), Fraction(2)])[repeats - 1]
        moments = self.once("pair moments", lambda: self._pair_recurrence().rounded())
        square, error = (products * self._raised(moments)).total()
        value, slack = self._rounded_value()
        if (error + slack * (2 * abs(value) + slack)) * 10**7 <= square - value**2:
            return square - value**2
        if len(left) > MAX_EXACT_PAIRS:
            raise OutOfReach("The variance is lost in cancellation, with too many terms to redo it exactly.")
        exact = np.array(self.once("exact pair moments", lambda: self._pair_recurrence().exact()), object)
        whole = self.polynomial.coefficients * factors[degrees]
        square = np.sum(whole[left] * whole[right] * repeats.astype(object) / factors[sums] * exact**self.copies)
        return max(square - self._exact_value() ** 2, Fraction(0))

    def _raised(self, moments: Wide) -> Wide:
        return moments if self.copies == 1 else moments * moments

    def _rounded_moments(self) -> Wide:
        return self.once("rounded", lambda: Recurrence(self.polynomial.exponents, self.normal).rounded())

    def _exact_moments(self) -> list[Fraction]:
        return self.once("exact", lambda: Recurrence(self.polynomial.exponents, self.normal).exact())

    def _rounded_value(self) -> tuple[Fraction, Fraction]:
        return (self.polynomial.rounded * self._raised(self._rounded_moments())).total()

    def _exact_value(self) -> Fraction:
        terms = zip(self.polynomial.coefficients, self._exact_moments(), strict=True)
        return self.once("value", lambda: sum((a * moment**self.copies for a, moment in terms), Fraction(0)))

    def _pairs(self) -> tuple[np.ndarray, ...]:
        terms, variables = self.polynomial.exponents.shape
        limit = min(MAX_PAIRS, MAX_PAIR_EXPONENTS // variables)
        if (pairs := terms * (terms + 1) // 2) > limit:
            raise OutOfReach(f"The exact variance needs {pairs:,} pairs of terms; the limit is {limit:,}.")
        return np.triu_indices(terms)

    def _pair_recurrence(self) -> Recurrence:
        left, right = self._pairs()
        return Recurrence(self.polynomial.exponents[left] + self.polynomial.exponents[right], self.normal)
