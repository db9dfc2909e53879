"""Text files, workbooks, arrays and DataFrames, each turned into a Table."""

import csv
import io
import os
import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bosonlab.tables.cells import TEXT, Table, clean
from bosonlab.tables.layout import Layout, Row, decimal_mark, find_layout
from bosonlab.tables.limits import Limits
from bosonlab.tables.rows import gather
from bosonlab.tables.workbooks import cell_text, sheet_rows

HEAD = 200  # rows that are looked at to find the layout
LONGEST_LINE = 4_000_000
FORMATS = "Use CSV, TSV, text, xlsx or npy."


@dataclass(frozen=True)
class Hints:
    """What the caller knows about a file. None means that the file itself must tell."""

    header: bool | None
    delimiter: str | None
    decimal: str | None
    sheet: str | None
    names: Collection[str]


def load_table(source: Any, hints: Hints, limits: Limits) -> Table:
    """Return the cells of `source`. A file's format is told from its content, never from its name."""
    if isinstance(source, pd.DataFrame | pd.Series):
        return _from_frame(pd.DataFrame(source), hints, limits)
    if isinstance(source, np.ndarray | list | tuple):
        return _from_array(np.asanyarray(source, None if isinstance(source, np.ndarray) else object), hints, limits)
    content = _content(source, limits)
    if content.startswith(b"\x93NUMPY"):
        try:
            array = np.load(io.BytesIO(content), allow_pickle=False)
        except Exception as error:  # NumPy's header parser raises many kinds
            raise ValueError(f"The npy file is damaged, or holds Python objects ({error}).") from error
        return _from_array(array, hints, limits)
    if content.startswith(b"PK\x03\x04"):
        rows, notes = sheet_rows(content, hints.sheet, limits)
        head, layout = _head(rows, hints, limits)
        table = gather(chain(head, rows), layout, limits)
        return Table(table.columns, table.names, hints.decimal or ".", notes + table.notes)
    try:
        return _from_text(content, hints, limits)
    except UnicodeDecodeError as error:
        raise ValueError(f'The file is not UTF-8 text. In a spreadsheet, save it as "CSV UTF-8". {FORMATS}') from error
    except csv.Error as error:
        raise ValueError(f"The file is not valid CSV ({error}). Look for a stray quotation mark.") from error


def _content(source: Any, limits: Limits) -> bytes:
    if isinstance(source, str | os.PathLike):
        try:
            with Path(source).expanduser().open("rb") as file:
                limits.require(bytes=os.fstat(file.fileno()).st_size)
                return _content(file, limits)
        except OSError as error:
            raise ValueError(f"Cannot read {os.fspath(source)!r:.200}: {error.strerror}.") from error
    if hasattr(source, "read"):
        file, source = source, bytearray()
        while len(source) <= limits.bytes and (piece := file.read(2**22)):
            source += piece.encode() if isinstance(piece, str) else piece
    if not isinstance(source, bytes | bytearray):
        raise ValueError(f"data must be a path, a file, a DataFrame or an array, but got {type(source).__name__}.")
    limits.require(bytes=len(source))
    return bytes(source)


def _head(rows: Iterator[Row], hints: Hints, limits: Limits) -> tuple[list[Row], Layout]:
    head, cells = [], 0
    for row in islice(rows, HEAD):
        limits.require(columns=len(row))
        head.append(row)
        if (cells := cells + len(row)) > 200_000 and len(head) > 20:
            break
    return head, find_layout(head, hints.header, hints.names)


def _require_text(content: bytes) -> None:
    if b"\0" in content:
        raise ValueError(f"The file is not UTF-8 text: it holds zero bytes. {FORMATS}")
    start = 0
    while len(content) - start > LONGEST_LINE:
        if not (start := 1 + max(content.rfind(end, start, start + LONGEST_LINE) for end in b"\r\n")):
            raise ValueError(f"A line is longer than the limit of {LONGEST_LINE:,} bytes. Write one row a line.")


def _lines(content: bytes) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(content), encoding="utf-8-sig")


def _sniff(lines: list[str], decimal: str | None) -> tuple[str, str]:
    """Return the delimiter and the quotation mark, choosing among delimiters that most lines share."""
    bare = [re.sub(r'"[^"]*"', "x", line).strip(" \n") for line in lines if not line.startswith("#")]
    shares = {}
    for mark in "\t;|, ":
        counts = Counter(len(line.split() if mark == " " else line.split(mark)) for line in bare[-30:])
        shares[mark] = max((count for cells, count in counts.items() if cells > 1), default=0)
    best = max(shares[mark] for mark in "\t;|,")
    spaced = all(re.fullmatch(r"(?:[-+]?\d+(?:,\d+)? +)+[-+]?\d+(?:,\d+)?", line) for line in bare[1:][-2:])
    if best * 2 < len(bare[-30:]) or (
        spaced and len(bare) > 1 and " " in bare[0] and decimal != "."
    ):  # any commas are decimal
        return " " if shares[" "] * 3 >= len(bare[-30:]) * 2 else "\t", '"'
    marks = [mark for mark in "\t;|," if shares[mark] >= 0.8 * best]
    marks = marks[:-1] if marks[-1] == "," and marks[0] in "\t;" else marks  # those commas are decimal
    if len(marks) == 1 and not any("'" in line for line in lines[-30:]):
        return marks[0], '"'
    from clevercsv import Detector  # it takes 0.3 s to load

    dialect = Detector().detect("".join(line[:300].rstrip() + "\n" for line in lines[-30:]), delimiters=marks)
    if dialect is None or dialect.delimiter not in marks:
        return marks[0], '"'
    return dialect.delimiter, "'" if dialect.quotechar == "'" and lines[-1].count("'") % 2 == 0 else '"'


def _from_text(content: bytes, hints: Hints, limits: Limits) -> Table:
    _require_text(content)
    lines = [line for line in islice(_lines(content), HEAD) if line.strip()]
    if lines and lines[0].lstrip()[0] + content[-100:].strip()[-1:].decode("latin-1") in ("[]", "{}", "<>"):
        raise ValueError(f"The file looks like JSON, HTML or a printed list, not a table. {FORMATS}")
    delimiter, quote = (hints.delimiter, '"') if hints.delimiter or not lines else _sniff(lines, hints.decimal)
    source = map(str.strip, _lines(content)) if delimiter == " " else _lines(content)
    reader = csv.reader(chain(source, ["\0"]), delimiter=delimiter or ",", quotechar=quote, skipinitialspace=True)
    rows = _until_end(reader)
    head, layout = _head(rows, hints, limits)
    lone_title = layout.start and len(head[layout.start - 1]) == 1 and not layout.header
    two_words = layout.width == 2 and any(cell not in ("0", "1") for row in layout.head for cell in row)
    if lone_title and two_words and delimiter in (",", " ") and not hints.delimiter:
        raise ValueError(
            f"{head[layout.start - 1][0]!r:.60} may be a title over two columns, or the name of one. "
            "Remove the title, or put quotes around the cells."
        )
    table = _digit_grid(content, head, layout, delimiter or ",", limits) or gather(chain(head, rows), layout, limits)
    commas = any(re.fullmatch(r"-?\d+,\d+", cell) for cell in set().union(*layout.head))
    usual = {",": ".", ";": "," if commas else None}.get(delimiter or "")
    table.decimal = hints.decimal or decimal_mark(layout.head) or usual
    return table


def _until_end(rows: Iterator[Row]) -> Iterator[Row]:
    """Yield the rows before the closing zero byte, which an unclosed quotation swallows."""
    for number, row in enumerate(rows, 1):
        if row and row[-1].endswith("\0"):
            if row != ["\0"]:
                raise csv.Error(f"a quotation opens in row {number:,} and never closes")
            return
        yield row


def _digit_grid(content: bytes, head: list[Row], layout: Layout, delimiter: str, limits: Limits) -> Table | None:
    """Read the commonest large file, one digit a cell and nothing else, straight from its bytes."""
    start = 3 * content.startswith(b"\xef\xbb\xbf")
    for _ in range(layout.start):
        start = content.find(b"\n", start) + 1
    end = 2 * layout.width - 1
    ending = b"\r\n" if content.startswith(b"\r", start + end) else b"\n"
    if not content.startswith(ending, start + end):
        return None
    if (len(content) - start) % (end + len(ending)):  # no line end, or several, after the last row
        content = content.rstrip(b"\r\n") + ending
    count, rest = divmod(len(content) - start, end + len(ending))
    if rest or layout.start >= len(head) or not content.startswith(delimiter.join(head[layout.start]).encode(), start):
        return None
    grid = np.frombuffer(content, np.uint8, offset=start).reshape(count, end + len(ending))
    if not count or (grid[:, end:] != list(ending)).any() or (grid[:, 1:end:2] != ord(delimiter)).any():
        return None
    limits.require(rows=count, cells=count * layout.width)
    digits = transposed(grid[:, :end:2])
    digits -= ord("0")
    if digits.max() > 9:
        return None
    return Table([(column, np.arange(10.0)) for column in digits], layout.header, notes=layout.notes)


def transposed(array: np.ndarray) -> np.ndarray:
    """Return a copy of `array.T` in row order, made in blocks that fit the cache."""
    result = np.empty(array.shape[::-1], array.dtype)
    for row in range(0, len(array), 256):
        for column in range(0, array.shape[1], 4096):
            result[column : column + 4096, row : row + 256] = array[row : row + 256, column : column + 4096].T
    return result


def _from_array(array: np.ndarray, hints: Hints, limits: Limits) -> Table:
    if array.ndim not in (1, 2, 3) or (array.ndim == 1 and array.dtype.kind in "biuf"):
        raise ValueError(f"An array must have shape (rows, columns), but this one has shape {array.shape}.")
    limits.require(rows=len(array), cells=array.size, columns=array.size // max(len(array), 1))
    if array.dtype.kind == "V" and not (array.dtype.names and array.ndim == 1):
        raise ValueError(f"An array must hold numbers or text, but this one holds {array.dtype}.")
    if array.ndim > 1 and array.size:
        array = array.reshape(len(array), -1)
        array = (
            transposed(array.view(np.uint8) if array.dtype == bool else array).T if type(array) is np.ndarray else array
        )
    return _from_frame(pd.DataFrame(array.astype(array.dtype.newbyteorder("="), copy=False), copy=False), hints, limits)


def _from_frame(frame: pd.DataFrame, hints: Hints, limits: Limits) -> Table:
    limits.require(rows=len(frame), columns=frame.shape[1], cells=frame.size)
    if not frame.size:
        raise ValueError(f"data must have rows and columns, but has shape {frame.shape}.")
    columns = []
    for _, series in frame.items():
        if series.dtype == object:  # else 1, 1.0 and True would be taken for one value, and lists refused
            series = series.map(cell_text, na_action="ignore")
        codes, distinct = pd.factorize(series, use_na_sentinel=False)
        kind = distinct.dtype.kind
        if kind == "f" or (kind in "iu" and not (abs(distinct.dropna()) >= 1e15).any()):
            values = distinct.to_numpy(float, na_value=np.nan)
        else:
            texts = map(cell_text, distinct.astype(object).where(~distinct.isna(), ""))
            values = np.array(list(texts), TEXT)
        columns.append((codes.astype(np.min_scalar_type(len(values))), values))
    numbered = list(frame.columns) == list(range(frame.shape[1]))
    names = None if numbered else [clean(cell_text(name)) for name in frame.columns]
    return Table(columns, names, hints.decimal)
