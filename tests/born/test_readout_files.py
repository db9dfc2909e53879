"""Readout tables and patterns, as people type them and spreadsheets save them."""

import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import bosonlab as bl
from bosonlab.born.readouts.files import to_frame
from bosonlab.tables import to_csv

PAIRS = {(0, 1): "001", (0, 2): "110", (1, 2): "000", (0, 3): "011", (1, 3): "101", (2, 3): "010"}
TABLE = bl.Readout.from_table(PAIRS)
PATTERNS = ["010", "000", "101", "001", "110"]


def typed(line, header=""):
    def fields(outcome, bits):
        occupation = "".join(str(int(mode in outcome)) for mode in range(4))
        return {"a": outcome[0], "b": outcome[1], "s": bits, "n": int(bits), "o": occupation}

    return (header + "".join(line.format(**fields(*pair)) + "\n" for pair in PAIRS.items())).encode()


@pytest.mark.parametrize(
    "content",
    [
        typed("{a} {b},{s}"),
        typed("{b} {a},{s}", "outcome,bits\n"),
        typed("{s};{a}-{b}", "Bits;Outcome\n"),
        typed('"({a}, {b})",{s}', "\ufeffMy readout\n\noutcome,bits\n").replace(b"\n", b"\r\n"),
        typed("({a}, {b}),{s}"),
        typed("{a} {b} -> {s}"),
        typed("({a}, {b}): 0b{s}"),
        typed("{a},{b},{s[0]},{s[1]},{s[2]}"),
        typed("{a}.0\t{b}.0\t{s[0]}.0\t{s[1]}.0\t{s[2]}.0", "0\t1\t2\t3\t4\n"),
        typed("{a} {b},{s[0]} {s[1]} {s[2]}"),
        typed("{a},{b},{n},checked", "photon 1,photon 2,bits,status\n"),
        typed("{s[2]},{a},{s[0]},{b},{s[1]}", "b3,photon1,b1,photon2,b2\n"),
        typed("{a},{b},{s[0]},{s[1]},{s[2]}", "photon1,photon2,b2,b1,b0\n"),
        typed("{a:e} {b:e} {s[0]}.00e+00 {s[1]}.00e+00 {s[2]}.00e+00"),
        typed("{o},{s}"),
        typed("|{o[0]} {o[1]} {o[2]} {o[3]}>,'{s}"),
        typed("{o[0]},{o[1]},{o[2]},{o[3]},{s[0]},{s[1]},{s[2]}", "mode0,mode1,mode2,mode3,x,y,z\n"),
        to_frame(TABLE).to_csv().encode(),
    ],
)
def test_a_table_is_read_however_it_is_typed(content):
    assert bl.Readout.from_table(content) == TABLE


@pytest.mark.parametrize(
    "content",
    [
        "010\n000\n101\n001\n110",
        "pattern\n10\n0\n101\n1\n110\n",
        "0 1 0\n0 0 0\n1 0 1\n0 0 1\n1 1 0\n",
        "a;b;c\n0;1;0\n0;0;0\n1;0;1\n0;0;1\n1;1;0\n",
        "mode,pattern\n4,110\n0,010\n1,dark\n2,101\n3,001\n",
        "1,010\n2,000\n3,101\n4,001\n5,110\n",
        pd.DataFrame([list(map(int, row)) for row in PATTERNS]).to_csv(),
        pd.DataFrame([[bit == "1" for bit in row] for row in PATTERNS], columns=[*"abc"]).to_csv(index=False),
    ],
)
def test_patterns_are_read_however_they_are_typed(content):
    assert bl.Readout.parity(content.encode(), 2) == bl.Readout.parity(PATTERNS, 2)


def test_paths_frames_and_workbooks_are_read(tmp_path):
    frame, workbook = to_frame(TABLE), io.BytesIO()
    frame.assign(bits=frame["bits"].astype(int)).to_excel(workbook, index=False)
    frame.to_csv(tmp_path / "readout.csv", index=False)
    for source in (frame, workbook.getvalue(), tmp_path / "readout.csv", str(tmp_path / "readout.csv")):
        assert bl.Readout.from_table(source) == TABLE


@pytest.mark.parametrize("level", [*bl.bleed_tower(4), *bl.interpolation_tower(5), bl.Readout.rank(2, 1, 1)], ids=str)
def test_a_level_survives_being_written_and_read(level):
    table = bl.Readout.from_table(to_csv(to_frame(level)).encode())
    assert np.array_equal(table(level.outcomes()), level(level.outcomes()))


def test_a_parity_level_survives_being_written_and_read():
    level = bl.parity_tower(30)[1]
    assert np.array_equal(bl.Readout.parity(to_csv(to_frame(level)).encode(), 2).patterns, level.patterns)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (typed("{a} {b},{s}").replace(b"110", b"11"), "Row 2.*3 bits"),
        (typed("{a} {b},{s}").replace(b"110", b"120"), "Row 2.*0 or 1"),
        (typed("{a} {b},{s}").replace(b"110", b"1.1E+20"), "Row 2.*as text"),
        (typed("{a} {b},{s}").replace(b"110", b""), "Row 2"),
        (typed("{a} {b},{s}").replace(b"0 2", b"-1 2"), "Row 2"),
        (typed("{a} {b},{s}").replace(b"0 2", b"0 2 3"), "one number of photons"),
        (b"1 2,0\n1 3,1\n2 3,1\n", "count from 0"),
        (typed("{o[0]},{o[1]},{o[2]},{o[3]},{s[0]},{s[1]},{s[2]}"), "name the columns"),
        (b"outcome\n0-1\n0-2\n1-2\n", "only the column"),
        (typed("{a},{b},,{s[1]},{s[2]}", "mode a,mode b,b1,b2,b3\n"), "Row 1"),
        (typed("{a},{b},{s[0]},{s[1]},{s[2]}", "photon1,photon2,b3,b2,b1\n"), "either end"),
        (b"010\n110\n", "outcome and then its bits"),
    ],
)
def test_a_slip_is_named_and_never_guessed_at(content, message):
    with pytest.raises(ValueError, match=message):
        bl.Readout.from_table(content)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.lists(st.sampled_from([*"0123,; \n-(", "mode", "dark", "bits", "9" * 30]), max_size=25))
def test_any_text_gives_a_readout_or_our_error(pieces):
    for read in (bl.Readout.from_table, lambda content: bl.Readout.parity(content, 1)):
        try:
            assert read("".join(pieces).encode()).bits >= 1
        except ValueError as error:
            assert str(error).endswith((".", "0110", "…"))
