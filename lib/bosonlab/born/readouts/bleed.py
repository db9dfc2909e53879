"""The levels of the paper's Lemma 3, whose modes are either working modes or bleed modes.

From level 3, the first rule that fits reads an outcome:
(a) it is an outcome of the level below, with the new photon in the new last mode: read that one;
(b) exactly one photon is in a working mode: that mode's index among the working modes;
(c) otherwise the rank, or the fixed string `star` (the b* of Corollary 3).
"""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from bosonlab import _checks
from bosonlab.born.readouts import ranks
from bosonlab.born.readouts.base import Readout
from bosonlab.born.readouts.rank import MAX_RANKED_BITS, Rank, by_rejection
from bosonlab.born.readouts.rows import as_rows

MAX_BASE_PHOTONS = 500
MAX_DILUTION = 1000


class Shape(NamedTuple):
    modes: int
    photons: int
    working: int


def dilute_modes(photons: int, dilution: float) -> int:
    """The fewest modes in which `photons` photons are dilute: m ≥ dilution · k²."""
    return math.ceil(Fraction(str(dilution)) * photons**2)


@lru_cache(maxsize=16)
def shapes(bits: int, photons: int, dilution: float) -> tuple[Shape, ...]:
    """Return the shape of every level, the first having `photons` photons."""
    modes = ranks.least_modes(photons, 2**bits + 1)
    if modes >= 2**bits:
        raise ValueError(f"photons must be fewer for {bits} bits: {photons} need as many modes as there are rows.")
    levels = [Shape(modes - 1, photons, modes - 1), Shape(modes, photons, modes)]
    while (below := levels[-1]).working < 2**bits:
        working, photons = min(2 * below.working, 2**bits), below.photons + 1
        grown = below.modes + working - below.working + 1
        levels.append(Shape(max(grown, working + photons - 1, dilute_modes(photons, dilution)), photons, working))
    return tuple(levels)


@dataclass(frozen=True, eq=False, repr=False)
class Bleed(Readout):
    kind = "bleed"
    bits: int
    base_photons: int
    dilution: float
    level: int  # counted from 1
    star: str | None

    def __post_init__(self) -> None:
        self._set(
            bits=_checks.whole("bits", self.bits, 4, MAX_RANKED_BITS),
            base_photons=_checks.whole("photons", self.base_photons, 2, MAX_BASE_PHOTONS),
            dilution=_checks.number("dilution", self.dilution, 1, MAX_DILUTION),
        )
        levels = shapes(self.bits, self.base_photons, self.dilution)
        level = _checks.whole("level", self.level, 1, len(levels))
        self._set(level=level, modes=levels[level - 1].modes, photons=levels[level - 1].photons)
        if self.star is not None and not (
            isinstance(self.star, str) and len(self.star) == self.bits and set(self.star) <= {"0", "1"}
        ):
            self._set(star="".join(map(str, as_rows("star", [self.star], self.bits)[0])))

    @property
    def onto(self) -> bool:
        return self.level > 1 or self._base.onto

    @property
    def working(self) -> int:
        """The number of working modes."""
        return self._shapes[-1].working

    def is_working(self, modes: np.ndarray) -> np.ndarray:
        """Return the mask of the working modes among `modes`."""
        return self._working_index(np.asarray(modes)) >= 0

    def working_modes(self, index: np.ndarray) -> np.ndarray:
        """Return the modes that have these places among the working modes."""
        working, bleed = self._totals
        return index + bleed[np.searchsorted(working, index, "right") - 1]

    def bleed_modes(self, index: np.ndarray) -> np.ndarray:
        """Return the modes that have these places among the bleed modes."""
        working, bleed = self._totals
        return index + working[np.searchsorted(bleed, index, "right")]

    @cached_property
    def _shapes(self) -> tuple[Shape, ...]:
        """This level and those below it, down to level 2, which holds level 1."""
        return shapes(self.bits, self.base_photons, self.dilution)[min(self.level, 2) - 1 : self.level]

    @cached_property
    def _base(self) -> Rank:
        return Rank(self._shapes[0].modes, self.base_photons, self.bits)

    @cached_property
    def _totals(self) -> tuple[np.ndarray, np.ndarray]:
        """How many working and bleed modes come before each level's own, and after the last's."""
        counts = [(0, 0)] + [(shape.working, shape.modes - shape.working) for shape in self._shapes]
        working, bleed = np.array(counts, ranks.index_type(self.modes)).T
        return working, bleed

    def _working_index(self, modes: np.ndarray) -> np.ndarray:
        """Each mode's index among the working modes; -1 for a bleed mode."""
        working, bleed = self._totals
        block = np.searchsorted(working + bleed, modes, "right") - 1
        index = modes - bleed[block]
        return np.where(index < working[block + 1], index, -1)

    def _comes_from_below(self, shots: np.ndarray, depth: int) -> np.ndarray:
        """Rule (a) of the level at `depth` in `_shapes`."""
        below, shape = self._shapes[depth - 1 : depth + 1]
        return (shots[:, -1] == shape.modes - 1) & (shots[:, -2] < below.modes)

    def _has_one_working(self, shots: np.ndarray) -> np.ndarray:
        """Rule (b). Most shots are ruled out by their first two photons alone."""
        mask = self.is_working(shots[:, :2]).sum(axis=1) < 2
        mask[mask] = self.is_working(shots[mask]).sum(axis=1) == 1
        return mask

    def _carry_up(self, shots: np.ndarray) -> np.ndarray:
        """Apply R to outcomes of a lower level, up to this one."""
        lasts = [shape.modes - 1 for shape in self._shapes if shape.photons > shots.shape[1]]
        carried = np.empty((len(shots), self.photons), ranks.index_type(self.modes))
        carried[:, : shots.shape[1]], carried[:, shots.shape[1] :] = shots, np.array(lasts, carried.dtype)
        return carried

    def _read(self, shots: np.ndarray) -> np.ndarray:
        rows, waiting = np.empty((len(shots), self.bits), np.uint8), np.arange(len(shots))
        for depth in range(len(self._shapes) - 1, 0, -1):
            lower = self._comes_from_below(shots, depth)
            single = ~lower & self._has_one_working(shots)
            if single.any():
                index = self._working_index(shots[single]).max(axis=1)
                rows[waiting[single]] = ranks.to_bits(ranks.rank(index[:, None], self.working), self.bits)
            if (other := ~lower & ~single).any():
                rows[waiting[other]] = (
                    as_rows("star", [self.star])
                    if self.star
                    else ranks.to_bits(ranks.rank(shots[other], self._shapes[depth].modes), self.bits)
                )
            shots, waiting = shots[lower, :-1], waiting[lower]
        rows[waiting] = self._base._read(shots)
        return rows

    def _reaches(self, rows: np.ndarray) -> np.ndarray:
        return self._base._reaches(rows)

    def _remedy(self, rows: np.ndarray) -> str:
        return "level 2 of this tower, tower[1]"

    def fixed_preimages(self, rows: np.ndarray) -> np.ndarray:
        return self._carry_up(self._base.fixed_preimages(rows))

    def uniform_preimages(self, rows: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """Draw among every level's candidates for rules (b) and (c), and keep those read by that rule."""
        totals = [ranks.count(shape.modes, shape.photons) for shape in self._shapes[::-1]][::-1]
        numbers = ranks.from_bits(rows, ranks.limbs_for(2 * max(totals[-1], 2**self.bits)))
        starred = (rows == as_rows("star", [self.star])).all(axis=1) if self.star else np.zeros(len(rows), bool)
        # Rows with the same candidates share a group: 2 × (levels where rule (b) cannot give them) + starred.
        groups = 2 * sum(~ranks.below(numbers, shape.working) for shape in self._shapes) + starred

        def sources(group: int) -> list[tuple[int, bool, int]]:
            """(depth, whether by rule (b), number of candidates)"""
            found = []
            for depth, (shape, total) in enumerate(zip(self._shapes, totals, strict=True)):
                if not depth or not self.star or group % 2:
                    found.append((depth, False, 2 ** ranks.spare_bits(total, self._fixed_bits(depth))))
                if depth and depth >= group // 2:
                    found.append((depth, True, math.comb(shape.modes - shape.working, shape.photons - 1)))
            return found

        def propose(waiting: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            kept, outcomes = [], []
            for group in np.flatnonzero(np.bincount(groups[waiting])).tolist():
                members, options = waiting[groups[waiting] == group], sources(group)
                weight = sum(count for *_, count in options)
                drawn = random.choice(len(options), len(members), p=[count / weight for *_, count in options])
                for option in np.flatnonzero(np.bincount(drawn)):
                    (depth, single, _), chosen = options[option], members[drawn == option]
                    draw = self._draw_single if single else self._draw_ranked
                    good, shots = draw(numbers[chosen], depth, random)
                    kept.append(chosen[good])
                    outcomes.append(self._carry_up(shots))
            return np.concatenate(kept), np.concatenate(outcomes)

        return by_rejection(np.empty((len(rows), self.photons), ranks.index_type(self.modes)), propose)

    def _fixed_bits(self, depth: int) -> int:
        """The bits of a rank that rule (c) reads."""
        return 0 if depth and self.star else self.bits

    def _draw_ranked(
        self, numbers: np.ndarray, depth: int, random: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        modes, photons, _ = self._shapes[depth]
        total, fixed = ranks.count(modes, photons), self._fixed_bits(depth)
        places = ranks.draw_congruent(numbers if fixed else np.zeros_like(numbers), fixed, total, random)
        good = np.flatnonzero(ranks.below(places, total))
        shots = ranks.unrank(places[good], modes, photons).astype(ranks.index_type(self.modes), copy=False)
        if not depth:
            return good, shots
        by_rank = ~self._comes_from_below(shots, depth) & ~self._has_one_working(shots)
        return good[by_rank], shots[by_rank]

    def _draw_single(
        self, numbers: np.ndarray, depth: int, random: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        modes, photons, working = self._shapes[depth]
        idle = np.array([random.choice(modes - working, photons - 1, replace=False) for _ in numbers])
        lit = self.working_modes(ranks.unrank(numbers, working, 1))
        shots = np.sort(np.hstack([lit, self.bleed_modes(idle)]), axis=1)
        good = np.flatnonzero(~self._comes_from_below(shots, depth))
        return good, shots[good]
