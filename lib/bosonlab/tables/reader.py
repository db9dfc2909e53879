"""Any table to bits: the one reader behind the library, the command line and the dashboard."""

import re
import warnings
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from bosonlab import _checks
from bosonlab.tables.cells import Cells, Table
from bosonlab.tables.choices import FEW, choose, levels_of, split_unit, with_signs
from bosonlab.tables.columns import MOST_BITS, Column
from bosonlab.tables.dataset import Dataset, TableWarning
from bosonlab.tables.encoding import Encoding, LeftOut, default_names
from bosonlab.tables.files import Hints, load_table, transposed
from bosonlab.tables.limits import Limits

DROPPED = "dropped on request"
_UNNAMED = re.compile(r"|Unnamed: \d+")


def read_table(
    source: Any,
    *,
    encoding: Encoding | None = None,
    columns: Mapping[str, int | str] | None = None,
    drop: Collection[str] = (),
    bits: int | None = None,
    header: bool | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
    image_shape: tuple[int, int] | None = None,
    limits: Limits = Limits(),  # noqa: B008  (frozen)
) -> Dataset:
    """Read a path, an open file, a file's bytes, a DataFrame or an array, and write its rows as bits.

    Files may be CSV, TSV, text, xlsx or npy. `columns` gives a column a number of bits or "category",
    `drop` names columns to leave out, and `bits` is for all other numeric columns. With `encoding`,
    such as a model's, nothing is chosen afresh. `header`, `delimiter`, `decimal` and `sheet` are found
    from the file unless given. `.encoding.summary()` and `.notes` show what was done.

    >>> read_table(b"smokes;height\\nyes;1,82\\nNo;1,64\\n").decode()
      smokes  height
    0    yes    1.82
    1     No    1.64
    """
    if encoding is not None and not isinstance(encoding, Encoding):
        raise ValueError(f"encoding must be a dataset's or a model's .encoding, but got {encoding!r:.60}.")
    if encoding is not None and (columns or len(drop) or bits or image_shape):
        raise ValueError("encoding already fixes columns, drop, bits and image_shape. Give one or the other.")
    if not isinstance(header, bool | None):
        raise ValueError(f"header must be True, False or None, but got {header!r}.")
    if delimiter is not None and (not isinstance(delimiter, str) or len(delimiter) != 1):
        raise ValueError(f"delimiter must be one character, but got {delimiter!r}.")
    if decimal is not None:
        _checks.choice("decimal", decimal, [".", ","])
    hints = Hints(header, delimiter, decimal, sheet, set(encoding.names if encoding else ()))
    table = load_table(source, hints, limits)
    _remove_margins(table, keep=hints.names)
    _split_bit_strings(table, encoding, limits)
    if encoding is not None:
        return _read_with(table, encoding)
    choices = {str(name): _choice(name, choice) for name, choice in (columns or {}).items()}
    choices |= dict.fromkeys(map(str, [drop] if isinstance(drop, str) else drop), DROPPED)
    bits = None if bits is None else _checks.whole("bits", bits, 1, MOST_BITS)
    data = _read_afresh(table, choices, bits, limits)
    return replace(data, encoding=replace(data.encoding, image_shape=image_shape))


def _choice(name: str, choice: Any) -> int | str:
    if isinstance(choice, str):
        return _checks.choice(f"columns[{name!r}], unless a number of bits,", choice, ["category"])
    return _checks.whole(f"columns[{name!r}]", choice, 1, MOST_BITS)


def _remove_margins(table: Table, keep: Collection[str]) -> None:
    """Remove a saved index, and nameless empty columns at either side."""

    def is_margin(position: int) -> bool:
        if len(table.columns) < 2 or (table.names and not _UNNAMED.fullmatch(table.names[position])):
            return False
        cells = table.cells(position, "")
        rows = len(cells.codes)
        if len(cells.values) <= 1 + rows // 10 and not any(cells.words):
            return True
        if position or len(cells.values) < rows or (table.names and table.names[0] in keep):
            return False
        if table.names:
            index = len(set(cells.words)) == rows and not (cells.numbers % 1 > 0).any()
        else:
            index = rows > 3 and any((cells.numbers == np.arange(rows) + first).all() for first in (0, 1))
        if index:
            table.notes.append("Skipped the first column: it only labels the rows.")
        return index

    for position in (0, -1):
        while is_margin(position):
            del table.columns[position]
            if table.names:
                del table.names[position]
    if table.names == [str(number) for number in range(len(table.columns))]:
        table.names = None


def _split_bit_strings(table: Table, encoding: Encoding | None, limits: Limits) -> None:
    """Turn a lone column of strings such as 00101 into a column for each bit."""
    codes, values = table.columns[0]
    if len(table.columns) > 1 or values.dtype == float or (encoding and len(encoding.columns) == 1):
        return
    cells = table.cells(0, "")
    texts = np.strings.strip(cells.values)
    lengths = np.strings.str_len(texts)
    sound = np.strings.strip(texts, "01") == ""
    usual = int(np.bincount(lengths, cells.counts).argmax())
    if (
        usual < 2
        or cells.counts[sound].sum() <= len(codes) / 2
        or (usual < 4 and not (sound & (lengths <= usual)).all())
    ):
        return
    rows = cells.codes[lengths[cells.codes] > 0]
    if (wrong := (~sound | (lengths != usual))[rows]).any():
        raise ValueError(
            f"Most rows are strings of {usual} bits, but data row {wrong.argmax() + 1:,} is "
            f"{texts[rows[wrong.argmax()]]!r:.60}. If a spreadsheet dropped leading zeros, format the cells as text."
        )
    limits.require(bits=usual, cells=usual * len(rows))
    digits = np.where(lengths == usual, texts, "").astype(f"S{usual}").view(np.uint8).reshape(-1, usual)
    table.columns = [(column, np.arange(2.0)) for column in transposed(digits[rows] & 1)]
    table.names = None


def _names(table: Table) -> list[str]:
    """Return a different name for each column; a repeat of "a" becomes "a.1", as in pandas."""
    defaults = default_names(len(table.columns))
    given = [name or default for name, default in zip(table.names or defaults, defaults, strict=True)]
    taken, repeats, names = set(given), dict.fromkeys(given, -1), []
    for name in given:
        repeats[name] += 1
        while repeats[name] and f"{name}.{repeats[name]}" in taken:
            repeats[name] += 1
        names.append(f"{name}.{repeats[name]}" if repeats[name] else name)
    return names


def _bits(cells: Cells, column: Column, levels: np.ndarray) -> np.ndarray:
    """Return the column's bits, (width, rows)."""
    return column.codes[levels].T.take(cells.codes, axis=1)


def _read_afresh(table: Table, choices: dict[str, int | str], bits: int | None, limits: Limits) -> Dataset:
    names = _names(table)
    if unknown := [name for name in choices if name not in names]:
        raise ValueError(f"The table has no column {unknown[0]!r}. Its columns are {names!r:.300}.")
    columns, left_out, blocks, width, zeros = [], [], [], 0, False
    for position, name in enumerate(names):
        cells, unit = split_unit(table.cells(position, name), choices.get(name))
        column = DROPPED if choices.get(name) == DROPPED else choose(cells, choices.get(name), bits)
        if isinstance(column, str):
            left_out.append(LeftOut(name, column, position))
            continue
        if unit:
            column = replace(column, unit=unit)
            table.notes.append(f"Column {name!r} is read as numbers, in {unit!r}.")
        width += column.width
        limits.require(bits=width, cells=width * len(cells.codes) // 4)
        mostly_numbers = 0 < cells.counts[cells.strays].sum() < cells.counts[~np.isnan(cells.numbers)].sum()
        measured = len(column.values) > FEW and cells.units
        if column.kind == "category" and name not in choices and (mostly_numbers or measured):
            example = cells.words[cells.strays.argmax()]
            table.notes.append(f"Column {name!r} is read as categories, not numbers: it holds {example!r:.60}.")
        if column.kind == "category" and (merged := sorted(set(cells.words) - {*column.values, ""})):
            table.notes.append(f"In column {name!r}, {merged!r:.80} joined the same words in another case.")
        zeros |= column.kind == "binary" and bool((cells.numbers == 0).any())
        columns.append(column)
        blocks.append(_bits(cells, column, levels_of(cells, column)))
    encoding = Encoding(tuple(with_signs(columns, zeros)), tuple(left_out))
    losses = [f"Left out column {name!r}: {why}." for name, why, _ in left_out if why != DROPPED]
    return _dataset(blocks, slice(None), encoding, table, losses)


def _letters(name: str) -> str:
    return re.sub(r"[\s_]", "", name).casefold()


def _positions(table: Table, encoding: Encoding) -> list[int]:
    """Find the encoding's columns in the table: by name, or by order when either has no names."""
    wanted, count = encoding.names, len(table.columns)
    whole = len(wanted) + len(encoding.left_out)
    places = {name: position for position, name in enumerate(_names(table))}
    if not places.keys() >= set(wanted):  # "Owns Car" will do for "owns_car"
        spelled = {_letters(name): name for name in wanted if name not in places}
        places = {spelled.pop(_letters(name), name) if name not in wanted else name: at for name, at in places.items()}
    nameless = set(wanted) <= set(default_names(whole))
    if table.names and set(wanted) <= set(places) and (not nameless or count <= whole):
        if extra := sorted(places.keys() - {*wanted, *(column.name for column in encoding.left_out)}):
            table.notes.append(f"Skipped columns that the encoding lacks: {extra!r:.300}.")
        return [places[name] for name in wanted]
    if table.names and not nameless:
        missing = [name for name in wanted if name not in places]
        raise ValueError(
            f"The table lacks {missing!r:.200}: it has {count:,} columns, {list(places)!r:.200}, "
            f"and the model has {len(wanted):,} in {encoding.width:,} bits."
        )
    if count not in (len(wanted), whole):
        raise ValueError(
            f"The table is {count:,} columns wide, but the model is {len(wanted):,} columns "
            f"({encoding.width:,} bits) wide."
        )
    if table.names:
        table.notes.append("The model's columns have no names, so the table's are taken in order.")
    skipped = {column.position for column in encoding.left_out} if count > len(wanted) else set()
    return [position for position in range(count) if position not in skipped]


def _read_with(table: Table, encoding: Encoding) -> Dataset:
    """Rows with a value that has no code are left out and reported; more than a tenth of them is an error."""
    blocks, problems = [], []
    lost = np.zeros(len(table.columns[0][0]), bool)
    for position, column in zip(_positions(table, encoding), encoding.columns, strict=False):
        if column.width:
            cells = table.cells(position, column.name).without(column.unit)
            levels = levels_of(cells, column)
            if (levels < 0).any():
                lost |= (levels < 0)[cells.codes]
                word = cells.words[levels.argmin()]
                problems.append(f"{repr(word)[:60] if word else 'an empty cell'} in column {column.name!r}")
            blocks.append(_bits(cells, column, levels))
    unseen = f"{lost.sum():,} of {len(lost):,} rows hold values unseen in training ({'; '.join(problems[:3])})"
    if lost.mean() > 0.1:
        raise ValueError(f"{unseen}. Check that this is the right table, or train on one that has those values.")
    losses = [f"{unseen}. The model cannot produce them, and they are left out."] if problems else []
    return _dataset(blocks, ~lost if problems else slice(None), encoding, table, losses)


def _dataset(blocks: list[np.ndarray], rows: Any, encoding: Encoding, table: Table, losses: list[str]) -> Dataset:
    if losses:
        warnings.warn(" ".join(losses[:20]), TableWarning, stacklevel=4)
    table.columns.clear()
    bits = np.concatenate(blocks)
    blocks.clear()
    return Dataset(transposed(bits)[rows], encoding, (*table.notes, *losses))
