"""A tile: one circuit, its readout, the shots it keeps and the noise it was trained for."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from bosonlab import _checks
from bosonlab.born.readouts import Readout
from bosonlab.estimate import Estimate
from bosonlab.optics import outcomes as listing
from bosonlab.optics.isometries import as_isometry
from bosonlab.optics.noise import Noise, as_noise
from bosonlab.optics.postselection import SignPairs, within_reach
from bosonlab.optics.sampler import sample_photons, shot_cost

MIN_ACCEPTANCE = 1e-3  # of the shots in which every photon arrives
_ACCEPTANCE_WORK = 1e10


@dataclass(frozen=True, eq=False, repr=False)
class Tile:
    """A circuit V (modes × photons), and how its shots become bits.

    `keeps` is "all", or "distinct" for only the shots with k photons in k different modes. By default it is
    what the readout can read.
    """

    isometry: np.ndarray
    readout: Readout
    keeps: str = None  # type: ignore[assignment]
    noise: Noise = None  # type: ignore[assignment]

    def __post_init__(self) -> None:
        if not isinstance(self.readout, Readout):
            raise ValueError(f"readout must be a Readout, but got {self.readout!r}.")
        V = as_isometry(self.isometry).copy()
        V.flags.writeable = False
        if V.shape != (self.readout.modes, self.readout.photons):
            raise ValueError(f"isometry must be modes × photons for the {self.readout}, but has shape {V.shape}.")
        options = ["all", "distinct"] if self.readout.keeps_collisions else ["distinct"]
        keeps = _checks.choice("With this readout, keeps", self.keeps or options[0], options)
        for name, value in [("isometry", V), ("keeps", keeps), ("noise", as_noise(self.noise))]:
            object.__setattr__(self, name, value)

    @property
    def modes(self) -> int:
        return self.isometry.shape[0]

    @property
    def photons(self) -> int:
        return self.isometry.shape[1]

    @property
    def kept_noise(self) -> Noise:
        """The noise in the shots that are kept: loss only thins out those with k clicks."""
        return self.noise if self.keeps == "all" else replace(self.noise, transmittance=1.0)

    @property
    def listable(self) -> bool:
        """Whether `distribution` will answer."""
        modes, photons = map(len, self._roaming)
        whole = self.kept_noise.transmittance == 1
        return whole and listing.can_enumerate(modes, photons, self.noise, self.keeps == "all")

    @cached_property
    def _roaming(self) -> tuple[np.ndarray, np.ndarray]:
        """The modes and photons that matter. A photon parked in one mode, as embedding does, has it to itself."""
        roams = np.count_nonzero(self.isometry, axis=0) > 1
        roams[0] = True
        return np.flatnonzero(self.isometry[:, roams].any(axis=1)), np.flatnonzero(roams)

    @cached_property
    def acceptance(self) -> Estimate:
        """The share of shots that are kept, loss included: exact up to 8 photons, else sampled."""
        if self.keeps == "all":
            return Estimate(1.0, 0.0)
        arrive = self.noise.transmittance**self.photons
        V = self.isometry[np.ix_(*self._roaming)]
        if within_reach(*V.shape):
            return Estimate(arrive * SignPairs(V, self.noise).parities(np.zeros((0, len(V))))[1], 0.0)
        shots = int(min(_ACCEPTANCE_WORK / shot_cost(self.modes, self.photons), 10_000))
        if shots < 16:
            bound = arrive * max(1 - listing.colliding_pairs(self.isometry, self.kept_noise), 0)
            raise ValueError(
                f"{self.photons} photons are too many to measure the acceptance; it is at least {bound:.2g}."
            )
        kept = listing.collision_free(sample_photons(self.isometry, shots, self.kept_noise, rng=0)).sum()
        error = math.sqrt((kept + 1) * (shots - kept + 1) / (shots + 2) ** 3)
        return Estimate(arrive * float(kept / shots), arrive * error, shots)

    @property
    def row_cost(self) -> float:
        """Roughly how many complex products it takes to sample one kept shot."""
        noise = self.kept_noise
        cost = shot_cost(self.modes, max(1, round(self.photons * noise.transmittance * noise.overlap)))
        if self.keeps == "all" or shot_cost(self.modes, self.photons) > _ACCEPTANCE_WORK / 100:
            return cost
        return cost / max(self.acceptance.value / max(self.noise.transmittance**self.photons, 1e-300), MIN_ACCEPTANCE)

    def sample_outcomes(self, count: int, *, rng: _checks.Seed = None) -> np.ndarray:
        """Return `count` kept shots, as (count, photons) sorted modes."""
        random, count = _checks.generator(rng), _checks.whole("count", count)
        if self.keeps == "all" or count == 0:
            return sample_photons(self.isometry, count, self.noise, rng=random)
        batches, kept, shots = [], 0, 0
        while kept < count:
            size = min(int(1.05 * (count - kept) * (shots + 1) / (kept + 1)) + 1, 4 * shots + 4096, 2**20)
            outcomes = sample_photons(self.isometry, size, self.kept_noise, rng=random)
            batches.append(outcomes[listing.collision_free(outcomes)])
            kept, shots = kept + len(batches[-1]), shots + size
            if kept + 3 * math.sqrt(kept) + 9 < MIN_ACCEPTANCE * shots or self.noise.transmittance == 0:
                raise ValueError(
                    f"The acceptance is too small to sample: under {MIN_ACCEPTANCE:.1%} of shots have every photon "
                    "in a mode of its own. Use more modes, fewer photons, or a parity readout, which keeps all shots."
                )
        return np.concatenate(batches)[:count]

    def distribution(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the outcomes that can occur and are kept, and each one's probability among them."""
        if self.kept_noise.transmittance < 1:
            raise ValueError("A tile that keeps shots with lost photons is not listed; use model.probabilities().")
        modes, photons = self._roaming
        V = self.isometry[np.ix_(modes, photons)]
        outcomes, chances = listing.outcome_distribution(V, self.kept_noise, collisions=self.keeps == "all")
        if V.shape != self.isometry.shape:
            parked = np.delete(np.abs(self.isometry).argmax(axis=0), photons)
            outcomes = np.sort(np.hstack([modes[outcomes], np.tile(parked, (len(outcomes), 1))]))
        if chances.sum() < 1e-20:
            raise ValueError("This tile keeps no shot: its photons always collide, so its acceptance is 0.")
        return outcomes, chances / chances.sum()

    def outcome_probabilities(self, outcomes: ArrayLike) -> np.ndarray:
        """Return the chance that a shot, kept or not, gives each outcome of k photons."""
        shots = np.sort(outcomes, axis=-1)
        if shots.shape[1:] != (self.photons,) or shots.dtype.kind not in "iu" or (shots % self.modes != shots).any():
            raise ValueError(f"outcomes must be rows of {self.photons} modes from 0 to {self.modes - 1}.")
        return listing.outcome_probabilities(self.isometry, shots, self.noise)

    def __repr__(self) -> str:
        return f"<Tile: {self.readout}, keeps {self.keeps} shots>"
