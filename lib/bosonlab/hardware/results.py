"""From counts to rows, whoever measured them."""

import io
import os
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bosonlab import _checks
from bosonlab.born.mmd import mmd
from bosonlab.born.model import Model
from bosonlab.born.tile import Tile
from bosonlab.estimate import Estimate
from bosonlab.hardware.device import Counts
from bosonlab.optics.noise import Noise
from bosonlab.optics.outcomes import all_outcomes, outcome_count

MAX_ROWS, MAX_BITS, MAX_COUNT, MAX_PHOTONS = 10**7, 2**31, 10**9 - 1, 100
COMPARED_ROWS, LISTED_OUTCOMES = 10_000, 20_000


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """Rows made from a device's counts. `shots` is what they took, or None if the device does not say."""

    model: Model
    _counts: list[Counts]
    samples: int
    _seed: int
    shots: int | None = None

    @cached_property
    def bits(self) -> np.ndarray:
        """The (samples, n) bits. Each row XORs one shot of every tile, and no shot is used twice."""
        rng = np.random.default_rng([self._seed, 1])
        bits = np.zeros((self.samples, self.model.bits), np.uint8)
        for number, tile in enumerate(self.model.tiles):
            outcomes, counts = self.kept(number)
            chosen = rng.multivariate_hypergeometric(counts, self.samples)
            # Counts come grouped by outcome: without a shuffle for each tile, the tiles would be correlated.
            bits ^= tile.readout(outcomes)[rng.permutation(np.repeat(np.arange(len(chosen)), chosen))]
        return self.model.encoding.repair(bits)

    @cached_property
    def ideal(self) -> np.ndarray:
        """As many rows from the same circuits, simulated with perfect photons."""
        return self.model.with_noise(Noise()).sample(self.samples, rng=np.random.default_rng([self._seed, 2]))

    @property
    def rows(self) -> pd.DataFrame:
        return self.model.decode(self.bits)

    @property
    def ideal_rows(self) -> pd.DataFrame:
        return self.model.decode(self.ideal)

    @property
    def counts(self) -> pd.DataFrame:
        """The raw counts: tile, state, count, and whether the tile keeps that state."""
        return counts_table(self.model, self._counts)

    @cached_property
    def distance(self) -> Estimate:
        """MMD² between the device's rows and the ideal ones, at word weight 2. It is zero if they agree."""
        rows = slice(COMPARED_ROWS)
        return mmd(self.bits[rows], self.ideal[rows])

    def kept(self, tile: int = 0) -> tuple[np.ndarray, np.ndarray]:
        """Return the outcomes that were seen on a tile and that it keeps, and how often each was seen."""
        tile = _checks.whole("tile", tile, 0, len(self._counts) - 1)
        circuit, counts = self.model.tiles[tile], self._counts[tile]
        kept = [modes for modes in sorted(counts) if _is_kept(circuit, modes)]
        return np.array(kept, int).reshape(-1, circuit.photons), np.array([counts[m] for m in kept], int)

    def __repr__(self) -> str:
        spent = "" if self.shots is None else f" from {self.shots:,} shots"
        return f"{self.samples:,} rows{spent}: see .rows and .bits, the simulated .ideal, and the raw .counts"


def import_counts(model: Model, counts: Any, *, max_samples: int | None = None, rng: _checks.Seed = None) -> Result:
    """Make rows from counts measured elsewhere, as many as the tile with the fewest allows, up to `max_samples`.

    `counts` is a list with an entry for each tile (or the one entry): a mapping from state to count, a
    Perceval result, or an array of one state a shot. It may also be a DataFrame or CSV file laid out as
    `Result.counts`. A state gives the photons in each mode: (1, 0, 1), "101", "|1,0,1>" or a Perceval state.
    """
    tiles = require_model(model).tiles
    if isinstance(counts, str | os.PathLike | io.IOBase):
        source = counts if isinstance(counts, io.IOBase) else Path(counts)  # a Path is never taken for a URL
        counts = pd.read_csv(source, dtype={"state": str}, encoding="utf-8-sig")
    if isinstance(counts, pd.DataFrame):
        counts = _pairs_by_tile(counts, len(tiles))
    elif isinstance(counts, Mapping) or (isinstance(counts, np.ndarray) and counts.ndim == 2):
        counts = [counts]
    if not isinstance(counts, Sequence) or len(counts) != len(tiles):
        raise ValueError(f"counts must be a list with an entry for each of the model's {len(tiles)} tiles.")
    measured = [read_counts(entry, tile.modes) for entry, tile in zip(counts, tiles, strict=True)]
    totals = [sample_count(*pair) for pair in zip(tiles, measured, strict=True)]
    if not min(totals):
        number = totals.index(0)
        raise ValueError(f"Tile {number} has no shot that it keeps. Check that the counts are from {tiles[number]}")
    _checks.whole("The total of a tile's counts", max(totals), 1, MAX_COUNT)
    rows = min(totals) if max_samples is None else min(_checks.whole("max_samples", max_samples, 1), *totals)
    return Result(model, measured, checked_rows(rows, model), int(_checks.generator(rng).integers(2**62)))


def compare_outcomes(result: Result, tile: int, most: int) -> pd.DataFrame:
    """Return a tile's `most` frequent outcomes, with their share on the device and with perfect photons."""
    outcomes, counts = result.kept(tile)
    circuit, total = replace(result.model.tiles[tile], noise=Noise()), counts.sum()
    if outcome_count(circuit.modes, circuit.photons) <= LISTED_OUTCOMES:  # then one that never came shows too
        seen = result._counts[tile]
        outcomes = all_outcomes(circuit.modes, circuit.photons, circuit.keeps == "all")
        counts = np.array([seen.get(tuple(modes), 0) for modes in outcomes.tolist()])
    ideal = circuit.outcome_probabilities(outcomes) / max(circuit.acceptance.value, 1e-300)
    surely = (counts - 3 * np.sqrt(counts)) / total  # so that mere luck does not earn a place
    top = np.argsort(-np.maximum(ideal, surely), kind="stable")[:most]
    top = top[np.argsort(-ideal[top], kind="stable")]
    names, share = [" ".join(map(str, modes)) for modes in outcomes[top].tolist()], counts[top] / total
    error = np.sqrt(np.maximum(share * (1 - share), 1 / total) / total)
    return pd.DataFrame({"outcome": names, "ideal": ideal[top], "device": share, "standard_error": error})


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
    return sum(count for modes, count in counts.items() if _is_kept(tile, modes))


def counts_table(model: Model, counts: list[Counts]) -> pd.DataFrame:
    lines = []
    for number, (tile, seen) in enumerate(zip(model.tiles, counts, strict=True)):
        for modes, count in sorted(seen.items()):
            photons = ["0"] * max(tile.modes, max(modes, default=0) + 1)
            for mode in modes:
                photons[mode] = str(modes.count(mode))
            lines.append((number, f"|{','.join(photons)}>", count, _is_kept(tile, modes)))
    return pd.DataFrame(lines, columns=["tile", "state", "count", "kept"])


def require_model(model: Any) -> Model:
    if not isinstance(model, Model):
        raise ValueError(f"model must come from bl.fit or bl.load, but got a {type(model).__name__}.")
    return model


def checked_rows(samples: int, model: Model) -> int:
    return _checks.whole("samples", samples, 1, min(MAX_ROWS, MAX_BITS // model.bits))


def _is_kept(tile: Tile, modes: tuple[int, ...]) -> bool:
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


def _pairs_by_tile(table: pd.DataFrame, tiles: int) -> list[pd.Series]:
    needed = ["tile", "state", "count"][tiles == 1 :]
    if not set(needed) <= set(table.columns):
        raise ValueError(f"A table of counts needs the columns {needed}, but has {list(table.columns)!s:.200}.")
    numbers = table.get("tile", pd.Series(0, table.index))
    if not numbers.isin(range(tiles)).all():
        raise ValueError(f"The column tile must hold numbers from 0 to {tiles - 1}, as the model has {tiles}.")
    return [table[numbers == tile].set_index("state")["count"] for tile in range(tiles)]
