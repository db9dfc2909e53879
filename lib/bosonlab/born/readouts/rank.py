"""The rank readout: an outcome's place in the list of all collision-free outcomes, modulo 2^bits."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from bosonlab import _checks
from bosonlab.born.readouts import ranks
from bosonlab.born.readouts.base import Readout

MAX_RANKED_BITS = 4096
MAX_PHOTONS = 5000


@dataclass(frozen=True, eq=False, repr=False)
class Rank(Readout):
    kind = "rank"
    modes: int
    photons: int
    bits: int

    def __post_init__(self) -> None:
        modes = _checks.whole("modes", self.modes, 1)
        photons = _checks.whole("photons", self.photons, 1, min(modes, MAX_PHOTONS))
        self._set(modes=modes, photons=photons, bits=_checks.whole("bits", self.bits, 1, MAX_RANKED_BITS))
        ranks.count(modes, photons)

    @property
    def onto(self) -> bool:
        return self._total >= 2**self.bits

    @property
    def _total(self) -> int:
        return ranks.count(self.modes, self.photons)

    def _places(self, shots: np.ndarray) -> np.ndarray:
        """Each outcome's place in this readout's list."""
        return ranks.rank(shots, self.modes)

    def _outcomes_at(self, places: np.ndarray) -> np.ndarray:
        return ranks.unrank(places, self.modes, self.photons)

    def _numbers(self, rows: np.ndarray) -> np.ndarray:
        return ranks.from_bits(rows, ranks.limbs_for(2 * max(self._total, 2**self.bits)))

    def _read(self, shots: np.ndarray) -> np.ndarray:
        return ranks.to_bits(self._places(shots), self.bits)

    def _reaches(self, rows: np.ndarray) -> np.ndarray:
        return np.ones(len(rows), bool) if self.onto else ranks.below(self._numbers(rows), self._total)

    def fixed_preimages(self, rows: np.ndarray) -> np.ndarray:
        return self._outcomes_at(self._numbers(rows))

    def uniform_preimages(self, rows: np.ndarray, random: np.random.Generator) -> np.ndarray:
        numbers = self._numbers(rows)

        def propose(waiting: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            places = ranks.draw_congruent(numbers[waiting], self.bits, self._total, random)
            kept = ranks.below(places, self._total)
            return waiting[kept], places[kept]

        return self._outcomes_at(by_rejection(np.empty_like(numbers), propose))


def by_rejection(results: np.ndarray, propose: Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
    """Fill `results`. `propose` takes the rows that still wait, and returns some with their values."""
    waiting, done = np.arange(len(results)), np.zeros(len(results), bool)
    while len(waiting):
        kept, values = propose(waiting)
        results[kept], done[kept] = values, True
        waiting = waiting[~done[waiting]]
    return results
