"""Quasi-Monte Carlo (ours): scrambled Sobol points, with the error measured over independent scramblings."""

from functools import partial

import numpy as np
from scipy.special import ndtri, stdtrit

from bosonlab._threads import slices, spread
from bosonlab.gaussian.estimators.base import Estimator
from bosonlab.gaussian.estimators.drawing import MEASURED, Integrand
from bosonlab.gaussian.estimators.mc import MonteCarlo
from bosonlab.gaussian.results import Convergence
from bosonlab.gaussian.scales import Scale
from bosonlab.gaussian.task import Task

REPLICATES = 16
BITS = 30


class Sobol(Estimator):
    """Shots are rounded down to a multiple of 16, and are best a power of two."""

    name, title = "qmc", "quasi-Monte Carlo"
    guaranteed = False
    min_shots = REPLICATES
    max_shots = 10**10

    def costs(self, task: Task) -> tuple[float, float]:
        return MonteCarlo().costs(task)

    def run(self, task: Task, marks: np.ndarray, runs: int, scale: Scale, rng: np.random.Generator) -> Convergence:
        integrand, counts = Integrand(task), np.unique(marks // REPLICATES)
        seeds = rng.integers(2**63, size=runs * REPLICATES).tolist()
        means = np.reshape(spread(partial(_replicate, integrand, counts), seeds), (runs, REPLICATES, 2, -1))
        widening = stdtrit(REPLICATES - 1, 0.975) / ndtri(0.975)  # Student's interval, from a normal formula
        errors = widening * means[:, :, 0].std(axis=1, ddof=1) / REPLICATES**0.5
        values, errors = integrand.restore(means[:, :, 0].mean(axis=1), errors, means[:, :, 1].mean(axis=1))
        return Convergence(self.name, counts * REPLICATES, values, errors, MEASURED)


def _replicate(integrand: Integrand, counts: np.ndarray, seed: int) -> np.ndarray:
    """Return one scrambling's mean value and mean size of terms, after each number of points."""
    from scipy.stats import qmc

    sobol = qmc.Sobol(integrand.dimensions, bits=BITS, seed=seed)
    sums, cuts = np.zeros((2, len(counts))), [0, *counts.tolist()]
    first = sobol.random(1)  # SciPy warns unless the first request is a power of two
    for mark in range(len(counts)):
        for piece in slices(cuts[mark + 1] - cuts[mark], integrand.batch):
            points = np.vstack([first, sobol.random(piece.stop - piece.start - len(first))])
            values, size = integrand(ndtri(points.T + 0.5 ** (BITS + 1)))
            sums[:, mark] += values.sum(), size
            first = first[:0]
    return sums.cumsum(axis=1) / counts
