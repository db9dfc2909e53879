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
        chains = _draw(np.tile(means, (_BATCH, 1)), rng)
        for update in range(updates):
            batch = rows[rng.integers(len(rows), size=_BATCH)].astype(np.float32)
            chains = self._gibbs(chains, 1, rng)
            seen, dreamt = self._hidden_chances(batch), self._hidden_chances(chains)
            step = rate * (1 - update / updates) / _BATCH
            self.weights += step * ((batch - means).T @ (seen - 0.5) - (chains - means).T @ (dreamt - 0.5))
            self.visible += step * (batch - chains).sum(axis=0)
            self.hidden += step * (seen - dreamt).sum(axis=0)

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

    def _hidden_chances(self, rows: np.ndarray) -> np.ndarray:
        return _logistic((rows - self.means) @ self.weights + self.hidden)  # centred units train better

    def _gibbs(self, rows: np.ndarray, steps: int, rng: np.random.Generator) -> np.ndarray:
        for _ in range(steps):
            hidden = _draw(self._hidden_chances(rows), rng)
            rows = _draw(_logistic((hidden - 0.5) @ self.weights.T + self.visible), rng)
        return rows


def _logistic(values: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(0.5 * values)


def _draw(chances: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return (rng.random(chances.shape, np.float32) < chances).astype(np.float32)
