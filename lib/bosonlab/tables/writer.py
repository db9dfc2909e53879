"""Tables as CSV that a spreadsheet opens without running anything."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any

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
    safe = frame.copy(deep=False)
    for position, dtype in enumerate(frame.dtypes):
        if dtype.kind not in "biuf":
            safe.isetitem(position, frame.iloc[:, position].astype(object).map(_as_text, na_action="ignore"))
    names = [_as_text(str(name)) for name in frame.columns]
    return safe.to_csv(index=False, header=header and names, lineterminator="\n")


def _as_text(value: Any) -> Any:
    if not isinstance(value, str) or _NUMBER.fullmatch(value):
        return value
    value = value.replace("\r\n", "\n").replace("\r", "\n")  # a bare return would go unquoted, and end the row
    return f"'{value}" if re.match(FORMULA, value) else value
