"""A model's exact probabilities, for rows of up to 20 bits."""

from collections.abc import Sequence

import numpy as np

from bosonlab._threads import kernel, slices
from bosonlab.born.tile import Tile
from bosonlab.born.words import all_rows, row_numbers
from bosonlab.optics.outcomes import MAX_WORK
from bosonlab.optics.parities import estimate_parities
from bosonlab.optics.postselection import SignPairs, pair_count, within_reach
from bosonlab.tables.encoding import Encoding

MAX_BITS = 20


def require_listable(bits: int) -> None:
    """Raise if rows of this width are too many to list."""
    if bits > MAX_BITS:
        raise ValueError(
            f"Exact probabilities are listed for at most {MAX_BITS} bits, but this model has {bits}. "
            "Draw rows with model.sample instead."
        )


def after_repair(chances: np.ndarray, encoding: Encoding) -> np.ndarray:
    """Move the chance of each bit string that is no row's code to the row that it is repaired to."""
    if not encoding.needs_repair:
        return chances
    return np.bincount(row_numbers(encoding.repair(all_rows(encoding.width))), chances, len(chances))


def row_probabilities(tiles: Sequence[Tile]) -> np.ndarray:
    """Return the distribution of the XOR of the tiles' outputs."""
    require_listable(tiles[0].readout.bits)
    total, *others = sorted(map(_tile_probabilities, tiles), key=np.count_nonzero, reverse=True)
    for other in others:
        if np.count_nonzero(other) * len(total) <= 2**30:  # sums of positive terms keep tiny probabilities
            total = _xor_convolve(total, other)
        else:
            total = _from_parities(_walsh_hadamard(total) * _walsh_hadamard(other))
    return total


def _tile_probabilities(tile: Tile) -> np.ndarray:
    """List the outcomes, or else transform the parities of all words."""
    bits, modes, photons = tile.readout.bits, tile.modes, tile.photons
    patterns, dropping = tile.readout.patterns, tile.keeps == "distinct"
    if tile.listable or patterns is None or (dropping and not within_reach(modes, photons)):
        outcomes, chances = tile.distribution()
        return np.bincount(row_numbers(tile.readout(outcomes)), chances, 2**bits)
    support = np.flatnonzero(patterns.any(axis=0))
    vectors = 2 ** min(photons, 100) if tile.noise.overlap else photons
    terms = pair_count(photons) * (modes + 20 * photons) if dropping else modes + vectors * photons
    if 2 ** len(support) * photons * terms > 5 * MAX_WORK:
        raise ValueError(
            f"Exact probabilities of {photons} photons take too long. Draw rows with model.sample instead."
        )
    words, parts = all_rows(len(support)), []
    for piece in slices(len(words), max(1, 2**20 // max(modes, pair_count(photons) * dropping))):
        masks = (words[piece].astype(np.float32) @ patterns[:, support].T.astype(np.float32)).astype(np.uint8) & 1
        if dropping:
            parts.append(SignPairs(tile.isometry, tile.noise).parities(masks)[0])
        else:
            parts.append(estimate_parities(tile.isometry, masks, None, tile.noise).value)
    return np.bincount(words @ 2 ** (bits - 1 - support), _from_parities(np.concatenate(parts)), 2**bits)


def _from_parities(parities: np.ndarray) -> np.ndarray:
    probabilities = _walsh_hadamard(parities) / len(parities)
    return np.where(probabilities > 1e-16, probabilities, 0)  # below this is rounding


def _walsh_hadamard(values: np.ndarray) -> np.ndarray:
    for _ in range(len(values).bit_length() - 1):
        values = np.concatenate([values[::2] + values[1::2], values[::2] - values[1::2]])
    return values


@kernel
def _xor_convolve(dense: np.ndarray, sparse: np.ndarray) -> np.ndarray:
    total = np.zeros(len(dense))
    for shift in range(len(sparse)):
        if sparse[shift] > 0:
            for row in range(len(dense)):
                total[row] += sparse[shift] * dense[np.uint64(row ^ shift)]
    return total
