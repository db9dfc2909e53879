"""Rows of bits as readouts take them, and an index from rows back to outcomes."""

from typing import Any, NamedTuple

import numpy as np

from bosonlab import _checks
from bosonlab.born.words import row_keys

MAX_BITS = 100_000
MAX_CELLS = 200_000_000  # entries in a table of patterns or bits


class RowIndex(NamedTuple):
    """Every outcome of a readout, sorted by the key of its row."""

    keys: np.ndarray
    outcomes: np.ndarray

    @classmethod
    def of(cls, outcomes: np.ndarray, rows: np.ndarray) -> "RowIndex":
        order = np.argsort(keys := row_keys(rows), kind="stable")
        return cls(keys[order], outcomes[order])

    def runs(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return where each row's outcomes start, and how many they are."""
        start = np.searchsorted(self.keys, keys := row_keys(rows))
        return start, np.searchsorted(self.keys, keys, "right") - start


def as_rows(name: str, rows: Any, width: int | None = None) -> np.ndarray:
    """Return rows given as sequences of 0 and 1, or as strings such as "0110", as a read-only array."""
    if not isinstance(rows, np.ndarray) or rows.dtype.kind in "OU":
        try:
            rows = [[*map(int, "".join(row.split()))] if isinstance(row, str) else list(row) for row in rows]
        except (TypeError, ValueError) as error:
            raise ValueError(f"{name} must be made of 0 and 1, as in '0110' or [0, 1, 1, 0].") from error
        if len(widths := sorted({len(row) for row in rows})) > 1:
            raise ValueError(f"{name} must have one width, but has rows of {widths[0]} and {widths[-1]} bits.")
    checked = _checks.bit_rows(name, rows, width).copy()
    if not 0 < checked.size <= MAX_CELLS or checked.shape[1] > MAX_BITS:
        raise ValueError(
            f"{name} must hold 1 to {MAX_CELLS:,} bits, at most {MAX_BITS:,} a row, but has shape {checked.shape}."
        )
    checked.flags.writeable = False
    return checked
