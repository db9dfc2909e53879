"""GBS-P, for the plain problem: each |M(I)| is read from the square root of its pattern's frequency."""

import numpy as np

from bosonlab.gaussian.estimators.counting import Counting, Terms
from bosonlab.gaussian.moments import OutOfReach
from bosonlab.gaussian.polynomial import Polynomial
from bosonlab.gaussian.scales import Part
from bosonlab.gaussian.task import Task
from bosonlab.gaussian.wide import log_sum


class Probability(Counting):
    name, title = "gbs-p", "GBS-P"

    def refusal(self, task: Task) -> str:
        if task.copies == 2:
            return "it estimates only the plain problem, Σ a_I·M(I)"
        if _flips(task) is not None:
            return ""
        reason = "photon counts show only |M(I)|, no change of the variables' signs makes all moments positive"
        try:
            negative = task.polynomial.exponents[task.moments().sign < 0]
        except OutOfReach:
            return f"{reason}, and their own signs are out of reach"
        return f"{reason}, and M{tuple(negative[0].tolist())} is negative" if len(negative) else ""

    def signs(self, task: Task, polynomial: Polynomial) -> np.ndarray:
        flips = _flips(task)
        flipped = 0 if flips is None else polynomial.exponents[:, task.polynomial.used] @ (flips < 0)
        return polynomial.rounded.sign * (1 - 2 * (flipped % 2))

    def parts(self, terms: Terms, low: np.ndarray, high: np.ndarray) -> list[Part]:
        parts = []
        for sign in np.unique(terms.signs):
            chosen = np.flatnonzero(terms.signs == sign)
            value = log_sum((terms.coefficients + low)[chosen])
            parts.append(Part(chosen, value + (terms.coefficients - low)[chosen], value))
        return parts

    def weigh(
        self, terms: Terms, exposures: np.ndarray, tallies: np.ndarray, shots: int
    ) -> tuple[np.ndarray, np.ndarray]:
        weights = terms.coefficients - (exposures + np.log(shots)) / 2
        values = np.exp(weights + np.log(tallies) / 2) @ terms.signs
        # Whatever the chance of a pattern, the root of its tally has a mean squared error below 1.
        return values, np.full(len(values), np.exp(weights).sum() if terms.moments is None else 0.0)


def _flips(task: Task) -> np.ndarray | None:
    return task.once("flips", task.normal[task.polynomial.used].signs)
