"""Parity words on a table's bits, and the parities of its rows, by popcount."""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np
from numba.extending import intrinsic

from bosonlab._threads import kernel, slices, spread


@dataclass(frozen=True, eq=False)
class Words:
    """Distinct words on `width` bits, each with its share of the loss. Word i is bits[starts[i]:starts[i + 1]]."""

    starts: np.ndarray
    bits: np.ndarray
    shares: np.ndarray
    width: int

    @classmethod
    def merged(cls, owners: np.ndarray, bits: np.ndarray, count: int, width: int) -> "Words":
        """Gather `count` drawn words, in which word owners[i] (ascending) holds bits[i], and merge the repeats."""
        keys = np.zeros(count, np.uint64)
        np.add.at(keys, owners, bit_keys(width)[bits])
        _, firsts, repeats = np.unique(keys, return_index=True, return_counts=True)
        copies = np.zeros(count)
        copies[firsts] = repeats
        lengths = np.bincount(owners, minlength=count)[copies > 0]
        return cls(np.append(0, np.cumsum(lengths)), bits[copies[owners] > 0], copies[copies > 0] / count, width)

    @classmethod
    def single_bits(cls, width: int) -> "Words":
        """Every word of weight one."""
        return cls(np.arange(width + 1), np.arange(width), np.full(width, 1 / width), width)

    def __len__(self) -> int:
        return len(self.shares)

    @cached_property
    def owners(self) -> np.ndarray:
        """The word that each entry of `bits` belongs to."""
        return np.repeat(np.arange(len(self)), np.diff(self.starts))

    def masks(self) -> np.ndarray:
        """Return the words as (count, width) zeros and ones."""
        masks = np.zeros((len(self), self.width), np.uint8)
        masks[self.owners, self.bits] = 1
        return masks

    def odd_rows(self, rows: "SlicedRows") -> np.ndarray:
        """Return, packed as bytes, which rows share an odd number of bits with each word."""
        mixed = np.zeros((len(self), rows.columns.shape[1]), np.uint64)
        _mix(self.starts, self.bits, rows.columns, mixed)
        return mixed.view(np.uint8)

    def on_modes(self, patterns: "SlicedRows") -> np.ndarray:
        """Return the words that these become on modes with these patterns, as (count, modes) zeros and ones."""
        return np.unpackbits(self.odd_rows(patterns), axis=1, count=patterns.count, bitorder="little")

    def parities(self, rows: "SlicedRows") -> np.ndarray:
        """Return each word's mean of (−1)^(word·row)."""

        def count(piece: slice) -> np.ndarray:
            mixed = np.zeros((piece.stop - piece.start, rows.columns.shape[1]), np.uint64)
            _mix(self.starts[piece.start :], self.bits, rows.columns, mixed)
            return np.bitwise_count(mixed).sum(axis=1, dtype=np.uint32)

        odd = np.concatenate(spread(count, slices(len(self), max(1, 2**17 // rows.columns.shape[1]))))
        return 1 - 2.0 * odd / rows.count


@dataclass(frozen=True, eq=False)
class SlicedRows:
    """A table stored by column, 64 rows to a machine word, so that a parity is a few XORs and a popcount."""

    columns: np.ndarray
    count: int

    @classmethod
    def of(cls, rows: np.ndarray) -> "SlicedRows":
        return cls(np.hstack([pack(rows[piece].T) for piece in slices(len(rows), 1024)]), len(rows))

    @classmethod
    def of_outcomes(cls, outcomes: np.ndarray, modes: int) -> "SlicedRows":
        """The table with a bit for each mode: does it hold an odd number of photons?"""
        columns = np.zeros((modes, -(-len(outcomes) // 64)), np.uint64)
        shots = np.arange(len(outcomes), dtype=np.uint64)[:, None]
        np.bitwise_xor.at(columns, (outcomes, shots >> 6), np.uint64(1) << (shots & 63))
        return cls(columns, len(outcomes))


@cache
def bit_keys(width: int) -> np.ndarray:
    """Return a fixed random number for each bit. Their sum, modulo 2^64, is a word's fingerprint."""
    return np.random.default_rng(0).integers(2**64, size=width, dtype=np.uint64)


def pack(rows: np.ndarray) -> np.ndarray:
    """Return rows of bits as rows of uint64, least significant bit first."""
    packed = np.zeros((len(rows), -(-rows.shape[1] // 64) * 8), np.uint8)
    packed[:, : -(-rows.shape[1] // 8)] = np.packbits(np.ascontiguousarray(rows), axis=1, bitorder="little")
    return packed.view(np.uint64)


def row_keys(rows: np.ndarray) -> np.ndarray:
    """Return one sortable item for each row of bits; equal rows, and only they, get equal items."""
    packed = pack(rows)
    return (packed if packed.shape[1] == 1 else packed.view(f"V{8 * packed.shape[1]}")).ravel()


def distinct_rows(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the different rows, and how often each occurs."""
    _, firsts, counts = np.unique(row_keys(rows), return_index=True, return_counts=True)
    return rows[firsts], counts


def copied_share(rows: np.ndarray, known: np.ndarray) -> float:
    """Return the share of `rows` that are among `known`, the sorted keys of other rows."""
    keys = row_keys(rows)
    return float((known[np.searchsorted(known, keys) % len(known)] == keys).mean())


def all_rows(width: int) -> np.ndarray:
    """Return every string of `width` bits, in order, most significant bit first."""
    numbers = np.arange(2**width, dtype=">u4").view(np.uint8).reshape(-1, 4)
    return np.unpackbits(numbers, axis=1)[:, 32 - width :]


def row_numbers(rows: np.ndarray) -> np.ndarray:
    """Return each row's place in `all_rows`."""
    return pack(rows[:, ::-1])[:, 0].astype(np.int64)


def distance_counts(first: np.ndarray, second: np.ndarray, repeats: np.ndarray) -> np.ndarray:
    """Return how many rows of `second`, each counted `repeats` times, lie at each distance from each of `first`."""
    counts = np.zeros((len(first), first.shape[1] + 1), np.int32)
    left, right = pack(first), np.ascontiguousarray(pack(second).T)
    pieces = slices(len(first), max(1, 2**22 // right.size))
    spread(lambda at: _count_distances(left[at], right, repeats.astype(np.int32), counts[at]), pieces)
    return counts


@intrinsic
def _popcount(typing: Any, number: Any) -> Any:
    return number(number), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


@kernel
def _mix(starts: np.ndarray, bits: np.ndarray, columns: np.ndarray, out: np.ndarray) -> None:
    for word in range(len(out)):
        mixed = out[word]
        for at in range(starts[word], starts[word + 1]):
            column = columns[bits[at]]
            for limb in range(len(mixed)):
                mixed[limb] ^= column[limb]


@kernel
def _count_distances(left: np.ndarray, right: np.ndarray, repeats: np.ndarray, out: np.ndarray) -> None:
    distances = np.zeros(right.shape[1], np.uint64)
    for row in range(len(left)):
        for limb in range(len(right)):
            mine = left[row, limb]
            for other in range(len(distances)):
                distances[other] += _popcount(mine ^ right[limb, other])
        for other in range(len(distances)):
            out[row, distances[other]] += repeats[other]
            distances[other] = 0
