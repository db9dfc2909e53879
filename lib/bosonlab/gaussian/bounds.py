"""Bounds that need no hafnian: (2k−1)!!·b_min^k ≤ M(I) ≤ (2k−1)!!·b_max^k at |I| = 2k (Lemma 4.1)."""

import numpy as np
from scipy.special import gammaln

from bosonlab.gaussian.task import Task
from bosonlab.gaussian.wide import LOG2, log_sum


def moment_bounds(task: Task, degrees: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the logarithms of the least and the greatest moment of each degree."""
    normal = task.normal[task.polynomial.used]
    entries = normal.cov if normal.cov.size else np.ones(1)
    if normal.mean.any() or entries.min() <= 0 or (task.polynomial.rounded.sign < 0).any():
        raise ValueError("Bounds without hafnians need a zero mean, and positive covariances and coefficients.")
    half = degrees / 2
    pairings = np.where(degrees % 2, -np.inf, gammaln(degrees + 1) - gammaln(half + 1) - half * LOG2)
    return pairings + half * np.log(entries.min()), pairings + half * np.log(entries.max())


def log_bracket(task: Task) -> tuple[float, float]:
    """Return the logarithms of a lower and an upper bound on μ."""
    low, high = moment_bounds(task, task.polynomial.degrees)
    coefficients = task.polynomial.rounded.log
    return log_sum(coefficients + task.copies * low), log_sum(coefficients + task.copies * high)


def log_least_square(task: Task) -> float:
    """Return the logarithm of a lower bound on E[f²]."""
    degrees, starts = np.unique(task.polynomial.degrees, return_index=True)
    totals = np.logaddexp.reduceat(task.polynomial.rounded.log, starts)
    low, _ = moment_bounds(task, degrees + degrees[:, None])
    return log_sum(totals + totals[:, None] + task.copies * low)
