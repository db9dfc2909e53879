"""Gaussian moments M(I) = E[x^I], which are loop hafnians, by Wick's recurrence.

With J = I − e_i:  M(I) = γ_i·M(J) + Σ_j B_ij·J_j·M(J − e_j).

The recurrence is traced once, visiting only the indices that the wanted moments need. The trace is then run
in floats with a bound on their rounding, and again in whole numbers if cancellation has eaten the digits.
"""

import math
from fractions import Fraction

import numpy as np

from bosonlab._threads import kernel
from bosonlab.gaussian.normal import Normal
from bosonlab.gaussian.wide import ROUNDING, Wide

CAPACITIES = (2**12, 2**18, 2**21, 2**24)  # steps of the recurrence; the last is the limit
MAX_EXACT_WORK = 2e11  # steps × bits of a moment × bits of an entry
ZERO, ONE = 0, 1  # the nodes of an odd central moment, and of M(0)
HALVES = 0.5 ** np.arange(901)


class OutOfReach(ValueError):
    """The exact calculation would pass a limit of time or memory."""


class Recurrence:
    """The steps that lead to the moment of each row of `indices`."""

    def __init__(self, indices: np.ndarray, normal: Normal) -> None:
        self._normal, self._indices = normal, indices
        self._entries = np.column_stack([normal.cov, normal.mean])
        salts = np.random.default_rng(0).integers(-(2**63), 2**63, (len(normal.cov) + 1, 2))
        salts[-1] = 0
        indices = np.ascontiguousarray(indices, np.int16)
        depth = int(indices.sum(axis=1).max(initial=0))
        for capacity in CAPACITIES:
            done, *trace = _trace(indices, self._entries != 0, salts, depth, capacity)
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
        _, counts, pivots, degrees = self._nodes.T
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
        whole = (mantissas * 2.0**53).astype(np.int64).astype(object) << (places + bits * orders).astype(
            object
        )
        return whole, sizes[:-1] - bits, bits


@kernel
def _trace(indices, linked, salts, depth, capacity):  # type: ignore[no-untyped-def]
    """Search depth first from each index. An index is known by a 128-bit hash, so none is stored.

    A node is (first step, steps, pivot i, degree). A step has a child and (partner j, J_j).
    Partner N is the mean.
    """
    size, limit, bits = len(linked), capacity // 3, 1
    while 1 << bits < capacity // 2:
        bits += 1
    table = np.zeros(1 << bits, np.int32)
    keys, nodes = np.empty((limit, 2), np.int64), np.empty((limit, 4), np.int32)
    children, steps = np.empty(capacity, np.int32), np.empty((capacity, 2), np.int16)
    roots, order = np.zeros(len(indices), np.int32), np.empty(limit, np.int32)
    path, index = np.empty((depth + 1, 2), np.int64), np.zeros(size + 1, np.int64)
    centred = not linked[:, size].any()
    for node in range(2):
        keys[node, 0] = keys[node, 1] = nodes[node, 0] = nodes[node, 1] = nodes[node, 2] = nodes[node, 3] = 0
    table[0], known, used, finished = ONE, 2, 0, 0
    for target in range(len(indices)):
        key = check = degree = 0
        for j in range(size):
            index[j] = indices[target, j]
            key, check, degree = (
                key + index[j] * salts[j, 0],
                check + index[j] * salts[j, 1],
                degree + index[j],
            )
        if centred and degree % 2:
            continue
        top, step, i, j = -1, 0, 0, 0
        while True:
            slot = (key >> (64 - bits)) & (len(table) - 1)
            while table[slot] and (keys[table[slot], 0] != key or keys[table[slot], 1] != check):
                slot = (slot + 1) & (len(table) - 1)
            node, new = table[slot], table[slot] == 0
            if new:
                if known == limit or used + size + 1 > capacity:
                    return False, roots, order, nodes, children, steps
                node, known, first = known, known + 1, used
                if top >= 0 and j < size:
                    index[j] -= 1
                while index[i] == 0:
                    i += 1
                index[i] -= 1
                index[size] = 1
                for j in range(i, size + 1):
                    steps[used, 0], steps[used, 1] = j, index[j]
                    used += linked[i, j] & (index[j] > 0)
                table[slot], keys[node, 0], keys[node, 1] = node, key, check
                nodes[node, 0], nodes[node, 1], nodes[node, 2], nodes[node, 3] = (
                    first,
                    used - first,
                    i,
                    degree,
                )
            if top < 0:
                roots[target] = node
            else:
                children[step] = node
            if new:
                top += 1
                path[top, 0], path[top, 1] = node, nodes[node, 0]
            while top >= 0 and path[top, 1] == nodes[path[top, 0], 0] + nodes[path[top, 0], 1]:
                order[finished] = path[top, 0]
                index[nodes[path[top, 0], 2]] += 1
                finished, top = finished + 1, top - 1
                if top >= 0:
                    index[steps[path[top, 1] - 1, 0]] += 1
            if top < 0:
                break
            parent, step = path[top, 0], path[top, 1]
            path[top, 1] += 1
            i, j = nodes[parent, 2], steps[step, 0]
            key = keys[parent, 0] - salts[i, 0] - salts[j, 0]
            check = keys[parent, 1] - salts[i, 1] - salts[j, 1]
            degree = nodes[parent, 3] - 1 - (j < size)
    return True, roots, order[:finished], nodes[:known], children[:used], steps[:used]


@kernel
def _run(order, nodes, children, steps, mantissas, exponents, halves):  # type: ignore[no-untyped-def]
    """Return each node's mantissa, exponent and error bound."""
    lowest = -(2**30)
    values, errors, powers = np.zeros(len(nodes)), np.zeros(len(nodes)), np.full(len(nodes), lowest)
    values[ONE], powers[ONE] = 1.0, 0
    for node in order:
        first, count, i = nodes[node, 0], nodes[node, 1], nodes[node, 2]
        top, value, error, size = lowest, 0.0, 0.0, 0.0
        for step in range(first, first + count):
            top = max(top, powers[children[step]] + exponents[i, steps[step, 0]])
        for step in range(first, first + count):
            child, j = children[step], steps[step, 0]
            weight = (
                mantissas[i, j] * steps[step, 1] * halves[min(top - powers[child] - exponents[i, j], 900)]
            )
            value += weight * values[child]
            size += abs(weight * values[child])
            error += abs(weight) * errors[child]
        error += (count + 1) * size * ROUNDING / 2
        if error > 0:
            mantissa, shift = math.frexp(abs(value) + error)
            factor = mantissa / (abs(value) + error)
            values[node], errors[node], powers[node] = value * factor, error * factor, top + shift
    return values, powers, errors
