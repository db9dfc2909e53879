"""The classical models that every Born machine stands beside."""

from typing import Any

import numpy as np

from bosonlab import _checks
from bosonlab._threads import slices
from bosonlab.born.exact import after_repair, require_listable
from bosonlab.born.words import all_rows, row_numbers
from bosonlab.tables.encoding import Encoding

SMOOTHING = 0.5  # imagined rows for each pair of values, so that nothing is impossible


def pair_counts(rows: np.ndarray) -> np.ndarray:
    """Return how many rows have both bit i and bit j."""
    blocks = (rows[at].astype(np.float32) for at in slices(len(rows), max(1, 2**23 // rows.shape[1])))
    return sum((block.T @ block for block in blocks), np.zeros((rows.shape[1],) * 2))


def mutual_information(both: np.ndarray, rows: int) -> np.ndarray:
    """Return the mutual information of each pair of bits, from `pair_counts`."""
    ones, total = both.diagonal(), rows + 4 * SMOOTHING
    cells = (both, ones[:, None] - both, ones - both, rows - ones[:, None] - ones + both)
    marginal = (ones + 2 * SMOOTHING) / total
    entropy = -marginal * np.log(marginal) - (1 - marginal) * np.log(1 - marginal)
    shares = ((cell + SMOOTHING) / total for cell in cells)
    return sum(share * np.log(share) for share in shares) + entropy + entropy[:, None]


class ChowLiu:
    """The best tree of dependencies between bits (Chow and Liu, 1968).

    >>> rows = ChowLiu([[0, 0], [1, 1]] * 500).sample(100, rng=0)
    >>> bool((rows[:, 0] == rows[:, 1]).all())
    True
    """

    def __init__(self, data: Any) -> None:
        rows = _checks.bit_rows("data", getattr(data, "bits", data))
        ones = rows.sum(axis=0)
        # A bit that is its own parent is a root. chances[b, v] is P(bit b = 1 | its parent = v).
        self.order, self.parents = np.arange(len(ones)), np.arange(len(ones))
        self.chances = np.tile((ones[:, None] + 2 * SMOOTHING) / (len(rows) + 4 * SMOOTHING), 2)
        self._link(rows)

    def _link(self, rows: np.ndarray) -> None:
        from scipy.sparse.csgraph import breadth_first_order, minimum_spanning_tree

        both = pair_counts(rows)
        tree = minimum_spanning_tree(np.triu(2 - mutual_information(both, len(rows)), 1))
        self.order, parents = breadth_first_order(tree, 0, directed=False)
        children = self.order[1:]
        self.parents[children] = parents = parents[children]
        ones, together = both.diagonal(), both[children, parents]
        self.chances[children, 0] = (ones[children] - together + SMOOTHING) / (
            len(rows) - ones[parents] + 2 * SMOOTHING
        )
        self.chances[children, 1] = (together + SMOOTHING) / (ones[parents] + 2 * SMOOTHING)

    def sample(self, count: int, *, rng: _checks.Seed = None) -> np.ndarray:
        """Return (count, n) new rows."""
        random, columns = (_checks.generator(rng), np.zeros((len(self.order), _checks.whole("count", count)), np.uint8))
        for bit in self.order:
            columns[bit] = random.random(columns.shape[1]) < self.chances[bit, columns[self.parents[bit]]]
        return np.ascontiguousarray(columns.T)

    def log_likelihood(self, data: Any, encoding: Encoding | None = None) -> float:
        """Return the mean log-probability of the rows, in nats; with `encoding`, after its repair of samples."""
        rows = _checks.bit_rows("data", getattr(data, "bits", data), len(self.order))
        if encoding is None or not encoding.needs_repair:
            return float(self._log_chances(rows).mean())
        require_listable(encoding.width)
        chances = after_repair(np.exp(self._log_chances(all_rows(encoding.width))), encoding)
        return float(np.log(chances[row_numbers(rows)]).mean())

    def _log_chances(self, rows: np.ndarray) -> np.ndarray:
        logs, total = np.log([1 - self.chances, self.chances]), np.zeros(len(rows))
        for bit, parent in enumerate(self.parents):
            total += logs[rows[:, bit], bit, rows[:, parent]]
        return total


class IndependentBits(ChowLiu):
    """Each bit on its own, with its frequency in the data: a tree with no links."""

    def _link(self, rows: np.ndarray) -> None:
        pass
