"""Scoring a model on held-out rows, on what it really emits, beside classical baselines."""

import time
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from bosonlab import _checks
from bosonlab._threads import serial_blas
from bosonlab.born.baselines import ChowLiu, IndependentBits, pair_counts
from bosonlab.born.kernels import flip_rate
from bosonlab.born.mmd import Discrepancy, Reference, usual_weight
from bosonlab.born.model import Model
from bosonlab.born.scores.card import FLOOR, MODEL, TWIN, Score, write_verdict
from bosonlab.born.scores.from_parities import distance_from_twin, parity_discrepancy, parity_moments
from bosonlab.born.scores.rbm import RBM
from bosonlab.born.scores.twin import train_twin, without_interference
from bosonlab.born.tile import Tile
from bosonlab.born.words import copied_share, distance_counts, distinct_rows, row_keys
from bosonlab.tables.dataset import as_dataset

BASELINES = ("independent bits", "Chow–Liu", "RBM", TWIN, FLOOR)
_SAMPLING_WORK = 1e11  # about half a minute
_PRODUCTS_A_SECOND = 3e9  # on a laptop, roughly


def score(
    model: Model,
    test: Any,
    train: Any = None,
    *,
    samples: int = 10_000,
    progress: _checks.Progress | None = None,
    rng: _checks.Seed = 0,
) -> Score:
    """Score `model` on the held-out rows `test`. The baselines are fitted to `train`, and left out without it.

    `progress(fraction, label)` is called as the work goes on, and may raise to stop it.
    """
    if not isinstance(model, Model):
        raise ValueError(f"model must be a Model, from fit or load, but got {type(model).__name__}.")
    rows, random = as_dataset(test, model.encoding).bits, _checks.generator(rng)
    training = None if train is None else as_dataset(train, model.encoding)
    samples = _checks.whole("samples", samples, 100, 10**6)
    report = progress or (lambda fraction, label: None)
    usual, bits = usual_weight(model.bits), model.bits
    weights = [usual, *(weight for weight in (usual / 2, 2 * usual, 4 * usual) if weight < 0.45 * bits)]
    reference = Reference(rows, [flip_rate(bits, weight) for weight in weights])

    methods: dict[str, Any] = {MODEL: model}
    left_out = {} if training else dict.fromkeys(BASELINES, "no training rows were given")
    report(0, "Fitting the baselines")
    with serial_blas():
        if training:
            methods |= {"independent bits": IndependentBits(training), "Chow–Liu": ChowLiu(training)}
            try:
                methods[TWIN] = train_twin(
                    model, training, random, lambda part: report(0.4 * part, "Training the twin")
                )
            except ValueError as error:
                left_out[TWIN] = str(error)
            report(0.4, "Training the RBM")
            methods["RBM"] = RBM.tuned(training.bits, random)

        gaps: dict[str, Discrepancy] = {}
        drawn, seconds = {}, {}
        for number, (name, method) in enumerate(methods.items()):
            report(0.6 + 0.07 * number, f"Sampling: {name}")
            cost = method.row_cost if isinstance(method, Model) else 1
            seconds[name] = cost / _PRODUCTS_A_SECOND
            if (count := int(min(samples, _SAMPLING_WORK / cost))) < min(samples, 1000):
                gaps[name] = parity_discrepancy(method, reference, random)
                continue
            started = time.perf_counter()
            drawn[name] = model.encoding.repair(method.sample(count, rng=random))
            seconds[name] = (time.perf_counter() - started) / count
            gaps[name] = reference.discrepancy(drawn[name])
        if training:
            gaps[FLOOR] = reference.discrepancy(training.bits)

        report(0.95, "Comparing")
        table = pd.DataFrame(
            [(name, gap.value[0], gap.standard_error[0]) for name, gap in gaps.items()],
            columns=["method", "mmd2", "standard_error"],
        ).set_index("method")
        table["log_likelihood"] = pd.Series(
            {name: _log_likelihood(each, model, rows) for name, each in methods.items()}
        )
        novelty = pd.DataFrame(columns=["copied", "nearest"], index=["test"], dtype=float)
        if training:
            novelty = _novelty(drawn | {"test": rows}, training.bits)
        table = table.join(novelty)
        moments = {
            "data": _moments(rows),
            MODEL: _moments(drawn[MODEL]) if MODEL in drawn else parity_moments(model, random),
        }
        tiles = pd.DataFrame([_describe(tile, random) for tile in model.tiles]).rename_axis("tile")

    curves = [
        (name, weights[at], gap.value[at], gap.standard_error[at])
        for name, gap in gaps.items()
        for at in np.argsort(weights)
    ]
    return Score(
        table=table.reset_index(),
        mmd=pd.DataFrame(curves, columns=["method", "weight", "mmd2", "standard_error"]),
        tiles=tiles.reset_index(),
        marginals=pd.DataFrame({name: means for name, (means, _) in moments.items()}, model.encoding.bit_names),
        correlations={name: _correlations(*pair) for name, pair in moments.items()},
        weight=usual,
        test_copied=float(novelty.copied["test"]),
        test_nearest=float(novelty.nearest["test"]),
        left_out=left_out,
        verdict=write_verdict(model, gaps, table, novelty.loc["test"], seconds[MODEL], MODEL in drawn, left_out),
    )


def _log_likelihood(method: Any, model: Model, rows: np.ndarray) -> float:
    """Return the exact figure for what the method emits after repair, or NaN where that is out of reach."""
    with suppress(ValueError):
        if isinstance(method, Model):
            return method.log_likelihood(rows)
        if isinstance(method, ChowLiu):
            return method.log_likelihood(rows, model.encoding)
    return np.nan


def _novelty(samples: dict[str, np.ndarray], training: np.ndarray) -> pd.DataFrame:
    """Return the share of each set's rows that are training rows, and their mean distance from the nearest."""
    known, (distinct, repeats) = np.sort(row_keys(training)), distinct_rows(training)
    count = max(100, 10**7 // len(distinct))

    def nearest(rows: np.ndarray) -> float:
        return (distance_counts(rows[:: -(-len(rows) // count)], distinct, repeats) > 0).argmax(axis=1).mean()

    found = {name: (copied_share(rows, known), nearest(rows)) for name, rows in samples.items()}
    return pd.DataFrame.from_dict(found, "index", columns=["copied", "nearest"])


def _moments(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return how often each bit is 1, and each pair of bits."""
    both = pair_counts(rows) / len(rows)
    return both.diagonal(), both


def _correlations(means: np.ndarray, both: np.ndarray) -> np.ndarray:
    spreads = np.sqrt(np.maximum(means * (1 - means), 1e-12))
    return np.clip((both - np.outer(means, means)) / np.outer(spreads, spreads), -1, 1)


def _describe(tile: Tile, rng: np.random.Generator) -> dict[str, Any]:
    acceptance = np.nan
    with suppress(ValueError):
        acceptance = tile.acceptance.value
    photons, rows = distance_from_twin(tile, without_interference(tile), rng)
    sizes = {"modes": tile.modes, "photons": tile.photons, "keeps": tile.keeps, "acceptance": acceptance}
    return sizes | {"interference": photons, "interference_in_rows": rows}
