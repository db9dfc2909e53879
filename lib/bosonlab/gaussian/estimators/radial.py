"""Radial Monte Carlo (ours): draw only the direction, and integrate each term's radius exactly."""

import math
from collections.abc import Callable
from fractions import Fraction

import numpy as np

from bosonlab.gaussian.estimators.drawing import Drawing, Integrand
from bosonlab.gaussian.scales import Scale
from bosonlab.gaussian.task import Task
from bosonlab.gaussian.wide import Wide, log_size


class Radial(Drawing):
    name, title = "radial", "radial Monte Carlo"

    def refusal(self, task: Task) -> str:
        return "it needs a zero mean" if task.normal.mean[task.polynomial.used].any() else ""

    def sampler(self, task: Task) -> tuple[Integrand, Callable[[np.ndarray], np.ndarray]]:
        return Integrand(task, Wide.of(_radii(task)).log), lambda points: points / np.linalg.norm(points, axis=0)

    def log_error(self, task: Task, scale: Scale) -> float:
        return log_size(task.once(self.name, lambda: task.variance(_radii(task)))) / 2


def _radii(task: Task) -> list[Fraction]:
    """Return E[r^(P·e)] for each degree e of f², r being the length of a standard normal vector."""
    dimensions = task.copies * len(task.normal.cov)
    mean = math.sqrt(2) * math.exp(math.lgamma((dimensions + 1) / 2) - math.lgamma(dimensions / 2))
    radii = [Fraction(1), Fraction(mean)]
    for power in range(2 * task.copies * task.polynomial.degree - 1):
        radii.append(radii[power] * (dimensions + power))
    return radii[:: task.copies]
