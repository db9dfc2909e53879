"""Readouts as tables that people edit: outcomes beside their bits, or a pattern for each mode."""

import re
import unicodedata
from typing import Any

import numpy as np
import pandas as pd

from bosonlab.born.readouts.base import MAX_LISTED, Readout
from bosonlab.tables.cells import clean, number_text
from bosonlab.tables.files import Hints, load_table
from bosonlab.tables.limits import Limits

_LIMITS = Limits(bytes=200_000_000, rows=MAX_LISTED, cells=20_000_000)
_IGNORED = re.compile(r"|#|unnamed: \d+|id|no\.?|index|rank|names?|labels?|notes?|comments?", re.IGNORECASE)
_OF_MODES = re.compile(r"mode|photon|outcome|occup", re.IGNORECASE)
_SCIENTIFIC = re.compile(r"[0-9](\.[0-9]*)?[eE]\+0[0-5]")
_WORDS = {"true": "1", "false": "0", "dark": "dark"}
_DECORATION = re.compile(r"\b0b|(?<=\d)\.0+\b|(?<=\d)-(?=\d)|->|[\s,;:=|>⟩→()\[\]{}'\"]")

Cell = tuple[str, ...]  # the groups of digits in it


def to_frame(readout: Readout) -> pd.DataFrame:
    """Return what `Readout.parity` (if it keeps collisions) or else `Readout.from_table` reads back."""

    def strings(rows: Any) -> list[str]:
        return [(row + ord("0")).tobytes().decode() for row in rows]

    if readout.keeps_collisions:
        return pd.DataFrame({"pattern": strings(readout.patterns)}).reset_index(names="mode")
    outcomes = readout.outcomes()
    names = [" ".join(map(str, outcome)) for outcome in outcomes.tolist()]
    return pd.DataFrame({"outcome": names, "bits": strings(readout(outcomes))})


def read_patterns(source: Any) -> list[str]:
    """Return the patterns in order of mode. A first column, or one named mode, may number them."""
    names, rows = _grid(source)
    named = _mode_columns(names)
    if len(names) == 1 and _OF_MODES.fullmatch(names[0]):
        raise ValueError(f"The table has only the column {names[0]!r}, but needs a pattern for each mode.")
    if len(named) != 1:
        firsts = {row[0][0] for row in rows if row[0]}
        counts = len(firsts) == len(rows) and len(rows[0]) > 1 and not all(set(at) <= set("01") for at in firsts)
        named = [0] if counts else []
    labels, bits = _split(rows, named)
    if named:
        numbers = [int(label[0]) if len(label) == 1 and label[0].isdigit() else -1 for label in labels]
        if sorted(numbers) not in (list(range(first, first + len(rows))) for first in (0, 1)):
            raise ValueError(f"The {len(rows):,} patterns must number their modes 0, 1, 2, …, once each.")
        bits = [bits[place] for place in np.argsort(numbers)]
    return _bit_strings(bits)


def read_pairs(source: Any) -> tuple[list[list[int]], list[str], int | None]:
    """Return the outcomes, their bits and, if outcomes are occupations such as 10100, the number of modes."""
    names, rows = _grid(source)
    if not (named := _mode_columns(names)):
        if len(names) == 1:
            raise ValueError(f"The table has only the column {names[0][:40]!r}, but needs outcomes and their bits.")
        if len(rows[0]) != 2 or any(1 < len(row[1]) < len("".join(row[1])) for row in rows):
            rows = [[(group,) for cell in row for group in cell] for row in rows]
        if len({len(row) for row in rows}) > 1:
            raise ValueError("The table's rows must all have the same number of photons and of bits.")
        split = len(rows[0]) - 1  # either one column of bit strings, or a column for each bit
        while split > 1 and all({row[split - 1], row[split]} <= {("0",), ("1",)} for row in rows):
            split -= 1
        if split == 1 < len(rows[0]) - 1 and {row[0] for row in rows} <= {("0",), ("1",)}:
            raise ValueError("Every cell is 0 or 1, so name the columns: mode 0, mode 1, …, bit 0, bit 1, …")
        named = list(range(split))
    outcomes, bits = _split(rows, named)
    if not all(outcomes) or any(group == "dark" or len(group) > 1000 for cell in outcomes for group in cell):
        raise ValueError("Each row must give an outcome and then its bits, as in: 0 2,0110")
    occupations = ["".join(outcome) for outcome in outcomes]
    shapes = {(len(text), text.count("1"), text.count("0")) for text in occupations}
    modes, ones, zeros = shapes.pop()
    if not shapes and modes == ones + zeros > 2 and (len(outcomes[0]) == modes or len(rows) > 2):
        lit = [[mode for mode, digit in enumerate(text) if digit == "1"] for text in occupations]
        return lit, _bit_strings(bits), modes
    return [list(map(int, outcome)) for outcome in outcomes], _bit_strings(bits), None


def _grid(source: Any) -> tuple[list[str], list[list[Cell]]]:
    """Return the columns' names, which may be none, and the rows."""
    table = load_table(source, Hints(None, None, ".", None, ()), _LIMITS)
    columns = (table.cells(at, "") for at in range(len(table.columns)))
    texts = [np.array([*map(_text, cells.values.tolist())], object)[cells.codes].tolist() for cells in columns]
    names = table.names or []
    if names and None not in map(_digits, names):  # not a header after all, unless it only counts the columns
        if names[not names[0] :] != [str(number) for number in range(len(names) - (not names[0]))]:
            texts = [[name, *column] for name, column in zip(names, texts, strict=True)]
        elif not names[0]:
            del texts[0]  # a saved index
        names = []
    cells = {text: _digits(text) for text in set().union(*texts)}
    kept = [at for at, column in enumerate(texts) if any(column)]
    if names:  # leave out columns of remarks, and read bit 2 after bit 1 wherever it stands
        kept = [at for at, name in enumerate(names) if not _IGNORED.fullmatch(name)]
        kept = [at for at in kept if any(map(cells.get, texts[at])) or not any(texts[at])]
        numbers = {at: re.findall("[0-9]{1,9}", names[at]) for at in kept}
        others = [at for at in kept if not _OF_MODES.search(names[at])]
        if all(numbers[at] for at in others) and len({names[at][0] for at in others}) == 1:
            order = sorted(others, key=lambda at: list(map(int, numbers[at])))
            if order != others[::-1]:  # b3, b2, b1, b0 already has the most significant first
                kept = [at for at in kept if at not in others] + order
            elif len(others) > 1 and int(numbers[others[-1]][-1]):
                raise ValueError(
                    f"The bit columns count down from {names[others[0]][:40]!r}, so either end may be the first bit. "
                    "Number them upwards, from the most significant."
                )
    if not kept:
        raise ValueError("The table has no column of outcomes, patterns or bits.")
    rows = list(zip(*(texts[at] for at in kept), strict=True))
    for number, row in enumerate(rows, 1):
        if wrong := [text for text in row if cells[text] is None or not text]:
            raise ValueError(
                f"Row {number:,} of the readout holds {wrong[0][:40]!r}, where whole numbers or bits belong. "
                "In a spreadsheet, format bit strings as text."
            )
    return [names[at] for at in kept if names], [[cells[text] or () for text in row] for row in rows]


def _text(value: Any) -> str:
    if not isinstance(value, str):
        return "" if np.isnan(value) else number_text(value)
    text = clean(unicodedata.normalize("NFKC", value))
    return number_text(float(text)) if _SCIENTIFIC.fullmatch(text) else text


def _digits(text: str) -> Cell | None:
    if text.isascii() and text.replace(" ", "").isdigit():
        return tuple(text.split())
    groups = tuple(_WORDS.get(group.lower(), group) for group in _DECORATION.sub(" ", text).split())
    return groups if all(re.fullmatch("[0-9]+|dark", group) for group in groups) else None


def _mode_columns(names: list[str]) -> list[int]:
    named = [place for place, name in enumerate(names) if _OF_MODES.search(name)]
    return named if len(named) < len(names) else []


def _split(rows: list[list[Cell]], named: list[int]) -> tuple[list[Cell], list[Cell]]:
    """Return each row's groups of digits in the named columns, and in the others."""
    others = sorted(set(range(len(rows[0]))) - set(named))
    first, second = ([tuple(group for at in part for group in row[at]) for row in rows] for part in (named, others))
    return first, second


def _bit_strings(cells: list[Cell]) -> list[str]:
    """Join each row's bits, and put back the leading zeros if a spreadsheet has taken them all off."""
    texts = ["".join(cell) for cell in cells]
    width = max((len(text) for text in texts if text != "dark"), default=1)
    stripped = all(len(cell) == 1 and (cell[0] == "0" or cell[0][0] != "0") for cell in cells)
    for number, text in enumerate(texts, 1):
        if text != "dark" and (set(text) - set("01") or not text or (len(text) < width and not stripped)):
            raise ValueError(
                f"Row {number:,} of the readout must give {width} bits, each 0 or 1, but gives {text[:70]!r}."
            )
    if width * len(texts) > _LIMITS.bytes:
        raise ValueError(f"The readout has {width * len(texts):,} bits, but the limit is {_LIMITS.bytes:,}.")
    return [text.replace("dark", "").zfill(width) for text in texts]
