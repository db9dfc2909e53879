"""Centres: rows of bits that, blurred by independent flips, stand in for a table. This method is ours.

Rows are ±1 here, and `sharpness` is each bit's mean sign under the flips, 1 − 2·(flip rate). The Gaussian kernel
between two blurred rows is then a product over bits, so the exact change in MMD² from flipping any bit of any
centre comes from two matrix products.
"""

from functools import partial

import numpy as np

from bosonlab._threads import kernel, slices, spread
from bosonlab.born.words import bit_keys

_BLOCK = 128  # most centres whose flips are chosen together
_CHUNK = 1024  # rows that meet a block at once
_VOTERS = 3


def as_signs(rows: np.ndarray) -> np.ndarray:
    return 1 - 2 * rows.astype(np.float32)


def nearest(rows: np.ndarray, others: np.ndarray, count: int = 1) -> np.ndarray:
    """Return the indices of the `count` nearest of `others` to each row."""

    def search(piece: slice) -> np.ndarray:
        agreement, found = rows[piece] @ others.T, []
        for _ in range(count):
            found.append(agreement.argmax(axis=1))
            agreement[np.arange(len(agreement)), found[-1]] = -np.inf
        return np.stack(found, axis=1)

    return np.vstack(spread(search, slices(len(rows), _BLOCK)))


def voted_centres(rows: np.ndarray, count: int) -> np.ndarray:
    """Return a start: around each of the first `count` rows, taken in turn, the majority of its nearest few."""
    voters = nearest(rows[np.arange(count) % len(rows)], rows, _VOTERS if len(rows) >= _VOTERS else 1)
    return np.sign(rows[voters].sum(axis=1))


class Centres:
    """Equally likely centres, which never settle on one of the `barred` rows.

    `rates` maps the flip rate of each Gaussian kernel to its part in the mixture.
    """

    def __init__(self, signs: np.ndarray, barred: np.ndarray, rates: dict[float, float]) -> None:
        self.signs, self.rates, self.keys = signs, rates, bit_keys(signs.shape[1])
        self.barred = np.sort(barred @ self.keys)

    def refine(self, sharpness: np.ndarray, rows: np.ndarray, shares: np.ndarray, rng: np.random.Generator) -> None:
        """Flip the bits of each centre that most lower the MMD² to the rows."""
        count, width = self.signs.shape
        sides = [(self.signs, np.full(count, 1 / count), sharpness**2), (rows, -shares, sharpness)]
        jobs = [
            (others[piece], (part * masses[piece]).astype(np.float32), *_exponent(rate, blur))
            for rate, part in self.rates.items()
            for others, masses, blur in sides
            for piece in slices(len(others), _CHUNK)
        ]
        own = [(part / count, *_exponent(rate, sharpness**2)) for rate, part in self.rates.items()]
        factors = np.stack([np.expm1([-2 * slopes, 2 * slopes]) for _, _, slopes in own])
        together = np.clip(width**2 // 8, 8, _BLOCK)  # in short rows, flips of different bits interact
        for block in np.array_split(rng.permutation(count), -(-count // together)):
            signs = self.signs[block]
            changes = sum(spread(partial(_changes, signs), jobs))
            couplings = np.stack([part * _similarity(signs, signs, offset, slopes) for part, offset, slopes in own])
            changes -= couplings[:, 0, 0] @ factors[:, 0]  # a centre stays where it is relative to itself
            _flip(signs, changes, couplings, factors, self.keys, self.barred)
            self.signs[block] = signs

    def error(self, sharpness: np.ndarray, rows: np.ndarray, rates: dict[float, float]) -> float:
        """Return the MMD² to the rows, less a term that depends on the rows alone."""

        def mean(others: np.ndarray, rate: float, blur: np.ndarray) -> float:
            return float(_similarity(self.signs, others, *_exponent(rate, blur)).mean(dtype=float))

        return sum(
            part * (mean(self.signs, rate, sharpness**2) - 2 * mean(rows, rate, sharpness))
            for rate, part in rates.items()
        )


def _changes(signs: np.ndarray, job: tuple[np.ndarray, np.ndarray, np.float32, np.ndarray]) -> np.ndarray:
    """Return how each centre's weighted kernel sum over some rows would change with each of its bits."""
    others, masses, offset, slopes = job
    near = _similarity(signs, others, offset, slopes)
    near *= masses
    return near.sum(axis=1)[:, None] * (np.cosh(2 * slopes) - 1) - signs * np.sinh(2 * slopes) * (near @ others)


def _exponent(rate: float, blur: np.ndarray) -> tuple[np.float32, np.ndarray]:
    """Return (a, λ) such that the kernel between blurred rows x and y is exp(a + Σ λ·x·y)."""
    same, different = np.log1p(rate * (blur - 1)), np.log1p(-rate * (blur + 1))
    return np.float32((same + different).sum() / 2), ((same - different) / 2).astype(np.float32)


def _similarity(first: np.ndarray, second: np.ndarray, offset: np.float32, slopes: np.ndarray) -> np.ndarray:
    exponents = (first * slopes) @ second.T
    exponents += offset
    return np.exp(exponents, out=exponents)


@kernel
def _flip(
    signs: np.ndarray,
    changes: np.ndarray,
    couplings: np.ndarray,
    factors: np.ndarray,
    keys: np.ndarray,
    barred: np.ndarray,
) -> None:
    """Make each centre's best few flips in turn, telling the later centres what each does to the same bit."""
    count, width = signs.shape
    for centre in range(count):
        key, left = np.uint64(0), max(1, width // 32)
        for bit in range(width):
            key += keys[bit] * np.uint64(signs[centre, bit] < 0)
        while left:
            bit = changes[centre].argmin()
            if changes[centre, bit] >= (np.inf if _holds(barred, key) else -1e-7):
                break
            changes[centre, bit] = np.inf
            moved = key + keys[bit] if signs[centre, bit] > 0 else key - keys[bit]
            if _holds(barred, moved):
                continue
            for later in range(centre + 1, count):
                differ = int(signs[later, bit] != signs[centre, bit])
                for part in range(len(couplings)):
                    changes[later, bit] -= 2 * couplings[part, centre, later] * factors[part, differ, bit]
            signs[centre, bit] *= -1
            key, left = moved, left - 1


@kernel
def _holds(ordered: np.ndarray, key: np.uint64) -> bool:
    low, high = 0, len(ordered)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if ordered[middle] < key else (low, middle)
    return low < len(ordered) and ordered[low] == key
