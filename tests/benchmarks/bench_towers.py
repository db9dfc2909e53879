"""Readouts, towers, lifts and sweeps."""

from functools import partial

import numpy as np
from timing import clock, duration, heading, peak_megabytes, row, seconds

import bosonlab as bl
from bosonlab.born.readouts import files
from bosonlab.born.sweeps import train_runs
from bosonlab.tables import to_csv


def random_rows(count, bits):
    return np.random.default_rng(0).integers(2, size=(count, bits), dtype=np.uint8)


def ranks_and_lifts():
    heading("Ranks and lifts")
    for level, count, limit in [
        (bl.interpolation_tower(16)[0], 1000, None),
        (bl.interpolation_tower(16)[0], 10**6, 1),
        (bl.interpolation_tower(60)[0], 10**6, 1),
        (bl.bleed_tower(60)[2], 10**6, 1),
        (bl.interpolation_tower(784)[0], 10**4, 2),
        (bl.bleed_tower(784)[2], 10**4, 2),
        (bl.interpolation_tower(784)[0], 10**5, None),
    ]:
        rows, name = random_rows(count, level.bits), f"{count:,} rows, {level.kind}, n = {level.bits}"
        clock(f"read {name}", partial(level, level.lift(rows, "stochastic", rng=0)), limit)
        for how in ["deterministic", "stochastic"]:
            clock(f"{how} lift of {name}", partial(level.lift, rows, how, rng=0), limit)
    level = bl.bleed_tower(8)[2]
    model = bl.Model([bl.Tile(bl.random_isometry(level.modes, level.photons, rng=0), level)])
    for count in (1000, 10**5):
        clock(f"guided lift of {count:,} rows, n = 8", partial(level.lift, random_rows(count, 8), "guided", model))
    parity, shots = (
        bl.Readout.parity(random_rows(256, 64), 8),
        np.random.default_rng(0).integers(256, size=(10**6, 8)),
    )
    clock("read 1,000,000 shots, parity, 64 bits", partial(parity, np.sort(shots)))


def own_readouts():
    heading("Your own readouts")
    for modes in (12, 40, 86):
        make = partial(bl.Readout.from_function, sum, modes, 3, bits=8)
        count, text = len(make().outcomes()), to_csv(files.to_frame(make())).encode()
        clock(f"tabulate a function of {count:,} outcomes", make)
        clock(f"read a file of {count:,} outcomes", partial(bl.Readout.from_table, text))


def towers():
    heading("Towers")
    for build in (bl.interpolation_tower, bl.bleed_tower, bl.parity_tower):
        for bits in (8, 784):
            clock(f"{build.__name__}({bits})", partial(build, bits), 0.1)
            clock(f"{build.__name__}({bits}).conditions()", build(bits).conditions)
    for bits in (5, 10):
        tower, target = bl.bleed_tower(bits), np.full(2**bits, 0.5**bits)
        model = tower.reduction(2).hide(bl.random_isometry(tower[0].modes, tower[0].photons, rng=0))
        clock(f"embed, n = {bits}", partial(tower.embed, model))
        clock(f"universal model, n = {bits}", partial(tower.universal, target))
    clock("best fits, bleed tower, n = 5", partial(bl.bleed_tower(5).best_fits, np.full(32, 1 / 32), rng=0))


def training():
    heading("Training through a lift")
    level, rows = bl.interpolation_tower(784)[0], random_rows(1000, 784)
    trainer = bl.Trainer(rows, readout=level, rng=0)
    (step,) = seconds(trainer.step)
    peak = peak_megabytes(lambda: bl.Trainer(rows, readout=level, rng=0).step())
    work = "a step at 10,046 modes and 97 photons (32 words, 256 samples)"
    row(work, duration(step), f"{peak:.0f} MB with set-up", "50 ms, 500 MB", step < 0.05 and peak < 500)
    data, tower = bl.examples.ising(side=2), bl.bleed_tower(4)
    opening = partial(train_runs, data, tower[2:3], steps=150, rng=0)
    (whole,) = seconds(opening, budget=0)
    row("the Lifts view's opening comparison", duration(whole), "", "20 s", whole < 20)
    clock("climb the bleed tower, n = 4", partial(tower.climb, data, steps=100, progress=False, rng=0))


def real_data(folder):
    train, test = (np.loadtxt(folder / f"nltcs.{part}.csv", np.uint8, delimiter=",") for part in ("train", "test"))
    table = bl.sweep(train, bl.interpolation_tower(16)[:4], test=test, lifts=["deterministic"], seeds=1, rng=0)
    heading("NLTCS through the interpolation tower: test MMD² × 1000 at word weight 2")
    for run in table.itertuples():
        name = f"({run.modes}, {run.photons})" if run.method == "deterministic" else run.method
        row(name, f"{1000 * run.test_mmd2:.1f} ± {1000 * run.standard_error:.1f}", duration(run.seconds))


def run(data):
    ranks_and_lifts()
    own_readouts()
    towers()
    training()
    if data:
        real_data(data)
