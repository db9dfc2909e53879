"""Kernels on bit strings, as samplers of parity words: MMD² = E_α (μ(α) − t(α))²."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from bosonlab import _checks
from bosonlab.born.words import Words

Draw = Callable[[int, int, np.random.Generator], tuple[np.ndarray, np.ndarray]]


def flip_rate(width: int, weight: float | None = None, sigma: float | None = None) -> float:
    """Return p: each bit is in a word with probability p, and the kernel is (1 − 2p)^(Hamming distance)."""
    if (weight is None) == (sigma is None):
        raise ValueError("Give the bandwidth once: as weight= (the mean word weight) or as sigma=.")
    if sigma is not None:
        return -math.expm1(-0.5 / _checks.number("sigma", sigma, 1e-6, 1e6) ** 2) / 2
    return _checks.number(f"On {width} bits, the word weight", weight, 1e-6, width / 2) / width


@dataclass(frozen=True)
class Kernel:
    """A stationary kernel. `draw(width, count, rng)` lists the (word, bit) pairs of `count` random words."""

    recipe: dict[str, Any]  # the name of the constructor, as "kind", and its arguments
    draw: Draw

    @staticmethod
    def gaussian(weight: float | None = None, *, sigma: float | None = None) -> "Kernel":
        """exp(−h/2σ²) on Hamming distance h. Heavier words (a smaller σ) see finer detail."""
        flip_rate(10**9, weight, sigma)

        def draw(width: int, count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
            return _flip(flip_rate(width, weight, sigma), width, count, rng)

        return Kernel({"kind": "gaussian", "weight": weight and float(weight), "sigma": sigma and float(sigma)}, draw)

    @staticmethod
    def mixture(weights: Iterable[float]) -> "Kernel":
        """The mean of the Gaussian kernels with these word weights."""
        parts = [Kernel.gaussian(weight) for weight in weights]
        _checks.whole("The number of weights", len(parts), 1, 1000)

        def draw(width: int, count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
            sizes = rng.multinomial(count, np.full(len(parts), 1 / len(parts)))
            drawn = [part.draw(width, size, rng) for part, size in zip(parts, sizes, strict=True)]
            owners = [owners + first for (owners, _), first in zip(drawn, sizes.cumsum() - sizes, strict=True)]
            return np.concatenate(owners), np.concatenate([bits for _, bits in drawn])

        return Kernel({"kind": "mixture", "weights": [part.recipe["weight"] for part in parts]}, draw)

    @staticmethod
    def up_to(weight: int) -> "Kernel":
        """Every word of at most this weight, all equally likely."""
        weight = _checks.whole("weight", weight, 1, 1000)

        def draw(width: int, count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
            numbers = [math.comb(width, size) for size in range(min(weight, width) + 1)]
            sizes = rng.choice(len(numbers), count, p=[number / sum(numbers) for number in numbers])
            chosen = np.zeros((count, len(numbers) - 1), np.int64)
            for step in range(chosen.shape[1]):  # Floyd's way to draw without replacement
                top = np.maximum(width - sizes + step, 0)
                bit = rng.integers(top + 1)
                chosen[:, step] = np.where((chosen[:, :step] == bit[:, None]).any(axis=1), top, bit)
            owners, steps = np.nonzero(np.arange(chosen.shape[1]) < sizes[:, None])
            return owners, chosen[owners, steps]

        return Kernel({"kind": "up_to", "weight": weight}, draw)

    @staticmethod
    def custom(sampler: Callable[[int, int, np.random.Generator], Any]) -> "Kernel":
        """Your own: `sampler(width, count, rng)` returns (count, width) booleans."""

        def draw(width: int, count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
            masks = _checks.bit_rows("The sampler's words", sampler(width, count, rng), width)
            if len(masks) != count:
                raise ValueError(f"The sampler must return the {count} words asked for, but gave {len(masks)}.")
            return np.nonzero(masks)  # type: ignore[return-value]

        return Kernel({"kind": "custom"}, draw)

    @staticmethod
    def from_recipe(recipe: Any) -> "Kernel | None":
        """Rebuild a built-in kernel. A custom one is code, which model files do not hold, so that gives None."""
        try:
            arguments = dict(recipe)
            kind = _checks.choice("kind", arguments.pop("kind"), ["gaussian", "mixture", "up_to"])
            return getattr(Kernel, kind)(**arguments)
        except (KeyError, TypeError, ValueError):
            return None

    def sample(self, width: int, count: int, *, rng: _checks.Seed = None) -> np.ndarray:
        """Return `count` random words as (count, width) booleans.

        >>> Kernel.up_to(1).sample(5, 100, rng=0).sum(axis=1).max().item()
        1
        """
        width = _checks.whole("width", width, 1)
        words = np.zeros((_checks.whole("count", count, 0, 10**9 // width), width), bool)
        words[self.draw(width, len(words), _checks.generator(rng))] = True
        return words

    def words(self, width: int, count: int, rng: np.random.Generator) -> Words:
        """Return `count` random words, with repeats merged."""
        return Words.merged(*self.draw(width, count, rng), count, width)

    def __repr__(self) -> str:
        return f"<Kernel: {self.recipe}>"


def as_kernel(kernel: Kernel | float) -> Kernel:
    """Return `kernel`, or the Gaussian kernel with that mean word weight."""
    if not isinstance(kernel, Kernel | Real):
        raise ValueError(f"kernel must be a Kernel or a mean word weight, but got {kernel!r}.")
    return kernel if isinstance(kernel, Kernel) else Kernel.gaussian(kernel)


def _flip(rate: float, width: int, count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Take each of count × width cells with probability `rate`, in time proportional to the number taken."""
    cells, expected = np.array([-1]), rate * width * count
    while cells[-1] < width * count:
        cells = np.append(cells, cells[-1] + np.cumsum(rng.geometric(rate, int(1.05 * expected) + 50)))
    return np.divmod(cells[1 : np.searchsorted(cells, width * count)], width)
