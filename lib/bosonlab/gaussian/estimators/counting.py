"""What the two GBS estimators share: both weigh how often each term's photon pattern is seen."""

import contextlib
import math
from abc import abstractmethod
from dataclasses import dataclass

import numpy as np

from bosonlab import _checks
from bosonlab.gaussian import bounds, scales
from bosonlab.gaussian.estimators.base import Estimator
from bosonlab.gaussian.moments import OutOfReach
from bosonlab.gaussian.polynomial import Polynomial
from bosonlab.gaussian.program import GBSProgram
from bosonlab.gaussian.results import Convergence
from bosonlab.gaussian.scales import Part, Scale
from bosonlab.gaussian.task import Task
from bosonlab.gaussian.wide import require_float


@dataclass(frozen=True, eq=False)
class Terms:
    """Terms sign·exp(coefficient)·|M|^P. `moments` holds log |M|, or None where that is out of reach."""

    patterns: np.ndarray
    signs: np.ndarray
    coefficients: np.ndarray
    moments: np.ndarray | None


class Counting(Estimator):
    """An estimator for a sampler that shows a term's pattern with chance exposure·M²."""

    max_shots = 10**15

    @abstractmethod
    def parts(self, terms: Terms, low: np.ndarray, high: np.ndarray) -> list[Part]:
        """Return the parts whose errors add up, given that each log |M| lies between `low` and `high`."""

    @abstractmethod
    def weigh(
        self, terms: Terms, exposures: np.ndarray, tallies: np.ndarray, shots: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the estimate from each row of `tallies`, and the standard error that the row shows."""

    def signs(self, task: Task, polynomial: Polynomial) -> np.ndarray:
        """Return the sign of each term's contribution."""
        return polynomial.rounded.sign

    def terms(self, task: Task) -> Terms:
        """Return the terms whose moment is not known to be zero."""
        polynomial, moments = task.polynomial, None
        live = (polynomial.degrees % 2 == 0) | task.normal.mean.any()
        with contextlib.suppress(OutOfReach):
            live = task.moments().sign != 0
            moments = task.moments().log[live]
        polynomial = polynomial[live]
        return Terms(polynomial.exponents, self.signs(task, polynomial), polynomial.rounded.log, moments)

    def program(self, task: Task, scale: Scale) -> GBSProgram:
        if not isinstance(scale, str):
            program = scales.fixed_program(task.normal, scale)
            if not program.scale[self.terms(task).patterns.any(axis=0)].all():
                raise ValueError("scale must be above 0 for every variable that the polynomial uses.")
            return program
        uniform = _checks.choice("scale (if not a number)", scale, ["auto", "uniform"]) == "uniform"
        terms = self.terms(task)
        guess = terms.moments  # any scale is valid, so rough moments only cost shots
        if guess is None:
            half = np.maximum(terms.patterns.sum(axis=1), 1) / 2
            guess = terms.patterns @ np.log(task.normal.units) + half * np.log(half / math.e)
        parts = self.parts(terms, guess, guess)
        return task.once((self.name, scale), lambda: scales.tuned_program(task.normal, terms.patterns, parts, uniform))

    def costs(self, task: Task) -> tuple[float, float]:
        size = len(task.normal.cov)
        return size**3, size + task.polynomial.degree / 2

    def log_error(self, task: Task, scale: Scale) -> float:
        terms, moments = self.terms(task), task.moments()
        logs = moments.log[moments.sign != 0]
        return scales.log_error(self.parts(terms, logs, logs), self.program(task, scale).log_exposures(terms.patterns))

    def bounded_spread(self, task: Task, scale: Scale) -> tuple[str, float]:
        even = task.polynomial[task.polynomial.degrees % 2 == 0]
        terms = Terms(even.exponents, even.rounded.sign, even.rounded.log, None)
        parts = self.parts(terms, *bounds.moment_bounds(task, even.degrees))
        if isinstance(scale, str) and scale in ("auto", "uniform"):
            program = scales.tuned_program(task.normal, terms.patterns, parts, scale == "uniform")
        else:
            program = self.program(task, scale)
        error = scales.log_error(parts, program.log_exposures(terms.patterns))
        return "upper bound", 2 * (error - bounds.log_bracket(task)[0])

    def run(self, task: Task, marks: np.ndarray, runs: int, scale: Scale, rng: np.random.Generator) -> Convergence:
        """Simulate by multinomial draws over the terms and "anything else", whatever the number of shots."""
        terms, moments = self.terms(task), task.moments()
        _checks.whole("runs", runs, 1, max(1, 10**7 // (len(terms.patterns) + 1)))
        exposures = self.program(task, scale).log_exposures(terms.patterns)
        chances = np.exp(exposures + 2 * moments.log[moments.sign != 0])
        order = np.argsort(chances)  # rarest first, so that no chance is lost to rounding
        chances = np.append(chances[order] / max(1, chances.sum()), 0)
        tallies, results = np.zeros((runs, len(order))), []
        for shots, more in zip(marks, np.diff(marks, prepend=0), strict=True):
            tallies[:, order] += rng.multinomial(more, chances, size=runs)[:, :-1]
            results.append(self.conclude(terms, exposures, tallies, shots))
        return Convergence(self.name, marks, *np.transpose(results, (1, 2, 0)))

    def conclude(
        self, terms: Terms, exposures: np.ndarray, tallies: np.ndarray, shots: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return estimates, and standard errors that allow for rare patterns both seen and unseen."""
        with np.errstate(divide="ignore", over="ignore", invalid="ignore"):
            values, errors = self.weigh(terms, exposures, tallies, shots)
        if terms.moments is not None:
            bound = scales.log_error(self.parts(terms, terms.moments, terms.moments), exposures)
            require_float("The error of one shot at this scale", bound)
            errors = np.maximum(errors, math.exp(bound) / math.sqrt(shots))
        if not np.isfinite(values + errors).all():
            raise ValueError("The estimate passes the range of floats. Rescale the coefficients or the variables.")
        return values, errors
