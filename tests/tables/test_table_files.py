"""A file saved in any usual way gives the same table as the clean one, or a message that names the cause."""

import io
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import bosonlab as bl
from bosonlab.tables import Limits

RNG = np.random.default_rng(0)
TABLE = pd.DataFrame(
    {
        "région": RNG.choice(["Île Nord", "Sud", "a, b"], 30),
        "height": RNG.choice([1.5, 1.75, 2.25], 30),
        "smokes": RNG.choice(["yes", "no"], 30),
        "spin": RNG.choice([-1, 1], 30),
    }
)
CSV = TABLE.to_csv(index=False)
HEADER, BODY = CSV.split("\n", 1)
BITS = (RNG.random((30, 6)) < [0, 0.3, 0.5, 0.5, 0.7, 1]).astype(np.uint8)


def workbook(*sheets):
    book, file = openpyxl.Workbook(write_only=True), io.BytesIO()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


def saved(save, array, **options):
    save(file := io.BytesIO(), array, **options)
    return file.getvalue()


def read(content, **options):
    return bl.read_table(content.encode() if isinstance(content, str) else content, **options)


def lines(separator, bits=BITS, end="\n"):
    return "".join(separator.join(map(str, row)) + end for row in bits)


ROWS = [list(TABLE), *TABLE.to_numpy().tolist()]
SAME_TABLE = {
    "clean": CSV,
    "semicolons and decimal commas": TABLE.to_csv(index=False, sep=";", decimal=","),
    "quoted decimal commas": TABLE.to_csv(index=False, decimal=","),
    "tabs": TABLE.to_csv(index=False, sep="\t"),
    "bars": TABLE.to_csv(index=False, sep="|"),
    "spaces": TABLE.to_csv(index=False, sep=" "),
    "all quoted": TABLE.to_csv(index=False, quoting=1),
    "Windows": "\ufeff" + CSV.replace("\n", "\r\n"),
    "old Mac": CSV.replace("\n", "\r"),
    "no last line end": CSV.strip(),
    "decomposed accents": CSV.replace("é", "e\u0301"),
    "blank rows": "\n" + CSV.replace("\n", "\n\n,,,\n", 3),
    "title": "Survey 2024\n\n" + CSV,
    "title with a comma": "Survey, spring\n" + CSV,
    "title as wide as the table": "Survey, of, some, people\n\n" + CSV,
    "padded titles": "Survey,,,\nMade:,today,,\n,,,\n" + CSV,
    "separator hint": "sep=;\n" + TABLE.to_csv(index=False, sep=";"),
    "stray spaces": TABLE.to_csv(index=False, sep=";").replace(";", " ; "),
    "trailing commas": CSV.replace("\n", ",\n"),
    "trailing commas under the header": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "index": TABLE.to_csv(),
    "index saved twice": pd.read_csv(io.StringIO(TABLE.to_csv())).to_csv(),
    "R's row labels": TABLE.to_csv(index_label=False),
    "footer": CSV + "\nSource: a survey\n",
    "total": CSV + "Total,55.5,,4\n",
    "header again": CSV.replace("\nSud", f"\n{HEADER}\nSud", 1),
    "code fence": f"```\n{CSV}```\n",
    "mixed case": CSV.replace("Sud", "SUD", 1).replace("yes", "YES", 1),
    "workbook": workbook(ROWS),
    "workbook with cover, title and margin": workbook([["About"]], [[], [None, "Title"], *([None, *r] for r in ROWS)]),
    "DataFrame": TABLE,
    "open text file": io.StringIO(CSV),
}


@pytest.mark.parametrize("form", SAME_TABLE)
def test_every_form_gives_the_same_table(form):
    pd.testing.assert_frame_equal(read(SAME_TABLE[form]).decode(), TABLE)


SAME_BITS = {
    "commas": lines(","),
    "Windows": "\ufeff" + lines(";", end="\r\n"),
    "spaces": lines(" "),
    "aligned": lines("   ", end=" \n  "),
    "comma and space": lines(", "),
    "no last line end": lines(",").strip(),
    "strings": lines(""),
    "strings with title and header": "Shots\nbits\n" + lines(""),
    "strings with a header": "bits\r\n" + lines("", end="\r\n\r\n"),
    "title": "Measured shots\n" + lines(","),
    "header": "a,b,c,d,e,f\n" + lines(","),
    "years for names": "2001,2002,2003,2004,2005,2006\n" + lines(","),
    "pandas": pd.DataFrame(BITS).to_csv(),
    "pandas without index": pd.DataFrame(BITS).to_csv(index=False),
    "pandas without header": pd.DataFrame(BITS).to_csv(header=False),
    "savetxt": saved(np.savetxt, BITS),
    "savetxt with header": saved(np.savetxt, BITS, header="a b c d e f"),
    "signs": lines(",", 2 * BITS.astype(int) - 1),
    "booleans": lines(",", BITS.astype(bool)).upper(),
    "npy": saved(np.save, BITS),
    "npy of big-endian floats": saved(np.save, BITS.astype(">f4")),
    "npy of booleans": saved(np.save, np.asfortranarray(BITS.astype(bool))),
    "workbook": workbook(BITS.tolist()),
    "list of strings": lines("").split(),
}


@pytest.mark.parametrize("form", SAME_BITS)
def test_every_form_gives_the_same_bits(form):
    np.testing.assert_array_equal(read(SAME_BITS[form]).bits, BITS)


def test_a_comma_separates_cells_unless_it_can_be_decimal():
    for data in (read("0 1,10\n0 2,11\n", decimal="."), read("pair,code\n0 1,10\n0 2,11\n")):
        assert data.decode().to_numpy().tolist() == [["0 1", 10], ["0 2", 11]]


def test_a_table_of_words_with_and_without_a_header():
    words = TABLE[["région", "smokes"]]
    assert read(words.to_csv(index=False)).encoding.names == list(words)
    assert read(words.to_csv(index=False, header=False)).decode().to_numpy().tolist() == words.to_numpy().tolist()


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        ("a;b\n1,234;0\n2,500;1\n", [1.234, 2.5]),
        ("a;b\n1.234;0,5\n2.500;1,5\n", [1234, 2500]),
        ("a;b\n1.234,5;0\n−2,5;1\n", [1234.5, -2.5]),
        ('a,b\n"$1,234",0\n"$2,500.50",1\n', [1234, 2500.5]),
        ("1,5;2,5\n3,5;4,5\n", [1.5, 3.5]),
        ("a b\n1,5 2,5\n3,5 4,5\n", [1.5, 3.5]),
        ("1,2,3\n2,1,3\n3,2,1\n", [1, 2, 3]),
        ("a\n10\n11\n12\n", [10, 11, 12]),
    ],
)
def test_numbers_as_people_write_them(text, numbers):
    assert read(text).decode().iloc[:, 0].tolist() == numbers


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no rows"),
        (HEADER, "a header.*but no rows"),
        (lines(",") + "0,1,1", "Row 31 has 3 cells, but the table has 6"),
        ("0,1\n" + lines(","), "Row 1 has 2 cells"),
        (CSV + "Sud,1,5,no,1\n", "Row 32 has 5 cells"),
        (CSV + 'Sud,1.5,no,"1\n' + "Sud,1.5,no,1\n", "never closes"),
        (f"{HEADER}\n,m,,\n{BODY}", "Row 2 looks like a second header"),
        (lines("") + "101\n", "strings of 6 bits, but data row 31"),
        ("a\tb\n1,234\t0\n2,500\t1\n", "decimals or thousands"),
        ("height\n1,5\n2,5\n3,5\n", "title over two columns"),
        (CSV.encode("cp1252"), "not UTF-8"),
        (CSV.encode("utf-16"), "not UTF-8"),
        ("[[0, 1],\n [1, 0]]", "JSON"),
        (saved(np.save, np.array([[{}]], object)), "Python objects"),
        (saved(np.savez, BITS), "another kind of zip"),
        (workbook(ROWS)[:500], "not a readable xlsx"),
        ("a,b\nred,2.5\n", "nothing to learn"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 45 else "",
)
def test_what_cannot_be_read_names_its_cause(content, cause):
    with pytest.raises(ValueError, match=cause):
        read(content)


@pytest.mark.parametrize("content", [lines(","), lines(", "), lines(""), saved(np.save, BITS), BITS], ids=range(5))
@pytest.mark.parametrize(("unit", "size"), [("rows", 30), ("bits", 6), ("cells", 180)])
def test_each_limit_holds_on_its_own(content, unit, size):
    assert len(read(content, limits=Limits(**{unit: size}))) == 30
    with pytest.raises(ValueError, match=f"limit is {size - 1}"):
        read(content, limits=Limits(**{unit: size - 1}))


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(2 * 10**9)  # sparse
    with pytest.raises(ValueError, match="2,000,000,000 bytes, but the limit is 1,000,000,000"):
        bl.read_table(tmp_path / "huge.csv")


def tampered(changes):
    file = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(workbook(ROWS))) as old, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as new:
        for name, content in ({name: old.read(name) for name in old.namelist()} | changes).items():
            new.writestr(name, content)
    return file.getvalue()


def sheet(cells):
    return {"xl/worksheets/sheet1.xml": f"<worksheet><sheetData>{cells}</sheetData></worksheet>"}


BOMBS = {
    "padding": sheet(" " * 11_000_000),
    "far corner": sheet('<row><c r="A1"><v>1</v></c></row><row><c r="XFD1048576"><v>1</v></c></row>'),
    "far corner without addresses": sheet(
        "<row>" + "<c><v>1</v></c>" * 9000 + '</row><row r="999999"><c><v>1</v></c></row>'
    ),
    "one string everywhere": sheet('<row><c t="s"><v>0</v></c></row>' * 20_000)
    | {"xl/sharedStrings.xml": f"<sst><si><t>{'x' * 200_000}</t></si></sst>"},
}


@pytest.mark.parametrize("bomb", BOMBS)
def test_a_small_workbook_that_unpacks_to_far_more_is_refused(bomb):
    content = tampered(BOMBS[bomb])
    assert len(content) < 50_000
    with pytest.raises(ValueError, match=r"unpacks to at least .* limit is 10,000,000"):
        read(content, limits=Limits(bytes=10**7))


def test_a_19_megabyte_table_loads():
    bits = (RNG.random((12_000, 805)) < 0.3).astype(np.uint8)
    text = np.full((12_000, 1610), ord(","), np.uint8)
    text[:, ::2], text[:, -1] = bits + ord("0"), ord("\n")
    np.testing.assert_array_equal(read(text.tobytes()).bits, bits)


def test_cells_keep_their_rows_across_batches():
    table = pd.DataFrame(RNG.choice([-7, 20, 300], (3000, 100))).add_prefix("c")
    pd.testing.assert_frame_equal(read(table.to_csv(index=False)).decode(), table)


PIECES = st.sampled_from([*"01,;\t \n\r\"'#.-é", "\n", ",", "yes", "NA", "1e999", "0,1\n", "a,b\n", "Total", "9" * 20])


@st.composite
def damaged(draw):
    content = draw(st.sampled_from([CSV.encode(), SAME_BITS["npy"], SAME_TABLE["workbook"]]))
    at = draw(st.integers(0, len(content)))
    return content[:at] + draw(st.binary(max_size=3)) + content[at + draw(st.integers(0, 3)) :]


@pytest.mark.filterwarnings("ignore::UserWarning")
@settings(max_examples=400, deadline=None, derandomize=True)
@given(st.lists(PIECES, max_size=40).map("".join) | st.binary(max_size=40) | damaged())
def test_any_file_gives_a_table_or_our_own_error(content):
    try:
        data = read(content)
    except ValueError as error:
        assert type(error) is ValueError and str(error).endswith("."), error
    else:
        assert len(data.decode()) == len(data)
        np.testing.assert_array_equal(data.encoding.repair(data.bits), data.bits)
