"""Small tables to try things on. Each call gives the same rows, and none needs a download."""

from typing import TYPE_CHECKING

import numpy as np

from bosonlab import _checks
from bosonlab.tables.dataset import Dataset, as_dataset

if TYPE_CHECKING:
    import pandas as pd


def digits() -> Dataset:
    """Return scikit-learn's 1,797 handwritten digits, 8×8, with a 1 where a pixel is above 7 of 16."""
    from sklearn.datasets import load_digits

    return as_dataset(load_digits().images > 7)


def bars_and_stripes(side: int = 4, rows: int = 1000, *, rng: _checks.Seed = 0) -> Dataset:
    """Return side × side pictures of whole columns or whole rows, all 2^(side+1) − 2 equally likely."""
    side, rows = _checks.whole("side", side, 2, 16), _checks.whole("rows", rows, 1, 10**6)
    drawn = _checks.generator(rng).integers(1, 2 ** (side + 1) - 1, rows)  # blank and full count once each
    lines = (drawn[:, None] >> np.arange(side) & 1).astype(np.uint8)
    upright = drawn[:, None, None] >= 2**side
    return as_dataset(np.where(upright, lines[:, None, :], lines[:, :, None]))


def ising(side: int = 4, rows: int = 5000, temperature: float = 3.0, *, rng: _checks.Seed = 0) -> Dataset:
    """Return exact samples of the Ising ferromagnet on a side × side torus, as spins of ±1."""
    side, rows = _checks.whole("side", side, 2, 4), _checks.whole("rows", rows, 1, 10**6)
    temperature = _checks.number("temperature", temperature, 0, np.inf, strict=True)
    states = np.arange(2 ** (side * side))[:, None] >> np.arange(side * side) & 1
    spins = (2 * states - 1).astype(np.int8).reshape(-1, side, side)
    agreement = (spins * (np.roll(spins, 1, axis=1) + np.roll(spins, 1, axis=2))).sum(axis=(1, 2))
    weights = np.exp((agreement - agreement.max()) / temperature)
    return as_dataset(spins[_checks.generator(rng).choice(len(spins), rows, p=weights / weights.sum())])


def boson_sampler(modes: int = 8, photons: int = 4, rows: int = 20_000, *, rng: _checks.Seed = 0) -> Dataset:
    """Return shots of a random interferometer: bit j says whether mode j holds an odd number of photons."""
    from bosonlab.optics.isometries import random_isometry
    from bosonlab.optics.sampler import sample_photons

    generator = _checks.generator(rng)
    V = random_isometry(modes, photons, rng=generator)
    outcomes = sample_photons(V, _checks.whole("rows", rows, 1, 10**6), rng=generator)
    return as_dataset(np.bitwise_xor.reduce(np.eye(len(V), dtype=np.uint8)[outcomes], axis=1))


def commuters_table(rows: int = 2000, *, rng: _checks.Seed = 0) -> "pd.DataFrame":
    """Return a made-up travel survey with an identifier, numbers, categories, yes/no and empty cells."""
    import pandas as pd

    rows, generator = _checks.whole("rows", rows, 1, 10**6), _checks.generator(rng)
    district = generator.choice(3, rows, p=[0.45, 0.35, 0.2])
    distance = np.round(np.array([2.0, 7.0, 20.0])[district] * generator.lognormal(0, 0.45, rows), 1)
    owns_car = generator.random(rows) < np.array([0.2, 0.6, 0.9])[district]
    appeal = [4 - 1.8 * distance, 2.2 - 0.35 * distance, np.zeros(rows), np.where(owns_car, 1.5, -np.inf)]
    travel = np.argmax(appeal + generator.gumbel(size=(4, rows)), axis=0)
    minutes = distance * np.array([12, 4, 3, 1.6])[travel] + generator.integers(2, 9, rows)
    happiness = np.clip(np.round(5.2 - minutes / 15 + generator.normal(0, 0.6, rows)), 1, 5)
    return pd.DataFrame(
        {
            "id": [f"P{number:04d}" for number in range(1, rows + 1)],
            "district": np.array(["centre", "suburb", "village"])[district],
            "distance_km": distance,
            "owns_car": np.where(owns_car, "yes", "no"),
            "travels_by": np.array(["foot", "bicycle", "bus", "car"])[travel],
            "minutes": minutes.round().astype(int),
            "satisfaction": pd.Series(happiness, dtype="Int64").mask(generator.random(rows) < 0.05),
        }
    )


def commuters(rows: int = 2000, *, rng: _checks.Seed = 0) -> Dataset:
    """Return `commuters_table` as bits, without its identifier."""
    from bosonlab.tables.reader import read_table

    return read_table(commuters_table(rows, rng=rng), drop=["id"])
