"""Plain Monte Carlo, the paper's baseline: the mean of f over normal draws."""

import math
from collections.abc import Callable
from fractions import Fraction

import numpy as np

from bosonlab.gaussian import bounds
from bosonlab.gaussian.estimators.drawing import Drawing, Integrand
from bosonlab.gaussian.scales import Scale
from bosonlab.gaussian.task import Task
from bosonlab.gaussian.wide import log_size


class MonteCarlo(Drawing):
    name, title = "mc", "plain Monte Carlo"

    def sampler(self, task: Task) -> tuple[Integrand, Callable[[np.ndarray], np.ndarray]]:
        return Integrand(task), lambda points: points

    def log_error(self, task: Task, scale: Scale) -> float:
        ones = [Fraction(1)] * (2 * task.polynomial.degree + 1)
        return log_size(task.once(self.name, lambda: task.variance(ones))) / 2

    def bounded_spread(self, task: Task, scale: Scale) -> tuple[str, float]:
        ratio = bounds.log_least_square(task) - 2 * bounds.log_bracket(task)[1]
        return "lower bound", ratio + math.log(-math.expm1(-ratio)) if ratio > 0 else -math.inf
