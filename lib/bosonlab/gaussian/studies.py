"""Sample sizes as something varies: the order of a paper's example, the scale, or the problem itself."""

import math
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import TYPE_CHECKING

import numpy as np

from bosonlab import _checks
from bosonlab._text import with_power
from bosonlab.gaussian.estimators import ESTIMATORS
from bosonlab.gaussian.paper import paper_example
from bosonlab.gaussian.problem import GaussianProblem
from bosonlab.gaussian.results import SampleSize
from bosonlab.gaussian.scales import Scale
from bosonlab.gaussian.wide import LOG10, scientific

if TYPE_CHECKING:
    import pandas as pd

EXACT_REACH = {"K": 100, "N": 5}
ORDERS = {"K": (1, 2, 3, *range(5, 51, 5)), "N": range(2, 26)}
DEGREES = (2, 4, 8, 12, 16, 24, 32, 40)
CORRELATIONS = (0.1, 0.3, 0.5, 0.7, 0.9, 0.99)


@lru_cache(maxsize=64)
def paper_problem(number: int, order: int) -> GaussianProblem:
    """Return an example's problem, kept along with its moments so that sliders answer at once."""
    return paper_example(number, order).problem()


def sizes_by_order(
    number: int,
    orders: Iterable[int] | None = None,
    *,
    epsilon: float = 0.1,
    delta: float = 0.05,
    scale: Scale = "auto",
) -> "pd.DataFrame":
    """Return the sample sizes of Example 6.`number` as K or N grows: columns K or N, method, kind, samples.

    The kind is "paper's bound" (at t = 1), or "exact" where the moments reach and `scale` is small enough.
    """
    import pandas as pd

    name, rows = "K" if _checks.whole("number", number, 1, 4) % 2 else "N", []
    for order in ORDERS[name] if orders is None else orders:
        example = paper_example(number, order)
        bounds = example.bounds().log10
        for method, log10 in ("gbs-i" if example.squared else "gbs-p", bounds["U"]), ("mc", bounds["L"]):
            if 0 < log10 < math.inf:  # below 1, a bound on Q/μ² says nothing
                spread = log10 * LOG10 + math.log(-math.expm1(-log10 * LOG10))
                rows.append((order, method, "paper's bound", SampleSize.of(method, "", spread, epsilon, delta, (1, 1))))
        if order <= EXACT_REACH[name]:
            problem = paper_problem(number, order)
            fits = not isinstance(scale, int | float) or scale < problem.largest_scale
            for method in [problem.gbs_method] * fits + ["radial", "mc"]:
                size = problem.sample_size(method, epsilon, delta, scale=scale)
                rows.append((order, method, size.kind, size))
    return pd.DataFrame(rows, columns=[name, "method", "kind", "samples"]).astype({"samples": float})


def paper_verdict(number: int, order: int) -> str:
    """Say what the paper's bounds prove about an example, and which method wins where sizes are exact."""
    bounds = paper_example(number, order).bounds().log10
    gap = bounds["L"] - bounds["U"]
    proven = f"GBS needs at least {with_power(scientific(gap * LOG10))} times fewer samples than plain Monte Carlo"
    name = "K" if number % 2 else "N"
    best = ESTIMATORS[paper_problem(number, EXACT_REACH[name]).recommend().method].title
    return (
        f"Exact sizes are out of reach here. By the paper's bounds, {proven if gap > 0 else 'the race is open'}. "
        f"Radial Monte Carlo has no such bound; at {name} = {EXACT_REACH[name]}, where sizes are exact, {best} wins."
    )


def sizes_by_scale(problem: GaussianProblem, *, epsilon: float = 0.1, delta: float = 0.05) -> "pd.DataFrame":
    """Return each method's sample size around the best single scale: columns scale, method, kind, samples.

    For comparison, the kind "own t each" is GBS with a tuned scale for each variable.
    """
    import pandas as pd

    best, top, gbs = problem.program("uniform").scale[0], problem.largest_scale, problem.gbs_method
    above = np.geomspace(best, min(top, 100 * best), 9)[1:]
    above[-1] = max(min(above[-1], top * (1 - 1e-5)), best)
    scales, rows = np.unique([*np.geomspace(best / 4, best, 16), *above]).tolist(), []
    for method, size in problem.recommend(epsilon, delta).sizes.items():
        for scale in scales:
            single = problem.sample_size(method, epsilon, delta, scale=scale) if method == gbs else size
            rows.append((scale, method, single.kind, float(single)))
            rows += [(scale, method, "own t each", float(size))] * (method == gbs)
    return pd.DataFrame(rows, columns=["scale", "method", "kind", "samples"])


def advantage_map(squared: bool = False) -> "pd.DataFrame":
    """Return how many times fewer samples tuned GBS needs than `mc` and `radial`, by degree and correlation.

    Three variables are equally correlated. Each even degree has one balanced monomial, which adds 1 to μ.
    """
    import pandas as pd

    return pd.DataFrame(_advantages(squared), columns=["degree", "correlation", "mc", "radial"])


@cache
def _advantages(squared: bool) -> list[tuple[float, ...]]:
    rows: list[tuple[float, ...]] = []
    monomials = [tuple((degree + j) // 3 for j in range(3)) for degree in range(0, DEGREES[-1] + 1, 2)]
    for correlation in CORRELATIONS:
        cov = correlation + (1 - correlation) * np.eye(3)
        terms = {index: 1 / GaussianProblem({index: 1}, cov, squared=squared).exact() for index in monomials}
        problem = GaussianProblem(terms, cov, squared=squared)
        for degree in DEGREES:
            methods = problem.gbs_method, "mc", "radial"
            gbs, mc, radial = (problem.sample_size(name, 1e-3, degree=degree) for name in methods)
            rows.append((degree, correlation, mc / gbs, radial / gbs))
    return rows


def wine_covariance() -> "pd.DataFrame":
    """Return the covariance of five measurements, in their own units, of scikit-learn's 178 Italian wines."""
    from sklearn.datasets import load_wine

    return load_wine(as_frame=True).data[["alcohol", "magnesium", "flavanoids", "hue", "proline"]].cov()
