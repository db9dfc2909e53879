"""Which method needs the fewest samples."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from bosonlab.gaussian.estimators import ESTIMATORS
from bosonlab.gaussian.estimators.counting import Counting
from bosonlab.gaussian.results import SampleSize

if TYPE_CHECKING:
    import pandas as pd

CAVEAT = "This counts samples, not time, and assumes an ideal, lossless device."


@dataclass(frozen=True, eq=False, repr=False)
class Recommendation:
    """The guaranteed `sizes` by method, and the reason why each other method is `left_out`."""

    sizes: dict[str, SampleSize]
    left_out: dict[str, str]

    @property
    def method(self) -> str:
        """The method that is guaranteed with the fewest samples. A tie goes to the classical one."""
        return min(self._guaranteed, key=lambda size: (size.log10, _quantum(size))).method

    @property
    def cheapest(self) -> str:
        """The method that is guaranteed with the fewest operations in all."""
        return min(self._guaranteed, key=lambda size: (size.log10_cost, _quantum(size))).method

    @property
    def verdict(self) -> str:
        best = self.sizes[self.method]
        others = sorted((size for size in self.sizes.values() if size is not best), key=lambda size: size.log10)
        if len(self._guaranteed) == 1 and not any(size.log10 > best.log10 for size in others):
            opening = "The comparison is open"
        elif _quantum(best):
            opening = "GBS wins" if len(self._guaranteed) > 1 else "GBS beats plain Monte Carlo"
        else:
            opening = "A classical method wins"
        against = " and ".join(f"{size.text} for {ESTIMATORS[size.method].title}" for size in others)
        verdict = f"{opening}: {ESTIMATORS[best.method].title} needs {best.text} sample{'s' * (best != 1)}"
        verdict += f", against {against}." if others else "."
        if self.cheapest != self.method:
            verdict += f" Counting the work on each sample too, {ESTIMATORS[self.cheapest].title} is cheapest."
        return f"{verdict} {CAVEAT}"

    @property
    def table(self) -> "pd.DataFrame":
        """A row a method: samples, what kind of figure that is, and operations in all."""
        import pandas as pd

        rows = [
            (name, float(size), size.kind, 10**size.log10_cost if size.log10_cost < 308 else float("inf"))
            for name, size in self.sizes.items()
        ]
        return pd.DataFrame(rows, columns=["method", "samples", "kind", "operations"])

    @property
    def _guaranteed(self) -> list[SampleSize]:
        return [size for size in self.sizes.values() if size.kind != "lower bound"]

    def __repr__(self) -> str:
        return self.verdict


def _quantum(size: SampleSize) -> bool:
    return isinstance(ESTIMATORS[size.method], Counting)
