"""Fitting, sampling, saving and scoring, on tables of odd sizes that no default was tuned to."""

from functools import partial

import numpy as np
from timing import clock, heading

import bosonlab as bl
from bosonlab.born.baselines import ChowLiu
from bosonlab.born.words import SlicedRows


def clustered(rows, bits):
    rng = np.random.default_rng(bits)
    chances = rng.beta(0.3, 0.6, (37, bits)).astype(np.float32)
    return (rng.random((rows, bits), np.float32) < chances[rng.integers(37, size=rows)]).astype(np.uint8)


def run(data):
    fit = partial(bl.fit, progress=False, rng=0)
    heading("Born machines")
    clock("default fit, digits", partial(fit, bl.examples.digits().split(0.7, rng=0)[0]), 5, once=True)
    for rows, bits in [(301, 13), (3001, 53), (30_001, 53), (300_001, 53), (3001, 531)]:
        table, size = clustered(rows + 1000, bits), f"{rows:,} × {bits}"
        train, test = table[:rows], table[rows:]
        clock(f"default fit, {size}", partial(fit, train), once=True)
        if rows != 30_001:
            model = fit(train)
            clock(f"score with all baselines, {size}", partial(bl.score, model, test, train), once=True)
            words = bl.Kernel.gaussian(2).words(bits, 10_000, np.random.default_rng(0))
            clock(
                f"10,000 data parities, {size}", lambda train=train, words=words: words.parities(SlicedRows.of(train))
            )
            clock(f"Chow–Liu, {size}", partial(ChowLiu, train))
        if rows <= 3001:
            clock(f"100,000 samples, {bits} bits", partial(model.sample, 100_000, rng=0))
            clock(f"save and load, {bits} bits", lambda model=model: bl.load(model.to_bytes()))
            clock(f"mmd, 10,000 against 1,000 rows, {bits} bits", partial(bl.mmd, model.sample(10_000, rng=0), test))
    clock(
        "fit for the emulator, 3,001 × 53", partial(fit, clustered(3001, 53), device=bl.hardware.emulator()), once=True
    )
    for bits in (13, 19):
        clock(f"exact probabilities, {bits} bits", fit(clustered(3001, bits), steps=30).probabilities)
