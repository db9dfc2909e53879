"""The cells of one column, read as numbers and as words. Each different cell is looked at once."""

import re
import unicodedata
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress

import numpy as np
import pandas as pd

from bosonlab.tables.writer import FORMULA

TEXT = np.dtypes.StringDType()
EMPTY = {"", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "?", "-", "."}  # among numbers or yes/no
EMPTY |= {"#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}
_ESCAPED = re.compile(f"^'(?={FORMULA})")
_MEASURE = re.compile(r"([+−-]?[\d.,\s'’]*\d)(\D{1,13})")  # such as 5.1 km
_DECORATION = str.maketrans("−", "-", "$€£¥% \xa0\u202f'’")
_NARROW = {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)}
_NUMBER = {
    mark: re.compile(
        rf"[+−-]?(?:[$€£¥] ?)?[+−-]?(?:[1-9]\d{{0,2}}(?:[{group} \xa0\u202f'’]\d{{3}})+|\d+|(?=[{mark}]\d))"
        rf"(?:[{mark}]\d*)?(?:[eE][+-]?\d+)?(?:[ \xa0\u202f]?[$€£¥%])?",
        re.ASCII,
    )
    for mark, group in (".,", ",.")
}


def clean(text: str) -> str:
    """Return `text` without stray spaces or the apostrophe of `to_csv`, and with accents in one form."""
    return _ESCAPED.sub("", unicodedata.normalize("NFC", text.strip()))


def narrowed(text: str) -> str:
    """Return `text` with the full-width forms of East Asian keyboards as plain ones."""
    return text if text.isascii() else text.translate(_NARROW)


def parse_number(text: str, mark: str) -> float:
    """Return the number that `text` spells with the decimal `mark`, or NaN."""
    text = narrowed(text)
    if _NUMBER[mark].fullmatch(text):
        with suppress(ValueError):
            digits = text.translate(_DECORATION).replace("," if mark == "." else ".", "")
            return float(digits.replace(",", "."))
    return np.nan


def _number_and_unit(word: str) -> tuple[str, str]:
    found = _MEASURE.fullmatch(word)
    return (found[1], found[2].strip()) if found else (word, "")


def number_text(number: float) -> str:
    """Return `number` as a person would type it: 3, not 3.0."""
    return "" if number != number else repr(number).removesuffix(".0")


@dataclass
class Table:
    """Column j holds `values[codes]` for `codes, values = columns[j]`. `names` is None without a header.

    `decimal` is the mark that settles a cell such as 1,234, or None if nothing does.
    """

    columns: list[tuple[np.ndarray, np.ndarray]]
    names: list[str] | None = None
    decimal: str | None = None
    notes: list[str] = field(default_factory=list)

    def cells(self, position: int, name: str) -> "Cells":
        """Return one column, ready to be looked at."""
        codes, values = self.columns[position]
        codes, used = pd.factorize(codes)
        return Cells(name, codes, values[used], self.decimal)


@dataclass
class Cells:
    """Row r holds `values[codes[r]]`: floats or text. Lists and arrays follow the order of `values`."""

    name: str
    codes: np.ndarray
    values: np.ndarray
    decimal: str | None

    @cached_property
    def counts(self) -> np.ndarray:
        return np.bincount(self.codes)

    @cached_property
    def words(self) -> list[str]:
        return list(map(number_text if self.values.dtype == float else clean, self.values.tolist()))

    @cached_property
    def numbers(self) -> np.ndarray:
        """The cells as numbers; NaN where a cell is empty or text."""
        numbers = self.values if self.values.dtype == float else self._plain_numbers()
        if numbers is None:
            numbers = self._formatted_numbers()
        return np.where(np.isfinite(numbers), numbers + 0.0, np.nan)

    @cached_property
    def strays(self) -> np.ndarray:
        """Which cells are neither a number nor one of the ways to write an empty cell."""
        strays = np.isnan(self.numbers)
        others = self.values[strays].astype(TEXT).tolist()
        strays[strays] = [text.strip().lower() not in EMPTY for text in others]
        return strays

    @property
    def are_labels(self) -> bool:
        """Whether reading the cells as numbers would lose digits, as in 007 or a long account number."""
        if self.values.dtype == float:
            return False
        texts = np.strings.strip(self.values[~(self.numbers % 1 > 0)])
        lengths = np.strings.str_len(texts)
        lossy = (lengths > 15) | ((lengths > 1) & np.strings.startswith(texts, "0"))
        return bool(np.strings.isdigit(texts[lossy]).any())

    @cached_property
    def units(self) -> set[str]:
        """The different units, if every filled cell is a number with a unit. A lone "3k" among bare numbers is not."""
        units = set()
        for word in compress(self.words, self.strays) if np.isnan(self.numbers).all() else ():
            units.add(_number_and_unit(word)[1])
            if "" in units:
                return set()
        return units

    def without(self, unit: str) -> "Cells":
        """Return the cells with `unit` taken off the numbers that bear it."""
        if not unit:
            return self
        parts = map(_number_and_unit, self.words)
        words = [number if found == unit else word for word, (number, found) in zip(self.words, parts, strict=True)]
        return replace(self, values=np.array(words, TEXT))

    def _plain_numbers(self) -> np.ndarray | None:
        """Convert the whole column at once, if it holds nothing but bare numbers."""
        texts = np.where(empty, "nan", self.values) if (empty := self.values == "").any() else self.values
        if any((np.strings.find(texts, sign) >= 0).any() for sign in ("_." if self.decimal == "," else "_")):
            return None
        try:
            with np.errstate(over="ignore"):
                return (np.strings.replace(texts, ",", ".") if self.decimal == "," else texts).astype(float)
        except ValueError:
            return None

    def _formatted_numbers(self) -> np.ndarray:
        point, comma = (np.array([parse_number(word, mark) for word in self.words]) for mark in ".,")
        if lead := int(np.isnan(comma).sum() - np.isnan(point).sum()):
            return point if lead > 0 else comma
        unclear = [self.words[i] for i in np.flatnonzero(abs(point - comma) > 0) if "," in self.words[i]]
        if unclear and self.decimal is None:
            raise ValueError(
                f"Column {self.name!r} holds {unclear[0]!r}, whose comma may mark decimals or thousands. "
                "Save the numbers without a thousands separator, or set decimal to ',' or '.'."
            )
        return comma if self.decimal == "," else point
