"""The parity readout (ours): each mode has a pattern, and the output is the XOR of every photon's."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from bosonlab import _checks
from bosonlab.born.readouts.base import Readout
from bosonlab.born.readouts.rows import as_rows
from bosonlab.born.words import pack

MAX_PHOTONS = 10_000
MAX_TRANSFORM_BITS = 16


@dataclass(frozen=True, eq=False, repr=False)
class Parity(Readout):
    """Reads every shot: photons that share a mode cancel in pairs, and a lost photon adds nothing."""

    kind = "parity"
    keeps_collisions = True
    rows: np.ndarray
    photons: int

    def __post_init__(self) -> None:
        rows = as_rows("patterns", self.rows)
        photons = _checks.whole("photons", self.photons, 1, min(len(rows), MAX_PHOTONS))
        self._set(rows=rows, photons=photons, modes=len(rows), bits=rows.shape[1])

    @classmethod
    def read(cls, patterns: Any, photons: int) -> "Parity":
        if not isinstance(patterns, np.ndarray | list | tuple):
            from bosonlab.born.readouts.files import read_patterns

            patterns = read_patterns(patterns)
        return cls(patterns, photons)

    @property
    def patterns(self) -> np.ndarray:
        return self.rows

    @property
    def onto(self) -> bool | None:
        if self.bits <= MAX_TRANSFORM_BITS:
            return bool(self._support.all())
        if self.listable:
            return super().onto
        return None if self._reaches(np.ones((1, self.bits), np.uint8))[0] else False

    def _read(self, shots: np.ndarray) -> np.ndarray:
        return xor_patterns(self.rows, shots)

    def _reaches(self, rows: np.ndarray) -> np.ndarray:
        """Exact for few bits or few outcomes. In general this is NP-hard: only plain failures are found."""
        if self.bits <= MAX_TRANSFORM_BITS:
            return self._support[tuple(rows.T)]
        if self.listable:
            return super()._reaches(rows)
        heaviest = np.sort(self.rows.sum(axis=1))[-self.photons :].sum()
        return (rows.sum(axis=1) <= heaviest) & ~rows[:, ~self.rows.any(axis=0)].any(axis=1)

    @cached_property
    def _support(self) -> np.ndarray:
        """Which rows can come out, with an axis for each bit: an XOR convolution for each photon."""
        single = np.zeros((2,) * self.bits, bool)
        single[tuple(self.rows.T)] = True
        spectrum, support = np.fft.fftn(single), single
        for _ in range(min(self.photons, 2 * self.bits + self.photons % 2) - 1):  # after that it alternates
            support = np.fft.ifftn(np.fft.fftn(support) * spectrum).real > 0.5
        return support


def xor_patterns(patterns: np.ndarray, shots: np.ndarray) -> np.ndarray:
    """Return the XOR of the patterns that each shot indexes; index -1 adds nothing."""
    words = np.pad(pack(patterns), [(0, 1), (0, 0)])
    total = np.zeros((len(shots), words.shape[1]), np.uint64)
    for photon in shots.T:
        total ^= words.take(photon, axis=0)
    return np.unpackbits(total.view(np.uint8), axis=1, count=patterns.shape[1], bitorder="little")
