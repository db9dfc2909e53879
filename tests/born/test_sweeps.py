"""Sweeps give the same table however they are run, and survive a failed run."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

import bosonlab as bl

DATA = bl.examples.bars_and_stripes(2, rows=300)
TOWER = bl.bleed_tower(4)  # level 1 cannot give the row 1111
QUICK = {"steps": 15, "seeds": 2, "rng": 0}


def numbers(table):
    return table.drop(columns=["seconds", "seconds_spread"], errors="ignore")


@pytest.fixture(scope="module")
def runs():
    return bl.sweep(DATA, TOWER[:3], per_seed=True, **QUICK)


def test_a_failed_run_does_not_lose_the_others(runs):
    failed = runs["error"] != ""
    assert runs["level"][failed].tolist() == [1] * 6
    assert runs["error"][failed].str.contains("level 2").all()
    assert runs["test_mmd2"][~failed].notna().sum() == 16


def test_the_summary_is_the_mean_and_spread_of_the_runs(runs):
    table = bl.compare_lifts(DATA, TOWER[2], **QUICK).set_index("method")
    assert list(table.index) == ["deterministic", "stochastic", "guided", "parity", "independent bits"]
    guided = runs.query("level == 3 and method == 'guided'")["test_mmd2"].to_numpy()
    assert table.loc["guided", "test_mmd2"] == pytest.approx(guided.mean())
    assert table.loc["guided", "test_mmd2_spread"] == pytest.approx(guided.std(ddof=1))
    assert table["seeds"].tolist() == [2] * 5
    assert table.loc["parity", "test_mmd2"] < table.loc["independent bits", "test_mmd2"] / 2


def test_a_row_is_what_fit_gives_with_that_seed():
    train, test = DATA.split(rng=1)
    row = bl.sweep(train, [TOWER[2]], test=test, lifts=["stochastic"], seeds=[7], steps=15).iloc[0]
    model = bl.fit(train, readout=TOWER[2], lift="stochastic", steps=15, progress=False, rng=7)
    assert row["acceptance"] == model.tiles[0].acceptance.value
    assert row["test_mmd2"] == bl.mmd(model.sample(4000, rng=8), test).value
    assert row["surrogate_loss"] == pytest.approx(np.mean(model.history[-10:]))


def test_a_parity_level_is_trained_once_with_no_lift():
    table = bl.sweep(DATA, bl.parity_tower(4)[1:2], seeds=1, steps=5, rng=0)
    assert table["method"].tolist() == ["no lift", "parity", "independent bits"]
    assert table["error"].tolist() == [""] * 3


def test_threads_give_the_same_numbers(runs):
    with ThreadPoolExecutor(2) as pool:
        table = bl.sweep(DATA, TOWER[:3], per_seed=True, executor=pool, **QUICK)
    pd.testing.assert_frame_equal(numbers(table), numbers(runs), check_exact=True)


def test_a_dask_cluster_gives_the_same_numbers_and_survives_failures(runs):
    from distributed import Client, LocalCluster

    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "memory_limit": 0}
    with LocalCluster(n_workers=1, threads_per_worker=2, **local) as cluster, Client(cluster) as client:
        table = bl.sweep(DATA, TOWER[:3], per_seed=True, executor=client.get_executor(), **QUICK)
    pd.testing.assert_frame_equal(numbers(table), numbers(runs), check_exact=True)


def test_progress_can_stop_a_sweep_in_the_middle_of_a_run():
    seen = []

    def stop(fraction, label):
        seen.append(fraction)
        if len(seen) == 3:
            raise ValueError("Stopped")

    with pytest.raises(ValueError, match="Stopped"):
        bl.sweep(DATA, TOWER[1:2], progress=stop, **QUICK)
    assert seen == pytest.approx([0, 1 / 150, 2 / 150])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: bl.compare_lifts(DATA, TOWER[0]), "level 2"),
        (lambda: bl.compare_lifts(DATA, TOWER), "use sweep"),
        (lambda: bl.sweep(DATA, bl.bleed_tower(5)), "4 bits"),
        (lambda: bl.sweep(DATA, TOWER, lifts=["best"]), "guided"),
        (lambda: bl.sweep(DATA, TOWER, seeds=0), "seeds"),
        (lambda: bl.sweep(DATA, TOWER, loss="exact"), "all-shots"),
    ],
)
def test_bad_input_stops_the_sweep_before_it_starts(call, message):
    with pytest.raises(ValueError, match=message):
        call()
