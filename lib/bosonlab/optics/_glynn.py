"""Kernels that walk Glynn's formula in Gray-code order: permanents, and the minors behind sampling.

Per(A) = 2^(1−n) · Σ_x Π_j x_j · Π_i (Ax)_i, over x in {±1}^n with one sign fixed.
"""

import math

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from bosonlab._threads import Array, kernel
from bosonlab.optics._lanes import inner, lane_sum, load, packs, store

LANES = 8
_LANE_SIGNS = 1.0 - 2 * (np.arange(LANES) >> np.arange(3)[:, None] & 1)
# Row r: the product of the first r lane signs, and 0 in the lanes that r signs do not need.
_LANE_WEIGHTS = np.array([_LANE_SIGNS[:r].prod(axis=0) * (np.arange(LANES) < 2**r) for r in range(4)])
_WALK = 12  # signs walked before the row sums are made afresh, so that rounding cannot build up


@kernel
def _walk(sums: Array, steps: Array, rows: int, signs: int, out: Array) -> None:
    """Sum Π x · Π_i sums[i] over all settings of `signs` signs, into out[signs].

    `sums` starts at x = 1, and steps[(2j + b)·rows + i] is what turning sign j to (−1)^b adds to sums[i].
    out[j] gets the part of the sum where x_j = −1: the running total when that began, from when it ended.
    """
    for j in range(signs + 1):
        store(out, j, 0.0)
    total = load(out, 0)
    for count in range(1 << max(signs - 1, 0)):  # each turn does both values of sign 0, from one load of the sums
        j = trailing_zeros(count) + 1 if count else 0
        negative = 1 - (count >> j & 1)
        step = (2 * j + negative) * rows
        if count:
            store(out, j, load(out, j) + total * (1.0 - 2 * negative))
            store(sums, 0, load(sums, 0) + load(steps, step))
        plus = load(sums, 0)
        minus = plus + load(steps, rows)
        for i in range(1, rows):
            row = load(sums, i)
            if count:
                row += load(steps, step + i)
                store(sums, i, row)
            plus *= row
            minus *= row + load(steps, rows + i)
        sign = 1.0 - 2 * (count & 1)
        store(out, 0, load(out, 0) - minus * sign)
        total += (plus - minus if signs else plus) * sign
    if signs > 1:
        store(out, signs - 1, load(out, signs - 1) + total)  # the walk ends with only this sign negative
    store(out, signs, total)


@kernel
def _balance(flat: Array, n: int) -> int:
    """Scale rows, then columns, by powers of two to about size 1, or small ones would drown in rounding."""
    exponent = 0
    for across, along in ((n, 1), (1, n)):
        for line in range(n):
            size = 0.0
            for entry in range(n):
                value = flat[np.uint64(line * across + entry * along)]
                size += abs(value.real) + abs(value.imag)
            if not n / 8 < size < 2 * n:
                shift = max(math.frexp(size / n)[1], -1000)
                exponent, factor = exponent + shift, math.ldexp(1.0, -shift)
                for entry in range(n):
                    flat[line * across + entry * along] *= factor
    return exponent


@kernel
def permanent_share(matrix: Array, share: int, shares: int) -> complex:
    """Return one of `shares` parts of a permanent. The lanes span three signs."""
    n, u = len(matrix), np.uint64  # unsigned indices spare the check for negative ones
    across = min(n - 1, 3)
    walked = min(n - 1 - across, _WALK)
    steps, sums = np.empty(3 * n * n, matrix.dtype), packs(n + walked + 1, matrix)
    flat, totals = steps[2 * n * n :], sums[n:]  # sign j goes with row j of `flat`, as Per(A) = Per(Aᵀ)
    for j in range(n):
        for i in range(n):
            flat[u(j * n + i)] = matrix[u(j), u(i)]
    exponent = _balance(flat, n) + 1 - n
    for i in range(n):
        steps[u(n + i)] = 0
        for j in range(walked):
            entry = flat[u((across + j) * n + i)]
            steps[u(2 * j * n + i)], steps[u((2 * j + 1) * n + i)] = entry + entry, -entry - entry
    value = flat[0] * 0
    for outer in range(share, 1 << (n - 1 - across - walked), shares):
        sign = 1.0
        for j in range(n - 1 - across - walked):
            sign *= 1 - 2 * (outer >> j & 1)
        for i in range(n):
            fixed = flat[u((n - 1) * n + i)]
            for j in range(across, n - 1):
                fixed += -flat[u(j * n + i)] if outer << walked >> (j - across) & 1 else flat[u(j * n + i)]
            store(sums, i, fixed)
            for j in range(across):
                store(sums, i, load(sums, i) + load(_LANE_SIGNS, j) * load(flat, j * n + i))
        _walk(sums, steps, n, walked, totals)
        value += sign * lane_sum(load(totals, walked) * load(_LANE_WEIGHTS, across))
    return value * math.ldexp(1.0, exponent // 2) * math.ldexp(1.0, exponent - exponent // 2)


@kernel
def each_permanent(stack: Array, out: Array) -> None:
    for index in range(len(stack)):
        out[index] = permanent_share(stack[index], 0, 1)


@kernel
def wrapped_permanent(matrix: Array) -> int:
    """Return an integer matrix's permanent modulo 2^64, by Ryser's formula, which needs no division."""
    n, total = len(matrix), 0
    sums = np.zeros(n, np.int64)
    for count in range(1, 1 << n):
        row = trailing_zeros(count)
        direction, product = 1 - 2 * (count >> (row + 1) & 1), 1 - 2 * ((count + n) & 1)
        for j in range(n):
            sums[j] += direction * matrix[row, j]
            product *= sums[j]
        total += product
    return total


@kernel
def _first_above(values: Array, line: int, share: float) -> int:
    """Return the first row where the cumulative sum in column `line` passes `share` of its total."""
    threshold = share * values[-1, line]
    low, span = 0, len(values)
    while span > 1:
        half = span >> 1
        low += half * (values[low + half - 1, line] <= threshold)
        span -= half
    return low


@kernel
def _gather_minors(V: Array, modes: Array, inputs: Array, r: int, sums: Array, steps: Array) -> None:
    """Set up the walk that gives all r + 1 minors of the r modes so far against r + 1 photons."""
    for i in range(r):
        store(sums, i, 0.0)
        for j in range(r + 1):
            at = 2 * j * r + i
            for lane in range(LANES):
                entry = V[modes[lane, i], inputs[lane, j]]
                steps[at, 0, lane], steps[at, 1, lane] = entry.real, entry.imag
    for i in range(r):
        for j in range(r + 1):
            entries = load(steps, 2 * j * r + i)
            store(sums, i, load(sums, i) + entries)
            store(steps, 2 * j * r + i, entries * 2.0)
            store(steps, (2 * j + 1) * r + i, entries * -2.0)


@kernel
def sample_shots(
    V: Array, alone: Array, entered: Array, survivors: Array, together: Array, order: Array, draws: Array, out: Array
) -> None:
    """Clifford and Clifford's algorithm B, one shot to a lane, taking the shots in `order`.

    The photons, which enter the columns `entered`, are shuffled. In shot s the first survivors[s] arrive, and
    the first together[s] interfere. `alone` holds the cumulative sums of |V|² down each column.
    """
    (mode_count, columns), (shots, photons) = V.shape, out.shape
    most = together[order[-1]]
    sums, minors, steps = packs(most, V), packs(most, V), packs(2 * most * most, V)
    weights, cumulative = packs(columns, V), packs(mode_count, alone)
    inputs, modes = np.zeros((LANES, photons), np.uint32), np.zeros((LANES, photons), np.uint32)
    for start in range(0, shots, LANES):
        lanes = min(LANES, shots - start)
        for lane in range(lanes):
            shot = order[start + lane]
            for r in range(photons):
                other = int(draws[0, shot, r] * (r + 1))
                inputs[lane, r] = inputs[lane, other]
                inputs[lane, other] = entered[r]
            for r in range(survivors[shot]):
                if r == 0 or r >= together[shot]:
                    modes[lane, r] = _first_above(alone, np.int64(inputs[lane, r]), draws[1, shot, r])
        for r in range(1, together[order[start + lanes - 1]]):
            _gather_minors(V, modes, inputs, r, sums, steps)
            _walk(sums, steps, r, r, minors)
            for column in range(columns):
                store(weights, column, 0.0)
            for j in range(r + 1):
                if j < r:
                    store(minors, j, load(minors, r) - load(minors, j) * 2.0)
                for lane in range(LANES):
                    weights[inputs[lane, j], 0, lane] += minors[j, 0, lane]
                    weights[inputs[lane, j], 1, lane] += minors[j, 1, lane]
            store(cumulative, 0, 0.0)
            running = load(cumulative, 0)
            for mode in range(mode_count):
                amplitude = load(weights, 0) * V[mode, 0]
                for column in range(1, columns):
                    amplitude += load(weights, column) * V[mode, column]
                running += inner(amplitude, amplitude)
                store(cumulative, mode, running)
            for lane in range(lanes):
                shot = order[start + lane]
                if r < together[shot]:
                    modes[lane, r] = _first_above(cumulative, lane, draws[1, shot, r])
        for lane in range(lanes):
            shot = order[start + lane]
            for r in range(photons):
                mode = int(modes[lane, r]) if r < survivors[shot] else -1
                for i in range(r):  # an insertion sort without branches
                    out[shot, i], mode = min(out[shot, i], mode), max(out[shot, i], mode)
                out[shot, r] = mode
