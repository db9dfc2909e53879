"""The paper's two towers, and our parity tower. Levels are only described, so building one is instant."""

import math
from typing import Any

from bosonlab import _checks
from bosonlab.born.readouts.bleed import MAX_BASE_PHOTONS, MAX_DILUTION, Bleed, dilute_modes, shapes
from bosonlab.born.readouts.interpolation import Interpolation
from bosonlab.born.readouts.parity_level import ParityLevel
from bosonlab.born.readouts.rank import MAX_RANKED_BITS
from bosonlab.born.readouts.ranks import least_modes
from bosonlab.born.towers.tower import Tower


def interpolation_tower(bits: int, photons: int | None = None, dilution: float = 1) -> Tower:
    """Section 4.3's tower: each level has one photon fewer, and the fewest modes that give every row.

    The first level has `photons` photons; by default the most that are dilute, m ≥ dilution · k².

    >>> [(level.modes, level.photons) for level in interpolation_tower(8)]
    [(13, 3), (24, 2), (256, 1)]
    """
    bits, photons, dilution = _base(bits, photons, dilution, fewest=1)
    if math.comb(least_modes(photons, 2**bits) - 1, photons - 1) > 2**bits:
        raise ValueError(
            f"photons must be fewer for {bits} bits: with {photons}, the outcomes that occupy the last mode "
            "outnumber the rows, which equation 12 forbids."
        )
    return Tower([Interpolation(least_modes(k, 2**bits), k, bits) for k in range(photons, 0, -1)], dilution)


def bleed_tower(bits: int, photons: int | None = None, dilution: float = 1, star: Any = None) -> Tower:
    """Lemma 3's tower, in which every level can express all that the level below can.

    With `star` (Corollary 3's b*, such as "0110"), outcomes that no other rule reads give that one string.

    >>> [(level.modes, level.photons) for level in bleed_tower(4)]
    [(6, 2), (7, 2), (16, 3), (19, 4)]
    """
    bits, photons, dilution = _base(bits, photons, dilution, fewest=2)
    star, height = Bleed(bits, photons, dilution, 1, star).star, len(shapes(bits, photons, dilution))
    return Tower([Bleed(bits, photons, dilution, level + 1, star) for level in range(height)], dilution)


def parity_tower(bits: int, photons: int | None = None, dilution: float = 1) -> Tower:
    """Our tower of parity readouts, which train with no lift: level w has every pattern of weight up to w.

    `dilution` only sets the default number of photons at level 1, since parity readouts keep collisions.

    >>> [(level.modes, level.photons) for level in parity_tower(4)]
    [(6, 2), (13, 3), (18, 4), (20, 5)]
    """
    bits, photons, dilution = _base(bits, photons, dilution, fewest=2 if photons is None else 1)
    return Tower([ParityLevel(bits, photons, level + 1) for level in range(bits)], dilution)


def _base(bits: int, photons: int | None, dilution: float, fewest: int) -> tuple[int, int, float]:
    bits = _checks.whole("bits", bits, 4, MAX_RANKED_BITS)
    dilution = _checks.number("dilution", dilution, 1, MAX_DILUTION)
    if photons is None:
        photons = fewest
        while math.comb(dilute_modes(photons + 1, dilution) - 1, photons + 1) < 2**bits:
            photons += 1
    return bits, _checks.whole("photons", photons, fewest, MAX_BASE_PHOTONS), dilution
