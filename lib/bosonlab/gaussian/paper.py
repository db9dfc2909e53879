"""The four examples of Andersen and Shan, "Using Gaussian Boson Samplers to Approximate Gaussian Expectation
Problems", with the paper's polylogarithm bounds and tables.

Those bounds belong to these families of coefficients. They are the paper's figures, and fit no other.
"""

import itertools
import math
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import gammaln

from bosonlab import _checks
from bosonlab.gaussian.parser import MAX_DEGREE
from bosonlab.gaussian.polynomial import require_room
from bosonlab.gaussian.problem import GaussianProblem
from bosonlab.gaussian.scales import Scale
from bosonlab.gaussian.wide import LOG2, LOG10, log_sum

if TYPE_CHECKING:
    import pandas as pd

COVARIANCE = np.array(
    [
        [0.342099573198017, 0.33642936672656554, 0.3244233905058241],
        [0.33642936672656554, 0.33915612909198495, 0.32251145057677366],
        [0.3244233905058241, 0.32251145057677366, 0.35197225078088623],
    ]
)
TABLE_ROWS = {1: range(5, 51, 5), 2: range(2, 16), 3: range(5, 51, 5), 4: range(5, 26)}
MAX_K, MAX_N = 1_000_000, 1000
STIRLING = 1 / 25 - 1 / 6  # the logarithm of the paper's slack in Stirling's formula
LOG_ROOT_PI = math.log(math.pi) / 2


@dataclass(frozen=True, repr=False)
class PaperBounds:
    """c1 ≤ μ ≤ c2, Q/μ² ≤ U for GBS at t = 1, and Q/μ² ≥ L for Monte Carlo. `log10` works at any size."""

    c1: float
    c2: float
    U: float
    L: float
    log10: dict[str, float]

    def __repr__(self) -> str:
        return f"PaperBounds(c1={self.c1:.7g}, c2={self.c2:.7g}, U={self.U:.5g}, L={self.L:.5g})"


@dataclass(frozen=True, eq=False, repr=False)
class PaperExample:
    """Example 6.`number`: degree 2K, and coefficients that grow like k^q·g^k with g from `g_a` to `g_b`."""

    number: int
    cov: np.ndarray
    K: float
    q: float
    g_a: float
    g_b: float

    @property
    def squared(self) -> bool:
        return self.number <= 2

    def problem(self) -> GaussianProblem:
        """Return the problem. In Examples 6.2 and 6.4 the coefficients are our choice."""
        if 2 * self.K > MAX_DEGREE:
            raise ValueError(f"A problem's degree 2K is at most {MAX_DEGREE}; bounds() works at any size.")
        size, orders = len(self.cov), range(1, int(self.K) + 1)
        require_room(sum(math.comb(size, 2 * k % size) for k in orders), size)
        terms = {(0,) * size: Fraction(1)}
        for k in orders:
            base, extra = divmod(2 * k, size)
            weight = Fraction(k**self.q) * Fraction(self.g_a) ** k / math.factorial(2 * k if self.squared else k)
            weight /= math.comb(size, extra)
            for raised in itertools.combinations(range(size), extra):
                terms[tuple(base + (j in raised) for j in range(size))] = weight
        return GaussianProblem(terms, self.cov, squared=self.squared)

    def bounds(self) -> PaperBounds:
        """Return the paper's closed-form bounds. One whose series diverges at K = ∞ is infinite."""
        q, g_a, g_b, low, high = self.q, self.g_a, self.g_b, self.cov.min(), self.cov.max()
        growing_k = self.number % 2 == 1

        def series(factor: float, order: float, z: float) -> float:
            return float(np.logaddexp(0, factor - LOG_ROOT_PI + log_polylog(order, self.K, z)))

        if self.squared:
            c1, c2 = series(STIRLING, 0.5 - q, g_a * low**2), series(0, 0.5 - q, g_b * high**2)
            upper = self._log_growth(2 * q if growing_k else 2 * q - 0.5, g_b * high)
            slack, z = STIRLING - LOG2, 4 * g_a * low**2
        else:
            c1, c2 = series(STIRLING, 0.5 - q, 2 * g_a * low), series(0, 0.5 - q, 2 * g_b * high)
            upper = self._log_growth(q, math.sqrt(2 * g_b / low))
            slack, z = STIRLING, 4 * g_a * low
        gaps = 1 - np.linalg.eigvalsh(self.cov) ** 2  # Example 6.4 can run at t = 1 only from N = 5
        upper = np.logaddexp(0, upper - LOG_ROOT_PI) - np.log(gaps).sum() / 2 if gaps.min() > 0 else math.inf
        if growing_k:
            upper, lower = upper - 2 * c1, series(slack - q * LOG2, 0.5 - q, z)
            lower -= 2 * c2 if lower < math.inf else 0  # in both examples it outgrows c2²
        else:
            lower = series(slack, 0.5 - 2 * q, z) - upper
        logs = {"c1": c1, "c2": c2, "U": upper, "L": lower}
        values = {name: math.exp(log) if log < 709 else math.inf for name, log in logs.items()}
        return PaperBounds(**values, log10={name: float(log / LOG10) for name, log in logs.items()})

    def _log_growth(self, q: float, z: float) -> float:
        """Return the logarithm of the paper's G(q, z)."""
        size = len(self.cov)
        k = np.arange(1, size // 2 + 1)
        head = log_sum(q * np.log(k) + 2 * k * math.log(z) - gammaln(2 * k + 1))
        tail = (size - 1) / 2 * math.log(2 * math.pi) + (q - 0.5) * math.log(size) + size / 13
        tail += log_polylog(0, size, 2 * z / size)
        tail += log_polylog(0.5 - size / 2 - q, np.ceil(2 * self.K / size), (z / size) ** size)
        return float(np.logaddexp(head, tail))

    def __repr__(self) -> str:
        return f"PaperExample(6.{self.number}, N={len(self.cov)}, K={self.K:g})"


def log_polylog(order: float, terms: float, z: float) -> float:
    """Return log Σ z^k/k^order over k = 1..terms, for z > 0. `terms` may be infinite."""
    if terms < math.inf:
        k = np.arange(1, terms + 1)
        return log_sum(k * math.log(z) - order * np.log(k))
    if z > 1 or (z == 1 and order <= 1):
        return math.inf
    import mpmath

    return float(mpmath.log(mpmath.re(mpmath.polylog(order, z))))


def paper_example(number: int, size: float) -> PaperExample:
    """Return Example 6.`number`. `size` is K (which may be infinite) for 1 and 3, and N for 2 and 4.

    >>> round(paper_example(1, 5).problem().exact(), 6)
    2.946761
    """
    number = _checks.whole("number", number, 1, 4)
    if number % 2:
        K = size if size == math.inf else _checks.whole("K", size, 1, MAX_K)
        g = 0.96 * 3 / COVARIANCE.max() if number == 1 else 0.99 * 9 * COVARIANCE.min() / 2
        return PaperExample(number, COVARIANCE.copy(), K, 0.5, g, g)
    N = _checks.whole("N", size, 2, MAX_N)
    if number == 2:
        return PaperExample(2, _noisy(N, 0.8 / N, 1.1 / N, 308, 0.2), N**2, -N / 4, 10 * N**2 / 13, N**2 / 1.15)
    return PaperExample(4, _noisy(N, 0.96 / N, 1.11 / N, 3, 0.1), N**2, -N / 2, 10 * N / 21, 5 * N / 11)


def _noisy(size: int, low: float, high: float, seed: int, share: float) -> np.ndarray:
    """Return the paper's matrix: `high` on the diagonal, and `low` plus its seeded noise elsewhere."""
    noise = np.random.RandomState(seed).randn(size, size)
    noise = (noise + noise.T) / 2
    noise += abs(noise.min())
    cov = low + noise * (share * (high - low) / noise.max())
    cov[0, -1] = cov[-1, 0] = low
    np.fill_diagonal(cov, high)
    return cov


def exact_ratios(problem: GaussianProblem) -> dict[str, float]:
    """Return the exact Q/μ² of GBS at t = 1 and at the best single t, of radial and of plain Monte Carlo."""
    gbs = problem.gbs_method
    choices: dict[str, tuple[str, Scale]] = {"gbs": (gbs, 1), "gbs_best_scale": (gbs, "uniform")}
    choices |= {"radial": ("radial", 1), "mc": ("mc", 1)}
    sizes = {name: problem.sample_size(method, scale=scale) for name, (method, scale) in choices.items()}
    return {name: size.ratio if size.kind == "exact" else math.nan for name, size in sizes.items()}


def paper_table(number: int) -> "pd.DataFrame":
    """Compute the paper's Table `number`. Tables 1 and 3 gain our columns: exact Q/μ², and the best t."""
    import pandas as pd

    rows = []
    for size in TABLE_ROWS[_checks.whole("number", number, 1, 4)]:
        example = paper_example(number, size)
        bounds = example.bounds()
        if number % 2:
            problem = example.problem()
            ours = exact_ratios(problem) | {"best_scale": problem.program("uniform").scale[0]}
            rows.append({"K": size, "mu": problem.exact(), "U": bounds.U, "L": bounds.L} | ours)
        else:
            rows.append({"N": size, "c1": bounds.c1, "c2": bounds.c2, "U": bounds.U, "L": bounds.L})
    return pd.DataFrame(rows)
