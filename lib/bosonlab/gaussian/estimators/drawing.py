"""What the classical estimators share: the polynomial evaluated on many points, in constant memory."""

import math
from abc import abstractmethod
from collections.abc import Callable

import numpy as np

from bosonlab._threads import Array, kernel, slices, spread
from bosonlab.gaussian.estimators.base import Estimator
from bosonlab.gaussian.moments import OutOfReach
from bosonlab.gaussian.results import Convergence
from bosonlab.gaussian.scales import Scale
from bosonlab.gaussian.task import Task
from bosonlab.gaussian.wide import ROUNDING, require_float

LANES = 256
MEASURED = "This error bar is only measured, so it is too small if rare draws carry the value (high degree)."


class Integrand:
    """f/exp(log_unit) as a function of standard normal points, scaled so that no power overflows.

    With `log_radii`, points lie on the unit sphere and a term of degree e is weighted by exp(log_radii[e]).
    """

    def __init__(self, task: Task, log_radii: np.ndarray | None = None) -> None:
        polynomial, normal, used = task.polynomial, task.normal, task.polynomial.used
        self.copies, self.dimensions = task.copies, task.copies * len(used)
        self.batch = max(LANES, 2 ** int(math.log2(2**17 / self.dimensions)))
        self.rounding = ROUNDING * (task.copies * polynomial.degree + math.sqrt(len(polynomial)) + 16)
        units, exponents = normal.units[used, None], polynomial.exponents[:, used]
        self._root, self._mean = normal.root()[used] / units, normal.mean[used, None] / units
        tops = exponents.max(axis=0, initial=0).astype(np.int64)
        self._sources = np.repeat(np.arange(len(tops)), tops)  # row r + 1 of the table is a power of this variable
        starts = tops.cumsum() - tops
        self._powers = np.arange(tops.sum()) - starts[self._sources] + 1
        growth = 1 + 2 * (self._powers - 1) * (self._root**2).sum(axis=1)[self._sources]
        self._ratios = (growth if log_radii is None else np.ones(len(growth))) ** (-task.copies / 2)
        terms, variables = np.nonzero(exponents)
        self._factors = starts[variables] + exponents[terms, variables]
        self._ends = np.searchsorted(terms, np.arange(len(polynomial) + 1))
        sizes = np.append(0, -np.log(self._ratios).cumsum())
        logs = polynomial.rounded.log + task.copies * exponents @ np.log(units[:, 0])
        logs += np.bincount(terms, sizes[self._factors] - sizes[starts[variables]], len(polynomial))
        logs += 0 if log_radii is None else log_radii[polynomial.degrees]
        self.log_unit = float(logs.max()) if len(logs) else 0.0
        self._weights = polynomial.rounded.sign * np.exp(logs - self.log_unit)

    def __call__(self, points: np.ndarray) -> tuple[np.ndarray, float]:
        """Return the value at each column of `points`, and the summed sizes of all terms at all of them."""
        bases = (self._root @ points.reshape(self.copies, -1, points.shape[1]) + self._mean).prod(axis=0)
        table = self._sources, self._powers, self._ratios
        return _evaluate(bases, *table, self._weights, self._factors, self._ends)

    def restore(self, values: np.ndarray, errors: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return `values` and `errors` in the user's units, with rounding added to the errors."""
        if len(self._weights) and not 1e-140 < sizes.max() < 1e140 and (sizes.any() or self._root.any(axis=1).all()):
            raise ValueError("The degree is too high: draws never reach where f has its weight. Use exact().")
        if sizes.any():
            require_float("A typical term", self.log_unit + math.log(sizes.max()))
        half = math.exp(self.log_unit / 2) if sizes.any() else 0.0
        rounding = (self.rounding + ROUNDING * abs(self.log_unit)) * sizes
        return values * half * half, np.hypot(errors, rounding) * half * half


class Drawing(Estimator):
    """An estimator that averages a function over independent draws."""

    max_shots = 10**10

    @abstractmethod
    def sampler(self, task: Task) -> tuple[Integrand, Callable[[np.ndarray], np.ndarray]]:
        """Return the integrand, and the map from standard normal columns to its points."""

    def costs(self, task: Task) -> tuple[float, float]:
        size = len(task.normal.cov)
        return size**3, size**2 + len(task.polynomial)

    def run(self, task: Task, marks: np.ndarray, runs: int, scale: Scale, rng: np.random.Generator) -> Convergence:
        integrand, place = self.sampler(task)

        def draw(count: int, seed: int) -> tuple[np.ndarray, float]:
            random = np.random.Generator(np.random.SFC64(seed))
            return integrand(place(random.standard_normal((integrand.dimensions, count))))

        def total(piece: tuple[slice, int]) -> tuple[float, float, float]:
            values, size = draw(piece[0].stop - piece[0].start, piece[1])
            values -= centre
            return values.sum(), values @ values, size

        centre = np.median(draw(15, int(rng.integers(2**63)))[0])  # keeps the sum of squares from cancelling
        sums = np.zeros((runs, len(marks), 3))
        for run, mark in np.ndindex(runs, len(marks)):
            for wave in slices(marks[mark] - (marks[mark - 1] if mark else 0), 256 * integrand.batch):
                pieces = slices(wave.stop - wave.start, integrand.batch)
                seeded = list(zip(pieces, rng.integers(2**63, size=len(pieces)).tolist(), strict=True))
                sums[run, mark] += np.sum(spread(total, seeded), axis=0)
        means, squares, sizes = np.moveaxis(sums.cumsum(axis=1) / marks[:, None], 2, 0)
        measured = np.sqrt((squares - means**2).clip(0) / np.maximum(marks - 1, 1))
        values, errors = integrand.restore(centre + means, measured, sizes)
        try:
            exact = self.log_error(task, scale)
        except OutOfReach:
            return Convergence(self.name, marks, values, np.where(marks > 1, errors, np.inf), MEASURED)
        require_float("The error of one draw", exact)
        return Convergence(self.name, marks, values, np.maximum(errors, math.exp(exact) / np.sqrt(marks)))


@kernel
def _evaluate(
    bases: Array, sources: Array, powers: Array, ratios: Array, weights: Array, factors: Array, ends: Array
) -> tuple[Array, float]:
    """Tabulate each variable's powers on a few points at a time, then multiply and add the table's rows."""
    values, size = np.zeros(bases.shape[1]), 0.0
    table, product = np.ones((len(sources) + 1, LANES)), np.empty(LANES)
    for start in range(0, len(values), LANES):
        total = values[start : start + LANES]
        for row in range(len(sources)):
            base, ratio = bases[sources[row], start : start + LANES], ratios[row]
            below, above = table[row if powers[row] > 1 else 0], table[row + 1]
            for lane in range(len(total)):
                above[lane] = below[lane] * base[lane] * ratio
        for term in range(len(weights)):
            product[:] = weights[term]
            for factor in range(ends[term], ends[term + 1]):
                power = table[factors[factor]]
                for lane in range(len(total)):
                    product[lane] *= power[lane]
            for lane in range(len(total)):
                total[lane] += product[lane]
                size += abs(product[lane])
    return values, size
