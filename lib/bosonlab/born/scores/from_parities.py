"""Scores that need no samples, for models with too many photons to simulate."""

import numpy as np

from bosonlab._threads import slices
from bosonlab.born.kernels import Kernel
from bosonlab.born.mmd import Discrepancy, Reference
from bosonlab.born.model import Model
from bosonlab.born.tile import Tile
from bosonlab.born.words import SlicedRows, Words, row_keys
from bosonlab.optics.outcomes import outcome_count
from bosonlab.optics.parities import estimate_parities, sample_count

_WORDS, _SAMPLES = 4000, 512
_MAX_PAIR_BITS = 200  # wider rows get marginals, but no correlations
_MAX_LISTED = 200_000


def model_parities(model: Model, words: Words, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Return unbiased estimates of each word's μ and μ², as products of independent estimates for the tiles."""
    if model.encoding.needs_repair or any(tile.keeps != "all" for tile in model.tiles):
        raise ValueError(
            "This model is too slow to sample, and its parities do not describe its rows, because it drops shots or "
            "repairs unused codes. So it cannot be scored: use fewer photons, or a parity readout on 0/1 columns."
        )
    means, squares = np.ones(len(words)), np.ones(len(words))
    for tile in model.tiles:
        masks = words.on_modes(SlicedRows.of(tile.readout.patterns))  # type: ignore[arg-type]
        found = estimate_parities(
            tile.isometry, masks, sample_count(_SAMPLES, tile.photons, tile.noise), tile.noise, rng
        )
        means, squares = means * found.value, squares * (found.value**2 - found.standard_error**2)
    return means, squares


def parity_discrepancy(model: Model, reference: Reference, rng: np.random.Generator) -> Discrepancy:
    """Return the MMD² to the reference rows as a mean over random words."""
    rows = SlicedRows.of(np.repeat(reference.rows, reference.repeats, axis=0))
    distinct, count = SlicedRows.of(reference.rows), reference.count
    values, variances, pulls = [], [], []
    for rate in reference.rates:
        words = Kernel.gaussian(rate * model.bits).words(model.bits, _WORDS, rng)
        (means, squares), targets = model_parities(model, words, rng), words.parities(rows)
        terms = squares - 2 * means * targets + (count * targets**2 - 1) / (count - 1)
        values.append(words.shares @ terms)
        # A repeated word is estimated once, so its sampling error counts with the square of its share.
        variances.append(words.shares @ (terms - values[-1]) ** 2 / _WORDS)
        variances[-1] += words.shares**2 @ (np.abs(means**2 - squares) * (4 * (means - targets) ** 2))
        slopes, odd = words.shares * (targets - means), words.on_modes(distinct)
        witness = -2 * sum(slopes[at] @ odd[at] for at in slices(len(words), 256))
        pulls.append(reference.pulls(np.reshape(witness, (-1, 1)))[:, 0])
    return Discrepancy(np.array(values), np.array(variances), np.stack(pulls, axis=1))


def parity_moments(model: Model, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Return how often each bit is 1, and each pair of bits."""
    means = (1 - model_parities(model, Words.single_bits(model.bits), rng)[0]) / 2
    both = np.full((model.bits, model.bits), np.nan)
    if 1 < model.bits <= _MAX_PAIR_BITS:
        first, second = pairs = np.array(np.triu_indices(model.bits, 1))
        words = Words(2 * np.arange(len(first) + 1), pairs.T.ravel(), np.ones(len(first)), model.bits)
        differ = (1 - model_parities(model, words, rng)[0]) / 2
        both[first, second] = both[second, first] = (means[first] + means[second] - differ) / 2
    np.fill_diagonal(both, means)
    return means, both


def distance_from_twin(tile: Tile, twin: Tile, rng: np.random.Generator) -> tuple[float, float]:
    """Return the total variation between two tiles' outcomes, and between their bits.

    Where the outcomes are too many to list, return lower bounds: half the largest gap in a single parity.
    """
    if tile.photons == 1 or tile.noise == twin.noise:
        return 0.0, 0.0
    if tile.listable and outcome_count(tile.modes, tile.photons) <= _MAX_LISTED and tile.acceptance.value > 1e-20:
        (outcomes, chances), (_, classical) = tile.distribution(), twin.distribution()
        rows = np.unique(row_keys(tile.readout(outcomes)), return_inverse=True)[1]
        return np.abs(chances - classical).sum() / 2, np.abs(np.bincount(rows, chances - classical)).sum() / 2

    def bound(masks: np.ndarray) -> float:
        found = estimate_parities(
            tile.isometry, masks, sample_count(8 * _SAMPLES, tile.photons, tile.noise), tile.noise, rng
        )
        gaps = np.abs(found.value - estimate_parities(tile.isometry, masks, None, twin.noise).value)
        return max(float((gaps - 3 * found.standard_error).max()) / 2, 0.0)

    on_modes = Kernel.gaussian(min(tile.modes / tile.photons, tile.modes / 2) / 2).words(tile.modes, 64, rng).masks()
    if tile.keeps != "all":
        return bound(on_modes), np.nan  # over all shots, since those kept are out of reach
    on_bits = Kernel.up_to(2).words(tile.readout.bits, 64, rng)
    in_rows = bound(on_bits.on_modes(SlicedRows.of(tile.readout.patterns)))  # type: ignore[arg-type]
    return max(bound(on_modes), in_rows), in_rows
