"""Exact boson sampling, with loss and partial distinguishability."""

import numpy as np
from numpy.typing import ArrayLike

from bosonlab import _checks
from bosonlab._threads import slices, spread
from bosonlab.optics._glynn import LANES, sample_shots
from bosonlab.optics.isometries import as_isometry
from bosonlab.optics.noise import Noise, as_noise

MAX_PHOTONS = 30  # that interfere in one shot
MAX_ENTRIES = 500_000_000  # shots × photons


def shot_cost(modes: int, photons: int) -> float:
    """Return roughly how many complex products one shot of interfering photons takes."""
    return (photons - 1) * (2.0 ** min(photons, 1000) + modes * photons) + 40.0 * photons


def sample_photons(
    V: ArrayLike, shots: int, noise: Noise | None = None, *, inputs: ArrayLike | None = None, rng: _checks.Seed = None
) -> np.ndarray:
    """Return (shots, k) output modes, sorted in each shot, of one photon into each column of V.

    An outcome has probability |Per(V[outcome])|² / Π n_j!, and −1 is a lost photon. `inputs` lists the column
    that each photon enters instead, and may repeat one. This is algorithm B of Clifford and Clifford (2018),
    at O(k·2^k + m·k²) a shot.

    >>> splitter = np.array([[1, 1], [1, -1]]) / np.sqrt(2)
    >>> outcomes = sample_photons(splitter, 1000, rng=0)
    >>> bool((outcomes[:, 0] == outcomes[:, 1]).all())  # the two photons always leave together
    True
    """
    V, noise, rng = as_isometry(V), as_noise(noise), _checks.generator(rng)
    columns = range(V.shape[1]) if inputs is None else np.ravel(inputs).tolist()
    entered = np.array([_checks.whole("inputs", column, 0, V.shape[1] - 1) for column in columns], np.int64)
    photons = len(entered)
    shots = _checks.whole("shots", shots, 0, MAX_ENTRIES // max(photons, 1))
    if photons * noise.transmittance * noise.overlap > MAX_PHOTONS:
        raise _too_many(photons)

    survivors = together = np.full(shots, photons)
    if noise != Noise():
        survivors = rng.binomial(photons, noise.transmittance, shots)
        together = rng.binomial(survivors, noise.overlap)
    most = int(together.max(initial=0))
    if most > MAX_PHOTONS:
        raise _too_many(most)

    alone = np.cumsum(V.real**2 + V.imag**2, axis=0)
    outcomes = np.empty((shots, photons), np.int64)
    batch = min(max(3e6 / shot_cost(len(V), max(most, 1)), 1), 2**17 / max(photons, 1))
    pieces = slices(shots, LANES * int(np.ceil(batch / LANES)))
    key = int(rng.integers(2**63))

    def sample(rows: slice) -> None:
        draws = np.random.default_rng([key, rows.start]).random((2, rows.stop - rows.start, photons))
        # Shots with equally many interfering photons share lanes.
        order = np.argsort(together[rows], kind="stable")
        sample_shots(V, alone, entered, survivors[rows], together[rows], order, draws, outcomes[rows])

    spread(sample, pieces)
    return outcomes


def _too_many(photons: int) -> ValueError:
    return ValueError(
        f"At most {MAX_PHOTONS} interfering photons can be sampled, but this circuit has {photons}, and each one "
        "more doubles the time. Use fewer photons, or parity_expectation, which works for any number."
    )
