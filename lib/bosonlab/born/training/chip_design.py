"""The default model for a chip: every tile fits it, and is trained for the shots it keeps. This is ours."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy import sparse

from bosonlab.born.readouts import Readout
from bosonlab.born.tile import Tile
from bosonlab.born.training.centres import as_signs, nearest
from bosonlab.born.training.design import MODES, PHOTONS, Design
from bosonlab.born.training.flips import flip_isometry, flip_readouts
from bosonlab.born.training.loss import Loss, TileParities
from bosonlab.born.training.strategy import kept_shots
from bosonlab.born.words import SlicedRows
from bosonlab.optics.chip import Chip
from bosonlab.optics.isometries import complex_normal, nearest_isometry
from bosonlab.optics.noise import Noise

_STAGES = 6
_WORDS = 2**16
_SHOTS_PER_ROW = 60_000  # what a row may cost, over all tiles, before they get fewer photons


class ChipDesign(Design):
    """A chip holds few centres, so they come in stages: each tile clusters what the ones before it left over."""

    steps, rate, finishing_steps = 200, 0.02, 4

    def __init__(self, rows: np.ndarray, chip: Chip, noise: Noise, rng: np.random.Generator) -> None:
        super().__init__(rows, noise, rng)
        self.chip = chip
        if chip.modes <= chip.min_photons or chip.min_photons > PHOTONS:
            raise ValueError(
                f"fit needs a device that takes {PHOTONS} photons or fewer, in more modes than photons, but this one "
                f"takes at least {chip.min_photons} in {chip.modes} modes. Pass readout= to choose a circuit yourself."
            )

    def drafts(self) -> Iterator[list[Tile]]:
        chip, left = self.chip, self.rows[: self.row_limit]
        count = min(chip.modes - chip.min_photons + 1, 256, max(len(left) // 4, 1))
        stages: list[tuple[np.ndarray, np.ndarray]] = []
        for _ in range(_STAGES):
            patterns, labels = self._cluster(left, count)
            if stages and not patterns.any():
                break
            left = left ^ patterns[labels]
            stages.append((patterns, np.bincount(labels, minlength=len(patterns)) + 0.5))
        photons = min(PHOTONS, chip.photons, chip.modes - 1)
        shots = self.width / (2 * photons) / (photons * self.noise.transmittance ** (photons - 1))
        if shots > _SHOTS_PER_ROW:
            photons = max(photons - 1, chip.min_photons)
        rates = np.clip(0.7 * left.mean(axis=0), self.floor / 4, 0.4)
        tiles, self.stages = [self._stage_tile(*stage) for stage in stages], len(stages)
        for readout in flip_readouts(left, min(chip.modes, MODES), photons, chip.min_modes):
            tiles.append(Tile(flip_isometry(readout, rates, False, self.rng), readout, kept_shots(chip), self.noise))
        yield tiles
        for _ in range(2 * self.finishing_steps):
            yield (tiles := self._refined(tiles, self.rows))

    def _refit(self, tiles: list[Tile]) -> Iterator[list[Tile]]:
        for _ in range(self.finishing_steps):
            yield (tiles := self._refined(tiles, self.all_rows))

    def _refined(self, tiles: list[Tile], rows: np.ndarray) -> list[Tile]:
        """Flip a few bits in each pattern of each one-photon tile, where that lowers the loss on many words."""
        words, tiles = self.kernel.words(self.width, _WORDS, self.rng), list(tiles)
        targets = words.parities(SlicedRows.of(rows[: self.row_limit]))
        parities = Loss(tiles, True).parities([tile.isometry for tile in tiles], words)[0]
        holders = sparse.csr_array((words.shares[words.owners], (words.bits, words.owners)), (self.width, len(words)))
        for index, tile in enumerate(tiles[: self.stages]):
            if tile.photons > 1:
                continue
            patterns, chances = np.array(tile.readout.patterns), np.abs(tile.isometry[:, 0]) ** 2
            signs = 1.0 - 2 * TileParities(tile, True).masks(words).T.copy()
            own = chances @ signs
            others = np.divide(parities, own, out=np.zeros(len(words)), where=np.abs(own) > 1e-12)
            for pattern, sign, chance in zip(patterns, signs, chances, strict=True):
                for _ in range(2):
                    steps = -2 * chance * sign * others  # what turning this mode's sign does to each parity
                    changes = holders @ (steps * (2 * (parities - targets) + steps))
                    if changes[bit := changes.argmin()] >= 0:
                        break
                    turned = holders.indices[holders.indptr[bit] : holders.indptr[bit + 1]]
                    parities[turned] += steps[turned]
                    sign[turned] *= -1
                    pattern[bit] ^= 1
            tiles[index] = replace(tile, readout=Readout.parity(patterns, 1))
        return tiles

    def _cluster(self, rows: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Return up to `count` patterns by k-means, and the nearest one to each row."""
        from sklearn.cluster import KMeans
        from threadpoolctl import threadpool_limits

        signs, shares = self._target(rows)
        means = KMeans(min(count, len(signs)), n_init=2, max_iter=30, random_state=int(self.rng.integers(2**31)))
        with threadpool_limits(1, "openmp"):  # its rounding depends on the number of threads
            patterns = np.unique(means.fit(signs, sample_weight=shares).cluster_centers_ < 0, axis=0)
        return patterns.astype(np.uint8), nearest(as_signs(rows), as_signs(patterns))[:, 0]

    def _stage_tile(self, patterns: np.ndarray, weights: np.ndarray) -> Tile:
        """One photon picks a pattern. Any more that the chip insists on wait in dark modes."""
        photons = self.chip.min_photons
        dark = max(photons - 1, self.chip.min_modes - len(patterns))
        V = 0.01 * complex_normal((len(patterns) + dark, photons), self.rng)
        V[: len(patterns), 0] = np.sqrt(weights / weights.sum())
        V[len(patterns) + np.arange(photons - 1), np.arange(1, photons)] = 1
        readout = Readout.parity(np.pad(patterns, [(0, dark), (0, 0)]), photons)
        return Tile(nearest_isometry(V), readout, kept_shots(self.chip), self.noise)
