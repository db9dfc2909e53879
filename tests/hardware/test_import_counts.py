import io

import numpy as np
import pandas as pd
import perceval as pcvl
import pytest

import bosonlab as bl
from bosonlab import hardware
from bosonlab.tables import to_csv
from goodness import p_value
from hardware_models import bare, row_chances, tiled

SEEN = {(1, 1, 0): 3, (0, 1, 1): 2, (2, 0, 0): 4, (0, 1, 0): 9, (1, 1, 1): 1}


@pytest.mark.parametrize(
    "counts",
    [
        SEEN,
        [SEEN],
        {"".join(map(str, state)): count for state, count in SEEN.items()},
        {str(state): float(count) for state, count in SEEN.items()},
        {str(pcvl.FockState(list(state))): count for state, count in SEEN.items()},
        {"results": pcvl.BSCount({pcvl.FockState(list(state)): count for state, count in SEEN.items()})},
        np.repeat(list(SEEN), list(SEEN.values()), axis=0),
    ],
)
def test_every_form_gives_the_kept_shots_once_each(counts):
    result = hardware.import_counts(bare(3, 2), counts, rng=0)
    assert sorted(result.bits.tolist()) == [[0, 1, 1]] * 2 + [[1, 1, 0]] * 3
    assert result.counts.groupby("kept")["count"].sum().to_dict() == {False: 14, True: 5}


def test_counts_go_out_as_csv_and_come_back(tmp_path):
    model = tiled()
    result = hardware.plan(model, samples=3000).submit(rng=0).result()
    (tmp_path / "counts.csv").write_text(to_csv(result.counts), encoding="utf-8-sig")
    again = hardware.import_counts(model, tmp_path / "counts.csv", rng=0)
    assert again.counts.equals(result.counts)
    assert p_value(again.bits, row_chances(model, 0.9)) > 1e-3


def test_leading_zeros_survive_a_file_and_repeated_lines_add_up(tmp_path):
    (tmp_path / "counts.csv").write_text("state,count\n011,2\n011,1\n")
    assert hardware.import_counts(bare(3, 2), tmp_path / "counts.csv").bits.tolist() == [[0, 1, 1]] * 3


@pytest.mark.parametrize(
    "text",
    [
        "State;Count\r\n|0,1,1>;2\r\n\r\n|1,1,0>;1\r\n",
        "Run of Monday\n\ntile\tstate\tCOUNT\n0\t011\t2.0\n0\t110\t1\nTotal\t\t3\n",
        ',count, state\n0,2, "(0, 1, 1)"\n1,1, "(1, 1, 0)"\n',
    ],
)
def test_a_file_as_people_save_it(text):
    result = hardware.import_counts(bare(3, 2), io.BytesIO(text.encode()))
    assert sorted(result.bits.tolist()) == [[0, 1, 1], [0, 1, 1], [1, 1, 0]]


def test_a_frame_may_hold_states_as_tuples():
    frame = pd.DataFrame({"state": list(SEEN), "count": SEEN.values()})
    assert len(hardware.import_counts(bare(3, 2), frame).bits) == 5


def test_a_tile_with_spare_shots_gives_a_fair_share_of_them():
    model = bl.Model(bare(2, 1).tiles * 2)
    result = hardware.import_counts(model, [{"10": 3 * 10**8, "01": 10**8}, {"10": 4000}], rng=0)
    assert p_value(result.bits, {(0, 0): 0.75, (1, 1): 0.25}) > 1e-3


def test_rows_are_repaired_to_valid_ones():
    encoding = bl.examples.commuters().encoding
    model = bl.Model(tiled(bits=encoding.width).tiles, encoding)
    result = hardware.plan(model, samples=500).submit(rng=0).result()
    assert encoding.needs_repair
    assert np.array_equal(encoding.repair(result.bits), result.bits)
    assert list(result.rows.columns) == list(result.ideal_rows.columns) == list(encoding.names)


def test_the_distance_tells_a_good_device_from_a_bad_one():
    good, bad = (
        hardware.plan(bare(4, 2), hardware.emulator(indistinguishability=v), 10_000).submit(rng=0).result().distance
        for v in (1, 0)
    )
    assert abs(good.value) < 4 * good.standard_error
    assert bad.value > 4 * bad.standard_error


@pytest.mark.parametrize(
    ("counts", "words"),
    [
        ({"110": 0.4}, "not a probability"),
        ({"110": -1}, "whole number"),
        ({(0, 1): 5}, "each of 3 modes"),
        ({"1x0": 5}, "photons in each mode"),
        ({(10**12, 0, 0): 1}, "photons in each mode"),
        ({(0.5, 1, 1): 1}, "photons in each mode"),
        ({"200": 5}, "no shot that it keeps"),
        ({"1001": 5}, "no shot that it keeps"),
        ({"110": 10**8}, "samples must be"),
        ([SEEN, SEEN], "each of the model's 1 tiles"),
        ([None], "must map states"),
    ],
)
def test_bad_counts_are_refused(counts, words):
    with pytest.raises(ValueError, match=words):
        hardware.import_counts(bare(3, 2), counts)
