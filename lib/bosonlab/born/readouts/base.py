"""What every readout does. A new kind needs only `_read`: small readouts are inverted by enumeration."""

import math
from collections.abc import Callable, Mapping
from dataclasses import fields
from functools import cached_property
from importlib import import_module
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from bosonlab import _checks
from bosonlab.born.lifts import LIFTS
from bosonlab.born.readouts import ranks
from bosonlab.born.readouts.rows import MAX_CELLS, RowIndex, as_rows
from bosonlab.optics.outcomes import collision_free

MAX_LISTED = 1_000_000  # outcomes that are ever enumerated
MAX_AMPLITUDES = 5_000_000  # modes × photons of a circuit that can be built

# A kind's class lives in the module of the same name.
KINDS = {
    "bare": "Bare",
    "bleed": "Bleed",
    "interpolation": "Interpolation",
    "parity": "Parity",
    "parity_level": "ParityLevel",
    "rank": "Rank",
    "table": "Table",
}


def _kind(name: str) -> Any:
    return getattr(import_module(f"{__package__}.{name}"), KINDS[name])


class Readout:
    """A fixed map from outcomes (the mode of each of `photons` photons, among `modes`) to `bits` bits.

    >>> readout = Readout.rank(6, 2, bits=3)
    >>> readout([[0, 1], [2, 3]]).tolist()
    [[0, 0, 0], [1, 0, 1]]
    >>> readout.preimages([1, 0, 1]).tolist()
    [[2, 3], [3, 5]]
    """

    kind: ClassVar[str]
    keeps_collisions: ClassVar[bool] = False
    modes: int
    photons: int
    bits: int

    @staticmethod
    def bare(modes: int, photons: int) -> "Readout":
        """One bit for each mode: is there a photon in it? Every row has exactly `photons` ones."""
        return _kind("bare")(modes, photons)

    @staticmethod
    def rank(modes: int, photons: int, bits: int) -> "Readout":
        """The outcome's place in the list of collision-free outcomes, modulo 2^bits."""
        return _kind("rank")(modes, photons, bits)

    @staticmethod
    def interpolation(modes: int, photons: int, bits: int) -> "Readout":
        """The paper's equation 12: the rank, with the outcomes that occupy the last mode counted first."""
        return _kind("interpolation")(modes, photons, bits)

    @staticmethod
    def parity(patterns: Any, photons: int) -> "Readout":
        """The XOR of one pattern for each photon. Give a pattern a mode: an array, strings or a file."""
        return _kind("parity").read(patterns, photons)

    @staticmethod
    def from_table(table: Any, modes: int | None = None, default: Any = None) -> "Readout":
        """A readout from {outcome: bits}, or from a DataFrame or file of outcomes beside their bits.

        Collision-free outcomes that are not listed give `default`; without one, all must be listed.
        """
        return _kind("table").read(table, modes, default)

    @staticmethod
    def from_function(
        function: Callable[[tuple[int, ...]], Any], modes: int, photons: int, bits: int | None = None
    ) -> "Readout":
        """Tabulate `function` on the collision-free outcomes. It returns bits, or with `bits` a number."""
        return _kind("table").tabulate(function, modes, photons, bits)

    def __call__(self, outcomes: ArrayLike) -> np.ndarray:
        """Return the (shots, bits) rows that (shots, photons) mode indices are read as."""
        shots = self._as_outcomes(outcomes)
        if refused := len(shots) - int(self._accepts(shots).sum()):
            raise ValueError(
                f"outcomes holds {refused:,} shots with a collision or a lost photon, which this readout "
                "drops. Read outcomes[readout.accepts(outcomes)]."
            )
        return self._read(shots)

    def accepts(self, outcomes: ArrayLike) -> np.ndarray:
        """Return the mask of the shots that this readout reads."""
        return self._accepts(self._as_outcomes(outcomes))

    @property
    def patterns(self) -> np.ndarray | None:
        """The (modes, bits) patterns, if the output is the XOR of one for each photon."""
        return None

    @property
    def onto(self) -> bool | None:
        """Whether every string of bits can come out; None if that is too hard to decide."""
        return len(np.unique(self._index.keys)) == 2**self.bits

    @property
    def listable(self) -> bool:
        """Whether the outcomes are few enough to enumerate."""
        slots = self.modes + (self.photons - 1) * self.keeps_collisions
        return ranks.count_within(slots, self.photons, min(MAX_LISTED, MAX_CELLS // max(self.bits, 8 * self.photons)))

    @property
    def trainable(self) -> bool:
        """Whether a circuit of this size is small enough to build."""
        return self.modes * self.photons <= MAX_AMPLITUDES

    def outcomes(self) -> np.ndarray:
        """Return every outcome with no lost photon that this readout reads, in order of rank."""
        if not self.listable:
            raise ValueError(
                f"This {self} has too many outcomes to list: at most {MAX_LISTED:,} are. Use a smaller one."
            )
        spacing = np.arange(self.photons) * self.keeps_collisions
        slots = self.modes + int(spacing[-1])
        numbers = np.arange(math.comb(slots, self.photons), dtype=np.uint64)[:, None]
        return ranks.unrank(numbers, slots, self.photons) - spacing

    def reaches(self, bits: ArrayLike) -> np.ndarray:
        """Return the mask of the rows that some outcome is read as."""
        return self._reaches(self._as_rows(bits))

    def require_reachable(self, bits: ArrayLike) -> None:
        """Raise if any row cannot come out, and name a readout that gives them all."""
        rows = self._as_rows(bits)
        if missed := len(rows) - int(self._reaches(rows).sum()):
            raise ValueError(
                f"{missed:,} of the {len(rows):,} rows cannot come out of this {self}. "
                f"Use {self._remedy(rows)}, which reaches them all."
            )

    def require_trainable(self) -> None:
        """Raise if a circuit of this size is too large to hold in memory."""
        if not self.trainable:
            raise ValueError(
                f"This {self} is too large to build or train: it has {ranks.show(self.modes * self.photons)} "
                f"amplitudes, and the limit is {MAX_AMPLITUDES:,}. Use a level with fewer modes."
            )

    def lift(
        self, bits: ArrayLike, how: str = "deterministic", model: Any = None, *, rng: _checks.Seed = None
    ) -> np.ndarray:
        """Return an outcome that is read as each row.

        "deterministic" always picks the same one and "stochastic" picks uniformly. "guided" picks among a few
        uniform draws, in proportion to their probability under `model`.
        """
        _checks.choice("The lift", how, LIFTS)
        rows, random = self._as_rows(bits), _checks.generator(rng)
        self.require_reachable(rows)
        return LIFTS[how](self, rows, model, random)

    def fixed_preimages(self, rows: np.ndarray) -> np.ndarray:
        """For lifts: the same outcome every time for each row. The rows must be reachable."""
        return self._index.outcomes[self._index.runs(rows)[0]]

    def uniform_preimages(self, rows: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """For lifts: a uniform draw among each row's outcomes. The rows must be reachable."""
        start, count = self._index.runs(rows)
        return self._index.outcomes[start + random.integers(count)]

    def preimages(self, row: Any, limit: int = 1000) -> np.ndarray:
        """Return up to `limit` outcomes that are read as `row`: the first by rank, else random ones."""
        rows = as_rows("row", [row], self.bits)
        limit = _checks.whole("limit", limit, 1, MAX_LISTED)
        if self.listable:
            (start,), (count,) = self._index.runs(rows)
            return self._index.outcomes[start : start + min(count, limit)].copy()
        if not self._reaches(rows)[0]:
            return np.empty((0, self.photons), np.int64)
        draws = self.lift(np.repeat(rows, limit, axis=0), "stochastic", rng=0)
        return np.array(sorted(set(map(tuple, draws.tolist()))), draws.dtype)

    def to_record(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        """Return the kind with its parameters, fit for JSON, and the arrays."""
        values = {field.name: getattr(self, field.name) for field in fields(self)}  # type: ignore[arg-type]
        arrays = {name: values.pop(name) for name in list(values) if isinstance(values[name], np.ndarray)}
        return {"kind": self.kind, **values}, arrays

    @staticmethod
    def from_record(record: Any, arrays: Mapping[str, np.ndarray]) -> "Readout":
        """Rebuild what `to_record` gave. Everything is checked, so the input need not be trusted."""
        if not isinstance(record, dict):
            raise ValueError(f"A readout's record must be a dictionary, but is a {type(record).__name__}.")
        kind = _kind(_checks.choice("The readout's kind", record.get("kind"), KINDS))
        values = {name: value for name, value in record.items() if name != "kind"} | dict(arrays)
        expected = {field.name for field in fields(kind)}
        if set(values) != expected or set(arrays) != expected & {"rows"}:
            raise ValueError(f"A {kind.kind} readout's record must hold exactly {sorted(expected)}.")
        return kind(**values)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Readout):
            return NotImplemented
        (mine, my_arrays), (theirs, their_arrays) = self.to_record(), other.to_record()
        return mine == theirs and all(np.array_equal(my_arrays[key], their_arrays[key]) for key in my_arrays)

    def __hash__(self) -> int:
        return hash((self.kind, self.modes, self.photons, self.bits))

    def __str__(self) -> str:
        name = self.kind.removesuffix("_level")
        return f"{name} readout (modes: {ranks.show(self.modes)}, photons: {self.photons}, bits: {self.bits})"

    def __repr__(self) -> str:
        return f"<{self}>"

    def _set(self, **values: Any) -> None:
        for name, value in values.items():
            object.__setattr__(self, name, value)

    def _as_rows(self, bits: ArrayLike) -> np.ndarray:
        return _checks.bit_rows("bits", getattr(bits, "bits", bits), self.bits)

    def _as_outcomes(self, outcomes: ArrayLike) -> np.ndarray:
        """Check mode indices and sort each shot. Past 2^63 modes, they are Python integers."""
        dtype = ranks.index_type(self.modes)
        shots = np.asarray(outcomes, object if dtype is object else None)
        whole = shots.dtype.kind in "iu" or all(isinstance(mode, int | np.integer) for mode in shots.flat)
        if shots.ndim != 2 or shots.shape[1] != self.photons or not whole:
            raise ValueError(
                f"outcomes must be whole mode numbers of shape (shots, {self.photons}), "
                f"but got {shots.dtype} of shape {shots.shape}."
            )
        if shots.size and (shots.min() < -1 or shots.max() >= self.modes):
            raise ValueError(
                f"outcomes must hold modes from 0 to {ranks.show(self.modes - 1)}, or -1 for a lost photon, "
                f"but holds {shots.min()} to {shots.max()}."
            )
        shots = np.ascontiguousarray(shots, dtype)
        return shots if (shots[:, 1:] >= shots[:, :-1]).all() else np.sort(shots, axis=1)

    def _accepts(self, shots: np.ndarray) -> np.ndarray:
        if self.keeps_collisions:
            return np.ones(len(shots), bool)
        return collision_free(shots)

    def _read(self, shots: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def _remedy(self, rows: np.ndarray) -> str:
        photons = min(self.photons, 100)
        modes = ranks.least_modes(photons, 2**self.bits) if self.bits <= 40 * photons else math.inf
        if modes * photons > MAX_AMPLITUDES:
            return f"the first level of interpolation_tower({self.bits})"
        return f"the level Readout.rank({modes}, {photons}, bits={self.bits})"

    @cached_property
    def _index(self) -> RowIndex:
        if self.keeps_collisions and not self.listable:
            raise ValueError(
                f"This {self} has over {MAX_LISTED:,} outcomes, too many to search for preimages. "
                "It needs none: fit trains it with no lift."
            )
        return RowIndex.of(outcomes := self.outcomes(), self._read(outcomes))

    def _reaches(self, rows: np.ndarray) -> np.ndarray:
        return self._index.runs(rows)[1] > 0
