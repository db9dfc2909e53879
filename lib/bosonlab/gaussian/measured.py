"""GBS estimates from real photon patterns: measured elsewhere, or drawn for a power series."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from bosonlab.gaussian.estimators.counting import Counting
from bosonlab.gaussian.normal import Normal, real_matrix
from bosonlab.gaussian.parser import MAX_DEGREE
from bosonlab.gaussian.program import GBSProgram
from bosonlab.gaussian.results import NotedEstimate
from bosonlab.gaussian.sampler import GBSSamples
from bosonlab.gaussian.series import Pilot
from bosonlab.gaussian.task import Task
from bosonlab.optics.outcomes import tally

MISMATCH = (
    "counts were drawn for another covariance, mean or scale. Draw them with "
    "sample_gbs(problem.program(), shots), and leave scale out."
)


@dataclass(frozen=True, eq=False)
class Tally:
    """The distinct `patterns` among `shots`, their `repeats`, and the `cap` up to which none was left out."""

    patterns: np.ndarray
    repeats: np.ndarray
    shots: int
    cap: int

    @classmethod
    def of(cls, counts: Any, modes: int) -> "Tally":
        """Count samples, or a (shots, modes) array in which a row of −1 is an overflow."""
        rows = counts.counts if isinstance(counts, GBSSamples) else counts
        if not (isinstance(rows, np.ndarray) and rows.dtype.kind == "i"):
            rows = real_matrix("counts", rows)
        if rows.ndim != 2 or rows.shape[1] != modes or not len(rows):
            raise ValueError(f"counts must have a row a shot and {modes} columns, but has shape {rows.shape}.")
        overflow = (rows == -1).all(axis=1)
        for stray in rows[((rows < 0) | (rows % 1 != 0)).any(axis=1) & ~overflow][:1]:
            raise ValueError(f"counts must be whole numbers ≥ 0, or a row of −1 for an overflow, but has {stray}.")
        kept = rows[~overflow & (rows.sum(axis=1, dtype=float) <= MAX_DEGREE)].astype(np.int16)
        cap = getattr(counts, "max_photons", kept.sum(axis=1).max(initial=0)) if overflow.any() else MAX_DEGREE
        return cls(*tally(kept), len(rows), cap)

    def __getitem__(self, patterns: np.ndarray) -> np.ndarray:
        """Return how often each of `patterns` was seen."""
        seen = dict(zip(map(tuple, self.patterns.tolist()), self.repeats.tolist(), strict=True))
        return np.array([seen.get(pattern, 0) for pattern in map(tuple, patterns.tolist())], float)


def scale_of(samples: GBSSamples, normal: Normal) -> np.ndarray:
    """Return the scale at which `samples` were drawn, if they encode `normal` at all."""
    program = samples.program
    roots = np.hypot(np.sqrt(abs(program.matrix.diagonal())), program.loops) / normal.units
    if not (_close(roots[:, None] * normal.cov * roots, program.matrix) and _close(roots * normal.mean, program.loops)):
        raise ValueError(MISMATCH)
    return roots**2


def require_match(samples: GBSSamples, program: GBSProgram) -> None:
    if not (_close(program.matrix, samples.program.matrix) and _close(program.loops, samples.program.loops)):
        raise ValueError(MISMATCH)


def _close(ours: np.ndarray, theirs: np.ndarray) -> bool:
    return np.allclose(ours, theirs, rtol=1e-6, atol=0)


def estimate_from(
    estimator: Counting, task: Task, program: GBSProgram, seen: Tally, pilot: Pilot | None
) -> NotedEstimate:
    """Return the estimate from the patterns `seen`. Overflows count as shots."""
    terms, notes = estimator.terms(task), []
    needed = terms.patterns.sum(axis=1).max(initial=0)
    if needed > seen.cap and not pilot:
        raise ValueError(f"counts stop at {seen.cap} photons, but terms need {needed}. Raise max_photons.")
    exposures = program.log_exposures(terms.patterns)
    (value,), (error,) = estimator.conclude(terms, exposures, seen[terms.patterns][None], seen.shots)
    if pilot:
        listed = min(pilot.degree, seen.cap)
        error = math.hypot(error, pilot.tail(listed))
        notes.append(f"The error bar takes the terms above degree {listed} to go on shrinking geometrically.")
    if symptom := _symptom(program, seen):
        notes.append(f"Do not trust this: {symptom}. Photons were lost, shots were dropped, or the scale is wrong.")
    return NotedEstimate(float(value), float(error), seen.shots, " ".join(notes))


def _symptom(program: GBSProgram, seen: Tally) -> str:
    """Say how the patterns differ from an ideal sampler's, where that is plain without hafnians."""
    totals = seen.patterns.sum(axis=1)
    if not program.loops.any() and (odd := seen.repeats[totals % 2 == 1].sum()):
        return f"{odd:,} shots hold an odd number of photons, though all are made in pairs"
    empty, expected = seen.repeats[totals == 0].sum(), seen.shots * math.exp(program.log_vacuum)
    if abs(empty - expected) > 5 * math.sqrt(expected * (1 - expected / seen.shots)) + 5:
        return f"{empty:,} shots are empty where an ideal sampler gives about {expected:,.0f}"
    return ""
