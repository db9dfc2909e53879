"""Train many levels, lifts and seeds on one table, and set them beside two references."""

import math
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from bosonlab import _checks
from bosonlab.born.baselines import IndependentBits
from bosonlab.born.lifts import LIFTS
from bosonlab.born.mmd import mmd
from bosonlab.born.readouts import Readout
from bosonlab.born.training.trainer import LOSSES, MAX_STEPS, Trainer
from bosonlab.tables.dataset import Dataset, as_dataset

REFERENCES = ("parity", "independent bits")
DIRECT = "no lift"
MAX_RUNS = 100_000
SAMPLES = 4000
KEPT_BITS = 20_000  # of a run's samples, for pictures


@dataclass(frozen=True, eq=False)
class Run:
    """One training run. `level` counts from 1, and is None for a reference. A run that failed has an `error`."""

    level: int | None
    readout: Readout | None
    method: str
    seed: int
    surrogate_loss: float = math.nan
    test_mmd2: float = math.nan
    standard_error: float = math.nan
    acceptance: float = math.nan
    seconds: float = math.nan
    error: str = ""
    history: np.ndarray = field(default_factory=lambda: np.zeros(0), repr=False)
    samples: np.ndarray = field(default_factory=lambda: np.zeros((0, 0), np.uint8), repr=False)


def compare_lifts(data: Any, level: Readout, **options: Any) -> pd.DataFrame:
    """Train `level` with each lift, and return a row for each, then the references. Options are `sweep`'s."""
    if not isinstance(level, Readout):
        raise ValueError(f"level must be a Readout such as tower[2], but got {level!r}. For several, use sweep.")
    data = as_dataset(data)
    level.require_trainable()
    level.require_reachable(data.bits)
    return sweep(data, [level], **options).drop(columns="level")


def sweep(data: Any, levels: Iterable[Readout], *, per_seed: bool = False, **options: Any) -> pd.DataFrame:
    """Train every level with every lift and seed. Return a row for each level and lift, or for each run.

    The last rows are references: `fit`'s default parity readout, and independent bits. `surrogate_loss` is what
    training saw at its end, and `test_mmd2` compares the output with rows that it never saw. A `_spread` is a
    standard deviation over seeds. A run that fails leaves its `error`, and the others stand.

    - `lifts`: those to try, all three by default.
    - `seeds`: how many, 3 by default, or a list of them.
    - `test`: held-out rows; by default a fifth of the data.
    - `steps`, `kernel`, `loss`: as in `fit`, for the levels. The parity reference keeps its own defaults.
    - `executor`: any `concurrent.futures` executor, or a Dask client. The numbers do not depend on it.
    - `progress`: called with (fraction, label); it may raise to stop.
    - `rng`: the seed of the split, the seeds and the samples.
    """
    return tabulate(train_runs(data, levels, **options), per_seed)


def train_runs(
    data: Any,
    levels: Iterable[Readout],
    *,
    lifts: Sequence[str] = tuple(LIFTS),
    seeds: int | Iterable[int] = 3,
    test: Any = None,
    steps: int | None = None,
    kernel: Any = None,
    loss: str = "auto",
    executor: Any = None,
    progress: _checks.Progress | None = None,
    rng: _checks.Seed = None,
) -> list[Run]:
    """Return `sweep`'s runs themselves, with their loss curves and some samples."""
    random, data = _checks.generator(rng), as_dataset(data)
    train, test = data.split(0.8, rng=random) if test is None else (data, as_dataset(test, data.encoding))
    if len(test) < 2:
        raise ValueError("A sweep needs at least 2 test rows, but has 1. Give more rows.")
    if not isinstance(seeds, Iterable):
        seeds = random.choice(10**9, _checks.whole("seeds", seeds, 1, MAX_RUNS), replace=False).tolist()
    seeds = [_checks.whole("seeds", seed) for seed in seeds]
    methods = _methods(levels, [lifts] if isinstance(lifts, str) else lifts, data.encoding.width)
    _checks.whole("The number of runs", len(methods) * len(seeds), 1, MAX_RUNS)
    plan = [Run(number, level, name, seed) for number, level, name in methods for seed in seeds]
    steps = steps if steps is None else _checks.whole("steps", steps, 1, MAX_STEPS)
    shared = train, test, {"steps": steps, "kernel": kernel, "loss": _checks.choice("loss", loss, LOSSES)}
    futures = [] if executor is None else [executor.submit(_train, run, *shared) for run in plan]
    runs: list[Run] = []
    stopped: list[Exception] = []

    def report(share: float, _step: str = "") -> None:
        try:
            if progress:
                progress((len(runs) + share) / len(plan), f"{run.method}, run {len(runs) + 1} of {len(plan)}")
        except Exception as error:
            stopped.append(error)
            raise

    try:
        for index, run in enumerate(plan):
            report(0)
            try:
                runs.append(futures[index].result() if futures else _train(run, *shared, report))
            except Exception as error:
                if stopped:
                    raise
                runs.append(Run(run.level, run.readout, run.method, run.seed, error=str(error) or repr(error)))
    finally:
        for future in futures:
            future.cancel()
    return runs


def tabulate(runs: Sequence[Run], per_seed: bool = False) -> pd.DataFrame:
    """Return the runs as a tidy table."""
    keys, measures = (["level", "modes", "photons", "method"], ["surrogate_loss", "test_mmd2", "acceptance", "seconds"])
    rows = [vars(run) | {name: getattr(run.readout, name, None) for name in ("modes", "photons")} for run in runs]
    table = pd.DataFrame(rows, columns=[*keys, "seed", *measures, "standard_error", "error"], dtype=object)
    sizes = {name: "Int64" for name in keys[:3] if all((row[name] or 0) < 2**63 for row in rows)}
    table = table.astype(sizes | dict.fromkeys([*measures, "standard_error"], float) | {"method": str, "error": str})
    if per_seed:
        return table
    columns: dict[str, Any] = {name: (name, "first") for name in ("modes", "photons")}
    for name in measures:
        columns |= {name: (name, "mean"), f"{name}_spread": (name, "std")}
    columns |= {
        "standard_error": ("standard_error", "mean"),
        "seeds": ("test_mmd2", "count"),
        "error": ("error", "max"),
    }
    return table.groupby(["level", "method"], sort=False, dropna=False).agg(**columns).reset_index()


def _methods(levels: Iterable[Readout], lifts: Sequence[str], bits: int) -> list[tuple]:
    methods: list[tuple] = []
    lifts = [*dict.fromkeys(_checks.choice("lifts", name, LIFTS) for name in lifts)]
    for number, level in enumerate([levels] if isinstance(levels, Readout) else levels, 1):
        if not isinstance(level, Readout) or level.bits != bits:
            raise ValueError(f"levels must be readouts of the data's {bits} bits, but one is {level!r}.")
        direct = level.keeps_collisions or level.kind == "bare"
        methods += [(number, level, name) for name in ([DIRECT] if direct else lifts)]
    return methods + [(None, None, name) for name in REFERENCES]


def _train(
    run: Run, train: Dataset, test: Dataset, settings: dict[str, Any], report: _checks.Progress | None = None
) -> Run:
    began, history, acceptance = time.perf_counter(), [], math.nan
    if run.method == "independent bits":
        model = IndependentBits(train.bits)
    else:
        lift = run.method if run.method in LIFTS else None
        trainer = Trainer(train, readout=run.readout, lift=lift, rng=run.seed, **(settings if run.readout else {}))
        model, history = trainer.finish(report), trainer.history  # type: ignore[assignment]
        acceptance = math.prod(tile.acceptance.value for tile in trainer.model.tiles)
    seconds = time.perf_counter() - began
    samples = train.encoding.repair(model.sample(SAMPLES, rng=run.seed + 1))
    gap, loss = mmd(samples, test), float(np.mean(history[-10:])) if run.readout else math.nan
    measures = loss, gap.value, gap.standard_error, acceptance, seconds
    kept = samples[: KEPT_BITS // samples.shape[1] + 1].copy()
    return Run(run.level, run.readout, run.method, run.seed, *measures, "", np.array(history), kept)
