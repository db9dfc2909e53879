"""Exact ranks of collision-free outcomes, at any size: rank(c_0 < … < c_{k−1}) = Σ C(c_i, i + 1).

A batch of large numbers is a (count, limbs) array of uint64, lowest limb first, in two's complement.
Kernels walk through Pascal's triangle a column at a time. Where modes far outnumber shots, Python's
integers compute only the binomials that are needed.
"""

import math
from typing import Any

import numpy as np

from bosonlab._threads import kernel, slices, spread

MAX_RANK_BITS = 20_000


def show(number: int) -> str:
    """Write a whole number of any size briefly."""
    return f"{number:,}" if number < 10**12 else f"about 2^{math.log2(number):.0f}"


def index_type(modes: int) -> Any:
    return np.int64 if modes < 2**63 else object


def count_within(modes: int, photons: int, limit: int) -> bool:
    """Whether C(modes, photons) ≤ limit, without working out a binomial that is far larger."""
    fewer = min(photons, modes - photons)
    if fewer > 0 and fewer * (math.log2(modes) - math.log2(fewer)) > limit.bit_length() + 1:
        return False
    return math.comb(modes, photons) <= limit


def count(modes: int, photons: int) -> int:
    """Return the number of ranks."""
    if not count_within(modes, photons, 2**MAX_RANK_BITS):
        raise ValueError(
            f"Ranks of {photons:,} photons in {show(modes)} modes pass the limit of {MAX_RANK_BITS:,} bits. "
            "Use a smaller level."
        )
    return math.comb(modes, photons)


def least_modes(photons: int, outcomes: int) -> int:
    """Return the smallest m with C(m, photons) ≥ outcomes ≥ 1."""
    product = outcomes * math.factorial(photons)
    exponent = math.log2(product) / photons
    shift = max(int(exponent) - 40, 0)
    root = (int(2 ** (exponent - shift) * (1 + 1e-9)) + 1) << shift
    while (better := ((photons - 1) * root + product // root ** (photons - 1)) // photons) < root:
        root = better
    modes = max(root + (photons - 1) // 2, photons)  # never too many, by the inequality of the means
    while math.comb(modes, photons) < outcomes:
        modes += 1
    return modes


def limbs_for(limit: int) -> int:
    """Limbs that hold every number from -limit to limit."""
    return limit.bit_length() // 64 + 1


def from_integers(values: Any, limbs: int) -> np.ndarray:
    content = b"".join(int(value).to_bytes(8 * limbs, "little", signed=True) for value in values)
    return np.frombuffer(bytearray(content), "<u8").reshape(-1, limbs)


def to_integers(numbers: np.ndarray) -> list[int]:
    return [int.from_bytes(number.tobytes(), "little") for number in numbers]


def from_bits(rows: np.ndarray, limbs: int) -> np.ndarray:
    """Read each row as a number, most significant bit first."""
    padded = np.zeros((len(rows), -(-rows.shape[1] // 64) * 64), np.uint8)
    padded[:, -rows.shape[1] :] = rows
    used = padded.shape[1] // 64
    numbers = np.zeros((len(rows), limbs), np.uint64)
    numbers[:, :used] = np.packbits(padded).view(">u8").reshape(len(rows), used)[:, ::-1]
    return numbers


def to_bits(numbers: np.ndarray, bits: int) -> np.ndarray:
    """Write each number modulo 2^bits, most significant bit first."""
    used = -(-bits // 64)
    words = np.zeros((len(numbers), used), ">u8")
    words[:, ::-1][:, : numbers.shape[1]] = numbers[:, :used]
    return np.ascontiguousarray(np.unpackbits(words.view(np.uint8)).reshape(-1, 64 * used)[:, -bits:])


def plus(numbers: np.ndarray, constant: int, where: np.ndarray | None = None) -> np.ndarray:
    """Return `numbers` with `constant` added, everywhere or under a mask."""
    total = numbers.copy()
    mask = np.ones(len(total), bool) if where is None else where
    _add_where(total, from_integers([constant], total.shape[1]), mask)
    return total


def below(numbers: np.ndarray, limit: int) -> np.ndarray:
    return plus(numbers, -limit)[:, -1] >= 2**63


def spare_bits(total: int, bits: int) -> int:
    """Bits that a rank below `total` has above its lowest `bits`."""
    return ((total - 1) >> bits).bit_length()


def draw_congruent(numbers: np.ndarray, bits: int, total: int, random: np.random.Generator) -> np.ndarray:
    """Keep each number's lowest `bits` bits and draw its spare bits. The result may pass `total`."""
    spare = from_integers([(2 ** spare_bits(total, bits) - 1) << bits], numbers.shape[1])
    return numbers | (random.integers(2**64, size=numbers.shape, dtype=np.uint64) & spare)


def rank(outcomes: np.ndarray, modes: int) -> np.ndarray:
    """Return the ranks of sorted collision-free outcomes."""
    limbs = limbs_for(count(modes, outcomes.shape[1]))
    if not (pieces := _pieces(len(outcomes), modes, outcomes.shape[1])):
        sums = (sum(math.comb(c, i + 1) for i, c in enumerate(row)) for row in outcomes.tolist())
        return from_integers(sums, limbs)
    shots, numbers = np.ascontiguousarray(outcomes, np.int64), np.zeros((len(outcomes), limbs), np.uint64)
    spread(lambda piece: _rank(shots[piece], modes, numbers[piece]), pieces)
    return numbers


def unrank(numbers: np.ndarray, modes: int, photons: int) -> np.ndarray:
    """Return the sorted outcomes that have these ranks."""
    outcomes = np.empty((len(numbers), photons), index_type(modes))
    if pieces := _pieces(len(numbers), modes, photons):
        spread(lambda piece: _unrank(numbers[piece].copy(), modes, outcomes[piece]), pieces)
        return outcomes
    for outcome, rest in zip(outcomes, to_integers(numbers), strict=True):
        for i in range(photons, 0, -1):
            outcome[i - 1] = mode = least_modes(i, rest + 1) - 1
            rest -= math.comb(mode, i)
    return outcomes


def _pieces(shots: int, modes: int, photons: int) -> list[slice]:
    """The kernels' shares of the shots; none if a column would cost more than it saves."""
    limbs = limbs_for(count(modes, photons))
    work = shots * photons * limbs
    if work < 20 or modes * limbs > min(2**24, 200 * work):
        return []
    return slices(shots, max(4096, 2 * modes))


@kernel
def _add(target: np.ndarray, row: int, source: np.ndarray, other: int, subtract: bool) -> None:
    flip = ~np.uint64(0) if subtract else np.uint64(0)
    carry = np.uint64(subtract)
    for limb in range(target.shape[1]):
        term = source[other, limb] ^ flip
        partial = target[row, limb] + term
        total = partial + carry
        carry = np.uint64((partial < term) | (total < partial))
        target[row, limb] = total


@kernel
def _add_where(numbers: np.ndarray, constant: np.ndarray, mask: np.ndarray) -> None:
    for row in range(len(numbers)):
        if mask[row]:
            _add(numbers, row, constant, np.int64(0), np.bool_(False))


@kernel
def _next_column(column: np.ndarray) -> None:
    """Turn C(j + i − 1, i) into C(j + i, i + 1), where j ≥ 1 is the row, which keeps every entry a rank."""
    for row in range(1, len(column)):
        _add(column, row, column, row - 1, np.bool_(False))


@kernel
def _rank(outcomes: np.ndarray, modes: int, numbers: np.ndarray) -> None:
    column = np.zeros((modes - outcomes.shape[1] + 1, numbers.shape[1]), np.uint64)
    column[1:, 0] = 1
    for photon in range(outcomes.shape[1]):
        _next_column(column)
        for shot in range(len(outcomes)):
            _add(numbers, shot, column, outcomes[shot, photon] - photon, np.bool_(False))


@kernel
def _unrank(numbers: np.ndarray, modes: int, outcomes: np.ndarray) -> None:
    photons = outcomes.shape[1]
    column = np.zeros((modes - photons + 1, numbers.shape[1]), np.uint64)
    column[1:, 0] = 1
    for _ in range(photons):
        _next_column(column)
    found = np.zeros(len(numbers), np.uint64)
    for photon in range(photons - 1, -1, -1):
        found[:] = 0
        span = len(column)
        while span > 1:  # every shot takes each step of the bisection in turn, with no branch
            half = np.uint64(span // 2)
            span -= span // 2
            for shot in range(len(numbers)):
                probe, fits = found[shot] + half, True
                for limb in range(numbers.shape[1]):
                    entry, rest = column[probe, limb], numbers[shot, limb]
                    fits = (entry < rest) | ((entry == rest) & fits)
                found[shot] += half * np.uint64(fits)
        for shot in range(len(numbers)):
            outcomes[shot, photon] = np.int64(found[shot]) + photon
            _add(numbers, shot, column, np.int64(found[shot]), np.bool_(True))
        for row in range(len(column) - 1, 0, -1):
            _add(column, row, column, row - 1, np.bool_(True))
