"""Exact parities of the collision-free shots, without listing the outcomes. This construction is ours.

Glynn's formula, used for an amplitude and its conjugate, writes the chance of a collision-free outcome as a signed
mean over pairs of sign vectors (x, y) of Π_{j in outcome} f_j, where f_j = Σ_ab x_a y_b S_ab V_ja conj(V_jb).
Summed over outcomes with a sign z_j for each mode, that is the elementary symmetric polynomial e_k(z∘f), which
Newton's identities give from k power sums. A word costs O(4^k·k·(m + k)).
"""

from collections.abc import Callable
from functools import cache

import numpy as np

from bosonlab.optics.noise import Noise

MAX_PHOTONS = 8
MAX_TABLE = 2_000_000  # modes × pairs


def pair_count(photons: int) -> int:
    """Return the number of unordered pairs of sign vectors."""
    return 2 ** (photons - 1) * (2 ** (photons - 1) + 1) // 2


def within_reach(modes: int, photons: int) -> bool:
    """Say whether a circuit is small enough for `SignPairs`."""
    return photons <= MAX_PHOTONS and modes * pair_count(photons) <= MAX_TABLE


@cache
def _pairs(photons: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return x and y, each (photons, pairs), and the pairs' weights. Swapping x and y only conjugates f."""
    signs = 1.0 - 2 * (np.arange(2 ** (photons - 1)) >> np.arange(photons)[:, None] & 1)
    first, second = np.triu_indices(signs.shape[1])
    x, y = signs[:, first], signs[:, second]
    return x, y, (x * y).prod(axis=0) * np.where(first == second, 1, 2) / 4 ** (photons - 1)


class SignPairs:
    """The table f of one circuit, with a row for each mode and a column for each pair. Loss is left out."""

    def __init__(self, V: np.ndarray, noise: Noise) -> None:
        self.V, self.overlap = V, noise.overlap
        self.x, self.y, self.weights = (part.astype(V.real.dtype) for part in _pairs(V.shape[1]))
        self.left, self.right = V @ self.x, V @ self.y
        alone = np.abs(V) ** 2 @ (self.x * self.y)
        self.table = self.overlap * self.left * self.right.conj() + (1 - self.overlap) * alone

    def weigh(self, outcomes: np.ndarray) -> np.ndarray:
        """Return each outcome's probability times Π n_j!."""
        products = self.table[outcomes[:, 0]]
        for modes in outcomes.T[1:]:
            products *= self.table[modes]
        return products.real @ self.weights

    def parities(self, words: np.ndarray) -> tuple[np.ndarray, float, Callable[..., np.ndarray]]:
        """Return the words' post-selected parities, the acceptance, and a function of slopes.

        That function gives the gradient of Σ slope·parity + bonus·log(acceptance).
        """
        photons, real = self.V.shape[1], self.weights.dtype
        signs = np.ones((len(words) + 1, len(self.V)), real)  # the last row, the empty word, gives the acceptance
        signs[:-1] -= 2 * words.astype(real)
        powers = [np.ones_like(self.table)]
        sums: list[np.ndarray] = []  # (−1)^(r−1) Σ_j (z_j f_j)^r; even powers do not see the word
        symmetric = [np.ones_like(self.table[:1])]
        for r in range(1, photons + 1):
            powers.append(powers[-1] * self.table)
            sums.append((signs @ powers[r].view(real)).view(self.V.dtype) if r % 2 else -powers[r].sum(axis=0))
            symmetric.append(sum(sums[i] * symmetric[r - 1 - i] for i in range(r)) * (1 / r))
        totals = symmetric[photons].real @ self.weights
        acceptance = max(float(totals[-1]), 1e-30)
        values = totals[:-1] / acceptance

        def gradient(slopes: np.ndarray, bonus: float = 0.0) -> np.ndarray:
            pulls = (np.append(slopes, bonus - slopes @ values) / acceptance).astype(real)
            signed, slope = signs.T * pulls, np.zeros_like(self.table)
            for r in range(1, photons + 1):  # ∂e_k/∂f_j = Σ_r (−1)^(r−1) z_j^r f_j^(r−1) e_(k−r)
                lower = np.broadcast_to(symmetric[photons - r], symmetric[photons].shape).copy().view(real)
                slope += powers[r - 1] * (signed @ lower if r % 2 else -(pulls @ lower)).view(self.V.dtype)
            slope *= self.weights
            interfering = (slope.conj() * self.right) @ self.x.T + (slope * self.left) @ self.y.T
            return self.overlap * interfering + 2 * (1 - self.overlap) * (slope.real @ (self.x * self.y).T) * self.V

        return values, acceptance, gradient
