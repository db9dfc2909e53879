"""A Born machine: independent tiles whose outputs are XORed, and the encoding that turns bits into rows."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from bosonlab import _checks
from bosonlab._files import write_atomically
from bosonlab._threads import slices, spread
from bosonlab.born.exact import after_repair, row_probabilities
from bosonlab.born.readouts.parity import xor_patterns
from bosonlab.born.tile import Tile
from bosonlab.born.words import row_numbers
from bosonlab.optics.noise import Noise
from bosonlab.tables.dataset import as_dataset
from bosonlab.tables.encoding import Encoding

if TYPE_CHECKING:
    import pandas as pd

MAX_SAMPLED_CELLS = 2_000_000_000  # rows × bits in one call


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """A Born machine. `made` holds the seed, settings and version behind it, and `history` its training losses.

    >>> from bosonlab import Readout
    >>> model = Model([Tile(np.eye(3)[:, :2], Readout.bare(3, 2))])
    >>> model.sample(2, rng=0).tolist()
    [[1, 1, 0], [1, 1, 0]]
    """

    tiles: Sequence[Tile]
    encoding: Encoding = None  # type: ignore[assignment]
    made: dict[str, Any] = field(default_factory=dict)
    history: Sequence[float] = ()

    def __post_init__(self) -> None:
        tiles = tuple(self.tiles) if isinstance(self.tiles, list | tuple) else ()
        if not tiles or not all(isinstance(tile, Tile) for tile in tiles):
            raise ValueError(f"tiles must be a list of at least one Tile, but got {self.tiles!r}.")
        encoding = self.encoding or Encoding.plain(tiles[0].readout.bits)
        for tile in tiles:
            if tile.readout.bits != encoding.width:
                raise ValueError(f"The model's rows have {encoding.width} bits, but a tile gives {tile.readout.bits}.")
        for name, value in [("tiles", tiles), ("encoding", encoding), ("history", tuple(self.history))]:
            object.__setattr__(self, name, value)

    @property
    def bits(self) -> int:
        """The width of a row."""
        return self.encoding.width

    @property
    def row_cost(self) -> float:
        """Roughly how many complex products it takes to sample one row."""
        return sum(tile.row_cost for tile in self.tiles)

    def sample(self, count: int, *, rng: _checks.Seed = None) -> np.ndarray:
        """Return (count, bits) new rows, made from the shots that each tile keeps."""
        count = _checks.whole("count", count, 0, MAX_SAMPLED_CELLS // max(self.bits, 20))
        key = int(_checks.generator(rng).integers(2**63))
        patterned = [tile for tile in self.tiles if tile.readout.patterns is not None]
        others = [tile for tile in self.tiles if tile.readout.patterns is None]
        tables: list[Any] = [tile.readout.patterns for tile in patterned]
        patterns = np.vstack([np.zeros((0, self.bits), np.uint8), *tables])
        offsets = np.cumsum([0, *(tile.modes for tile in patterned)])
        rows = np.empty((count, self.bits), np.uint8)

        def fill(piece: slice) -> None:
            random, size = np.random.default_rng([key, piece.start]), piece.stop - piece.start
            photons = [np.zeros((0, size), np.int64)]
            for tile, offset in zip(patterned, offsets, strict=False):
                modes = tile.sample_outcomes(size, rng=random).T
                photons.append(np.where(modes < 0, -1, modes + offset))
            bits = xor_patterns(patterns, np.vstack(photons).T)
            for tile in others:
                bits ^= tile.readout(tile.sample_outcomes(size, rng=random))
            rows[piece] = self.encoding.repair(bits)

        spread(fill, slices(count, min(2**15, 2**21 // sum(tile.photons for tile in self.tiles) + 1)))
        return rows

    def decode(self, bits: ArrayLike) -> pd.DataFrame:
        """Return the table that `bits` stand for, under the original column names."""
        return self.encoding.decode(bits)

    def probabilities(self) -> np.ndarray:
        """Return the exact chance of each of the 2^n rows, at the number that its bits spell."""
        return after_repair(row_probabilities(self.tiles), self.encoding)

    def log_likelihood(self, data: Any) -> float:
        """Return the exact mean log-probability of the rows, in nats; −inf if any is impossible."""
        rows = as_dataset(data, self.encoding).bits
        with np.errstate(divide="ignore"):
            return float(np.log(self.probabilities()[row_numbers(rows)]).mean())

    def with_noise(self, noise: Noise | None) -> Model:
        """Return the same circuits run under other noise, without retraining."""
        return replace(self, tiles=[replace(tile, noise=noise) for tile in self.tiles])  # type: ignore[arg-type]

    def to_bytes(self) -> bytes:
        """Return the contents of the model's file."""
        from bosonlab.born.storage import dump

        return dump(self)

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write the model to one file, whole or not at all. `bosonlab.load` reads it."""
        return write_atomically(path, self.to_bytes())

    def __repr__(self) -> str:
        shapes = [(tile.photons, tile.modes, tile.readout.kind.removesuffix("_level")) for tile in self.tiles]
        parts = [
            f"{shapes.count((k, m, kind))} × ({k} photon{'s' * (k > 1)} in {m:,} modes, {kind} readout)"
            for k, m, kind in dict.fromkeys(shapes)
        ]
        return f"Model of {self.bits} bits, {len(self.history):,} training steps. Tiles: {', '.join(parts)}"
