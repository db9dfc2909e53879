"""The levels of the parity tower (ours), described without listing their patterns.

Level 1 has the single-bit patterns, then a dark mode for each photon. Level w appends the patterns of
weight w, in order of rank, then one dark mode and one photon.
"""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import accumulate

import numpy as np

from bosonlab import _checks
from bosonlab.born.readouts import ranks
from bosonlab.born.readouts.base import Readout
from bosonlab.born.readouts.bleed import MAX_BASE_PHOTONS
from bosonlab.born.readouts.parity import xor_patterns
from bosonlab.born.readouts.rank import MAX_RANKED_BITS
from bosonlab.born.readouts.rows import MAX_CELLS


@lru_cache(maxsize=16)
def _ends(bits: int, photons: int) -> tuple[int, ...]:
    """The modes of levels 0 to `bits`."""
    counts = accumulate(range(1, bits + 1), lambda count, w: count * (bits - w + 1) // w, initial=1)
    return (0, *(total + photons + w - 2 for w, total in enumerate(accumulate(counts)) if w))


@dataclass(frozen=True, eq=False, repr=False)
class ParityLevel(Readout):
    kind = "parity_level"
    keeps_collisions = True
    bits: int
    base_photons: int
    level: int  # counted from 1; also the weight of the heaviest pattern

    def __post_init__(self) -> None:
        bits = _checks.whole("bits", self.bits, 4, MAX_RANKED_BITS)
        base = _checks.whole("photons", self.base_photons, 1, MAX_BASE_PHOTONS)
        level = _checks.whole("level", self.level, 1, bits)
        self._set(bits=bits, base_photons=base, level=level)
        self._set(modes=_ends(bits, base)[level], photons=base + level - 1)

    @cached_property
    def patterns(self) -> np.ndarray:
        if self.modes * self.bits > MAX_CELLS:
            raise ValueError(
                f"This {self} is too large to build or train: its patterns pass the limit of "
                f"{MAX_CELLS:,} bits. Use a lower level."
            )
        patterns = self._patterns_of(np.arange(self.modes))
        patterns.flags.writeable = False
        return patterns

    @property
    def onto(self) -> bool:
        return self.photons * self.level >= self.bits

    @property
    def dark_modes(self) -> np.ndarray:
        """The modes whose pattern is all zeros, one for each photon."""
        later = [end - 1 for end in _ends(self.bits, self.base_photons)[2 : self.level + 1]]
        return np.array([*range(self.bits, self.bits + self.base_photons), *later], ranks.index_type(self.modes))

    def _patterns_of(self, modes: np.ndarray) -> np.ndarray:
        ends = _ends(self.bits, self.base_photons)
        weights = np.searchsorted(np.array(ends[: self.level], modes.dtype), modes, "right")
        patterns = np.zeros((len(modes), self.bits), np.uint8)
        for weight in np.unique(weights[weights > 0]).tolist():
            count = math.comb(self.bits, weight)
            lit = np.flatnonzero((weights == weight) & (modes - ends[weight - 1] < count))
            places = ranks.from_integers(modes[lit] - ends[weight - 1], ranks.limbs_for(count))
            patterns[lit[:, None], ranks.unrank(places, self.bits, weight)] = 1
        return patterns

    def _read(self, shots: np.ndarray) -> np.ndarray:
        if self.modes <= min(shots.size, MAX_CELLS // self.bits):
            return xor_patterns(self.patterns, shots)
        modes, index = np.unique(shots, return_inverse=True)
        return xor_patterns(self._patterns_of(modes), index.reshape(shots.shape))

    def _reaches(self, rows: np.ndarray) -> np.ndarray:
        return rows.sum(axis=1) <= self.photons * self.level

    def _remedy(self, rows: np.ndarray) -> str:
        heaviest = rows.sum(axis=1).max()
        level = next(w for w in range(1, self.bits + 1) if (self.base_photons + w - 1) * w >= heaviest)
        return f"level {level} of this tower, tower[{level - 1}]"

    def fixed_preimages(self, rows: np.ndarray) -> np.ndarray:
        """Deal a row's ones to the photons: singly if level 1 can, else `level` each. The rest go dark."""
        ends, base = _ends(self.bits, self.base_photons), self.base_photons
        shots = np.tile(self.dark_modes, (len(rows), 1))
        weights = rows.sum(axis=1)
        for weight in np.unique(weights).tolist():
            members, share = np.flatnonzero(weights == weight), 1 if weight <= base else self.level
            ones = np.nonzero(rows[members])[1].reshape(len(members), weight)
            for photon, start in enumerate(range(0, weight, share)):
                hand = ones[:, start : start + share]
                places = ranks.rank(hand, self.bits)
                places = places[:, 0] if places.shape[1] == 1 else np.array(ranks.to_integers(places), object)
                shots[members, photon] = places.astype(shots.dtype) + ends[hand.shape[1] - 1]
        return np.sort(shots, axis=1)
