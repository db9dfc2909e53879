"""Choosing a column's code from its cells, and finding the level of each cell in a code."""

import re
from collections import Counter
from dataclasses import replace
from itertools import compress

import numpy as np

from bosonlab.tables.cells import EMPTY, Cells, narrowed
from bosonlab.tables.columns import MOST_BITS, Column

DEFAULT_BITS = 3
FEW = 16  # a column with no more different numbers than this keeps them all
MOST_CATEGORIES = 1024
TRUTH = {"false": 0, "no": 0, "0": 0, "true": 1, "yes": 1, "1": 1}
_ID_NAME = re.compile(r"(?i:(^|[\W_])(id|index|identifier|key|uuid))$|[a-z](Id|ID)$")


def split_unit(cells: Cells, choice: int | str | None) -> tuple[Cells, str]:
    """Return the bare numbers and their unit, if the column is to be read so; else the cells as they are, and ""."""
    if isinstance(choice, str) or len(cells.units) != 1:
        return cells, ""
    if choice or len(set(compress(cells.words, cells.strays))) > FEW:
        bare = cells.without(unit := min(cells.units))
        if not bare.strays.any() and (choice or not bare.are_labels):
            return bare, unit
    return cells, ""


def choose(cells: Cells, choice: int | str | None, bits: int | None) -> Column | str:
    """Return the code of a column, or the reason to leave it out. `choice` is the user's, for this column."""
    numeric = not cells.strays.any() and not np.isnan(cells.numbers).all()
    if isinstance(choice, int):
        if not numeric:
            example = cells.words[cells.strays.argmax()]
            raise ValueError(f"Column {cells.name!r} cannot be binned: it holds {example!r:.60}, not a number.")
        return _number_column(cells, choice)
    if choice is None and numeric and not cells.are_labels:
        return _identifier_reason(cells) or _number_column(cells, bits)
    counts: Counter[str] = Counter()
    for word, count in zip(cells.words, cells.counts.tolist(), strict=True):
        counts[word] += count
    if choice is None and (column := _truth_column(cells.name, counts)):
        return column
    empty = (None,) if counts.pop("", 0) else ()
    if choice is None and len(counts) <= 2**MOST_BITS:
        spellings: dict[str, str] = {}
        for word, _ in counts.most_common():
            if (usual := spellings.setdefault(_folded(word), word)) != word:
                counts[usual] += counts.pop(word)
    if not counts:
        return "every cell is empty"
    if choice is None and (reason := _text_reason(cells, counts)):
        return reason
    if len(counts) + len(empty) > 2**MOST_BITS:
        raise ValueError(f"Column {cells.name!r} has {len(counts):,} categories; the limit is {2**MOST_BITS:,}.")
    # The commonest category is all zeros, so most rows have few ones.
    order = sorted(counts, key=lambda word: (-counts[word] if len(counts) > 2 else 0, word.lower(), word))
    return Column(cells.name, "category", (*order, *empty))


def _folded(word: str) -> str:
    """Return what "Red" and "red" share. In short codes, such as Aa and AA, case is taken to matter."""
    word = narrowed(word)
    return word.casefold() if len(word) > 2 or word.lower() in ("no", *"yntf") else word


def _identifier_reason(cells: Cells) -> str | None:
    numbers, rows = np.unique(cells.numbers), len(cells.codes)
    if not (numbers % 1 == 0).all():
        return None
    named = _ID_NAME.search(cells.name) and (len(numbers) == rows > 2 or len(numbers) > FEW)
    counting = len(numbers) == rows > FEW and numbers[-1] - numbers[0] < 1.2 * rows
    return "it looks like an identifier" if named or counting else None


def _text_reason(cells: Cells, counts: Counter[str]) -> str | None:
    rows, numbers = counts.total(), len(np.unique(cells.numbers))
    if numbers > FEW and 0 < cells.counts[cells.strays].sum() < rows / 10:
        return f"it mixes numbers with text such as {cells.words[cells.strays.argmax()]!r:.60}"
    unique = len(counts) == rows > (2 if _ID_NAME.search(cells.name) else 7)
    if unique or len(counts) > min(max(FEW, rows / 2), MOST_CATEGORIES):
        if len(cells.units) > 1:
            return f"its numbers have different units, such as {sorted(cells.units)[:3]}"
        return f"{len(counts):,} different texts in {rows:,} cells look like identifiers, dates or free text"
    return None


def _truth_column(name: str, counts: Counter[str]) -> Column | None:
    spellings = {word.lower(): word for word, _ in counts.most_common()[::-1]} if len(counts) < 100 else {}
    words = spellings.keys() - EMPTY
    empty = (None,) if spellings.keys() & EMPTY else ()
    if words and words <= {"no", "yes"}:
        seen = spellings[min(words)]
        case = str.upper if seen.isupper() else str.title if seen.istitle() else str.lower
        return Column(name, "binary", (*(spellings.get(word, case(word)) for word in ("no", "yes")), *empty))
    return Column(name, "binary", (False, True, *empty)) if words and words <= TRUTH.keys() else None


def _number_column(cells: Cells, bits: int | None) -> Column:
    filled = ~np.isnan(cells.numbers)
    empty = () if filled.all() else (None,)
    numbers, places = np.unique(cells.numbers[filled], return_inverse=True)
    for pair in ((0, 1), (-1, 1)):
        if set(numbers[:3].tolist()) <= set(pair):
            return Column(cells.name, "binary", (*pair, *empty))
    if abs(numbers).max() < 2**53 and (numbers % 1 == 0).all():
        numbers = numbers.astype(np.int64)
    if len(numbers) + len(empty) <= (2**bits if bits else FEW):
        return Column(cells.name, "number", (*numbers.tolist(), *empty))
    # Each bin takes an equal share of the rows still left, so ties waste no code.
    below = np.append(0, np.bincount(places, cells.counts[filled]).cumsum())
    starts = [0]
    for left in range(2 ** (bits or DEFAULT_BITS) - len(empty), 1, -1):
        goal = below[starts[-1]] + (below[-1] - below[starts[-1]]) / left
        cut = int(np.searchsorted(below, goal))
        cut -= goal - below[cut - 1] < below[cut] - goal
        starts.append(min(max(cut, starts[-1] + 1), len(numbers) - left + 1))
    middles = (below[starts] + below[[*starts[1:], -1]]) / 2
    medians = numbers[np.searchsorted(below, middles) - 1]
    return Column(cells.name, "bins", (*medians.tolist(), *empty), tuple(numbers[starts[1:]].tolist()))


def with_signs(columns: list[Column], zeros: bool) -> list[Column]:
    """In a table of ±1 with no `zeros` in its binary columns, a column of nothing but 1 is ±1 too."""
    if zeros or not any(column.kind == "binary" and column.values[0] == -1 for column in columns):
        return columns
    return [
        replace(c, values=(-1, *c.values[1:])) if c.kind == "binary" and type(c.values[0]) is int else c
        for c in columns
    ]


def levels_of(cells: Cells, column: Column) -> np.ndarray:
    """Return the level of each of `cells.values`, or -1. A new number goes to its bin or the nearest value."""
    empty = len(column.values) - 1 if column.values[-1] is None else -1
    if column.kind == "category":
        exact = {word: level for level, word in enumerate(column.filled)}
        folded = {_folded(word): level for word, level in exact.items()}
        found = (exact.get(w, folded.get(_folded(w), empty if w.lower() in EMPTY else -1)) for w in cells.words)
        return np.fromiter(found, int)
    numbers = cells.numbers
    if column.kind == "binary":
        low = -1 if (numbers == -1).any() and (column.values[0] == -1 or not (numbers == 0).any()) else 0
        levels = np.where(numbers == 1, 1, np.where(numbers == low, 0, -1))
        for place in np.flatnonzero(cells.strays):
            levels[place] = TRUTH.get(cells.words[place].lower(), -1)
    else:
        values = np.array(column.filled, float)
        if column.kind == "bins":
            levels = np.searchsorted(column.edges, numbers, side="right")
        else:
            levels = np.minimum(np.searchsorted(values, numbers), len(values) - 1)
            levels -= (levels > 0) & (numbers / 2 - values[levels - 1] / 2 < values[levels] / 2 - numbers / 2)
        levels[cells.strays] = -1
    return np.where(np.isnan(numbers) & ~cells.strays, empty, levels)
