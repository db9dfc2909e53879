"""Tables as CSV that a spreadsheet opens without running anything."""

from __future__ import annotations

import csv
import io
import re
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    import pandas as pd

FORMULA = r"(?:[\t\r\n]|\s*[=+\-@＝＋－＠])"
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


def to_csv(frame: pd.DataFrame, *, header: bool = True) -> str:
    """Return `frame` as CSV. Text that looks like a formula gets a leading apostrophe; numbers are kept.

    >>> import pandas as pd
    >>> to_csv(pd.DataFrame({"a": ["=1+1"], "b": [-1]})).split()
    ['a,b', "'=1+1,-1"]
    """
    writer = csv.writer(file := io.StringIO(), lineterminator="\n")
    writer.writerows([map(_as_text, map(str, frame.columns))] if header else [])
    writer.writerows(zip(*(_cells(column) for _, column in frame.items()), strict=True))
    return file.getvalue()


def _cells(column: pd.Series) -> list[str]:
    """Return a column as text, writing each different value once."""
    codes, distinct = (column.map(str, na_action="ignore") if column.dtype == object else column).factorize()
    texts = distinct.astype(str).tolist()
    return np.array([*(texts if column.dtype.kind in "biuf" else map(_as_text, texts)), ""], object)[codes].tolist()


def _as_text(text: str) -> str:
    text = text.replace("\r\n", "\n").replace("\r", "\n")  # a bare return would go unquoted, and end the row
    return f"'{text}" if re.match(FORMULA, text) and not _NUMBER.fullmatch(text) else text
