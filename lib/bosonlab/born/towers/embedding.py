"""The paper's embedding of a level in the next: new modes stay empty, and new photons take the last."""

import numpy as np

from bosonlab.born.readouts import Readout, ranks

MAX_ENUMERATED = 100_000
SPOT_CHECKS = 200


def new_modes(lower: Readout, upper: Readout) -> list[int] | None:
    """Return the modes that take the upper level's new photons, or None if it has no room for the lower."""
    added = upper.photons - lower.photons
    return list(range(upper.modes - added, upper.modes)) if 0 <= added <= upper.modes - lower.modes else None


def carry_outcomes(outcomes: np.ndarray, parked: list[int]) -> np.ndarray:
    """The paper's R: add a photon in each parked mode."""
    return np.hstack([outcomes, np.tile(np.array(parked, np.int64), (len(outcomes), 1))])


def carry_isometry(isometry: np.ndarray, modes: int, parked: list[int]) -> np.ndarray:
    """The paper's ι: pad with empty modes, and send a new photon straight to each parked mode."""
    old_modes, photons = isometry.shape
    padded = np.zeros((modes, photons + len(parked)), complex)
    padded[:old_modes, :photons] = isometry
    padded[parked, range(photons, padded.shape[1])] = 1
    return padded


def is_enumerated(level: Readout) -> bool:
    slots = level.modes + (level.photons - 1) * level.keeps_collisions
    return level.listable and ranks.count_within(slots, level.photons, MAX_ENUMERATED)


def outcomes_to_check(level: Readout) -> np.ndarray:
    """Every outcome of a small level, or of a table; fixed random ones of a large level."""
    if is_enumerated(level) or level.kind == "table":
        return level.outcomes()
    random = np.random.default_rng(0)
    draws = [random.choice(level.modes, level.photons, level.keeps_collisions) for _ in range(SPOT_CHECKS)]
    return np.sort(draws, axis=1)


def obstacle(lower: Readout, upper: Readout) -> str | None:
    """Say why the upper level cannot hold the lower one; None if it can."""
    if (parked := new_modes(lower, upper)) is None:
        return "it needs at least as many photons, and a new mode for each new photon"
    if lower.keeps_collisions and not upper.keeps_collisions:
        return "it drops the collisions that the level below reads"
    outcomes = outcomes_to_check(lower)
    if lower.keeps_collisions:  # a parity readout is fixed by what it gives for one photon and for none
        lone = np.full((min(lower.modes, MAX_ENUMERATED) + 1, lower.photons), -1)
        lone[1:, -1] = np.arange(len(lone) - 1)
        outcomes = np.vstack([outcomes, lone])
    carried = carry_outcomes(outcomes, parked)
    if len(wrong := np.flatnonzero((lower(outcomes) != upper(carried)).any(axis=1))):
        before, after = (tuple(shots[wrong[0]].tolist()) for shots in (outcomes, carried))
        example = f"{after} and {before} below" if upper.photons <= 8 else "an outcome and the one it came from"
        return f"it reads {example} as different bits"
    return None


def is_built_on(lower: Readout, upper: Readout) -> bool:
    """Whether these are neighbouring levels of a bleed or parity tower, which nest by construction."""
    below = lower.to_record()[0]
    return "level" in below and upper.to_record()[0] == below | {"level": below["level"] + 1}
