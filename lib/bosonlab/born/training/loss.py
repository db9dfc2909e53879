"""The training loss: MMD² between the tiles' parities and the rows', on a batch of words, with its gradient.

A word β on the output bits is the word α_j = β·A_j on a tile's modes, where A_j is mode j's pattern, and the
model's parity is the product of its tiles'.
"""

from collections.abc import Callable, Sequence

import numpy as np
from scipy import sparse

from bosonlab._threads import kernel, slices, spread
from bosonlab.born.tile import Tile
from bosonlab.born.words import SlicedRows, Words, all_rows
from bosonlab.optics.parities import estimate_parities, parity_gradient, weighted_loss
from bosonlab.optics.postselection import SignPairs, pair_count

GURVITS_SAMPLES = 256
MAX_EXACT_PHOTONS = 9  # 2^8 sign vectors: no dearer than sampling
_NARROW = 8  # bits; a tile that touches no more is worked out once for each of its own words
_ACCEPTANCE_PRICE = 0.01  # share of the loss worth paying for e times the acceptance
_BYTE_BITS = all_rows(8)[:, ::-1].astype(float)

Backward = Callable[[np.ndarray, float], np.ndarray]


class TileParities:
    """How words reach one tile. Where its readout has no patterns, the words are on its modes."""

    def __init__(self, tile: Tile, post_selected: bool) -> None:
        self.modes, self.photons, self.noise = tile.modes, tile.photons, tile.kept_noise
        self.post_selected = post_selected and tile.keeps == "distinct" and tile.photons > 1
        self.sampled = not self.post_selected and tile.photons > MAX_EXACT_PHOTONS and self.noise.overlap > 0
        self.support = self.own_masks = self.patterns = None
        if (patterns := tile.readout.patterns) is not None:
            support = np.flatnonzero(patterns.any(axis=0))
            if len(support) <= _NARROW and 1 < tile.photons <= 4:
                self.support, self.own_masks = support, all_rows(len(support)) @ patterns[:, support].T & 1
            else:
                self.patterns = SlicedRows.of(patterns)

    @property
    def word_cost(self) -> float:
        """Roughly the nanoseconds that one more word adds to a step."""
        if self.own_masks is not None:
            return 0
        if self.photons == 1 and self.patterns:
            return self.modes / 5
        drawing = 3 * self.modes if self.patterns else 5000 + 30 * self.modes  # a lift's words are heavy
        if self.post_selected:
            return drawing + pair_count(self.photons) * (self.modes / 2 + 4 * self.photons**2)
        vectors = min(2 ** (self.photons - 1), GURVITS_SAMPLES) if self.noise.overlap else 1
        return drawing + 2 * vectors * self.photons * (1 + self.photons / 32) + self.modes * self.photons**2 / 16

    def masks(self, words: Words) -> np.ndarray:
        """Return the words on this tile's modes."""
        if self.own_masks is not None:
            return self.own_masks
        return words.masks() if self.patterns is None else words.on_modes(self.patterns)

    def __call__(self, V: np.ndarray, words: Words) -> tuple[np.ndarray, Backward]:
        """Return exact parities, and the gradient of Σ slope·parity + bonus·log(acceptance) as a function."""
        if self.photons == 1 and self.patterns:
            return self._one_photon(V, words.odd_rows(self.patterns))
        masks = self.masks(words)
        if self.post_selected:
            values, _, gradient = SignPairs(V, self.noise).parities(masks)
            return values, gradient
        values = estimate_parities(V, masks, None, self.noise).value
        return values, lambda slopes, bonus: parity_gradient(V, masks, slopes, self.noise)

    def _one_photon(self, V: np.ndarray, packed: np.ndarray) -> tuple[np.ndarray, Backward]:
        """μ = 1 − 2η·Σ_α |V_j|², eight modes at a time, since such a tile may have thousands."""
        chances, scale = np.zeros(8 * packed.shape[1]), -2 * self.noise.transmittance
        chances[: self.modes] = np.abs(V[:, 0]) ** 2
        table, pieces = (chances.reshape(-1, 8) @ _BYTE_BITS.T, slices(len(packed), 2**19 // packed.shape[1] + 1))

        def gradient(slopes: np.ndarray, bonus: float) -> np.ndarray:
            buckets = sum(spread(lambda at: _fill_buckets(packed[at], slopes[at]), pieces))
            return 2 * scale * (buckets @ _BYTE_BITS).reshape(-1, 1)[: self.modes] * V

        return 1 + scale * np.concatenate(spread(lambda at: _look_up(packed[at], table), pieces)), gradient


class Loss:
    """The unbiased MMD² of models with these tiles' readouts and noise, as a function of their isometries."""

    def __init__(self, tiles: Sequence[Tile], post_selected: bool) -> None:
        self.parts = [TileParities(tile, post_selected) for tile in tiles]
        if len(tiles) > 1 and any(part.sampled or tile.readout.patterns is None for part, tile in self._with(tiles)):
            raise ValueError(
                f"A model of several tiles trains only with parity readouts of at most {MAX_EXACT_PHOTONS} photons."
            )
        # words @ places gives each word's number among the own words of each narrow tile.
        places = np.zeros((tiles[0].readout.bits, len(tiles)), np.uint8)
        for index, part in enumerate(self.parts):
            if part.support is not None:
                places[part.support, index] = 2 ** np.arange(len(part.support))[::-1]
        self.places = sparse.csr_array(places) if places.any() else None

    def _with(self, values: Sequence) -> zip:
        return zip(self.parts, values, strict=True)

    @property
    def batch_size(self) -> int:
        """How many words a step takes: as many as a few milliseconds allow."""
        return int(np.clip(6e6 / (1 + sum(part.word_cost for part in self.parts)), 32, 8192))

    def __call__(
        self,
        isometries: Sequence[np.ndarray],
        words: Words,
        rows: SlicedRows,
        rng: np.random.Generator,
        gradient: bool = True,
    ) -> tuple[float, list[np.ndarray]]:
        targets = words.parities(rows)
        bias = float(words.shares @ (1 - targets**2)) / max(rows.count - 1, 1)  # what the rows' own noise adds
        if (part := self.parts[0]).sampled:
            masks = part.masks(words)
            loss, G = weighted_loss(isometries[0], masks, targets, words.shares, GURVITS_SAMPLES, part.noise, rng)
            return loss - bias, [G]
        parities, backward = self.parities(isometries, words)
        loss = float(words.shares @ (parities - targets) ** 2) - bias
        slopes = 2 * words.shares * (parities - targets)
        return loss, backward(slopes, -_ACCEPTANCE_PRICE * max(loss, 0)) if gradient else []

    def parities(self, isometries: Sequence[np.ndarray], words: Words) -> tuple[np.ndarray, Callable[..., list]]:
        """Return the model's exact parities, and a function from slopes and a bonus to each tile's gradient."""
        values, backwards = zip(*(part(V, words) for part, V in self._with(isometries)), strict=True)
        starts, flat = np.cumsum([0, *map(len, values)]), np.concatenate(values)
        flat[np.abs(flat) < 1e-30] = 1e-30  # so that a factor can be divided out again
        wide = [start for part, start in self._with(starts[:-1].tolist()) if part.own_masks is None]
        owners = np.tile(np.arange(len(words)), len(wide))
        factors = owners + np.repeat(np.array(wide, int), len(words))
        if self.places is not None:
            masks = (np.ones(len(words.bits), np.uint8), words.bits, words.starts)
            numbers = (sparse.csr_array(masks, shape=(len(words), words.width)) @ self.places).tocoo()
            owners, factors = (np.append(owners, numbers.row), np.append(factors, starts[numbers.col] + numbers.data))
        product = np.ones(len(words))
        np.multiply.at(product, owners, flat[factors])

        def backward(slopes: np.ndarray, bonus: float) -> list[np.ndarray]:
            pulls = np.bincount(factors, (slopes * product)[owners], len(flat)) / flat
            return [back(pull, bonus) for back, pull in zip(backwards, np.split(pulls, starts[1:-1]), strict=True)]

        return product, backward


@kernel
def _look_up(packed: np.ndarray, table: np.ndarray) -> np.ndarray:
    sums = np.zeros(len(packed))
    for start in range(0, len(table), 8):  # eight tables at a time stay in the fastest cache
        for word in range(len(packed)):
            total = 0.0
            for byte in range(8):
                total += table[start + byte, packed[word, start + byte]]
            sums[word] += total
    return sums


@kernel
def _fill_buckets(packed: np.ndarray, slopes: np.ndarray) -> np.ndarray:
    buckets = np.zeros((packed.shape[1], 256))
    for start in range(0, len(buckets), 8):
        for word in range(len(packed)):
            for byte in range(8):
                buckets[start + byte, packed[word, start + byte]] += slopes[word]
    return buckets
