"""How the rows of a table are written as bits."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from bosonlab import _checks
from bosonlab.tables.columns import Column

if TYPE_CHECKING:
    import pandas as pd

MOST_COLUMNS = 100_000


class LeftOut(NamedTuple):
    """A column that has no bits, why, and where it stood in the table."""

    name: str
    reason: str
    position: int


def default_names(count: int) -> list[str]:
    """Return the names of the columns of a table that has no header."""
    return [f"x{number}" for number in range(1, count + 1)]


@dataclass(frozen=True, repr=False)
class Encoding:
    """The code of each column, in order. Two encodings are equal when they give bits the same meaning.

    >>> Encoding.plain(3).decode([[0, 1, 1]])
       x1  x2  x3
    0   0   1   1
    """

    columns: tuple[Column, ...]
    left_out: tuple[LeftOut, ...] = field(default=(), compare=False)
    image_shape: tuple[int, int] | None = field(default=None, compare=False)

    def __post_init__(self) -> None:
        if len(set(self.names)) < len(self.columns):
            raise ValueError("Each column of an encoding must have a name of its own.")
        if not self.width:
            reasons = "".join(f"; {name!r} was left out ({why})" for name, why, _ in self.left_out[:5])
            raise ValueError(f"There is nothing to learn: no column that is kept has two values{reasons}.")
        if self.image_shape is not None:
            shape = tuple(_checks.whole("image_shape", side, 1) for side in np.ravel(self.image_shape).tolist())
            if len(shape) != 2 or math.prod(shape) != self.width:
                raise ValueError(f"image_shape must be (height, width) with {self.width} pixels, not {shape}.")
            object.__setattr__(self, "image_shape", shape)

    @classmethod
    def plain(cls, n: int, image_shape: tuple[int, int] | None = None, *, signs: bool = False) -> Encoding:
        """Return the encoding of n columns x1, x2, … that hold 0 and 1, or -1 and 1 if `signs`."""
        names = default_names(_checks.whole("n", n, 1, MOST_COLUMNS))
        return cls(tuple(Column(name, values=(-1 if signs else 0, 1)) for name in names), (), image_shape)

    @property
    def names(self) -> list[str]:
        """The names of the columns that are kept."""
        return [column.name for column in self.columns]

    @cached_property
    def width(self) -> int:
        """The number of bits in a row."""
        return sum(column.width for column in self.columns)

    @property
    def bit_names(self) -> list[str]:
        """A label for each bit."""
        return [
            column.name if column.width == 1 else f"{column.name} [{bit + 1}]"
            for column in self.columns
            for bit in range(column.width)
        ]

    @cached_property
    def needs_repair(self) -> bool:
        """Whether some bit strings are not the code of any row."""
        return any(len(column.values) < 2**column.width for column in self.columns)

    def spans(self) -> Iterator[tuple[Column, slice]]:
        """Yield each column with the place of its bits."""
        start = 0
        for column in self.columns:
            yield column, slice(start, start := start + column.width)

    def repair(self, bits: ArrayLike) -> np.ndarray:
        """Return `bits` with each unused code replaced by a valid one, one bit away."""
        rows = _checks.bit_rows("bits", bits, self.width)
        if self.needs_repair:
            rows = rows.copy()
            for column, span in self.spans():
                if len(column.values) < 2**column.width:
                    rows[:, span] = column.codes[column.levels(rows[:, span])]
        return rows

    def decode(self, bits: ArrayLike) -> pd.DataFrame:
        """Return the rows that `bits` stand for, under the original column names."""
        import pandas as pd

        rows = np.asfortranarray(_checks.bit_rows("bits", bits, self.width))
        table = {}
        for column, span in self.spans():
            kind = type(column.values[0])
            nullable = {int: "Int64", bool: "boolean"}.get(kind) if None in column.values else None
            values = pd.Series(column.values, dtype=nullable).array
            table[column.name] = values.take(column.levels(rows[:, span]))
        return pd.DataFrame(table)

    def summary(self) -> pd.DataFrame:
        """Return a table of how each column became bits: column, kind, bits, values."""
        import pandas as pd

        rows = [(c.name, c.kind if c.width else "constant", c.width, c.describe()) for c in self.columns]
        for name, reason, position in self.left_out:
            rows.insert(position, (name, "left out", 0, reason))
        return pd.DataFrame(rows, columns=["column", "kind", "bits", "values"])

    def to_record(self) -> dict[str, Any]:
        """Return the encoding as plain lists and dictionaries, ready for JSON."""
        return {
            "columns": [
                {"name": c.name, "kind": c.kind, "values": list(c.values), "edges": list(c.edges), "unit": c.unit}
                for c in self.columns
            ],
            "left_out": [list(column) for column in self.left_out],
            "image_shape": self.image_shape and list(self.image_shape),
        }

    @classmethod
    def from_record(cls, record: Any) -> Encoding:
        """Rebuild an encoding from `to_record`'s output, trusting none of it."""
        try:
            count = len(record["columns"]) + len(record["left_out"])
            _checks.whole("The number of columns", count, 1, MOST_COLUMNS)
            columns = [
                Column(c["name"], c["kind"], (*c["values"],), (*c["edges"],), c.get("unit", ""))
                for c in record["columns"]
            ]
            left_out = [
                LeftOut(str(name), str(reason), _checks.whole("position", position, 0, count - 1))
                for name, reason, position in record["left_out"]
            ]
            return cls(tuple(columns), tuple(left_out), record["image_shape"])
        except (LookupError, TypeError, ValueError, OverflowError) as error:
            raise ValueError(f"The encoding is damaged: {error}") from error

    def __repr__(self) -> str:
        return f"Encoding({len(self.columns):,} columns in {self.width:,} bits, {len(self.left_out)} left out)"
