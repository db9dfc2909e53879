"""A user's own readout, kept as the bits of every collision-free outcome in order of rank."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from bosonlab import _checks
from bosonlab.born.readouts import ranks
from bosonlab.born.readouts.base import MAX_LISTED, Readout
from bosonlab.born.readouts.rank import Rank
from bosonlab.born.readouts.rows import MAX_BITS, MAX_CELLS, as_rows

MAX_PHOTONS = 100


@dataclass(frozen=True, eq=False, repr=False)
class Table(Readout):
    kind = "table"
    rows: np.ndarray
    modes: int
    photons: int

    def __post_init__(self) -> None:
        rows, shape = as_rows("table", self.rows), _listable(self.modes, self.photons, 1)
        if len(rows) != (count := math.comb(shape.modes, shape.photons)):
            raise ValueError(f"table must have a row for each of the {count:,} outcomes, but has {len(rows):,}.")
        self._set(rows=rows, modes=shape.modes, photons=shape.photons, bits=rows.shape[1])

    @classmethod
    def tabulate(cls, function: Callable[[tuple[int, ...]], Any], modes: int, photons: int, bits: Any) -> "Table":
        if not callable(function):
            raise ValueError(f"function must take an outcome and return its bits, but got {function!r}.")
        bits = bits if bits is None else _checks.whole("bits", bits, 1, MAX_BITS)

        def row(outcome: list[int]) -> Any:
            result = function(tuple(outcome))
            if not isinstance(result, int | np.integer | np.bool_):
                return result
            if bits is None or not 0 <= int(result) < 2**bits:
                raise ValueError(
                    f"function returned the number {result} for {tuple(outcome)}, which needs bits= "
                    f"with 0 ≤ number < 2^bits, but bits is {bits}."
                )
            return f"{int(result):0{bits}b}"

        width = as_rows("function's result", [row(list(range(_listable(modes, photons, 1).photons)))]).shape[1]
        outcomes = _listable(modes, photons, width).outcomes().tolist()
        return cls(as_rows("function's result", list(map(row, outcomes)), bits), modes, photons)

    @classmethod
    def read(cls, table: Any, modes: int | None, default: Any) -> "Table":
        if isinstance(table, Mapping):
            outcomes: list[Any]
            outcomes, values = [np.ravel(outcome) for outcome in table], list(table.values())
        else:
            from bosonlab.born.readouts.files import read_pairs

            outcomes, values, counted = read_pairs(table)
            modes = counted if modes is None else modes
        if len(sizes := sorted({len(outcome) for outcome in outcomes})) != 1:
            raise ValueError(f"table must list outcomes with one number of photons, but has {sizes or 'none'}.")
        shots, rows = np.array(outcomes), as_rows("table's bits", values)
        if shots.dtype.kind not in "iu" or not shots.size:
            raise ValueError(f"table's outcomes must be mode numbers such as (0, 2), but one is {outcomes[0]}.")
        shape = _listable(int(shots.max()) + 1 if modes is None else modes, shots.shape[1], rows.shape[1])
        shots = shape._as_outcomes(shots)
        if len(dropped := shots[~shape._accepts(shots)]):
            raise ValueError(
                f"table lists {_name(dropped[0])}, but each photon must be in a mode of its own: "
                "a table's readout drops collisions."
            )
        places = ranks.rank(shots, shape.modes)[:, 0]
        full = np.zeros((math.comb(shape.modes, shape.photons), rows.shape[1]), np.uint8)
        if default is not None:
            full[:] = as_rows("default", [default], rows.shape[1])
        elif len(missing := np.setdiff1d(np.arange(len(full)), places)):
            raise ValueError(
                f"table leaves out {len(missing):,} of the {len(full):,} outcomes of {shape.photons} photons "
                f"in {shape.modes} modes, such as {_name(shape.outcomes()[missing[0]])}. Modes count from 0. "
                "List them, or give default bits for them."
            )
        full[places] = rows
        if len(twice := shots[(full[places] != rows).any(axis=1)]):
            raise ValueError(f"table lists {_name(twice[0])} twice, with different bits. Keep one.")
        return cls(full, shape.modes, shape.photons)

    @property
    def listable(self) -> bool:
        return True

    def _read(self, shots: np.ndarray) -> np.ndarray:
        return self.rows[ranks.rank(shots, self.modes)[:, 0]]


def _name(outcome: np.ndarray) -> str:
    return f"the outcome ({', '.join(map(str, outcome))})"


def _listable(modes: Any, photons: Any, bits: int) -> Rank:
    """Check that a table of this shape fits, and return a readout with its outcomes."""
    shape = Rank(_checks.whole("modes", modes, 1, MAX_LISTED), _checks.whole("photons", photons, 1, MAX_PHOTONS), 1)
    count = math.comb(shape.modes, shape.photons)
    if not shape.listable or count * bits > MAX_CELLS:
        raise ValueError(
            f"{shape.photons} photons in {shape.modes:,} modes have {ranks.show(count)} outcomes, but a "
            f"table holds at most {MAX_LISTED:,}, and {MAX_CELLS:,} bits in all. Use fewer modes or photons."
        )
    return shape
