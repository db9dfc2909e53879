import itertools
import math

import numpy as np
import pytest

import born_truth as truth
import bosonlab as bl
from bosonlab.born.words import SlicedRows
from goodness import p_value

WORDS = list(itertools.product((0, 1), repeat=5))


def gaussian(rate):
    return {word: rate ** sum(word) * (1 - rate) ** (5 - sum(word)) for word in WORDS}


SPECTRA = [
    (bl.Kernel.gaussian(1.5), gaussian(0.3)),
    (bl.Kernel.gaussian(sigma=1.3), gaussian((1 - math.exp(-1 / (2 * 1.3**2))) / 2)),
    (bl.Kernel.mixture([0.5, 2]), {word: (gaussian(0.1)[word] + gaussian(0.4)[word]) / 2 for word in WORDS}),
    (bl.Kernel.up_to(3), {word: 1 / 26 for word in WORDS if sum(word) <= 3}),
    (bl.Kernel.custom(lambda width, count, rng: rng.random((count, width)) < 0.2), gaussian(0.2)),
]


@pytest.mark.parametrize(("kernel", "spectrum"), SPECTRA)
def test_words_follow_the_kernels_spectrum(kernel, spectrum):
    words = kernel.sample(5, 40_000, rng=0).astype(int)
    assert p_value(words, spectrum) > 1e-3
    assert p_value(words, gaussian(0.28)) < 1e-6


def test_merged_words_keep_their_shares_and_give_the_rows_parities():
    rows = np.random.default_rng(0).integers(2, size=(1100, 70), dtype=np.uint8)
    drawn = bl.Kernel.gaussian(2).sample(70, 3000, rng=1)
    words = bl.Kernel.gaussian(2).words(70, 3000, np.random.default_rng(1))
    assert len(words) == len(np.unique(drawn, axis=0))
    np.testing.assert_allclose(words.shares @ words.masks(), drawn.mean(axis=0))
    np.testing.assert_allclose(
        words.parities(SlicedRows.of(rows)), ((-1.0) ** (words.masks() @ rows.T)).mean(axis=1), atol=1e-15
    )


@pytest.mark.parametrize("width", [4, 130])
def test_mmd_equals_the_sum_over_pairs(width):
    rng = np.random.default_rng(0)
    first, second = rng.random((60, width)) < 0.3, rng.random((45, width)) < 0.5
    within = [(truth.kernel_matrix(x, x, 1.5 / width).sum() - len(x)) / len(x) / (len(x) - 1) for x in (first, second)]
    right = sum(within) - 2 * truth.kernel_matrix(first, second, 1.5 / width).mean()
    assert bl.mmd(first, second, weight=1.5).value == pytest.approx(right)


@pytest.mark.parametrize("other", [0.3, 0.4])
def test_error_bars_cover_the_truth(other):
    rng, exact = np.random.default_rng(0), 0.0
    for a, b, sign in [(0.3, 0.3, 1), (other, other, 1), (0.3, other, -2)]:
        exact += sign * (1 - 2 * (2 / 12) * (a + b - 2 * a * b)) ** 12
    found = [bl.mmd(rng.random((200, 12)) < 0.3, rng.random((150, 12)) < other) for _ in range(300)]
    assert np.mean([low <= exact <= high for low, high in (estimate.interval() for estimate in found)]) > 0.92
    spread = np.std([estimate.value for estimate in found])
    assert 0.85 < np.mean([estimate.standard_error for estimate in found]) / spread < 1.6


def test_bad_bandwidths_and_widths_name_their_cause():
    with pytest.raises(ValueError, match="On 4 bits, the word weight"):
        bl.mmd(np.eye(4), np.eye(4), weight=3)
    with pytest.raises(ValueError, match="4 bits wide, but is 3"):
        bl.mmd(np.eye(4), np.eye(3))
