"""Gaussian moments M(I) = E[x^I], which are loop hafnians, by Wick's recurrence.

With J = I − e_i:  M(I) = γ_i·M(J) + Σ_j B_ij·J_j·M(J − e_j).

The recurrence is traced once, visiting only the indices that the wanted moments need. The trace is then run
in floats with a bound on their rounding, and again in whole numbers if cancellation has eaten the digits.
"""

import math
from fractions import Fraction

import numpy as np

from bosonlab._threads import Array, kernel
from bosonlab.gaussian.normal import MAX_VARIABLES, Normal
from bosonlab.gaussian.wide import ROUNDING, Wide

CAPACITIES = (2**12, 2**16, 2**19, 2**21, 2**24)  # steps of the recurrence; the last is the limit
MAX_EXACT_WORK = 2e12  # steps × bits of a moment × bits of an entry
ZERO, ONE = 0, 1  # the nodes of an odd central moment, and of M(0)
HALVES = 0.5 ** np.arange(801)
SALTS = np.random.default_rng(0).integers(-(2**63), 2**63, (MAX_VARIABLES, 2))
u32 = np.uint32


class OutOfReach(ValueError):
    """The exact calculation would pass a limit of time or memory."""


class Recurrence:
    """The steps that lead to the moment of each row of `indices`."""

    def __init__(self, indices: np.ndarray, normal: Normal) -> None:
        self._normal, self._indices = normal, indices
        self._entries = np.column_stack([normal.cov, normal.mean])
        indices = np.ascontiguousarray(indices, np.int16)
        depth, sides = int(indices.sum(axis=1).max(initial=0)), (indices.max(axis=0, initial=0) + 1).tolist()
        box, salts = math.prod(sides), np.vstack([SALTS[: len(sides)], [0, 0]])
        # Lowering the highest power keeps two or three variables near the diagonal, which saves a dimension.
        highest_first = len(sides) <= 3 and max(sides) <= 2 * min(sides)
        for capacity in CAPACITIES:
            if box <= 2 * capacity:  # an index's place in the box is then a perfect hash
                bits = box.bit_length()
                salts[:-1, 0] = np.cumprod([1, *sides[:-1]]) << (64 - bits)
            else:
                bits = capacity.bit_length() - 2
            done, *trace = _trace(indices, self._entries != 0, salts, bits, depth, capacity, highest_first)
            if done:
                self._roots, self._order, self._nodes, self._children, self._steps = trace
                return
        raise OutOfReach(
            f"The exact moments need more than {capacity:,} steps or {capacity // 3:,} intermediate values. "
            "Lower the degree or the number of variables in a term, or estimate with 'mc' or 'qmc'."
        )

    def rounded(self) -> Wide:
        """Return the moments in floating point, each with a bound on its error."""
        trace = self._order, self._nodes, self._children, self._steps
        return Wide(*_run(*trace, *np.frexp(self._entries), HALVES))[self._roots]

    def exact(self) -> list[Fraction]:
        """Return the moments with no rounding at all."""
        entries, shifts, bits = self._whole_entries()
        firsts, lasts, pivots, degrees = self._nodes.T.astype(np.int32)
        counts = lasts - firsts
        if len(self._children) * int(degrees.max()) * bits * bits > MAX_EXACT_WORK:
            raise OutOfReach(
                "The terms cancel beyond the precision of floats, and there are too many to redo exactly. "
                "Lower the degree, or choose variables that are less strongly correlated."
            )
        owners = np.repeat(np.arange(len(counts), dtype=np.int32), counts)
        by_degree = np.argsort(degrees[owners], kind="stable")
        levels = np.split(by_degree, np.flatnonzero(np.diff(degrees[owners][by_degree])) + 1)
        values, spent = np.zeros(len(counts), object), np.ones(len(counts), bool)
        values[ONE], spent[self._roots] = 1, False
        for number, level in enumerate(levels):
            partners, repeats = self._steps[level].T
            weights = entries[pivots[owners[level]], partners] * repeats.astype(object)
            np.add.at(values, owners[level], weights * values[self._children[level]])
            if number >= 2:  # a step reaches back two degrees at most
                old = owners[levels[number - 2]]
                values[old[spent[old]]] = 0
        powers = (self._indices @ shifts).tolist()
        return [
            Fraction(value << power) if power >= 0 else Fraction(value, 1 << -power)
            for value, power in zip(values[self._roots], powers, strict=True)
        ]

    def _whole_entries(self) -> tuple[np.ndarray, np.ndarray, int]:
        """Return B and γ as whole numbers, once variable j is measured in units of 2^shifts[j]."""
        sizes = np.append(np.frexp(self._normal.units)[1], 0).astype(np.int64)
        mantissas, exponents = np.frexp(self._entries)
        places = np.where(mantissas != 0, exponents - 53 - sizes[:-1, None] - sizes, 0)
        orders = np.append(np.full(len(places), 2), 1)  # a covariance holds two units, a mean one
        bits = math.ceil((-places / orders).max())
        whole = (mantissas * 2.0**53).astype(np.int64).astype(object) << (places + bits * orders).astype(object)
        return whole, sizes[:-1] - bits, bits


@kernel
def _trace(
    indices: Array, linked: Array, salts: Array, bits: int, depth: int, capacity: int, highest_first: bool
) -> tuple:
    """Search depth first from each index. An index is known by two linear hashes, so none is stored.

    A node is (first step, last step + 1, pivot i, degree). A step has a child and (partner j, J_j), and
    partner N is the mean. Indices are unsigned to spare numba's checks for negative ones.
    """
    size, limit, mask = len(linked), capacity // 3, (1 << bits) - 1
    table = np.zeros(1 << bits, np.uint32)
    keys, nodes = np.empty((limit, 2), np.int64), np.empty((limit, 4), np.uint32)
    children, steps = np.empty(capacity, np.uint32), np.empty((capacity, 2), np.uint16)
    roots, order = np.zeros(len(indices), np.uint32), np.empty(limit, np.uint32)
    path, index = np.empty((depth + 1, 2), np.uint32), np.ones(size + 1, np.int64)
    centred = not linked[:, size].any()
    keys[:2], nodes[:2], table[0], known, used, finished = 0, 0, ONE, 2, 0, 0

    def find(key: int, check: int) -> np.uint32:
        slot = u32((key >> (64 - bits)) & mask)
        while table[slot] and (keys[table[slot], 0] != key or keys[table[slot], 1] != check):
            slot = u32((slot + 1) & mask)
        return slot

    for target in range(len(indices)):
        key = check = degree = 0
        for axis in range(size):
            index[axis] = power = indices[target, axis]
            key, check, degree = key + power * salts[axis, 0], check + power * salts[axis, 1], degree + power
        if centred and degree % 2:
            continue
        slot = find(key, check)
        roots[target], top, i = table[slot] if table[slot] else known, 0, u32(0)
        while top >= 0 and not table[slot]:  # open a node for `index`, whose pivot is taken out meanwhile
            if known == limit or used + size + 1 > capacity:
                return False, roots, order, nodes, children, steps
            node, step = u32(known), u32(used)
            if highest_first:
                i = u32(index[:size].argmax())
            while index[i] == 0:
                i = u32(i + 1)
            index[i], index[size] = index[i] - 1, 1
            j = u32(0) if highest_first else i
            while j <= size:
                if index[j] and linked[i, j]:
                    steps[u32(used), 0], steps[u32(used), 1], used = j, index[j], used + 1
                j = u32(j + 1)
            table[slot], keys[node, 0], keys[node, 1], known = node, key, check, known + 1
            nodes[node, 0], nodes[node, 1], nodes[node, 2], nodes[node, 3] = step, used, i, degree
            while top >= 0:  # take steps until one leads to an unknown index
                i = nodes[node, 2]
                if step == nodes[node, 1]:
                    order[u32(finished)], finished, top = node, finished + 1, top - 1
                    index[i] += 1
                    if top >= 0:
                        node, step = path[u32(top), 0], path[u32(top), 1]
                        index[steps[u32(step - 1), 0]] += 1
                    continue
                j = steps[step, 0]
                key, check = (keys[node, 0] - salts[i, 0] - salts[j, 0], keys[node, 1] - salts[i, 1] - salts[j, 1])
                slot = find(key, check)
                children[step], step = table[slot] if table[slot] else known, u32(step + 1)
                if not table[slot]:
                    path[u32(top), 0], path[u32(top), 1], top = node, step, top + 1
                    index[j], degree = index[j] - 1, nodes[node, 3] - 1 - (j < size)
                    break
    return True, roots, order[:finished], nodes[:known], children[:used], steps[:used]


@kernel
def _run(
    order: Array, nodes: Array, children: Array, steps: Array, mantissas: Array, exponents: Array, halves: Array
) -> tuple[Array, Array, Array]:
    """Return each node's mantissa, exponent and error bound."""
    lowest = -(2**30)
    values, errors, powers = np.empty(len(nodes)), np.empty(len(nodes)), np.empty(len(nodes), np.int64)
    values[ZERO], powers[ZERO], values[ONE], powers[ONE], errors[:2] = 0.0, lowest, 1.0, 0, 0.0
    for node in order:
        first, last, i = nodes[node, 0], nodes[node, 1], nodes[node, 2]
        top, value, error, size, step = lowest, 0.0, 0.0, 0.0, first
        while step < last:
            child, j = children[step], steps[step, 0]
            power = powers[child] + exponents[i, j]
            if power > top:
                shrink = halves[u32(min(power - top, 800))]
                top, value, error, size = power, value * shrink, error * shrink, size * shrink
            weight = mantissas[i, j] * steps[step, 1] * halves[u32(min(top - power, 800))]
            value += weight * values[child]
            size += abs(weight * values[child])
            error, step = error + abs(weight) * errors[child], u32(step + 1)
        error += (last - first + 1) * size * ROUNDING / 2
        if not 2.0**-60 < abs(value) + error < 2.0**60:
            shift = math.frexp(abs(value) + error)[1]
            value, error, top = (math.ldexp(value, -shift), math.ldexp(error, -shift), top + shift if error else lowest)
        values[node], errors[node], powers[node] = value, error, top
    return values, powers, errors
