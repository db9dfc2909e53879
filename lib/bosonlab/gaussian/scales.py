"""Choosing the scale t, which sets how many photons the sampler sends and so how many shots it needs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from bosonlab import _checks
from bosonlab.gaussian.normal import Normal, real_matrix
from bosonlab.gaussian.program import GBSProgram
from bosonlab.gaussian.wide import log_sum

Scale = Literal["auto", "uniform"] | float | Sequence[float] | np.ndarray
FLOOR = 1e-12  # Q/μ² − 1 is not resolved below this


@dataclass(frozen=True, eq=False)
class Part:
    """A sum μ over the terms `chosen`, estimated with Q = Σ weight/exposure. The fields are logarithms."""

    chosen: np.ndarray
    weights: np.ndarray
    value: float

    def log_error(self, exposures: np.ndarray) -> float:
        """Return log √(Q − μ²), which bounds the error of one shot."""
        square = log_sum(self.weights - exposures[self.chosen])
        if square == -math.inf:
            return square
        return (square + math.log(max(-math.expm1(2 * self.value - square), FLOOR))) / 2


def log_error(parts: Sequence[Part], exposures: np.ndarray) -> float:
    """Return the logarithm of the parts' summed errors."""
    return log_sum(np.array([part.log_error(exposures) for part in parts]))


def largest_scale(normal: Normal) -> float:
    """Return 1/λ_max, which a single scale must stay below."""
    largest = float(np.linalg.eigvalsh(normal.cov)[-1])
    return 1 / largest if largest > 0 else math.inf


def fixed_program(normal: Normal, scale: Scale) -> GBSProgram:
    """Return the program for one given scale, or for one a variable."""
    size = len(normal.cov)
    if not isinstance(scale, list | tuple | np.ndarray):
        scale = np.full(size, _checks.number("scale", scale, 0, math.inf, strict=True))
    scales = real_matrix("scale", [scale])[0]
    if len(scales) != size or scales.min() < 0:
        raise ValueError(f"scale must be one positive number, or {size} that are not negative, but got {scale!r}.")
    return GBSProgram.encoding(normal.cov, normal.mean, scales)


def tuned_program(normal: Normal, patterns: np.ndarray, parts: Sequence[Part], uniform: bool) -> GBSProgram:
    """Return the program with the least error: with one scale if `uniform`, else one for each variable."""
    used, units = patterns.sum(axis=0) > 0, 2 * np.log(normal.units)
    starts = [(np.full(len(used), -log_sum(units) - 1), np.ones((len(used), 1)))]
    if not uniform:  # a variable that no term uses gets no light
        starts.append((np.where(used, -units - math.log(max(used.sum(), 1)) - 1, -np.inf), np.eye(len(used))[:, used]))
    programs = [_descend(normal, patterns.astype(float), parts, *start) for start in starts]
    return min(reversed(programs), key=lambda program: log_error(parts, program.log_exposures(patterns)))


def _descend(
    normal: Normal, patterns: np.ndarray, parts: Sequence[Part], logs: np.ndarray, basis: np.ndarray
) -> GBSProgram:
    """Run Newton's method on log t, moving along the columns of `basis`.

    log Q is convex in log t. Its gradient is the sampler's mean photon counts less the mean pattern under
    Q's own summands, and its Hessian is the sum of the two covariances.
    """

    def attempt(logs: np.ndarray) -> tuple[float, GBSProgram, np.ndarray]:
        program = GBSProgram.encoding(normal.cov, normal.mean, np.exp(logs))
        exposures = program.log_exposures(patterns)
        return log_error(parts, exposures), program, exposures

    logs = np.where(logs > -np.inf, logs.clip(-700, 700), logs)
    error, program, exposures = attempt(logs)
    if not patterns.any():
        return program
    rows = np.concatenate([patterns[part.chosen] for part in parts]) @ basis
    for _ in range(200):
        shares = np.concatenate([p.weights - exposures[p.chosen] - p.log_error(exposures) for p in parts])
        shares = np.exp(shares - log_sum(shares))
        centre = shares @ rows
        slope = program.mode_photons @ basis - centre
        curvature = basis.T @ program.photon_covariance() @ basis + (rows - centre).T * shares @ (rows - centre)
        step = -np.linalg.lstsq(curvature, slope, rcond=None)[0]
        if abs(step).max() < 1e-7:
            break
        step = basis @ step / max(1, abs(step).max() / 4)
        for length in 0.5 ** np.arange(20):
            try:
                trial = attempt(np.minimum(logs + length * step, 700))
            except ValueError:  # past the largest scale
                continue
            if trial[0] < error:
                logs, (error, program, exposures) = logs + length * step, trial
                break
        else:
            break
    return program
