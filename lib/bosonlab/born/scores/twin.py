"""The classical twin: a model's own patterns and budget, trained with photons that do not interfere."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from bosonlab.born.kernels import Kernel
from bosonlab.born.mmd import mmd
from bosonlab.born.model import Model
from bosonlab.born.tile import Tile
from bosonlab.born.training.flips import flip_isometry, is_flip_readout, sharpness
from bosonlab.born.training.trainer import Trainer
from bosonlab.tables.dataset import Dataset


def without_interference(tile: Tile) -> Tile:
    """Return the same circuit with distinguishable photons."""
    return replace(tile, noise=replace(tile.noise, indistinguishability=0.0))


def train_twin(model: Model, train: Dataset, rng: np.random.Generator, report: Callable[[float], None]) -> Model:
    """Return the best twin found from each fair start.

    A circuit tuned for interference can be a poor start without it, and a weak twin would flatter the photons. So
    flip tiles restart from their classical form, and a single circuit is also trained afresh.
    """
    tiles = [without_interference(tile) for tile in model.tiles]
    made = model.made
    options: dict[str, Any] = {
        "steps": made.get("steps"),
        "kernel": Kernel.from_recipe(made.get("kernel")),
        "loss": "all-shots" if made.get("loss") == "all-shots" else "auto",
    }
    if len(tiles) == 1:
        fresh = Trainer(train, readout=tiles[0].readout, lift=made.get("lift"), steps=0, rng=rng).model.tiles[0]
        starts = [tiles, [replace(tiles[0], isometry=fresh.isometry)]]
    else:
        for index, tile in enumerate(model.tiles):
            if is_flip_readout(tile.readout) and tile.keeps == "all":
                V = flip_isometry(tile.readout, np.clip((1 - sharpness([tile])) / 2, 0, 0.49), False, rng)
                tiles[index] = replace(tiles[index], isometry=V)
        starts = [tiles]
    twins: list[Model] = []
    for start in starts:
        trainer = Trainer(
            train, start=replace(model, tiles=start, history=()), rate=made.get("rate"), rng=rng, **options
        )
        twins.append(trainer.finish(lambda share, _: report((len(twins) + share) / len(starts))))
    return twins[0] if len(twins) == 1 else min(twins, key=lambda twin: mmd(twin.sample(5000, rng=rng), train).value)
