"""Photon patterns from a Gaussian boson sampler, by the chain rule of Bulmer et al. (2022).

First every mode is given a quadrature measurement. Then, a mode at a time, that result is dropped and a
count is drawn in its place. Bulmer et al. measure both quadratures; measuring one keeps every number real.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from bosonlab import _checks
from bosonlab._threads import Array, kernel, slices, spread
from bosonlab.gaussian.normal import hermitian, mean_vector, real_matrix
from bosonlab.gaussian.program import GBSProgram

MAX_MODES = 200
MAX_PHOTONS = 1000
MAX_COUNTS = 200_000_000  # shots × modes
MAX_EARLIER = 140  # photons outside the brightest mode
SAFE_EARLIER = 20  # past this many, rounding is checked
NUDGE = 1 - 2.0**-51
MAX_TABLE = 2**25  # amplitudes in one layer of a shot's table


@dataclass(frozen=True, eq=False, repr=False)
class GBSSamples:
    """`counts` (shots, modes). A shot past `max_photons` is marked in `overflow` and has counts of −1.

    Overflows are never redrawn: they belong in the denominator of any frequency.
    """

    counts: np.ndarray
    overflow: np.ndarray
    program: GBSProgram
    max_photons: int

    def __repr__(self) -> str:
        return (
            f"GBSSamples({len(self.counts):,} shots of {self.program.modes} modes, "
            f"{self.overflow.sum():,} with more than {self.max_photons} photons)"
        )


def sample_gbs(
    B: ArrayLike | GBSProgram,
    shots: int,
    mean: ArrayLike | None = None,
    max_photons: int = 40,
    *,
    rng: _checks.Seed = None,
) -> GBSSamples:
    """Draw photon counts I with probability d·M(I)²/I!, M being the loop hafnian of `B` and `mean`.

    `B` is real and symmetric with eigenvalues inside (−1, 1), or is a problem's `program()`.
    A shot with counts I costs about Π(I_j + 1) operations.

    >>> counts = sample_gbs([[0, 0.5], [0.5, 0]], 1000, rng=0).counts
    >>> bool((counts[:, 0] == counts[:, 1]).all())
    True
    """
    if not isinstance(B, GBSProgram):
        matrix = hermitian("B", real_matrix("B", B))
        B = GBSProgram.encoding(matrix, mean_vector(mean, len(matrix)), np.ones(len(matrix)))
    elif mean is not None:
        raise ValueError("mean must be None when B is a program, which holds its own displacement.")
    modes = _checks.whole("The number of modes", B.modes, 1, MAX_MODES)
    shots = _checks.whole("shots", shots, 0, MAX_COUNTS // modes)
    cap = _checks.whole("max_photons", max_photons, 0, MAX_PHOTONS)
    order = np.argsort(B.mode_photons, kind="stable")  # the last mode's photons cost nothing
    states, loops = _conditioned(B.matrix[np.ix_(order, order)]), B.loops[order]
    mixing, centre = B.interferometer[order] * np.exp(B.squeezing), 2 * B.displacement[order]
    counts, roots = np.empty((shots, modes), np.int32), np.sqrt(np.arange(cap + 3.0))
    pieces = slices(shots, max(64, 16384 // modes**2))
    seeds = _checks.generator(rng).integers(2**63, size=len(pieces))

    def draw(number: int) -> float:
        """Draw one piece. Return about how many of its shots would change under other rounding."""
        random, shape = np.random.default_rng(seeds[number]), counts[pieces[number]].shape
        quadratures, uniforms = centre + random.standard_normal(shape) @ mixing.T, random.random(shape)
        rows, marks, photons = _draw(states, loops, quadratures, uniforms, cap, roots)
        if photons:
            raise ValueError(
                f"A shot with {photons} or more photons is too costly to simulate in {modes} modes. Lower "
                f"max_photons below {photons} (25 always fits in memory), and such shots become overflows."
            )
        counts[pieces[number], order] = rows
        if not (bright := marks != 0).any():
            return 0.0
        again = _draw(states * NUDGE, loops * NUDGE, quadratures[bright], uniforms[bright], cap, roots)[1]
        return np.fmin(abs(again - marks[bright]), 1).sum()

    if sum(spread(draw, range(len(pieces)))) > 0.5:
        raise ValueError(
            "Rounding would spoil the brightest shots of this state. Lower max_photons "
            f"({SAFE_EARLIER} is always safe), and they are reported as overflows."
        )
    return GBSSamples(counts, counts[:, 0] < 0, B, cap)


def _conditioned(matrix: np.ndarray) -> np.ndarray:
    """Return, for each k, the matrix of modes 0..k once the later modes' quadratures are measured."""
    states = np.empty((len(matrix), *matrix.shape))
    for k in reversed(range(len(matrix))):
        states[k] = matrix
        matrix = matrix - np.outer(matrix[k], matrix[k]) / (1 + matrix[k, k])
    return states


@kernel
def _draw(
    states: Array, loops: Array, quadratures: Array, uniforms: Array, cap: int, roots: Array
) -> tuple[Array, Array, int]:
    """Return counts, a checksum for each bright shot, and the photons of any shot that passes a limit."""
    modes, counts, marks = len(loops), np.empty(uniforms.shape, np.int32), np.zeros(len(uniforms))
    shifted, lit = np.empty((modes, modes)), np.empty(modes, np.int64)
    factor, scratch = np.empty(cap + 1), np.empty((2, cap + 3))
    table, degrees = np.empty((3, 64)), np.empty(64, np.uint8)
    for shot in range(len(counts)):
        pattern = counts[shot]
        for j in range(modes):
            shifted[modes - 1, j] = loops[j]
        for k in range(modes - 1, 0, -1):
            push = (quadratures[shot, k] - shifted[k, k]) / (1 + states[k, k, k])
            for j in range(k):
                shifted[k - 1, j] = shifted[k, j] + states[k, k, j] * push
        photons, occupied, size = 0, 0, 1.0
        for k in range(modes):
            if size > MAX_TABLE or photons > MAX_EARLIER:
                return counts, marks, photons
            if size > len(degrees):
                table, degrees = np.empty((3, int(size))), np.empty(int(size), np.uint8)
            _factor(states[k], shifted[k], k, pattern, lit[:occupied], roots, table, degrees, factor[: photons + 1])
            b, g = states[k, k, k], shifted[k, k]
            pattern[k], rest, size_of_state = _count(
                factor[: photons + 1], b, g, uniforms[shot, k], cap - photons, roots, scratch
            )
            if photons > SAFE_EARLIER:
                marks[shot] += rest + math.log(size_of_state)
            if pattern[k] < 0:
                pattern[:] = -1
                break
            if pattern[k]:  # keep the lit modes in order of their counts
                place = occupied
                while place and pattern[lit[place - 1]] > pattern[k]:
                    lit[place], place = lit[place - 1], place - 1
                lit[place], occupied, photons, size = k, occupied + 1, photons + pattern[k], 1.0
                for j in range(occupied - 1):
                    size *= pattern[lit[j]] + 1
    return counts, marks, 0


@kernel
def _factor(
    matrix: Array,
    loops: Array,
    k: int,
    pattern: Array,
    lit: Array,
    roots: Array,
    table: Array,
    degrees: Array,
    factor: Array,
) -> None:
    """Fill `factor` with the polynomial P for which mode k's state is P(a†)·exp(½·b·a†² + g·a†)|0⟩.

    P(z) is the loop hafnian of the earlier counts with loops + z·matrix[k]. Row 0 of `table` grows, an axis
    a lit mode, into the amplitudes of all smaller patterns, and row 2 into their weights in P. Of the last
    axis only two layers are kept, in rows 0 and 1.
    """
    factor[:] = 0.0
    factor[0] = len(lit) == 0
    table[0, 0], table[2, 0], degrees[0], size = 1.0, 1.0, 0, 1
    for axis in range(len(lit)):
        mode, last = lit[axis], axis == len(lit) - 1
        top = pattern[mode]
        for m in range(top + 1):
            layer = table[m % 2, :size] if last else table[0, m * size : (m + 1) * size]
            if m:
                below = table[1 - m % 2, :size] if last else table[0, (m - 1) * size : m * size]
                lower = below if m == 1 else layer if last else table[0, (m - 2) * size : (m - 1) * size]
                loop, pair = loops[mode] / roots[m], matrix[mode, mode] * roots[m - 1] / roots[m]
                for cell in range(size):
                    layer[cell] = loop * below[cell] + pair * lower[cell]
                stride = 1
                for other in lit[:axis]:
                    block = stride * (pattern[other] + 1)
                    for count in range(1, pattern[other] + 1):
                        link = matrix[mode, other] * roots[count] / roots[m]
                        _add_shifted(layer, below, link, count * stride, stride, block)
                    stride = block
            if last:
                weight = _weight(matrix[k, mode], top, m, roots)
                for cell in range(size):
                    factor[degrees[cell] + top - m] += weight * table[2, cell] * layer[cell]
        if not last:
            for m in range(top, -1, -1):
                weight = _weight(matrix[k, mode], top, m, roots)
                for cell in range(size):
                    table[2, m * size + cell] = table[2, cell] * weight
                    degrees[m * size + cell] = degrees[cell] + top - m
            size *= top + 1


@kernel
def _add_shifted(layer: Array, below: Array, link: float, start: int, stride: int, block: int) -> None:
    """In each block, add link × the run of `below` before `start` to the run of `layer` at `start`."""
    back = np.uint64(stride)  # unsigned indices spare the check for negative ones, so the loop vectorises
    for first in range(start, len(layer), block):
        for cell in range(np.uint64(first), np.uint64(first + stride)):
            layer[cell] += link * below[cell - back]


@kernel
def _weight(link: float, top: int, kept: int, roots: Array) -> float:
    """The weight of pairing all but `kept` of a mode's `top` photons with the new mode."""
    weight = 1.0
    for paired in range(1, top - kept + 1):
        weight *= link * roots[top - paired + 1] / paired
    return weight


@kernel
def _count(
    factor: Array, b: float, g: float, uniform: float, room: int, roots: Array, scratch: Array
) -> tuple[int, float, float]:
    """Draw the photon count of P(a†)·exp(½·b·a†² + g·a†)|0⟩, or −1 if it passes `room`.

    Also return what is left of `uniform`, and the size of the state.
    The norm is exact, not summed to a cut-off: in the Gaussian's own frame a† is shift + cosh·c† + sinh·c.
    """
    degree, cosh, shift = len(factor) - 1, 1 / math.sqrt(1 - b * b), g / (1 - b)
    state, gaussian = scratch[0], scratch[1]
    state[: degree + 2] = 0.0
    for done in range(degree + 1):
        previous = 0.0
        for n in range(done + 1):
            raised = shift * state[n] + cosh * (roots[n] * previous + b * roots[n + 1] * state[n + 1])
            previous, state[n] = state[n], raised
        state[0] += factor[degree - done]
    largest, norm = 1e-300, 0.0
    for n in range(degree + 1):
        largest = max(largest, abs(state[n]))
    for n in range(degree + 1):
        norm += (state[n] / largest) ** 2
    gaussian[0], left = math.exp(-g * shift / 2) / math.sqrt(cosh), uniform * norm
    for n in range(room + 1):
        amplitude, ladder = 0.0, 1.0
        for d in range(min(n, degree) + 1):
            amplitude += factor[d] * ladder * gaussian[n - d]
            ladder *= roots[n - d]
        left -= (amplitude / largest) ** 2
        if left < 0:
            return n, left / norm, largest
        gaussian[n + 1] = (g * gaussian[n] + b * roots[n] * gaussian[max(n - 1, 0)]) / roots[n + 1]
    return -1, left / norm, largest
