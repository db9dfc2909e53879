"""Parity expectations over all shots, and the squared-error loss on them.

For a word α (a set of modes), μ(α) = E[(−1)^(photons in α)] = Per(S ∘ (I − 2η·V_α†V_α)), where η is the
transmittance, and S has ones on its diagonal and the photons' overlap elsewhere.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from bosonlab import _checks
from bosonlab._threads import slices, spread
from bosonlab.estimate import Estimate
from bosonlab.optics._gurvits import parity_moments
from bosonlab.optics.isometries import as_isometry
from bosonlab.optics.noise import Noise, as_noise
from bosonlab.optics.permanents import permanent

MAX_EXACT_PHOTONS = 30
MAX_SAMPLES = 10**9


def hoeffding_samples(epsilon: float, delta: float) -> int:
    """Return how many Gurvits samples put a parity within `epsilon` with probability 1 − `delta`.

    >>> hoeffding_samples(0.1, 0.05)
    738
    """
    epsilon = _checks.number("epsilon", epsilon, 0, math.inf, strict=True)
    return math.ceil(2 * math.log(2 / _checks.number("delta", delta, 0, 1, strict=True)) / epsilon**2)


def parity_expectation(
    V: ArrayLike, words: ArrayLike, samples: int | None = None, noise: Noise | None = None, *, rng: _checks.Seed = None
) -> Estimate:
    """Return μ for each of the (count, m) boolean `words`, collisions included.

    With `samples`, this is Gurvits' estimate, at O(k²) a sample. It is exact for None, and whenever summing
    all 2^(k−1) sign vectors is no dearer than sampling.

    >>> U = np.array([[1, 2, 2], [2, 1, -2], [2, -2, 1]]) / 3
    >>> parity_expectation(U[:, :2], [[True, False, False]])  # 23/81
    [0.283951] (exact)
    """
    V, noise = as_isometry(V), as_noise(noise)
    masks, samples = _checks.bit_rows("words", words, len(V)), sample_count(samples, V.shape[1], noise)
    return estimate_parities(V, masks, samples, noise, _checks.generator(rng))


def parity_loss(
    V: ArrayLike,
    words: ArrayLike,
    targets: ArrayLike,
    samples: int | None = None,
    noise: Noise | None = None,
    *,
    rng: _checks.Seed = None,
) -> tuple[float, np.ndarray]:
    """Return the mean of (μ − target)² over `words`, and its gradient G: d loss = Re Σ conj(G)·dV.

    With `samples`, both are unbiased estimates, made in single precision, and the loss can be negative.

    >>> loss, G = parity_loss(np.eye(3)[:, :2], [[1, 0, 0]], [0.0])
    >>> loss, G.shape
    (1.0, (3, 2))
    """
    V, noise = as_isometry(V, tolerance=0.05), as_noise(noise)  # loose enough for finite differences
    masks, samples = _checks.bit_rows("words", words, len(V)), sample_count(samples, V.shape[1], noise)
    goals = np.asarray(targets)
    if goals.shape != (len(masks),) or not len(masks) or goals.dtype.kind not in "biuf":
        raise ValueError(
            f"targets must be one real number for each of at least one word, "
            f"but there are {len(masks)} words and targets has shape {goals.shape} and type {goals.dtype}."
        )
    goals = _checks.matrix("targets", goals[None])[0]
    shares = np.full(len(masks), 1 / len(masks))
    if samples is not None:
        V = V.astype(np.complex64)
    loss, gradient = weighted_loss(V, masks, goals, shares, samples, noise, _checks.generator(rng))
    return loss, gradient.astype(complex, copy=False)


def estimate_parities(
    V: np.ndarray, words: np.ndarray, samples: int | None, noise: Noise, rng: np.random.Generator | None = None
) -> Estimate:
    """`parity_expectation` on input that is already checked."""
    photons = V.shape[1]
    if samples is None and photons > 11 and noise.overlap:  # from here, the Gray-code walk beats the tables
        scale = -2 * noise.transmittance * np.where(np.eye(photons), 1, noise.overlap)
        matrices = (np.eye(photons) + scale * (V[word].conj().T @ V[word]) for word in words.view(bool))
        values = np.array([permanent(matrix).real for matrix in matrices])
    else:
        values, squares = _moments(V, words, samples, noise, rng)[0].T
        if samples is not None:
            return Estimate(values, np.sqrt(np.maximum(squares - values**2, 0) / (samples - 1)), samples)
    return Estimate(values, np.zeros(len(words)))


def weighted_loss(
    V: np.ndarray,
    words: np.ndarray,
    targets: np.ndarray,
    shares: np.ndarray,
    samples: int | None,
    noise: Noise,
    rng: np.random.Generator | None = None,
) -> tuple[float, np.ndarray]:
    """Return Σ share·(μ − target)² and its gradient, in V's precision, on input that is already checked."""
    count = _vectors(samples, V.shape[1], noise)
    excess = 1 / (count - 1) if samples else 0.0  # mean(X)² overshoots μ² by the variance of the mean
    slopes = np.stack([-targets, np.full_like(targets, 1 + excess), np.full_like(targets, -excess)], axis=1)
    moments, gradient = _moments(V, words, samples, noise, rng, slopes * (2 * shares / count)[:, None])
    means, squares = moments.T
    return float(shares @ ((means - targets) ** 2 - excess * (squares - means**2))), gradient


def parity_gradient(V: np.ndarray, words: np.ndarray, slopes: np.ndarray, noise: Noise) -> np.ndarray:
    """Return the exact gradient of Σ slope·μ."""
    weights = np.zeros((len(words), 3))
    weights[:, 0] = slopes / _vectors(None, V.shape[1], noise)
    return _moments(V, words, None, noise, None, weights)[1]


def sample_count(samples: int | None, photons: int, noise: Noise) -> int | None:
    """Return the checked number of samples, or None where the exact sum is asked for or no dearer."""
    if samples is not None:
        samples = _checks.whole("samples", samples, 2, MAX_SAMPLES)
        return samples if samples < _vectors(None, photons, noise) else None
    if photons > MAX_EXACT_PHOTONS and noise.overlap:
        raise ValueError(
            f"Exact parities take at most {MAX_EXACT_PHOTONS} photons, but V has {photons}. "
            "Pass samples= for Gurvits' estimate, which works for any number."
        )
    return None


def _vectors(samples: int | None, photons: int, noise: Noise) -> int:
    """Return how many sign vectors to sum over. Without interference W is diagonal, and one is exact."""
    return samples or (2 ** (photons - 1) if noise.overlap else 1)


def _moments(
    V: np.ndarray,
    words: np.ndarray,
    samples: int | None,
    noise: Noise,
    rng: np.random.Generator | None,
    weights: np.ndarray | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    modes, photons = V.shape
    count = _vectors(samples, photons, noise)
    keys = None if rng is None or samples is None else rng.integers(1, 2**62, 8)
    work = len(words) * photons * (count * (photons + 16) + 4 * modes)
    pieces = slices(len(words), 16 * max(1, math.ceil(len(words) / 16 / min(max(work // 10**7, 1), 4))))
    moments = np.empty((len(words), 2))
    gradients = np.zeros((len(pieces), 0 if weights is None else modes, photons), V.dtype)

    def run(index: int) -> None:
        rows, key = pieces[index], 0 if keys is None else int(keys[index])
        slopes = moments if weights is None else weights
        noisy = (noise.transmittance, noise.overlap)
        parity_moments(V, words[rows], *noisy, count, key, slopes[rows], moments[rows], gradients[index])

    spread(run, range(len(pieces)))
    return moments, gradients[0] if len(pieces) == 1 else gradients.sum(axis=0)
