"""The library on two threads and on one, cold and warm. Each figure comes from a process of its own."""

import os
import sys
import tempfile
import time
from functools import partial

import numpy as np
from bench_born import clustered
from timing import duration, metered, seconds

import bosonlab as bl


def circuit(modes, photons):
    return bl.random_isometry(modes, photons, rng=0)


def words(count, modes):
    return np.random.default_rng(0).random((count, modes)) < 3 / modes


def model():
    return bl.load(os.environ["BENCH_MODEL"])


def problem():
    return bl.gaussian.paper_example(1, 23).problem()


# Each prepares its input, and returns the call to time.
WORK = {
    "permanent, n = 23": lambda: partial(bl.permanent, circuit(47, 23)[:23]),
    "real permanent, n = 25": lambda: partial(bl.permanent, circuit(47, 25)[:25].real),
    "30,000 noisy shots, m = 53, k = 7": lambda: partial(bl.sample_photons, circuit(53, 7), 30_000, bl.Noise(0.9, 0.9)),
    "loss, m = 541, k = 23": lambda: partial(bl.parity_loss, circuit(541, 23), words(301, 541), np.zeros(301), 500),
    "exact probabilities, m = 29, k = 5": lambda: partial(bl.outcome_distribution, circuit(29, 5)),
    "stochastic lift, 200,000 × 37": lambda: partial(bl.bleed_tower(37)[3].lift, clustered(200_000, 37), "stochastic"),
    "default fit, 3,001 × 53": lambda: partial(bl.fit, clustered(3001, 53), progress=False, rng=0),
    "default fit, 30,001 × 531": lambda: partial(bl.fit, clustered(30_001, 531), progress=False, rng=0),
    "100,000 samples, 53 bits": lambda: partial(model().sample, 100_000),
    "score, 3,001 × 53": lambda: partial(bl.score, model(), clustered(1000, 53), clustered(3001, 53)),
    "mc, a million draws": lambda: partial(problem().estimate, "mc", 10**6),
    "sample_gbs, 100,000 shots": lambda: partial(bl.sample_gbs, np.full((7, 7), 0.1), 100_000),
}


def measure(work, **variables):
    """Return the seconds of the first call and of later ones, and the process's peak megabytes."""
    printed, megabytes = metered([sys.executable, __file__, work], **variables)
    return *map(float, printed.split()), megabytes


def run(data):
    print(
        "\n### Threads and first calls\n\n| Work | Two threads | One | First call | Cold | Process |\n"
        + "|---" * 6
        + "|"
    )
    with tempfile.TemporaryDirectory() as folder:
        path = str(bl.fit(clustered(3001, 53), progress=False, rng=0).save(f"{folder}/model.npz"))
        for number, work in enumerate(WORK):
            shared = {"BENCH_MODEL": path, "NUMBA_CACHE_DIR": f"{folder}/{number}"}
            cold, two, _ = measure(work, BOSONLAB_THREADS="2", **shared)
            first, one, megabytes = measure(work, BOSONLAB_THREADS="1", **shared)
            print(f"| {work} | {' | '.join(map(duration, [two, one, first, cold]))} | {megabytes:.0f} MB |", flush=True)


if __name__ == "__main__":
    call, start = WORK[sys.argv[1]](), time.perf_counter()
    call()
    first = time.perf_counter() - start
    call()
    later = time.perf_counter() - start - first
    print(first, seconds(call, budget=0.3)[0] if later < 1 else later)
