"""Rows of bits, with the encoding that gives them their meaning."""

from __future__ import annotations

from dataclasses import dataclass, replace
from html import escape
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from bosonlab import _checks
from bosonlab.tables.encoding import Encoding, default_names

if TYPE_CHECKING:
    import pandas as pd


class TableWarning(UserWarning):
    """Part of a table was left out. The same words are in the dataset's `notes`."""


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """A table as `bits` (rows × n, uint8). `notes` says what the reader skipped, left out or assumed."""

    bits: np.ndarray
    encoding: Encoding
    notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "bits", _checks.bit_rows("data", self.bits, self.encoding.width))
        if not len(self):
            raise ValueError("data must have at least one row, but has none.")

    def __len__(self) -> int:
        return len(self.bits)

    def decode(self, bits: ArrayLike | None = None) -> pd.DataFrame:
        """Return the rows that `bits` stand for; by default, the data's own."""
        return self.encoding.decode(self.bits if bits is None else bits)

    def split(self, share: float = 0.8, *, rng: _checks.Seed = None) -> tuple[Dataset, Dataset]:
        """Shuffle the rows, and return `share` of them and the rest. Neither part is empty."""
        share = _checks.number("share", share, 0, 1, strict=True)
        if len(self) < 2:
            raise ValueError("A table needs at least 2 rows to be split, but this one has 1.")
        order = _checks.generator(rng).permutation(len(self))
        cut = min(max(round(share * len(self)), 1), len(self) - 1)
        return replace(self, bits=self.bits[order[:cut]]), replace(self, bits=self.bits[order[cut:]])

    def __repr__(self) -> str:
        sizes = f"{len(self):,} rows, {len(self.encoding.columns):,} columns, {self.encoding.width:,} bits a row"
        return "\n".join([f"Dataset: {sizes}", *self.notes])

    def _repr_html_(self) -> str:
        lines = escape(repr(self)).replace("\n", "<br>")
        table = self.encoding.summary().to_html(index=False, max_rows=12, justify="left")
        return f'<div class="tex2jax_ignore mathjax_ignore"><p>{lines}</p>{table}</div>'


def as_dataset(data: Any, encoding: Encoding | None = None) -> Dataset:
    """Return a Dataset, DataFrame, file or array of bits (0/1 or ±1) as a Dataset, in `encoding` if given."""
    if isinstance(data, Dataset):
        return data if encoding is None else _recoded(data, encoding)
    if isinstance(data, np.ndarray | list | tuple):
        return _from_bits(data, encoding)
    from bosonlab.tables.reader import read_table

    return read_table(data, encoding=encoding)


def _from_bits(data: Any, encoding: Encoding | None) -> Dataset:
    try:
        if np.ma.is_masked(data):
            raise ValueError("some of its cells are masked.")
        array = np.asarray(data)
        image_shape = array.shape[1:] if array.ndim == 3 else None
        array = array.reshape(len(array), -1) if image_shape else array
        signs = array.dtype.kind in "if" and bool((array == -1).any() and (np.abs(array) == 1).all())
        bits = _checks.bit_rows("it", array == 1 if signs else array)
    except ValueError as error:
        raise ValueError(f"data is not an array of bits: {error} Read other tables with read_table.") from error
    dataset = Dataset(bits, encoding or Encoding.plain(bits.shape[1], image_shape, signs=signs))
    if encoding and encoding.needs_repair and not np.array_equal(encoding.repair(bits), bits):
        raise ValueError("data holds bits that the model's encoding never writes. Pass the table itself.")
    return dataset


def _recoded(data: Dataset, encoding: Encoding) -> Dataset:
    """Read the rows of `data` again with `encoding`, unless binning has lost what that needs."""
    if data.encoding == encoding:
        return replace(data, encoding=encoding)
    from bosonlab.tables.reader import read_table

    for column in data.encoding.columns:
        if column.kind == "bins" and column not in encoding.columns:
            raise ValueError(
                f"data has other bins than the model for column {column.name!r}. "
                "Read it with read_table(..., encoding=model.encoding)."
            )
    if data.encoding.names == default_names(data.encoding.width) and all(
        column.kind == "binary" for column in data.encoding.columns + encoding.columns
    ):
        return _from_bits(data.bits, encoding)
    return read_table(data.decode(), encoding=encoding)
