"""What every estimator provides."""

from abc import ABC, abstractmethod

import numpy as np

from bosonlab.gaussian.results import Convergence
from bosonlab.gaussian.scales import Scale
from bosonlab.gaussian.task import Task


class Estimator(ABC):
    """A way to estimate μ from samples. Classical ones ignore `scale`."""

    name: str
    title: str  # for use in a sentence
    guaranteed = True  # whether it has a Q, and so a guaranteed sample size
    min_shots = 1
    max_shots: int

    def refusal(self, task: Task) -> str:
        """Say why this estimator would be wrong for `task`, or nothing if it is right."""
        return ""

    @abstractmethod
    def run(self, task: Task, marks: np.ndarray, runs: int, scale: Scale, rng: np.random.Generator) -> Convergence:
        """Return independent running estimates, after each number of shots in `marks`."""

    @abstractmethod
    def costs(self, task: Task) -> tuple[float, float]:
        """Return the operations needed to set up, and for each sample (Appendix C)."""

    def log_error(self, task: Task, scale: Scale) -> float:
        """Return log √(Q − μ²). The root-mean-square error after n shots is at most √((Q − μ²)/n)."""
        raise ValueError(f"{self.name!r} has no guaranteed sample size: its error can only be measured.")

    def bounded_spread(self, task: Task, scale: Scale) -> tuple[str, float]:
        """Return which way it bounds, and the logarithm of, a bound on Q/μ² − 1 that needs no hafnian."""
        raise ValueError(f"{self.name!r} has no bound without hafnians.")
