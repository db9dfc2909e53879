"""The rows of an xlsx workbook. Its size once unpacked is checked first, since a small file can hide gigabytes."""

import io
import re
import zipfile
from collections.abc import Iterator
from typing import Any

from bosonlab.tables.cells import number_text
from bosonlab.tables.limits import Limits

BYTES_A_CELL = 32  # what calamine holds for each cell of a sheet's rectangle, filled or not
_TAG = rb"<(?:[^\s<>:]+:)?%b(?=[\s/>])"
_SHARED = re.compile(_TAG % b"c" + rb"""(?=[^<>]*\st\s*=\s*["']s["'])[^<]*+(?:<(?:\w+:)?v>(\d+)</)?""")


def cell_text(value: Any) -> str:
    """Return a cell of a workbook or DataFrame as it would stand in a CSV file."""
    if isinstance(value, float):
        return number_text(float(value))
    return value.decode() if isinstance(value, bytes) else str(value)


def sheet_rows(content: bytes, name: str | None, limits: Limits) -> tuple[Iterator[list[str]], list[str]]:
    """Return the rows of sheet `name`, by default the largest visible one, and a note if there was a choice."""
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    try:
        unpacked = _unpacked_size(content, limits.bytes)
        if unpacked <= limits.bytes:
            book = CalamineWorkbook.from_filelike(io.BytesIO(content))
            shown = (SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible)
            names = [sheet.name for sheet in book.sheets_metadata if (sheet.typ, sheet.visible) == shown]
            wanted = names[:100] if name is None else [other for other in book.sheet_names if other == name]
            sheets = (book.get_sheet_by_name(other, load_merged_cells=False) for other in wanted)
            sheet = max(sheets, key=lambda sheet: sheet.height * sheet.width, default=None)
    except BaseException as error:
        if isinstance(error, KeyboardInterrupt | SystemExit):  # a panic in calamine is no Exception
            raise
        raise ValueError(f"The file is not a readable xlsx workbook ({error}). Save it as xlsx or CSV.") from error
    if unpacked > limits.bytes:
        raise ValueError(
            f"The workbook unpacks to at least {unpacked:,} bytes, but the limit is {limits.bytes:,}. Save it as CSV."
        )
    if sheet is None:
        raise ValueError(f"sheet must be one of {names}, but got {name!r}.")
    notes = [f"Read the largest of {len(names)} sheets, {sheet.name!r}."] if len(wanted) > 1 else []
    return (list(map(cell_text, row)) for row in (sheet.iter_rows() if sheet.height else ())), notes


def _unpacked_size(content: bytes, limit: int) -> int:
    """Return a bound on the memory that reading takes: the XML, each sheet's rectangle, or repeated strings."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        members = archive.infolist()
        if (size := sum(member.file_size for member in members)) > limit:
            return size
        names = [member.filename.lower() for member in members]
        if "xl/workbook.xml" not in names or {"content.xml", "xl/workbook.bin"} & set(names):
            raise ValueError("it is another kind of zip file")
        # Reading stops at the stated size, and the checksum fails if that was a lie.
        parts = [archive.open(member).read(member.file_size + 1) for member in members]
    shared = b"".join(part for name, part in zip(names, parts, strict=True) if "sharedstrings" in name)
    lengths = [len(item) for item in re.split(_TAG % b"si", shared)[1:]]
    longest = max(lengths, default=0)
    size = max(size, *(BYTES_A_CELL * int(count) for count in re.findall(rb"uniqueCount\W+(\d+)", shared)), 0)
    for part in parts:
        if b"sheetData" in part:
            repeated = sum(lengths[int(use[1])] if use[1] else longest for use in _SHARED.finditer(part))
            size = max(size, BYTES_A_CELL * _area(part), repeated)
    return size


def _area(sheet: bytes) -> int:
    """Return a bound on rows × columns. A row or cell without an address follows the one before it."""
    address = rb"""\sr\s*=\s*["']"""
    height = max((int(found[1]) for found in re.finditer(address + rb"[A-Za-z]*(\d+)", sheet)), default=0)
    letters = max(set(re.findall(address + rb"([A-Za-z]+)", sheet)), key=lambda x: (len(x), x.upper()), default=b"")
    width = sum((letter - 64) * 26**place for place, letter in enumerate(letters.upper()[::-1][:9]))
    unplaced = rb"(?![^<>]*\sr\s*=)"
    height += sum(1 for _ in re.finditer(_TAG % b"row" + unplaced, sheet))
    if re.search(cell := _TAG % b"c" + unplaced, sheet):
        width += max(len(re.findall(cell, row)) for row in re.split(_TAG % b"row", sheet))
    return height * width
