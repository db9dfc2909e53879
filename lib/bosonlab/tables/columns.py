"""The code of one column: its values are numbered, and each number is written in Gray code."""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

MOST_BITS = 12
KINDS = {"binary": (bool, int, str), "category": (str,), "number": (int, float), "bins": (int, float)}


@dataclass(frozen=True)
class Column:
    """Level i of a column stands for `values[i]`, where None is the empty cell and comes last.

    In a column of kind "bins", `edges[i]` is the least number of level i + 1, and each value is its
    bin's median. Neighbouring levels differ in one bit, so a wrong bit is often a small error. `unit` is
    what followed each number in the table, such as "km".
    """

    name: str
    kind: str = "binary"
    values: tuple[Any, ...] = (0, 1)
    edges: tuple[float, ...] = ()
    unit: str = ""

    def __post_init__(self) -> None:
        if not (all(isinstance(text, str) for text in (self.name, self.kind, self.unit)) and self._is_sound()):
            raise ValueError(f"Column {self.name!r:.60} has a name, kind, values, edges or unit that do not fit.")

    def _is_sound(self) -> bool:
        values, edges = self.filled, self.edges
        types = {type(value) for value in values}
        if not (len(types) == 1 and types <= set(KINDS.get(self.kind, ()))):
            return False
        if len(set(values)) < len(values) or len(self.values) > 2**MOST_BITS:
            return False
        if any(type(edge) not in (int, float) for edge in edges):
            return False
        if len(edges) != (len(values) - 1 if self.kind == "bins" else 0):
            return False
        if types == {str}:
            return self.kind == "category" or len(values) == 2
        bound = math.inf if types == {float} else 2**53
        return (
            all(abs(value) < bound for value in values)
            and all(low < high for low, high in pairwise(values))
            and all(low < edge <= high for edge, (low, high) in zip(edges, pairwise(values), strict=False))
            and (self.kind != "binary" or values in ((0, 1), (-1, 1)))
        )

    @property
    def filled(self) -> tuple[Any, ...]:
        """The values, without the empty cell."""
        return self.values[:-1] if self.values[-1:] == (None,) else self.values

    @property
    def width(self) -> int:
        """The number of bits."""
        return (len(self.values) - 1).bit_length()

    @property
    def codes(self) -> np.ndarray:
        """The bits of each level, (levels, width)."""
        levels = np.arange(len(self.values))[:, None]
        return ((levels ^ levels >> 1) >> np.arange(self.width)[::-1] & 1).astype(np.uint8)

    def levels(self, bits: np.ndarray) -> np.ndarray:
        """Return the level of each row. A code that no level uses is read with its first bit cleared."""
        levels = np.zeros(len(bits), np.int16)
        for bit in bits.T:
            levels = levels << 1 | (levels & 1 ^ bit)
        return np.where(levels < len(self.values), levels, 2**self.width - 1 - levels)

    def describe(self) -> str:
        """Say in a line what the levels stand for."""
        words = ["(empty)" if value is None else f"{value!s:.40}" for value in self.values]
        if self.edges:
            words[: len(self.filled)] = [f"below {self.edges[0]:.10g}", *(f"from {x:.10g}" for x in self.edges)]
        if self.values == (0, 1) and type(self.values[0]) is int:
            return "0 and 1, as they are"
        pairs = [f"{word} → {''.join(map(str, code))}" for code, word in zip(self.codes[:16], words, strict=False)]
        more = f"; and {len(words) - 16} more" if len(words) > 16 else ""
        return "; ".join(pairs) + more if self.width else f"always {words[0]}"
