"""Columns to bits and back."""

import csv
import io
import itertools
import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import bosonlab as bl
from bosonlab.tables import Encoding, as_dataset, to_csv
from bosonlab.tables.dataset import TableWarning
from goodness import p_value

SURVEY = bl.examples.commuters_table(400).drop(columns="id")
DATA = bl.read_table(SURVEY)


def column(values, **options):
    return bl.read_table(pd.DataFrame({"a": values}), **options)


@pytest.mark.parametrize(
    ("values", "width"),
    [
        ([0, 0], 1),
        ([-1, 1], 1),
        ([True, False], 1),
        (["No", "Yes"], 1),
        (pd.array([0, 1, None], "Int64"), 2),
        (pd.array([True, None], "boolean"), 2),
        ([0.5, np.nan, -2.0], 2),
        ([3, 10, 10, 2**40], 2),
        (["007", "010", "007"], 1),
        ([2**60, 2**60 + 1], 1),
        (["NA", "EU", None], 2),
        (["AA", "Aa", "aa"], 2),
    ],
)
def test_values_come_back_as_they_were_given(values, width):
    data, expected = column(values), pd.Series(values, name="a")
    assert data.encoding.width == width
    too_long_for_floats = expected.dtype == np.int64 and expected.max() > 2**53
    pd.testing.assert_series_equal(data.decode().a, expected.astype(str) if too_long_for_floats else expected)


def test_signs_are_the_same_bits_and_come_back_as_signs():
    bits = np.array([[0, 1, 1], [1, 0, 1], [0, 0, 1]])
    for data in (as_dataset(2 * bits - 1), bl.read_table(2.0 * bits - 1)):
        np.testing.assert_array_equal(data.bits, bits)
        assert data.decode([[0, 1, 0]]).to_numpy().tolist() == [[-1, 1, -1]]


def test_bins_are_equally_full_and_neighbours_differ_in_one_bit():
    values = np.sort(np.random.default_rng(0).lognormal(size=800))
    data = column(values)
    assert np.unique(data.bits, axis=0, return_counts=True)[1].tolist() == [100] * 8
    assert np.abs(np.diff(data.bits.astype(int), axis=0)).sum() == 7
    np.testing.assert_array_equal(data.decode().a.unique(), values[49::100])


def test_ties_and_empty_cells_waste_no_code():
    data = column([0] * 900 + list(range(1, 50)) + [None] * 5, bits=2)
    assert len(np.unique(data.bits, axis=0)) == 4 and not data.encoding.needs_repair
    assert (data.decode().a == 0).sum() == 900 and data.decode().a.isna().sum() == 5


def test_every_string_decodes_to_a_valid_row_one_bit_away_in_each_column():
    table = pd.DataFrame({"a": list("vwxyz") * 3, "b": [1, 5, None] * 5, "c": "same"})
    encoding = bl.read_table(table).encoding
    strings = np.array(list(itertools.product([0, 1], repeat=5)))
    rows, repaired = encoding.decode(strings), encoding.repair(strings)
    assert len(rows.drop_duplicates()) == 15 and set(rows.c) == {"same"}
    np.testing.assert_array_equal(bl.read_table(rows, encoding=encoding).bits, repaired)
    assert (strings != repaired)[:, :3].sum(axis=1).max() == (strings != repaired)[:, 3:].sum(axis=1).max() == 1


def test_identifiers_and_free_text_are_left_out_in_plain_view():
    extra = {"number": range(400), "user_id": np.arange(400) * 97, "remark": [f"note {i % 300}" for i in range(400)]}
    with pytest.warns(TableWarning, match="'number'.*'user_id'.*'remark'"):
        data = bl.read_table(SURVEY.assign(**extra))
    assert data.encoding == DATA.encoding and "'remark'" in repr(data)
    assert data.encoding.summary().query("kind == 'left out'").column.tolist() == list(extra)


def test_the_user_can_change_each_column():
    data = bl.read_table(SURVEY, columns={"minutes": 5, "satisfaction": "category"}, drop=["district"], bits=2)
    summary = data.encoding.summary().set_index("column")
    assert summary.bits.tolist() == [0, 2, 1, 2, 5, 3] and summary.kind["satisfaction"] == "category"
    for options, cause in [({"drop": ["x"]}, "no column 'x'"), ({"columns": {"district": 2}}, "cannot be binned")]:
        with pytest.raises(ValueError, match=cause):
            bl.read_table(SURVEY, **options)


@pytest.mark.parametrize(
    "held_out",
    [
        SURVEY.iloc[:9, ::-1].assign(extra=1),
        SURVEY[:9].rename(columns=lambda name: name.replace("_", " ").title()),
        SURVEY[:9].to_csv(index=False, header=False).encode(),
        to_csv(DATA.decode()[:9]).encode(),
    ],
    ids=["reordered", "respelt", "no header", "our own output"],
)
def test_a_held_out_table_is_read_with_the_models_encoding(held_out):
    np.testing.assert_array_equal(as_dataset(held_out, DATA.encoding).bits, DATA.bits[:9])


def test_values_unseen_in_training():
    rows = SURVEY[:20].copy()
    rows.loc[0, ["minutes", "satisfaction"]], rows.loc[1, "district"] = [10**6, 9], "island"
    with pytest.warns(TableWarning, match="1 of 20 rows.*'island' in column 'district'"):
        found = bl.read_table(rows, encoding=DATA.encoding).decode()
    assert len(found) == 19
    assert (found.minutes[0], found.satisfaction[0]) == (DATA.decode().minutes.max(), 5)
    with pytest.raises(ValueError, match="an empty cell in column 'owns_car'"):
        bl.read_table(SURVEY.assign(owns_car=None), encoding=DATA.encoding)


def test_a_dataset_with_another_encoding_is_read_again_or_refused():
    first, second = column(list("aaabbc")), column(list("cccbba"))
    assert as_dataset(second, first.encoding).decode().a.tolist() == list("cccbba")
    with pytest.raises(ValueError, match="other bins"):
        as_dataset(bl.read_table(SURVEY[:100]), DATA.encoding)


@pytest.mark.parametrize("wrap", [np.asarray, as_dataset, pd.DataFrame])
def test_a_wrong_width_names_both(wrap):
    with pytest.raises(ValueError, match=r"15.*16|16.*15"):
        as_dataset(wrap(np.eye(15, dtype=int)), Encoding.plain(16))


@pytest.mark.parametrize("array", [[[0, 2]], [[0, np.nan]], [[-1, 0, 1]], [0, 1], [[0], [0, 1]], [["0"]]])
def test_an_array_that_is_not_bits_is_refused(array):
    with pytest.raises(ValueError, match="not an array of bits"):
        as_dataset(array)


def test_split_shares_out_every_row_once():
    train, test = as_dataset(np.eye(10)).split(0.7, rng=0)
    assert (len(train), len(test)) == (7, 3)
    assert (train.bits.sum(axis=0) + test.bits.sum(axis=0) == 1).all()


def test_formulas_stay_text_and_numbers_stay_numbers():
    table = pd.DataFrame({"=name": ["=1+1", "@x", "-2+3", "+cmd"], "spin": [-1, 1, -1, 1]})
    text = to_csv(table)
    assert list(csv.reader(io.StringIO(text)))[:3] == [["'=name", "spin"], ["'=1+1", "-1"], ["'@x", "1"]]
    pd.testing.assert_frame_equal(bl.read_table(text.encode()).decode(), table)
    assert list(csv.reader(io.StringIO(to_csv(pd.DataFrame({"a": ["x\r=1"]}))))) == [["a"], ["x\n=1"]]
    assert "<img" not in column(["<img src=x>", "b"])._repr_html_()


def test_a_record_survives_json():
    encoding = Encoding.from_record(json.loads(json.dumps(DATA.encoding.to_record())))
    pd.testing.assert_frame_equal(encoding.decode(DATA.bits), DATA.decode())
    assert Encoding.from_record(Encoding.plain(6, (2, 3)).to_record()).image_shape == (2, 3)


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from(["", "bins", "binary", 10**400]),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.sampled_from(["name", "columns"]), inner),
    max_leaves=6,
)


@settings(max_examples=300, deadline=None, derandomize=True)
@given(st.data(), JSON)
def test_any_record_gives_a_working_encoding_or_our_own_error(choices, junk):
    holder = place = [DATA.encoding.to_record()]
    key = 0
    for _ in range(choices.draw(st.integers(0, 4))):
        if isinstance(place[key], list | dict) and place[key]:
            place = place[key]
            key = choices.draw(st.sampled_from(list(place) if isinstance(place, dict) else range(len(place))))
    place[key] = junk
    try:
        encoding = Encoding.from_record(holder[0])
    except ValueError as error:
        assert str(error).startswith("The encoding is damaged")
    else:
        assert len(encoding.decode(np.ones((2, encoding.width)))) == 2 and len(encoding.summary())


def test_bars_and_stripes_are_uniform():
    pictures = [np.array(row).reshape(3, 3) for row in itertools.product([0, 1], repeat=9)]
    valid = {tuple(p.ravel()): 1 / 14 for p in pictures if (p == p[0]).all() or (p.T[0] == p.T).all()}
    rows = bl.examples.bars_and_stripes(3, 5000).bits
    assert p_value(rows, valid) > 0.001
    assert p_value(np.vstack([rows, np.zeros((300, 9), int)]), valid) < 1e-6  # blank counted twice


def test_ising_follows_boltzmann():
    def weight(row):
        s = 2 * np.reshape(row, (3, 3)) - 1
        return np.exp(sum(s[i, j] * (s[i - 1, j] + s[i, j - 1]) for i in range(3) for j in range(3)) / 3)

    weights = {row: weight(row) for row in itertools.product([0, 1], repeat=9)}
    total = sum(weights.values())
    exact = {row: value / total for row, value in weights.items()}
    assert p_value(bl.examples.ising(3).bits, exact) > 0.001
    assert p_value(bl.examples.ising(3, temperature=3.5).bits, exact) < 1e-6


def test_full_width_forms_read_as_plain_ones():
    plain = "mode,km\n" + "bus,1.5\ncar,20\nfoot,3\n" * 5
    wide = plain.replace("car,20", "ｃａｒ,２０", 1).replace("1.5", "１．５")
    assert bl.read_table(wide.encode()).decode().equals(bl.read_table(plain.encode()).decode())


TRIPS = [f"{7 * step % 40 - 5}.5" for step in range(60)]


def with_unit(unit):
    return [trip + unit for trip in TRIPS]


@pytest.mark.parametrize("unit", [" km", "kg", "\xa0°C", " m²", " km/h", " µs", " years old"])
@pytest.mark.parametrize("mark", ".,")
def test_numbers_that_share_a_unit_read_as_the_bare_numbers(unit, mark):
    data = column([*(cell.replace(".", mark) for cell in with_unit(unit)), "n/a"])
    assert data.decode().equals(column([*TRIPS, ""]).decode())
    assert data.notes == (f"Column 'a' is read as numbers, in {unit.strip()!r}.",)


def test_a_saved_encoding_takes_its_own_unit_or_none_but_no_other():
    data = column(with_unit(" m"))
    encoding = Encoding.from_record(json.loads(json.dumps(data.encoding.to_record())))
    for unit in ("m", " m", ""):
        assert np.array_equal(column(with_unit(unit)[:3], encoding=encoding).bits, data.bits[:3])
    with pytest.raises(ValueError, match=r"'-5\.5 km' in column 'a'"):
        column(with_unit(" km"), encoding=encoding)


def test_a_few_numbers_with_a_unit_are_categories_unless_given_bits():
    assert column(["4G", "5G", "4G"]).decode()["a"].tolist() == ["4G", "5G", "4G"]
    assert column(["1,000 km", "2,000 km"]).decode()["a"].tolist() == ["1,000 km", "2,000 km"]
    assert column(["4G", "5G", "4G"], columns={"a": 2}).decode()["a"].tolist() == [4, 5, 4]
    assert column(with_unit(" km"), columns={"a": "category"}).decode()["a"].tolist() == with_unit(" km")


@pytest.mark.parametrize(
    ("cells", "cause"),
    [([*with_unit(" km"), "300 m"], r"different units, such as \['km', 'm'\]"), ([*TRIPS, "3k"], "such as '3k'")],
)
def test_numbers_in_different_units_are_never_pooled(cells, cause):
    with pytest.raises(ValueError, match=cause):
        column(cells)


def test_repeated_numbers_in_different_units_are_said_to_be_read_as_categories():
    data = column(with_unit(" km") * 3 + ["300 m"])
    assert data.notes == ("Column 'a' is read as categories, not numbers: it holds '-5.5 km'.",)


@pytest.mark.parametrize("gap", ["", "na", "NA"])
def test_a_gap_is_not_one_of_the_different_numbers_with_a_unit(gap):
    units = [column([*with_unit(" km")[:count], gap] * 3).encoding.columns[0].unit for count in (16, 17)]
    assert units == ["", "km"]
