"""A polynomial as exponents and exact coefficients, from text, a mapping or a power series."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from numbers import Rational, Real
from typing import Any

import numpy as np

from bosonlab.gaussian.parser import MAX_DEGREE, parse
from bosonlab.gaussian.wide import Wide

MAX_TUPLES = 1_500_000
MAX_EXPONENTS = 20_000_000  # terms × variables

Series = Callable[[tuple[int, ...]], Any]


@dataclass(frozen=True, eq=False)
class Polynomial:
    """Σ coefficients[t]·x^exponents[t], with distinct rows in order of degree and no zero coefficient."""

    exponents: np.ndarray
    coefficients: np.ndarray  # of Fraction
    rounded: Wide

    @classmethod
    def of(cls, exponents: np.ndarray, coefficients: Sequence[Fraction]) -> "Polynomial":
        whole = cls(exponents.astype(np.int16), np.array(coefficients, object), Wide.of(coefficients))
        order = np.lexsort([*exponents.T, whole.degrees])
        return whole[order[whole.rounded.mantissa[order] != 0]]

    @classmethod
    def read(cls, source: str | Mapping[Any, Any], variables: int) -> "Polynomial":
        if isinstance(source, str):
            return cls.of(*parse(source, variables))
        if not isinstance(source, Mapping):
            raise ValueError(
                "polynomial must be text, a mapping from exponents to coefficients, or a function of the "
                f"exponents, but got a {type(source).__name__}."
            )
        require_room(len(source), variables)
        return cls.of(exponent_rows(list(source), variables), [exact(*term) for term in source.items()])

    @classmethod
    def from_series(cls, series: Series, exponents: np.ndarray) -> "Polynomial":
        return cls.of(exponents, [exact(index, series(index)) for index in map(tuple, exponents.tolist())])

    def __getitem__(self, chosen: np.ndarray) -> "Polynomial":
        return Polynomial(self.exponents[chosen], self.coefficients[chosen], self.rounded[chosen])

    def __len__(self) -> int:
        return len(self.exponents)

    @property
    def degrees(self) -> np.ndarray:
        return self.exponents.sum(axis=1)

    @property
    def degree(self) -> int:
        return int(self.degrees.max(initial=0))

    @property
    def used(self) -> np.ndarray:
        """Which variables appear."""
        return self.exponents.sum(axis=0) > 0


def exact(index: Any, value: Any) -> Fraction:
    """Return the coefficient `value` with no rounding."""
    if isinstance(value, Fraction) and isinstance(value.numerator, int):
        return value
    if isinstance(value, Rational):
        return Fraction(int(value.numerator), int(value.denominator))
    if isinstance(value, Decimal) and value.is_finite() and abs(value.adjusted()) <= 5000:
        return Fraction(value)
    if isinstance(value, Real | np.bool_) and math.isfinite(value) and (float(value) or not value):
        return Fraction(float(value))
    raise ValueError(
        f"The coefficient of {index} must be a finite real number, but got {value!r}. "
        "Use a fractions.Fraction for one outside the range of floats."
    )


def exponent_rows(keys: Sequence[Any], variables: int) -> np.ndarray:
    """Return `keys` as a (terms, variables) array of exponents."""
    for key in keys:
        if not isinstance(key, tuple) or len(key) != variables:
            raise ValueError(
                f"Exponents must be a tuple of {variables}, since cov has size {variables}×{variables}, "
                f"but got {key!r}."
            )
        whole = all(isinstance(power, int | np.integer) and power >= 0 for power in key)
        if not whole or sum(map(int, key)) > MAX_DEGREE:
            raise ValueError(f"Exponents must be integers ≥ 0 with a sum of at most {MAX_DEGREE}, but got {key!r}.")
    return np.array(keys, np.int16).reshape(-1, variables)


def require_room(terms: int, variables: int) -> None:
    """Refuse a polynomial that would not fit."""
    if terms > (limit := min(MAX_TUPLES, MAX_EXPONENTS // variables)):
        raise ValueError(f"The limit in {variables} variables is {limit:,} terms. Lower the degree.")


def indices_up_to(degree: int, variables: int) -> np.ndarray:
    """Return every tuple of exponents whose sum is at most `degree`."""
    require_room(math.comb(degree + variables, variables), variables)
    rows = np.zeros((1, 0), np.int16)
    for _ in range(variables):
        choices = degree + 1 - rows.sum(axis=1)
        last = np.arange(choices.sum()) - np.repeat(choices.cumsum() - choices, choices)
        rows = np.column_stack([np.repeat(rows, choices, axis=0), last.astype(np.int16)])
    return rows
