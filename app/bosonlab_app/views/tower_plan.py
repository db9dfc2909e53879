"""The tower that the Towers view's settings describe, and the code that builds it."""

import re
from dataclasses import dataclass

import pandas as pd

import bosonlab as bl
from bosonlab.born.readouts import files, ranks
from bosonlab.born.towers import Tower
from bosonlab.tables import to_csv
from bosonlab_app.sources import call

MAX_LEVELS, MAX_PHOTONS, MAX_DIGITS = 30, 200, 12
MAX_FILE = 5_000_000  # bytes


def numbers(name: str, text: str) -> list[int]:
    """Return the whole numbers in a list that is typed with any brackets and separators."""
    words = re.findall(r"[^\s,;:()\[\]{}]+", text)
    if wrong := [word for word in words if not re.fullmatch(rf"[0-9]{{1,{MAX_DIGITS}}}", word)]:
        raise ValueError(f"“{name}” takes whole numbers of up to {MAX_DIGITS} digits, but holds {wrong[0][:40]!r}.")
    return list(map(int, words))


@dataclass(frozen=True)
class Edit:
    """A visitor's own readout, which stands in for one level. `source` is how the code names `content`."""

    level: int
    content: bytes
    source: str
    photons: int | None  # None for a table, which says so itself

    def read(self) -> tuple[bl.Readout, str]:
        if self.photons is None:
            return bl.Readout.from_table(self.content), f"own = {call('bl.Readout.from_table', self.source)}"
        line = f"own = {call('bl.Readout.parity', self.source, photons=self.photons)}"
        return bl.Readout.parity(self.content, self.photons), line


@dataclass(frozen=True)
class Plan:
    kind: str
    bits: int
    shapes: str = ""
    photons: int | None = None
    dilution: float = 1
    star: str | None = None
    edit: Edit | None = None

    def build(self) -> tuple[Tower, list[str]]:
        """An edit of another width than the tower's stands alone."""
        tower, line = self._typed() if self.kind == "own" else self._built_in()
        if self.edit is None:
            return tower, [line]
        (own, reading), at = self.edit.read(), self.edit.level
        if own.bits != tower.bits:
            return Tower([own]), [reading, "tower = bl.Tower([own])"]
        joined = f"tower = bl.Tower([*tower.levels[:{at - 1}], own, *tower.levels[{at}:]], tower.dilution)"
        return Tower([*tower.levels[: at - 1], own, *tower.levels[at:]], tower.dilution), [line, reading, joined]

    def _built_in(self) -> tuple[Tower, str]:
        if self.kind == "bare":
            shape = self.bits, self.photons or 2
            return Tower([bl.Readout.bare(*shape)]), f"tower = bl.Tower([bl.Readout.bare{shape}])"
        options = {"photons": self.photons, "dilution": None if self.dilution == 1 else self.dilution}
        given = {name: value for name, value in (options | {"star": self.star}).items() if value is not None}
        builder = f"{self.kind}_tower"
        line = f"tower = {call(f'bl.{builder}', str(self.bits), **given)}"
        return getattr(bl, builder)(self.bits, **given), line

    def _typed(self) -> tuple[Tower, str]:
        values = numbers("Your levels", self.shapes)
        if not values or len(values) % 2 or len(values) > 2 * MAX_LEVELS or max(values[1::2]) > MAX_PHOTONS:
            raise ValueError(
                f"“Your levels” takes 1 to {MAX_LEVELS} pairs of modes and photons, such as (6, 2) (7, 2), "
                f"with at most {MAX_PHOTONS} photons."
            )
        pairs = list(zip(values[::2], values[1::2], strict=True))
        tower = Tower([bl.Readout.rank(*pair, self.bits) for pair in pairs], self.dilution)
        return (tower, f"tower = bl.Tower([bl.Readout.rank(m, k, {self.bits}) for m, k in {pairs}], {self.dilution})")


def described(plan: Plan) -> tuple[Tower, list[str], pd.DataFrame, pd.DataFrame]:
    """The tower, its code, its levels and its conditions."""
    tower, lines = plan.build()
    table = tower.table().reset_index()
    table["modes"] = table["modes"].map(ranks.show)
    for name in ("dilute", "onto", "trainable"):
        table[name] = table[name].map({True: "yes", False: "no", None: "unknown"})
    return tower, lines, table, tower.conditions().reset_index()


def as_text(level: bl.Readout, limit: int = MAX_FILE) -> str:
    """The level as a CSV table of outcomes, or of patterns."""
    fits = ranks.count_within(level.modes, 1 if level.keeps_collisions else level.photons, limit // (level.bits + 3))
    if not fits or len(text := to_csv(files.to_frame(level))) > limit:
        raise ValueError(f"The {level} is too large to write out: the limit is {limit:,} characters.")
    return text
