"""A restricted Boltzmann machine, the strongest of the classical baselines.

scikit-learn's has no falling rate, centring or sampler, and a weak baseline would flatter the photons.
"""

import numpy as np

from bosonlab import _checks
from bosonlab._threads import slices, spread
from bosonlab.born.mmd import mmd

GRID = ((32, 0.1), (128, 0.05), (128, 0.2))  # hidden units, learning rate
_BATCH, _CHAINS, _BURN_IN, _THINNING = 64, 500, 100, 5
_BUDGET = 5e9  # multiplications of each point of the grid: a time budget that is the same on every machine


class RBM:
    """Trained by persistent contrastive divergence with a falling rate, and sampled by Gibbs chains."""

    def __init__(self, rows: np.ndarray, hidden: int, rate: float, rng: np.random.Generator) -> None:
        means = ((rows.sum(axis=0) + 0.5) / (len(rows) + 1)).astype(np.float32)
        self.means, self.visible = means, np.log(means / (1 - means))
        self.weights = 0.01 * rng.standard_normal((len(means), hidden), np.float32)
        self.hidden = np.zeros(hidden, np.float32)
        updates = int(np.clip(_BUDGET / (5 * _BATCH * self.weights.size), 300, 3000))
        # The first half of `both` is a batch of rows, which pulls; the second is the chains, which push.
        both, signs = _draw(np.tile(means, (2 * _BATCH, 1)), rng), np.repeat(np.array([1, -1], np.float32), _BATCH)
        for update, batch in enumerate(rng.integers(len(rows), size=(updates, _BATCH))):
            both[:_BATCH], both[_BATCH:] = rows[batch], self._gibbs(both[_BATCH:], 1, rng)
            centred, steps = both - means, signs * (rate * (1 - update / updates) / _BATCH)
            chances = _logistic(centred @ self.weights, self.hidden)
            self.visible += steps @ centred
            self.hidden += steps @ chances
            self.weights += (centred.T * steps) @ (chances - 0.5)

    @classmethod
    def tuned(cls, rows: np.ndarray, rng: np.random.Generator) -> "RBM":
        """Return the point of the grid whose samples are nearest to the rows."""

        def attempt(job: tuple) -> tuple[float, RBM]:
            (hidden, rate), random = job
            machine = cls(rows, hidden, rate, random)
            return mmd(machine.sample(2000, rng=random), rows[random.permutation(len(rows))[:2000]]).value, machine

        return min(spread(attempt, list(zip(GRID, rng.spawn(len(GRID)), strict=True))), key=lambda pair: pair[0])[1]

    def sample(self, count: int, *, rng: _checks.Seed = None) -> np.ndarray:
        """Return (count, n) rows. The chains start from independent bits, never from the data."""
        random, rows = _checks.generator(rng), np.empty((count, len(self.means)), np.uint8)
        chains = self._gibbs(_draw(np.tile(self.means, (_CHAINS, 1)), random), _BURN_IN, random)
        for piece in slices(count, _CHAINS):
            chains = self._gibbs(chains, _THINNING, random)
            rows[piece] = chains[: piece.stop - piece.start]
        return rows

    def _gibbs(self, rows: np.ndarray, steps: int, rng: np.random.Generator) -> np.ndarray:
        for _ in range(steps):  # centred units train better
            hidden = _draw(_logistic((rows - self.means) @ self.weights, self.hidden), rng)
            rows = _draw(_logistic((hidden - 0.5) @ self.weights.T, self.visible), rng)
        return rows


def _logistic(values: np.ndarray, biases: np.ndarray) -> np.ndarray:
    """Return 1/(1 + exp(−values − biases)), in the place of `values`."""
    np.subtract(-biases, values, out=values)
    np.exp(np.minimum(values, 60, out=values), out=values)
    values += 1
    return np.reciprocal(values, out=values)


def _draw(chances: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return (rng.random(chances.shape, np.float32) < chances).astype(np.float32)
