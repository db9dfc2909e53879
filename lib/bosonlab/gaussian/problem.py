"""The Gaussian expectation problem: a polynomial and a covariance in, a value and its sample sizes out."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bosonlab import _checks
from bosonlab.gaussian import bounds, measured, scales
from bosonlab.gaussian.advice import Recommendation
from bosonlab.gaussian.estimators import ESTIMATORS
from bosonlab.gaussian.estimators.base import Estimator
from bosonlab.gaussian.estimators.counting import Counting
from bosonlab.gaussian.moments import OutOfReach
from bosonlab.gaussian.normal import Normal
from bosonlab.gaussian.parser import MAX_DEGREE
from bosonlab.gaussian.polynomial import Polynomial, Series, indices_up_to
from bosonlab.gaussian.program import GBSProgram
from bosonlab.gaussian.results import Convergence, NotedEstimate, SampleSize
from bosonlab.gaussian.sampler import GBSSamples, sample_gbs
from bosonlab.gaussian.scales import Scale
from bosonlab.gaussian.series import Pilot
from bosonlab.gaussian.task import Task
from bosonlab.gaussian.wide import log_size, require_float

ZERO_VALUE = "The expectation is exactly 0, so no number of samples bounds the relative error. Add a constant."


class GaussianProblem:
    """μ = Σ a_I·M(I) with M(I) = E[x^I], for normal x; or μ = Σ a_I·M(I)² if `squared`.

    `polynomial` is text in x1, x2, …, a mapping from exponents I to a_I, or a function from I to a_I (a power
    series). A method's `degree` drops all terms above it. `scale` is the sampler's t: a number (1 in the
    paper), one number a variable, "uniform" for the best single number, or "auto" for the best of all.

    >>> problem = GaussianProblem("x1^2*x2^2 + 3", [[2, 1], [1, 2]])
    >>> problem.exact()
    9.0
    >>> problem.sample_size("mc", epsilon=0.1, delta=0.05)
    10,371 samples of mc (exact)
    """

    def __init__(
        self,
        polynomial: str | Mapping[Any, Any] | Series,
        cov: ArrayLike,
        mean: ArrayLike | None = None,
        squared: bool = False,
    ) -> None:
        if not isinstance(squared, bool | np.bool_):
            raise ValueError(f"squared must be True or False, but got {squared!r}.")
        self._normal, self._copies = Normal.checked(cov, mean), 1 + int(squared)
        self._source = polynomial if callable(polynomial) else Polynomial.read(polynomial, len(self.cov))
        self._tasks: dict[int | None, Task] = {}
        self._listed: Pilot | None = None

    @property
    def cov(self) -> np.ndarray:
        return self._normal.cov

    @property
    def mean(self) -> np.ndarray:
        return self._normal.mean

    @property
    def squared(self) -> bool:
        return self._copies == 2

    @property
    def gbs_method(self) -> str:
        """The GBS estimator made for this kind of problem."""
        return "gbs-i" if self.squared else "gbs-p"

    @property
    def largest_scale(self) -> float:
        """1/λ_max of the covariance. A single scale must stay below it."""
        return scales.largest_scale(self._normal)

    def terms(self, degree: int | None = None) -> dict[tuple[int, ...], Any]:
        """Return the nonzero coefficients by exponents, as exact fractions, lowest degree first."""
        polynomial = self._task(degree).polynomial
        return dict(zip(map(tuple, polynomial.exponents.tolist()), polynomial.coefficients, strict=True))

    def methods(self, degree: int | None = None) -> list[str]:
        """Return the estimators that are right for this problem."""
        return self._methods(self._task(degree))

    def exact(self, degree: int | None = None) -> float:
        """Return μ with a relative error below 1e-10, however much the terms cancel."""
        value = self._task(degree).value()
        require_float("The expectation", log_size(value))
        return float(value)

    def bracket(self, degree: int | None = None) -> tuple[float, float]:
        """Return a lower and an upper bound on μ that need no hafnian."""
        low, high = bounds.log_bracket(self._task(degree))
        require_float("The lower bound", low)
        return math.exp(low), math.exp(high) if high < 709 else math.inf

    def program(self, scale: Scale = "auto", degree: int | None = None) -> GBSProgram:
        """Return the squeezers, interferometer and displacement that encode the problem."""
        estimator = ESTIMATORS[self.gbs_method]
        assert isinstance(estimator, Counting)
        if pilot := self._pilot(degree):  # later terms may use any variable, so each gets light
            return estimator.program(pilot.task, "uniform" if isinstance(scale, str) and scale == "auto" else scale)
        return estimator.program(self._task(degree), scale)

    def estimate(
        self,
        method: str,
        shots: int | None = None,
        *,
        scale: Scale | None = None,
        counts: GBSSamples | ArrayLike | None = None,
        degree: int | None = None,
        rng: _checks.Seed = None,
    ) -> NotedEstimate:
        """Estimate μ by "gbs-i", "gbs-p", "mc", "radial" or "qmc", from `shots` or measured `counts`.

        `scale` is "auto" unless given. An array of `counts` needs the scale that it was measured at.
        The standard error rests on the exact Q where that can be had, and so allows for bias and rare draws.
        """
        if (shots is None) == (counts is None):
            raise ValueError("Pass either shots= to simulate, or counts= measured elsewhere.")
        estimator = ESTIMATORS[_checks.choice("method", method, ESTIMATORS)]
        if shots is not None:
            scale = "auto" if scale is None else scale
            if not (isinstance(estimator, Counting) and (pilot := self._pilot(degree))):
                return self.convergence(method, shots, marks=1, scale=scale, degree=degree, rng=rng).final
            self._estimator(method, pilot.task)
            counts = sample_gbs(self.program(scale), _checks.whole("shots", shots, 1), None, pilot.max_photons, rng=rng)
        if not isinstance(estimator, Counting):
            raise ValueError(f"counts are photon patterns, which {self.gbs_method!r} uses but {method!r} cannot.")
        return self._estimate_from(estimator, counts, scale, degree)

    def convergence(
        self,
        method: str,
        shots: int,
        *,
        runs: int = 1,
        marks: int = 25,
        scale: Scale = "auto",
        degree: int | None = None,
        rng: _checks.Seed = None,
    ) -> Convergence:
        """Return the running estimates of independent `runs`, at `marks` log-spaced numbers of shots."""
        task = self._task(degree)
        estimator = self._estimator(method, task)
        shots = _checks.whole("shots", shots, estimator.min_shots, estimator.max_shots)
        runs = _checks.whole("runs", runs, 1, min(10_000, estimator.max_shots // shots * 10))
        spaced = np.geomspace(shots, min(16, shots), _checks.whole("marks", marks, 1, 1000))
        return estimator.run(task, np.unique(spaced.round().astype(np.int64)), runs, scale, _checks.generator(rng))

    def sample_size(
        self,
        method: str,
        epsilon: float = 0.1,
        delta: float = 0.05,
        *,
        scale: Scale = "auto",
        degree: int | None = None,
        hafnian_free: bool = False,
    ) -> SampleSize:
        """Return n = (Q/μ² − 1)/(δ·ε²), which keeps the relative error below ε with probability 1 − δ.

        If the moments are out of reach, or `hafnian_free`, the result is a bound and its `kind` says so.
        """
        task, excuse = self._task(degree), ""
        estimator = self._estimator(method, task)
        if not hafnian_free:
            try:
                if not task.value():
                    raise ValueError(ZERO_VALUE)
                spread = 2 * (estimator.log_error(task, scale) - log_size(task.value()))
                return SampleSize.of(method, "exact", spread, epsilon, delta, estimator.costs(task))
            except OutOfReach as error:
                excuse = f"{error} "
        try:
            if bounds.log_bracket(task)[0] == -math.inf:
                raise ValueError(ZERO_VALUE)
            kind, spread = estimator.bounded_spread(task, scale)
        except ValueError as error:
            raise (OutOfReach if excuse else ValueError)(f"{excuse}{error}") from error
        return SampleSize.of(method, kind, spread, epsilon, delta, estimator.costs(task))

    def recommend(
        self, epsilon: float = 0.1, delta: float = 0.05, *, scale: Scale = "auto", degree: int | None = None
    ) -> Recommendation:
        """Compare every method that has a guaranteed sample size, classical ones included."""
        task, sizes, left_out = self._task(degree), {}, {}
        for name, estimator in ESTIMATORS.items():
            try:
                if reason := estimator.refusal(task) or ("" if estimator.guaranteed else "it has no guarantee"):
                    left_out[name] = reason
                else:
                    sizes[name] = self.sample_size(name, epsilon, delta, scale=scale, degree=degree)
            except OutOfReach as error:
                left_out[name] = str(error).removesuffix(".")
        if all(size.kind == "lower bound" for size in sizes.values()):
            raise OutOfReach(f"No method has a guaranteed size here. {left_out.get('mc', 'Estimate it')}.")
        return Recommendation(sizes, left_out)

    def _task(self, degree: int | None) -> Task:
        degree = None if degree is None else _checks.whole("degree", degree, 0, MAX_DEGREE)
        if (task := self._tasks.get(degree)) is None:
            source = self._source
            if isinstance(source, Polynomial):
                polynomial = source if degree is None else source[source.degrees <= degree]
            elif degree is None:
                raise ValueError("A power series must be cut for this: pass degree=, such as degree=20.")
            else:
                polynomial = Polynomial.from_series(source, indices_up_to(degree, len(self.cov)))
            task = Task(polynomial, self._normal, self._copies)
            self._tasks = {degree: task}
        return task

    def _pilot(self, degree: int | None) -> Pilot | None:
        """Return the pilot of a series that is not cut, and None for anything else."""
        if degree is not None or not callable(self._source):
            return None
        self._listed = self._listed or Pilot(self._source, self._normal, self._copies)
        return self._listed

    @staticmethod
    def _methods(task: Task) -> list[str]:
        return [name for name, estimator in ESTIMATORS.items() if not estimator.refusal(task)]

    def _estimator(self, method: str, task: Task) -> Estimator:
        estimator = ESTIMATORS[_checks.choice("method", method, ESTIMATORS)]
        if reason := estimator.refusal(task):
            others = ", ".join(map(repr, self._methods(task)))
            raise ValueError(f"method {method!r} would be wrong here: {reason}. Use one of {others}.")
        return estimator

    def _estimate_from(
        self, estimator: Counting, counts: Any, scale: Scale | None, degree: int | None
    ) -> NotedEstimate:
        seen = measured.Tally.of(counts, len(self.cov))
        if scale is None and not isinstance(counts, GBSSamples):
            raise ValueError('Say which scale the counts were measured at: scale=1 for cov itself, or "auto".')
        program = self.program(measured.scale_of(counts, self._normal) if scale is None else scale, degree)
        if isinstance(counts, GBSSamples):
            measured.require_match(counts, program)
        pilot = self._pilot(degree)
        task = pilot.extended(seen.patterns) if pilot else self._task(degree)
        self._estimator(estimator.name, task)
        return measured.estimate_from(estimator, task, program, seen, pilot)

    def __repr__(self) -> str:
        source = self._source
        what = f"{len(source):,} terms of degree ≤ {source.degree}" if isinstance(source, Polynomial) else "a series"
        return f"GaussianProblem({'squared' if self.squared else 'plain'}, {what}, {len(self.cov)} variables)"
