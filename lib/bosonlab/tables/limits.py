"""How large a table may be."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Limits:
    """The largest table that is read. `bytes` bounds a file, and also a workbook once unpacked."""

    bytes: int = 1_000_000_000
    rows: int = 10_000_000
    bits: int = 20_000
    cells: int = 250_000_000

    def require(self, **sizes: int) -> None:
        """Refuse any size past its limit. Columns have the same limit as bits."""
        for unit, size in sizes.items():
            limit = getattr(self, "bits" if unit == "columns" else unit)
            if size > limit:
                raise ValueError(
                    f"The table has at least {size:,} {unit}, but the limit is {limit:,}. Use fewer rows or columns."
                )
