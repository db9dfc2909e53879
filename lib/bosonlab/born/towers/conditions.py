"""Which conditions of the paper's Theorem 2 a tower meets."""

from collections.abc import Iterable, Sequence
from itertools import pairwise, starmap, takewhile

import numpy as np

from bosonlab.born.readouts import Readout, ranks
from bosonlab.born.readouts.bleed import dilute_modes
from bosonlab.born.towers import embedding, universal

MET, NOT_MET, NOT_NEEDED, NOT_CHECKED = "met", "not met", "not met, not needed", "not checked"
Verdict = tuple[str, str]


def report(levels: Sequence[Readout], dilution: float) -> list[tuple[str, str, str, str]]:
    """Return (condition, what it asks, status, evidence) for each condition."""
    base, rows = levels[0], 2 ** levels[0].bits
    numbered = list(enumerate(levels, 1))

    def at_most(level: Readout, limit: int) -> bool:
        return ranks.count_within(level.modes, level.photons, limit)

    crowded = [j for j, level in numbered if level.modes < dilute_modes(level.photons, dilution)]
    sized = at_most(base, rows) and not at_most(base, rows // 2)
    size = f"It has {ranks.show(count := ranks.count(base.modes, base.photons))} outcomes"
    size += f", or {count / rows:.3g} × 2ⁿ." if rows >> 99 < count < rows << 99 else "."
    onto = {j: level.onto for j, level in numbered[1:]}
    covering = _unless([j for j in onto if onto[j] is False], "Some rows cannot come out of", NOT_MET)
    if covering[0] == MET and None in onto.values():
        covering = _unless([j for j in onto if onto[j] is None], "Too hard to decide at", NOT_CHECKED)
    large = [j for j, level in numbered[1:] if not at_most(level, 2 * rows)]
    nesting = _nesting(levels)
    verdicts = {
        ("dilute", f"Every level has m ≥ {dilution:g}·k²"): _unless(crowded, "Too few modes at", NOT_MET),
        ("1", "Level 1 has more than 2ⁿ⁻¹ outcomes, and at most 2ⁿ"): (MET if sized else NOT_MET, size),
        ("2a", "From level 2, every row can come out"): covering,
        ("2b", "From level 2, there are at most 2ⁿ⁺¹ outcomes"): _unless(
            large, "The proof does not use it. More at", NOT_NEEDED
        ),
        ("3", "Each level embeds in the next, and reads the same there"): nesting,
        ("4", "Level 1 is hard to sample"): ("assumed", "A conjecture about large samplers: it cannot be checked."),
        ("5", "Level 1's outcomes can be recovered from any level's bits"): _recovery(base, nesting[0]),
        ("6", "At some level, one photon alone can give every row"): _universality(numbered),
    }
    return [(*condition, *verdict) for condition, verdict in verdicts.items()]


def is_one_to_one(level: Readout) -> bool:
    if not ranks.count_within(level.modes, level.photons, 2**level.bits):
        return False
    outcomes = np.unique(embedding.outcomes_to_check(level), axis=0)
    return len(np.unique(level(outcomes), axis=0)) == len(outcomes) and (
        not level.keeps_collisions or level.photons == 1 or level.modes == 1  # any two pairs cancel alike
    )


def _unless(failing: Iterable[int], problem: str, status: str) -> Verdict:
    if not (numbers := list(failing)):
        return MET, "True of every level."
    named = ", ".join(map(str, numbers[:5])) + (f" and {len(numbers) - 5:,} more" if len(numbers) > 5 else "")
    return status, f"{problem} level{'s' * (len(numbers) > 1)} {named}."


def _how(levels: Sequence[Readout]) -> str:
    return "on every outcome" if all(map(embedding.is_enumerated, levels)) else "on random outcomes"


def _nesting(levels: Sequence[Readout]) -> Verdict:
    checked = list(takewhile(lambda level: level.trainable, levels))
    for number, (lower, upper) in enumerate(pairwise(levels), 1):
        decidable = number < len(checked) or embedding.new_modes(lower, upper) is None
        if decidable and (obstacle := embedding.obstacle(lower, upper)):
            return NOT_MET, f"Level {number + 1} cannot hold level {number}: {obstacle}."
    if len(checked) == len(levels):
        return MET, f"Checked {_how(levels[:-1])}." if len(levels) > 1 else "There is only one level."
    if not all(starmap(embedding.is_built_on, pairwise(levels[max(len(checked) - 1, 0) :]))):
        return NOT_CHECKED, f"Level {len(checked) + 1} is too large to check."
    if len(checked) < 2:
        return MET, "It holds by construction; the levels are too large to check."
    return MET, f"Checked {_how(checked)} up to level {len(checked)}; above, it holds by construction."


def _recovery(base: Readout, nesting: str) -> Verdict:
    if base.kind == "interpolation":
        return NOT_MET, "Not from level 1. Lemma 5 hides a smaller sampler in each level instead."
    if base.kind == "parity_level":
        return NOT_MET, "Only those of the bare sampler inside level 1, which is enough for hardness."
    if nesting != MET:
        return nesting, "It rests on condition 3."
    if not base.trainable:
        return NOT_CHECKED, "Level 1 is too large to check."
    if not is_one_to_one(base):
        return NOT_MET, "Level 1 reads two outcomes as the same bits."
    return MET, f"Level 1 is one-to-one, checked {_how([base])}."


def _universality(numbered: list[tuple[int, Readout]]) -> Verdict:
    status = NOT_MET, "No level has a mode for every row, besides one for each other photon."
    for number, level in numbered[::-1]:
        if not universal.has_room(level):
            continue
        small = level.trainable and level.bits <= universal.MAX_UNIVERSAL_BITS
        if universal.roaming_modes(level) if small else universal.roams_at_random(level):
            return MET, f"Level {number} is universal, checked on {'every row' if small else 'random rows'}."
        status = (NOT_MET if small else NOT_CHECKED, f"Level {number} has the modes, but no such setting was found.")
    return status
