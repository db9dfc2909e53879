"""The default model, chosen from the data. This design is ours."""

from collections.abc import Iterator

import numpy as np

from bosonlab.born.kernels import Kernel
from bosonlab.born.mmd import usual_weight
from bosonlab.born.model import Model
from bosonlab.born.readouts import Readout
from bosonlab.born.tile import Tile
from bosonlab.born.training.centres import Centres, as_signs, nearest, voted_centres
from bosonlab.born.training.flips import flip_isometry, flip_readouts, sharpness
from bosonlab.born.training.strategy import MAX_TARGET_ROWS, Strategy
from bosonlab.born.words import SlicedRows, copied_share, distinct_rows, row_keys
from bosonlab.optics.noise import Noise

MIN_ROWS = 4
MODES, PHOTONS = 24, 3
_MAX_CELLS = 4_000_000  # rows × bits that centres are fitted to
_SWEEPS, _COOLING, _LEVELS = 3, 0.65, 7
_JUDGES = 50  # rows that choose the flip rate; fewer held-out ones are too noisy alone, so fitted ones join them
_WORTH = 3e-6  # the least gain in held-out MMD² for which a model is made sharper
_EXTRA_COPIES = 0.06  # how far the share of samples that are training rows may pass that of new rows


class Design(Strategy):
    """Patterns chosen from the data. An eighth of the rows is held out to judge them, until the finish."""

    patterns = "from the data"

    def __init__(self, rows: np.ndarray, noise: Noise, rng: np.random.Generator) -> None:
        if len(rows) < MIN_ROWS:
            raise ValueError(f"fit needs at least {MIN_ROWS} rows to choose a model, but got {len(rows)}.")
        self.noise, self.rng, self.width = noise, rng, rows.shape[1]
        self.known, repeats = np.unique(row_keys(rows), return_counts=True)
        self.repeated_share = repeats[repeats > 1].sum() / len(rows)  # what new rows would show
        self.all_rows = rows[rng.permutation(len(rows))[:MAX_TARGET_ROWS]]
        self.held_rows, self.rows = np.split(self.all_rows, [np.clip(len(rows) // 8, 2, 2000)])
        self.held, self.fitted = SlicedRows.of(self.held_rows), SlicedRows.of(self.rows)
        self.row_limit = int(np.clip(_MAX_CELLS // self.width, 4000, 20_000))
        broad, fine = usual_weight(self.width), min(6, 0.375 * self.width)
        self.kernel = Kernel.mixture([broad, broad, broad, fine])
        self.rates = {broad / self.width: 0.75, fine / self.width: 0.25}  # the same kernel, by flip rates
        self.floor = min(0.02, 0.5 / self.width)  # the least flip rate, as a share of the rarer value's

    def allows(self, tiles: list[Tile], best: list[Tile]) -> bool:
        """Refuse tiles that repeat training rows more often than new rows would, and than the best so far."""

        def share(tiles: list[Tile]) -> float:
            return copied_share(Model(tiles).sample(2000, rng=0), self.known)

        mine = share(tiles)
        return mine <= self.repeated_share + _EXTRA_COPIES or mine <= share(best)

    def finish(self, tiles: list[Tile]) -> Iterator[list[Tile]]:
        """Yield the model with its patterns refitted to all the rows, the held-out ones included."""
        self.held, self.fitted = None, SlicedRows.of(self.all_rows)
        return self._refit(tiles)

    def _refit(self, tiles: list[Tile]) -> Iterator[list[Tile]]:
        raise NotImplementedError

    def _target(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the different rows as signs, with their shares."""
        distinct, repeats = distinct_rows(rows[: self.row_limit])
        return as_signs(distinct), repeats / repeats.sum()


class CentreDesign(Design):
    """One photon picks among many centres, and flip tiles vary the one it picks."""

    steps, rate, finishing_steps = 150, 0.01, 8

    def drafts(self) -> Iterator[list[Tile]]:
        """Yield ever sharper models: the flip rates fall, and the centres adapt, while held-out rows gain."""
        signs, judges = (
            as_signs(self.rows[: self.row_limit]),
            as_signs(self.all_rows[: max(len(self.held_rows), _JUDGES)]),
        )
        most = np.clip(2**16 // self.width, 1024, 2048)
        start = voted_centres(signs, int(np.clip(len(self.all_rows) // 2, 64, min(most, 64 * len(self.known)))))
        broad, fine = self.rates
        # In long rows, the kernel must tell neighbours apart, or a centre need not look like a row.
        self.centres = Centres(start, self._lone_rows(), {broad: 0.4, max(fine, min(self.width**-0.5, 0.1)): 0.6})
        few = start[: max(1, min(len(start) // 16, len(signs) // 32))]
        residuals = signs[-4000:] != few[nearest(signs[-4000:], few)[:, 0]]
        readouts = flip_readouts(residuals, MODES, PHOTONS)
        minority = np.clip((1 - np.abs(signs.mean(axis=0))) / 2, 0.5 / len(self.all_rows), 0.45)
        target, best, lowest, setbacks = self._target(self.rows), None, np.inf, 0
        for level in range(_LEVELS):
            flips = np.clip(residuals.mean(axis=0) * _COOLING ** (level + 1), self.floor * minority, minority)
            circuits = [flip_isometry(each, flips, self.noise == Noise(), self.rng) for each in readouts]
            varying = [Tile(V, each, noise=self.noise) for V, each in zip(circuits, readouts, strict=True)]
            blur = sharpness(varying)
            for _ in range(_SWEEPS if level else 2 * _SWEEPS):
                self.centres.refine(blur, *target, self.rng)
                yield (tiles := [self._centre_tile(), *varying])
            if best and not self.allows(tiles, best[1]):
                break
            if (error := self.centres.error(blur, judges, self.rates)) < lowest - _WORTH:
                best, lowest, setbacks = (self.centres.signs.copy(), tiles), error, 0
            elif (setbacks := setbacks + 1) == 2:
                break
        self.centres.signs, tiles = best  # type: ignore[misc]
        yield tiles

    def _refit(self, tiles: list[Tile]) -> Iterator[list[Tile]]:
        target, blur = self._target(self.all_rows), sharpness(tiles[1:])
        for _ in range(self.finishing_steps):
            self.centres.refine(blur, *target, self.rng)
            yield [self._centre_tile(), *tiles[1:]]

    def _lone_rows(self) -> np.ndarray:
        """Return the rows that occur just once, unless they are so dense that centres could not avoid them."""
        distinct, repeats = distinct_rows(self.all_rows[: self.row_limit])
        lone = distinct[repeats == 1]
        return lone if 8 * len(lone) < 2**self.width else lone[:0]

    def _centre_tile(self) -> Tile:
        patterns, repeats = distinct_rows(self.centres.signs < 0)
        return Tile(np.sqrt(repeats / repeats.sum())[:, None], Readout.parity(patterns, 1), noise=self.noise)
