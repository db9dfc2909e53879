"""Numbers far outside the range of floats: moments pass 1e308 in both directions."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

ROUNDING = 2.0**-52
LOG2, LOG10 = math.log(2), math.log(10)


@dataclass(frozen=True, eq=False)
class Wide:
    """The numbers (mantissa ± error)·2^exponent, where `error` bounds all rounding so far."""

    mantissa: np.ndarray
    exponent: np.ndarray
    error: np.ndarray

    @classmethod
    def of(cls, numbers: Iterable[Fraction]) -> "Wide":
        mantissa, exponent = np.array([_split(number) for number in numbers]).reshape(-1, 2).T
        return cls(mantissa, exponent.astype(np.int64), abs(mantissa) * ROUNDING)

    def __getitem__(self, chosen: Any) -> "Wide":
        return Wide(self.mantissa[chosen], self.exponent[chosen], self.error[chosen])

    def __mul__(self, other: "Wide") -> "Wide":
        product = self.mantissa * other.mantissa
        error = self.error * (abs(other.mantissa) + other.error) + abs(self.mantissa) * other.error
        return Wide(product, self.exponent + other.exponent, error + abs(product) * ROUNDING)

    @property
    def sign(self) -> np.ndarray:
        return np.sign(self.mantissa)

    @property
    def log(self) -> np.ndarray:
        """The logarithm of each absolute value; −∞ for zero."""
        with np.errstate(divide="ignore"):
            return np.log(abs(self.mantissa)) + self.exponent * LOG2

    def total(self) -> tuple[Fraction, Fraction]:
        """Return the sum and a bound on its error."""
        live = self[(self.mantissa != 0) | (self.error != 0)]
        top = max(live.exponent.tolist(), default=0)
        shifts, unit = np.maximum(live.exponent - top, -700).astype(np.int32), Fraction(2) ** top
        total = math.fsum(np.ldexp(live.mantissa, shifts).tolist())
        error = np.ldexp(live.error, shifts).sum() + abs(total) * ROUNDING
        return Fraction(total) * unit, Fraction(error) * unit


def _split(number: Fraction) -> tuple[float, int]:
    above, below = number.numerator, number.denominator
    shift = above.bit_length() - below.bit_length()
    return (above / (below << shift) if shift > 0 else (above << -shift) / below), shift


def log_size(number: Fraction) -> float:
    """Return log |number|; −∞ for zero."""
    mantissa, shift = _split(number)
    return math.log(abs(mantissa)) + shift * LOG2 if mantissa else -math.inf


def log_sum(logs: np.ndarray) -> float:
    """Return log Σ exp(logs); −∞ for no terms."""
    top = float(np.max(logs, initial=-np.inf))
    return top + math.log(np.exp(logs - top).sum()) if math.isfinite(top) else top


def scientific(log: float) -> str:
    """Write exp(log) with three digits, at any size."""
    if not math.isfinite(log) or abs(log) < 700:
        return f"{math.exp(log):.3g}"
    power = math.floor(log / LOG10)
    return f"{math.exp(log - power * LOG10):.3g}e{power:+d}"


def require_float(what: str, log: float) -> None:
    """Refuse a nonzero number of size exp(log) that a float would turn into zero or infinity."""
    if log > 709.78 or -math.inf < log < -708.39:
        raise ValueError(
            f"{what} is about {scientific(log)} in size, outside the range of floats (1e±308). "
            "Rescale the coefficients or the variables; sample sizes work as they are."
        )
