"""GBS-I, importance sampling for the squared problem: the mean of a_I·I!·t^−|I|/d over the shots."""

import numpy as np

from bosonlab.gaussian.estimators.counting import Counting, Terms
from bosonlab.gaussian.scales import Part
from bosonlab.gaussian.task import Task
from bosonlab.gaussian.wide import log_sum


class Importance(Counting):
    name, title = "gbs-i", "GBS-I"

    def refusal(self, task: Task) -> str:
        return "" if task.copies == 2 else "it estimates only the squared problem, Σ a_I·M(I)²"

    def parts(self, terms: Terms, low: np.ndarray, high: np.ndarray) -> list[Part]:
        sizes = terms.coefficients + 2 * low
        total = log_sum(sizes)
        with np.errstate(divide="ignore"):
            value = total + np.log(abs(terms.signs @ np.exp(sizes - total)))
        return [Part(np.arange(len(sizes)), 2 * (terms.coefficients + high), value)]

    def weigh(
        self, terms: Terms, exposures: np.ndarray, tallies: np.ndarray, shots: int
    ) -> tuple[np.ndarray, np.ndarray]:
        weights, shares = terms.coefficients - exposures, np.log(tallies / shots)
        values = np.exp(weights + shares) @ terms.signs
        if terms.moments is None:  # nothing else allows for unseen patterns, so count each once more
            shares = np.log((tallies + 1) / shots)
        roots = np.hypot.reduce(np.exp(weights + shares / 2), axis=1, initial=0)
        relative = np.divide(values, roots, out=np.zeros_like(values), where=roots > 0)
        return values, roots * np.sqrt((1 - relative**2).clip(0) / shots)
