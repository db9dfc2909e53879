"""A sequence of readouts, and what the paper does with one."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from bosonlab import _checks
from bosonlab.born.model import Model
from bosonlab.born.readouts import Readout
from bosonlab.born.readouts.bleed import MAX_DILUTION, Bleed, dilute_modes
from bosonlab.born.tile import Tile
from bosonlab.born.towers import conditions, embedding, universal
from bosonlab.born.towers.reduction import Reduction

if TYPE_CHECKING:
    import pandas as pd

MAX_LEVELS = 5000


@dataclass(frozen=True, init=False, repr=False)
class Tower(Sequence[Readout]):
    """Readouts of the same width. Python counts them from 0; tables and screens call `tower[0]` level 1."""

    levels: tuple[Readout, ...]
    dilution: float

    def __init__(self, levels: Iterable[Readout], dilution: float = 1) -> None:
        levels = tuple(islice(levels, MAX_LEVELS + 1)) if isinstance(levels, Iterable) else ()
        if not 0 < len(levels) <= MAX_LEVELS or not all(isinstance(level, Readout) for level in levels):
            raise ValueError(f"levels must be a list of 1 to {MAX_LEVELS:,} readouts, such as Readout.rank gives.")
        if len(widths := sorted({level.bits for level in levels})) > 1:
            raise ValueError(f"levels must all give the same number of bits, but give {widths}.")
        object.__setattr__(self, "levels", levels)
        object.__setattr__(self, "dilution", _checks.number("dilution", dilution, 1, MAX_DILUTION))

    def __len__(self) -> int:
        return len(self.levels)

    def __getitem__(self, index: Any) -> Any:
        return Tower(self.levels[index], self.dilution) if isinstance(index, slice) else self.levels[index]

    def __repr__(self) -> str:
        return f"<tower of {len(self)} levels for {self.bits} bits, starting from a {self[0]}>"

    def _repr_html_(self) -> str:
        return self.table().to_html(max_rows=20)

    @property
    def bits(self) -> int:
        return self.levels[0].bits

    def table(self) -> "pd.DataFrame":
        """Return a row for each level."""
        import pandas as pd

        rows = [
            (
                level.kind.removesuffix("_level"),
                level.modes,
                level.photons,
                level.modes >= dilute_modes(level.photons, self.dilution),
                level.onto,
                "kept" if level.keeps_collisions else "dropped",
                level.trainable,
            )
            for level in self
        ]
        columns = ["readout", "modes", "photons", "dilute", "onto", "collisions", "trainable"]
        return pd.DataFrame(rows, pd.RangeIndex(1, len(self) + 1, name="level"), columns, object)

    def conditions(self) -> "pd.DataFrame":
        """Report which conditions of the paper's Theorem 2 hold, and how each was checked."""
        import pandas as pd

        rows = conditions.report(self.levels, self.dilution)
        return pd.DataFrame(rows, columns=["condition", "asks", "status", "evidence"]).set_index("condition")

    def nests(self, index: int) -> bool:
        """Say whether `tower[index]` embeds in the level above."""
        return self._obstacle(_checks.whole("index", index, 0, len(self) - 2)) is None

    def embed(self, model: Model) -> Model:
        """Return the model one level up that has the same distribution."""
        index = self._index_of(model)
        if index == len(self) - 1:
            raise ValueError(f"model is already at the top of this tower, level {len(self)}.")
        (tile,), upper = model.tiles, self[index + 1]
        isometry = embedding.carry_isometry(tile.isometry, upper.modes, self._step(index))
        return Model((replace(tile, isometry=isometry, readout=upper),), model.encoding)

    def climb(self, data: Any, *, rng: _checks.Seed = None, **settings: Any) -> dict[int, Model]:
        """Train each level, starting from the one below where that embeds; `settings` go to `fit`.

        Returns {index: model}. It begins at the first level that reaches every row.
        To stop early, climb a slice such as `tower[:3]`.
        """
        from bosonlab.born.training.fitting import fit
        from bosonlab.tables.dataset import as_dataset

        data, random = as_dataset(data), _checks.generator(rng)
        for level in self:
            level.require_trainable()
        self[-1].require_reachable(data.bits)
        models: dict[int, Model] = {}
        for index, level in enumerate(self):
            if models or level.reaches(data.bits).all():
                nested = models and self.nests(index - 1)
                start = self[index - 1 :].embed(models[index - 1]) if nested else None
                models[index] = fit(data, readout=level, start=start, rng=random, **settings)
        return models

    def universal(self, probabilities: ArrayLike) -> Model:
        """Return the top level's model with exactly these 2^n probabilities, in the order of the rows."""
        self[-1].require_trainable()
        target = as_distribution(probabilities, self.bits)
        if (found := universal.roaming_modes(self[-1])) is None:
            raise ValueError(f"The top level, a {self[-1]}, is not universal: see condition 6 of conditions().")
        isometry = embedding.carry_isometry(np.zeros((0, 1)), self[-1].modes, found[1].tolist())
        isometry[found[0], 0] = np.sqrt(target)
        return Model((Tile(isometry, self[-1]),))

    def best_fits(
        self, probabilities: ArrayLike, *, progress: _checks.Progress | None = None, rng: _checks.Seed = None
    ) -> "pd.DataFrame":
        """Return the least total variation to a small distribution that a search finds at each level."""
        from bosonlab.born.towers.expressivity import best_fits

        return best_fits(self, as_distribution(probabilities, self.bits), progress, _checks.generator(rng))

    def reduction(self, index: int) -> Reduction:
        """Return the hardness reduction of `tower[index]`: the plain sampler that hides in it."""
        index = _checks.whole("index", index, -len(self), len(self) - 1) % len(self)
        base, level = self[0], self[index]
        if level.kind == "interpolation":  # Lemma 5
            if level.photons == 1 or math.comb(level.modes - 1, level.photons - 1) > 2**self.bits:
                raise ValueError(f"No sampler hides in this {level}. Choose a level of several photons, from below.")
            return Reduction(Readout.rank(level.modes - 1, level.photons - 1, self.bits), level, (level.modes - 1,))
        parked = tuple(mode for below in range(index) for mode in self._step(below))
        if base.kind == "parity_level" and base.level == 1 and base.photons <= self.bits:
            return Reduction(Readout.bare(self.bits, base.photons), level, parked)
        if not conditions.is_one_to_one(base):
            raise ValueError("Level 1 reads two outcomes as the same bits, so they cannot be recovered.")
        return Reduction(base, level, parked)

    def mixture(self, model: Model, reflectivity: float) -> Model:
        """Corollary 3: one level up, return (1 − reflectivity)·model + reflectivity·b*."""
        share, lower = _checks.number("reflectivity", reflectivity, 0, 1), self[self._index_of(model)]
        if not isinstance(lower, Bleed) or not lower.star or lower.level < 2:
            raise ValueError("model must be at level 2 or above of a tower with b*: bleed_tower(bits, star=...).")
        bleed = ~lower.is_working(np.arange(lower.modes))
        if model.tiles[0].isometry[bleed].any(axis=1).sum() >= lower.photons:
            raise ValueError(
                "model can put all its photons in bleed modes, and then the mixture is not exact. "
                "Use a model from level 2, or a tower of lower dilution."
            )
        (tile,) = self.embed(model).tiles
        isometry = tile.isometry.copy()
        isometry[[-1, lower.modes], -1] = np.sqrt([1 - share, share])  # the first new mode is a working one
        return Model((replace(tile, isometry=isometry),), model.encoding)

    def _index_of(self, model: Model) -> int:
        if not isinstance(model, Model) or len(model.tiles) != 1 or model.tiles[0].readout not in self.levels:
            raise ValueError("model must have one tile, read by a level of this tower. Fit it with readout=tower[i].")
        return self.levels.index(model.tiles[0].readout)

    def _obstacle(self, index: int) -> str | None:
        lower, upper = self[index], self[index + 1]
        return None if embedding.is_built_on(lower, upper) else embedding.obstacle(lower, upper)

    def _step(self, index: int) -> list[int]:
        """The modes that take new photons between a level and the next."""
        lower, upper = self[index], self[index + 1]
        if (parked := embedding.new_modes(lower, upper)) is not None:
            upper.require_trainable()
        if (obstacle := self._obstacle(index)) or parked is None:
            raise ValueError(
                f"Level {index + 2} cannot hold level {index + 1}: {obstacle}. "
                "Train it afresh, or use bleed_tower or parity_tower, whose levels nest."
            )
        return parked


def as_distribution(probabilities: ArrayLike, bits: int) -> np.ndarray:
    target = _checks.matrix("probabilities", np.asarray(probabilities)[None])[0]
    if len(target) != 2**bits or np.iscomplexobj(target) or target.min() < 0 or abs(target.sum() - 1) > 1e-6:
        raise ValueError(
            f"probabilities must be 2^{bits} numbers ≥ 0 that sum to 1, but are {len(target):,} "
            f"that sum to {target.sum():.7g}."
        )
    return target / target.sum()
