"""Finding the table among a file's rows: titles, header and width."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from itertools import islice

import numpy as np

from bosonlab.tables.cells import EMPTY, clean, parse_number

Row = list[str]


@dataclass
class Layout:
    """The table has `width` columns, and its data begin at row `start`. `head` is the first of its rows."""

    start: int
    width: int
    header: Row | None
    head: list[Row]
    notes: list[str] = field(default_factory=list)


def _is_number(cell: str) -> bool:
    return any(parse_number(cell, mark) == parse_number(cell, mark) for mark in ".,")


def is_text(cell: str) -> bool:
    return cell.lower() not in EMPTY and not _is_number(cell)


def filled(row: Row) -> int:
    return sum(map(bool, map(str.strip, row)))


def quote(row: Row) -> str:
    return repr(" ".join(filter(None, row))[:60])


def _is_header(row: Row, below: list[Row], known: Collection[str]) -> bool:
    """Judge whether `row` names the columns, by how unlike the rows `below` it is."""
    names = [cell for cell in row if cell]
    counting = [[str(start + step) for step in range(len(names))] for start in (0, 1)]
    if sum(name in known and is_text(name) for name in names) > min(len(names), len(known)) / 2:
        return True
    if names in counting and (len(names) > 2 or len(row) > len(names) > 1):  # what pandas writes for an array
        seen = [set(other[-len(names) :]) for other in below]
        return set(names) not in seen and (len(names) > 7 or not set(names) <= set().union(*seen))
    if below.count(row) * 4 < len(below):  # files that were joined repeat their header
        below = [other for other in below if other != row]
    like = unlike = 0
    for cell, *cells in zip(*(other[:200] for other in [row, *below]), strict=False):
        column = {value.lower() for value in cells} - EMPTY
        if not cell or not column:
            continue
        numeric = all(map(_is_number, islice(sorted(column), 0, None, 1 + len(column) // 10)))
        if numeric and is_text(cell) and len(set(names)) == len(names):
            return True
        if cell.lower() in column or cell.lower() in EMPTY:
            like += 1
        elif _is_number(cell):
            foreign = not numeric or (len(cell) > 1 and column <= {"0", "1"})
            like, unlike = like + (not foreign), unlike + foreign
        else:
            unlike += numeric or len(column) <= len(cells) / 2
    return unlike > like or (unlike == like and all(map(is_text, names)))


def _is_second_header(row: Row, below: list[Row]) -> bool:
    """Judge whether `row` holds units or the like: no number, and text over a column of numbers."""
    if len(below) < 3 or any(map(_is_number, row)):
        return False
    columns = zip(row, *(other for other in below if len(other) == len(row)), strict=True)
    return any(is_text(cell) and any(rest) and not any(map(is_text, rest)) for cell, *rest in columns)


def find_layout(head: list[Row], header: bool | None, known: Collection[str]) -> Layout:
    """Work out the layout from the first rows. `known` holds column names that are expected."""
    places = [place for place, row in enumerate(head) if filled(row)]
    cleaned = {cell: clean(cell) for cell in set().union(*head)}
    rows = [list(map(cleaned.__getitem__, head[place])) for place in places]
    if not rows:
        raise ValueError("The file holds no rows.")
    lengths = Counter(map(len, rows))
    width = max(lengths, key=lambda length: (lengths[length] * min(length, 2), length))
    full = [row for row in rows if len(row) == width]
    used = sum(map(any, zip(*full, strict=True)))

    def is_header(index: int) -> bool:
        below = [row for row in rows[index + 1 :] if len(row) >= width]
        return _is_header(rows[index], below, known)

    def is_title(row: Row, above_header: bool) -> bool:
        if above_header and all(map(is_text, row)) and any(map(is_text, rows[first])):
            return True
        if not any(map(is_text, row)):
            return above_header and filled(row) == 1
        if len(row) != width:
            return above_header or filled(row) == 1 or row[0].startswith("#")
        if above_header:
            return filled(row) <= max(used // 2, 1) or row[0].startswith("#")
        return used > 1 and not any(row[1:]) and not any(is_text(other[0]) for other in full[-3:])

    first = next((i for i, row in enumerate(rows[:50]) if len(row) >= width and filled(row) > used / 2), 0)
    while rows[first][0].startswith("#") and first < min(len(rows) - 1, 50) and is_header(first + 1):
        first += 1
    while first + 2 < min(len(rows), 50) and (width == 1 or places[first + 1] > places[first] + 1):
        if any(map(_is_number, rows[first])) or not _is_second_header(rows[first + 1], rows[first + 2 :]):
            break
        first += 1  # a title as wide as the table
    named = header is not False and is_header(first)
    first = next((i for i in range(first) if not is_title(rows[i], named)), first)
    notes = [f"Skipped above the table: {quote(row)}." for row in rows[:first][:5]]
    names, below = rows[first], rows[first + 1 :]
    if len(names) == width + 1 and names[0] == "#":  # NumPy's savetxt
        names = names[1:]
    elif len(names) == width - 1 and all(map(is_text, names)) and any(row[-1] for row in below):
        if len({row[0] for row in below}) == len(below):  # R writes no name over its row labels
            names = ["", *names]
    elif len(names) == width - 1 and not any(row[-1] for row in below):
        names = [*names, ""]
    if header is None:
        header = _is_header(names, [row for row in below if len(row) == width], known)
    if not header:
        notes.append("No header was found, so the columns are named x1, x2, …")
        return Layout(places[first], width, None, rows[first:], notes)
    if not any(map(is_text, names)):
        notes.append(f"The first row, {quote(names)}, is taken for a header.")
    if len(names) < width or any(names[width:]):
        raise ValueError(f"The header {quote(names)} has {len(names)} cells, but most rows have {width}.")
    if below and _is_second_header(below[0], below[1:]):
        raise ValueError(f"Row {places[first + 1] + 1} looks like a second header: {quote(below[0])}. Remove it.")
    return Layout(places[first] + 1, width, [names[0].removeprefix("# "), *names[1:width]], below, notes)


def decimal_mark(rows: list[Row]) -> str | None:
    """Return the decimal mark, if the cells that can be read in only one way agree on it."""
    cells = {cell for row in rows for cell in row[:200]}
    readings = ([mark for mark in ".," if not np.isnan(parse_number(cell, mark))] for cell in cells)
    marks = {marks[0] for marks in readings if len(marks) == 1}
    return marks.pop() if len(marks) == 1 else None
