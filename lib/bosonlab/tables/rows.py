"""Collecting a table's rows of data, without the blank rows, comments, repeated headers and footers among them."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, groupby, islice
from operator import itemgetter

import numpy as np
import pandas as pd

from bosonlab.tables.cells import TEXT, Table, clean
from bosonlab.tables.layout import Layout, Row, filled, is_text, quote
from bosonlab.tables.limits import Limits

_TOTAL = re.compile(r"\s*((grand |sub)?totals?|sum)\b", re.IGNORECASE)


def gather(rows: Iterable[Row], layout: Layout, limits: Limits) -> Table:
    """Collect the cells of all `rows`, a batch at a time, keeping each different text of a batch once."""
    data, width = chain.from_iterable(_data_rows(rows, layout, limits)), layout.width
    blocks, texts, known, count = [], [], 0, 0
    while len(batch := np.fromiter(chain.from_iterable(islice(data, 1 + 250_000 // width)), object)):
        limits.require(cells=(count := count + len(batch)))
        codes, distinct = pd.factorize(batch)
        block = (codes + known).astype(np.min_scalar_type(known := known + len(distinct)))
        blocks.append(block.reshape(-1, width).T)
        texts.append(distinct.astype(TEXT))
    if not blocks:
        raise ValueError(f"The file holds a header, {quote(layout.header or [])}, but no rows.")
    columns = np.concatenate(blocks, axis=1, out=np.empty((width, count // width), blocks[-1].dtype))
    values = np.concatenate(texts)
    return Table([(column, values) for column in columns], layout.header, notes=layout.notes)


def _data_rows(rows: Iterable[Row], layout: Layout, limits: Limits) -> Iterator[list[Row]]:
    """Yield the rows of data, several at a time. A row that may be a footer is held back until data follow it."""
    width, header, seen = layout.width, layout.header, 0
    first_cells, telltales = Counter(row[0] for row in layout.head), {"", header[0] if header else ""}
    held: list[tuple[int, Row]] = []
    skipped: Counter[str] = Counter()
    for run in _runs(islice(rows, layout.start, None)):
        first = layout.start + seen + 1
        limits.require(rows=(seen := seen + len(run)))
        plain = len(run[0]) == width and telltales.isdisjoint(map(str.strip, map(itemgetter(0), run)))
        if plain and not held and not _may_be_footer(run[-1], width):
            yield run
            continue
        for number, row in enumerate(run, first):
            start = row[0].strip() if row else ""
            if not start and not filled(row) and not (width == 1 and row):
                skipped["empty rows"] += len(row) > 1 or width == 1
            elif header and start == header[0] and list(map(clean, row[:width])) == header and width > 1:
                skipped["repeats of the header"] += 1
            elif len(row) != width and start.startswith(("#", "```")):
                skipped["comment lines"] += 1
            elif len(held) < 10 and _may_be_footer(row, width) and first_cells[start] < 2:
                held.append((number, row))
            else:
                yield [_fitted(*numbered, width) for numbered in [*held, (number, row)]]
                held.clear()
    layout.notes += [f"Skipped {what}: {count:,}." for what, count in skipped.items() if count]
    layout.notes += [f"Skipped below the table: {quote(row)}." for _, row in held]


def _runs(rows: Iterable[Row]) -> Iterator[list[Row]]:
    """Cut the rows into short runs of one length."""
    for length, group in groupby(rows, len):
        while run := list(islice(group, 1 + 3000 // (length + 10))):
            yield run


def _may_be_footer(row: Row, width: int) -> bool:
    start = row[0].strip()
    if len(row) == width and row[-1]:
        return width > 1 and bool(_TOTAL.match(start))
    alone = filled(row) == 1 and (" " in start or start.endswith(":")) and is_text(start)
    return alone or bool(_TOTAL.match(start))


def _fitted(number: int, row: Row, width: int) -> Row:
    if len(row) < width or filled(row[width:]):
        raise ValueError(
            f"Row {number:,} has {len(row):,} cells, but the table has {width:,} columns: {quote(row)}. "
            "Complete or remove that row, and put quotes around any cell that holds the separator."
        )
    return row[:width]
