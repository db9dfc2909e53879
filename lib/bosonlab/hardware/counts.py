"""Counts as devices, people and files give them, and as a table."""

import io
import os
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from bosonlab import _checks
from bosonlab.born.model import Model
from bosonlab.born.tile import Tile
from bosonlab.hardware.device import Counts
from bosonlab.tables.files import Hints, load_table
from bosonlab.tables.limits import Limits

MAX_COUNT, MAX_PHOTONS = 10**9 - 1, 100
_COLUMNS = ["tile", "state", "count"]


def read_all(counts: Any, tiles: Sequence[Tile]) -> list[Counts]:
    """Return each tile's counts, given in any form that `import_counts` takes."""
    if isinstance(counts, str | os.PathLike | io.IOBase | pd.DataFrame):
        counts = _read_table(counts, len(tiles))
    elif isinstance(counts, Mapping) or (isinstance(counts, np.ndarray) and counts.ndim == 2):
        counts = [counts]
    if not isinstance(counts, Sequence) or len(counts) != len(tiles):
        raise ValueError(f"counts must be a list with an entry for each of the model's {len(tiles)} tiles.")
    return [read_counts(entry, tile.modes) for entry, tile in zip(counts, tiles, strict=True)]


def read_counts(measured: Any, modes: int = 0) -> Counts:
    """Return one tile's counts, given in any form that `import_counts` takes, as the modes that fired."""
    if isinstance(measured, dict) and "results" in measured:
        measured = measured["results"]
    if not hasattr(measured, "items"):
        if not hasattr(measured, "__len__"):
            raise ValueError(f"counts must map states to counts, or list states, but got {measured!r:.60}.")
        measured = Counter(state if isinstance(state, str) else _numbers(state) for state in measured)
    counts: Counts = {}
    for state, count in measured.items():
        photons = _numbers(state)
        if len(photons) < modes:
            raise ValueError(f"A state must give the photons in each of {modes} modes, but got {state!r:.80}.")
        fired = tuple(mode for mode, number in enumerate(photons) if number for _ in range(number))
        counts[fired] = counts.get(fired, 0) + _checks.whole("A count (not a probability)", count, 0, MAX_COUNT)
    return counts


def sample_count(tile: Tile, counts: Counts) -> int:
    return sum(count for modes, count in counts.items() if is_kept(tile, modes))


def counts_table(model: Model, counts: list[Counts]) -> pd.DataFrame:
    lines = []
    for number, (tile, seen) in enumerate(zip(model.tiles, counts, strict=True)):
        for modes, count in sorted(seen.items()):
            photons = ["0"] * max(tile.modes, max(modes, default=0) + 1)
            for mode in modes:
                photons[mode] = str(modes.count(mode))
            lines.append((number, f"|{','.join(photons)}>", count, is_kept(tile, modes)))
    return pd.DataFrame(lines, columns=["tile", "state", "count", "kept"])


def is_kept(tile: Tile, modes: tuple[int, ...]) -> bool:
    """Lost photons, stray light and, if the tile drops them, collisions all spoil a shot."""
    return (
        len(modes) == tile.photons and modes[-1] < tile.modes and (tile.keeps == "all" or len(set(modes)) == len(modes))
    )


def _numbers(state: Any) -> tuple[int, ...]:
    """Return the photons in each mode of a state."""
    try:
        parts = state
        if isinstance(state, str):
            text = state.strip("|>()[] ")
            parts = map(int, re.split(r" *[, ] *", text) if re.search("[, ]", text) else text)
        given = tuple(parts.tolist() if isinstance(parts, np.ndarray) else parts)
        numbers = tuple(map(int, given))
        if numbers == given and min(numbers) >= 0 and sum(numbers) <= MAX_PHOTONS:
            return numbers
    except (TypeError, ValueError, OverflowError):
        pass
    raise ValueError(f'A state must give the photons in each mode, like "|1,0,1>", but got {state!r:.80}.')


def _read_table(source: Any, tiles: int) -> list[pd.Series]:
    """Return each tile's counts by state, from a file or DataFrame with the columns tile, state and count."""
    table = load_table(source, Hints(True, None, None, None, _COLUMNS), Limits())
    names = [name.lower() for name in table.names or []]
    needed = _COLUMNS[tiles == 1 and "tile" not in names :]
    if any(names.count(name) != 1 for name in needed):
        raise ValueError(f"A table of counts needs the columns {needed}, once each, but has {table.names!s:.200}.")
    columns = {name: table.cells(names.index(name), name) for name in needed}
    states = np.array(columns["state"].words, object)[columns.pop("state").codes]
    for name, cells in columns.items():
        if (unread := np.isnan(cells.numbers)).any():
            raise ValueError(f"The column {name} must hold numbers, but holds {cells.words[unread.argmax()]!r:.60}.")
    lines = pd.DataFrame({"tile": 0} | {name: cells.numbers[cells.codes] for name, cells in columns.items()}, states)
    if not lines["tile"].isin(range(tiles)).all():
        raise ValueError(f"The column tile must hold numbers from 0 to {tiles - 1}, as the model has {tiles}.")
    return [lines["count"][lines["tile"] == tile] for tile in range(tiles)]
