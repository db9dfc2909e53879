"""Input checks. Each error names the argument, what was expected and what came."""

from collections.abc import Callable, Collection
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

Seed = int | np.random.Generator | None
Progress = Callable[[float, str], None]  # told the fraction done and a label; it may raise to stop the work


def whole(name: str, value: Any, low: int = 0, high: int | None = None) -> int:
    """Return `value` as an int in [low, high]. Whole floats such as 1e6 count."""
    is_whole = isinstance(value, Integral) or (isinstance(value, Real) and float(value).is_integer())
    if isinstance(value, bool) or not is_whole or value < low or (high is not None and value > high):
        span = f"of at least {low:,}" if high is None else f"from {low:,} to {high:,}"
        raise ValueError(f"{name} must be a whole number {span}, but got {value!r}.")
    return int(value)


def number(name: str, value: Any, low: float, high: float, *, strict: bool = False) -> float:
    """Return `value` as a float in [low, high], or in (low, high) if `strict`."""
    if not isinstance(value, Real) or not (low < float(value) < high if strict else low <= float(value) <= high):
        span = f"strictly between {low:g} and {high:g}" if strict else f"from {low:g} to {high:g}"
        raise ValueError(f"{name} must be a number {span}, but got {value!r}.")
    return float(value)


def choice(name: str, value: Any, options: Collection[str]) -> str:
    """Return `value` if it is one of `options`."""
    if not isinstance(value, str) or value not in options:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, options))}, but got {value!r}.")
    return value


def optional(name: str, value: Any, kind: type) -> None:
    """Refuse a `value` that is neither a `kind` nor None."""
    if value is not None and not isinstance(value, kind):
        raise ValueError(f"{name} must be a {kind.__name__} or None, but got {type(value).__name__}.")


def matrix(name: str, value: ArrayLike) -> np.ndarray:
    """Return `value` as a finite float64 or complex128 matrix."""
    try:
        array = np.asarray(value)
        array = np.asarray(array, complex if array.dtype.kind in "cO" else float, order="C")
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be a rectangular array of numbers: {error}") from error
    if array.ndim != 2:
        raise ValueError(f"{name} must be a matrix, but has shape {array.shape}.")
    if not np.isfinite(array).all():
        raise ValueError(f"{name} must be finite, but holds NaN or infinity.")
    return array


def bit_rows(name: str, value: ArrayLike, width: int | None = None) -> np.ndarray:
    """Return `value` as (rows, width) uint8 zeros and ones."""
    array = np.asarray(value)
    if array.ndim != 2:
        raise ValueError(f"{name} must have shape (rows, bits), but has shape {array.shape}.")
    if width is not None and array.shape[1] != width:
        raise ValueError(f"{name} must be {width} bits wide, but is {array.shape[1]} bits wide.")
    if array.dtype != bool and (array.dtype != np.uint8 or array.max(initial=0) > 1):
        stray = array[(array != 0) & (array != 1)]
        if stray.size:
            raise ValueError(f"{name} must hold only 0 and 1, but holds {stray[:1].tolist()[0]!r}.")
    return np.ascontiguousarray(array, np.uint8)


def generator(rng: Seed) -> np.random.Generator:
    """Return the generator that `rng` seeds, or `rng` itself if it is one."""
    try:
        return np.random.default_rng(rng)
    except (TypeError, ValueError) as error:
        raise ValueError(f"rng must be a whole number ≥ 0, a Generator or None, but got {rng!r}.") from error
