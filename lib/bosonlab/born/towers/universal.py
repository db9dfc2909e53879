"""Universality: one photon roams over a mode for each row, while the others stay parked."""

import numpy as np

from bosonlab.born.readouts import Readout, ranks
from bosonlab.born.readouts.bleed import Bleed
from bosonlab.born.readouts.parity_level import ParityLevel
from bosonlab.born.words import row_numbers

MAX_UNIVERSAL_BITS = 17


def has_room(level: Readout) -> bool:
    return level.modes - (level.photons - 1) >= 2**level.bits


def roaming_modes(level: Readout) -> tuple[np.ndarray, np.ndarray] | None:
    """Return the roaming photon's mode for each row in order, and the parked modes, if such exist."""
    if not has_room(level):
        return None
    level.require_trainable()
    parked = _parked(level)
    free = np.setdiff1d(np.arange(level.modes), parked)
    rows = level(np.column_stack([free, np.tile(parked, (len(free), 1))]))
    seen, first = np.unique(row_numbers(rows), return_index=True)
    return (free[first], parked) if len(seen) == 2**level.bits else None


def roams_at_random(level: Readout) -> bool:
    """The same question for a level too large to list, asked of random rows."""
    if not has_room(level):
        return False
    rows = np.random.default_rng(0).integers(2, size=(8, level.bits), dtype=np.uint8)
    if isinstance(level, Bleed):
        index = ranks.unrank(ranks.from_bits(rows, ranks.limbs_for(2**level.bits)), 2**level.bits, 1)
        shots = np.hstack([level.working_modes(index), np.tile(_parked(level), (len(rows), 1))])
    elif isinstance(level, ParityLevel) or (level.photons == 1 and level.onto):
        shots = level.lift(rows)
    else:
        return False
    shared = set.intersection(*map(set, shots.tolist()))
    return len(shared) >= level.photons - 1 and np.array_equal(level(shots), rows)


def _parked(level: Readout) -> np.ndarray:
    """The parked modes with the best chance of letting the other photon give every row."""
    others = level.photons - 1
    if isinstance(level, Bleed) and level.level > 2:
        return level.bleed_modes(np.arange(others))
    if level.patterns is not None:  # any modes do, if their patterns are found again elsewhere
        _, first = np.unique(row_numbers(level.patterns), return_index=True)
        return np.concatenate([np.setdiff1d(np.arange(level.modes), first), first])[:others]
    if level.kind == "table" and others:  # try them all
        outcomes = level.outcomes()
        rests = np.vstack([np.delete(outcomes, photon, axis=1) for photon in range(level.photons)])
        places = ranks.rank(rests, level.modes)[:, 0].astype(np.int64)
        values = np.tile(row_numbers(level(outcomes)), level.photons)
        best = np.bincount(np.unique(places << level.bits | values) >> level.bits).argmax()
        return rests[(places == best).argmax()]
    return np.arange(level.modes - others, level.modes)
