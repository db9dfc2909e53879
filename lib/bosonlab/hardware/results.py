"""From counts to rows, whoever measured them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from bosonlab import _checks
from bosonlab.born.mmd import mmd
from bosonlab.born.model import Model
from bosonlab.estimate import Estimate
from bosonlab.hardware.counts import MAX_COUNT, counts_table, is_kept, read_all, sample_count
from bosonlab.hardware.device import Counts
from bosonlab.optics.noise import Noise
from bosonlab.optics.outcomes import all_outcomes, outcome_count

MAX_ROWS, MAX_BITS = 10**7, 2**31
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
        kept = [modes for modes in sorted(counts) if is_kept(circuit, modes)]
        return np.array(kept, int).reshape(-1, circuit.photons), np.array([counts[m] for m in kept], int)

    def __repr__(self) -> str:
        spent = "" if self.shots is None else f" from {self.shots:,} shots"
        return f"{self.samples:,} rows{spent}: see .rows and .bits, the simulated .ideal, and the raw .counts"


def import_counts(model: Model, counts: Any, *, max_samples: int | None = None, rng: _checks.Seed = None) -> Result:
    """Make rows from counts measured elsewhere, as many as the tile with the fewest allows, up to `max_samples`.

    `counts` is a list with an entry for each tile (or the one entry): a mapping from state to count, a
    Perceval result, or an array of one state a shot. It may also be a DataFrame or a table's file, laid out as
    `Result.counts`. A state gives the photons in each mode: (1, 0, 1), "101", "|1,0,1>" or a Perceval state.
    """
    tiles = require_model(model).tiles
    measured = read_all(counts, tiles)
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


def require_model(model: Any) -> Model:
    if not isinstance(model, Model):
        raise ValueError(f"model must come from bl.fit or bl.load, but got a {type(model).__name__}.")
    return model


def checked_rows(samples: int, model: Model) -> int:
    return _checks.whole("samples", samples, 1, min(MAX_ROWS, MAX_BITS // model.bits))
