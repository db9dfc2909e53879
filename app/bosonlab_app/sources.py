"""Where a visitor's table comes from, how to read it, and the line of Python that does the same."""

import hashlib
import json
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

import bosonlab as bl
from bosonlab import _checks
from bosonlab.tables import Dataset, as_dataset
from bosonlab_app import limits


def call(function: str, *arguments: str, **options: Any) -> str:
    """Return the source of a call. `arguments` are source already; `options` are values, left out if None."""
    keywords = [f"{name}={value!r}" for name, value in options.items() if value is not None]
    return f"{function}({', '.join([*arguments, *keywords])})"


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


@dataclass(frozen=True)
class Example:
    """A table that `make()` returns, as does the Python expression `source`."""

    label: str
    source: str
    make: Callable[[], Dataset]

    @classmethod
    def of(cls, label: str, function: str, **arguments: int) -> "Example":
        """Return the example that a function of `bl.examples` makes."""
        return cls(
            label, call(f"bl.examples.{function}", **arguments), lambda: getattr(bl.examples, function)(**arguments)
        )


# The menu, by key in the URL.
EXAMPLES = {
    "digits": Example.of("Handwritten digits (64 bits)", "digits"),
    "commuters": Example.of("Travel survey (mixed columns)", "commuters"),
    "bars-2": Example.of("Bars and stripes, 2×2 (4 bits)", "bars_and_stripes", side=2),
    "bars-3": Example.of("Bars and stripes, 3×3 (9 bits)", "bars_and_stripes", side=3),
    "bars-4": Example.of("Bars and stripes, 4×4 (16 bits)", "bars_and_stripes", side=4),
    "ising": Example.of("Ising magnet, 4×4 (16 bits)", "ising"),
    "ising-2": Example.of("Ising magnet, 2×2 (4 bits)", "ising", side=2),
    "photons": Example.of("Boson sampler output (8 bits)", "boson_sampler"),
}


def example(key: str) -> Example:
    """Return an example of the menu, or one made to suit a level: "photons-BITS" or "bare-MODES-PHOTONS"."""
    if key in EXAMPLES:
        return EXAMPLES[key]
    if not (found := re.fullmatch("photons-([0-9]{1,9})|bare-([0-9]{1,9})-([0-9]{1,9})", key)):
        raise ValueError(f"There is no example table {key!r:.60}.")
    bits = _checks.whole("An example's bits", int(found[1] or found[2]), 1, limits.TABLE.bits)
    if found[1]:
        label = f"Boson sampler output ({bits} bits)"
        return Example.of(label, "boson_sampler", modes=bits, photons=min(bits, 2), rows=4000)
    shape = bits, _checks.whole("An example's photons", int(found[3]), 1, min(bits, limits.LEVEL_PHOTONS))

    def make() -> Dataset:
        from bosonlab_app.runs import sample  # which imports this module

        tile = bl.Tile(bl.random_isometry(*shape, rng=0), bl.Readout.bare(*shape))
        return as_dataset(sample(bl.Model([tile]), 4000, 1))

    tile = f"bl.Tile({call('bl.random_isometry', *map(str, shape), rng=0)}, bl.Readout.bare{shape})"
    source = f"bl.tables.as_dataset(bl.Model([{tile}]).sample(4000, rng=1))"
    return Example(f"Another bare sampler's output ({bits} bits)", source, make)


@lru_cache(16)
def _rows(key: str) -> Dataset:
    data = example(key).make()
    data.bits.flags.writeable = False  # all visitors share it
    return data


@dataclass(frozen=True)
class Source:
    """An example, or else an uploaded file, with the `options` that `read_table` is given."""

    example: str | None = "digits"
    filename: str = ""
    options: dict[str, Any] = field(default_factory=dict)
    image_width: int = 0
    digest: str = ""  # of the uploaded file, which another tab may replace

    @classmethod
    def linked(cls, key: str, options: str) -> "Source":
        """Return the example that a link names, with the options as `link` wrote them."""
        try:
            given = {"drop": [], "columns": {}, "image_width": 0} | json.loads(options[: limits.URL_TEXT] or "{}")
            drop, columns = [*map(str, given["drop"])], {**given["columns"]}
        except (ValueError, TypeError, RecursionError) as error:
            raise ValueError("The table's options cannot be read.") from error
        chosen = {name: value for name, value in [("drop", drop), ("columns", columns)] if value}
        return cls(key, "", chosen, _checks.whole("image_width", given["image_width"], 0, limits.TABLE.bits))

    def link(self) -> dict[str, str | None]:
        """Return what the URL holds: an example and its options, but nothing of an upload."""
        options = self.options | ({"image_width": self.image_width} if self.image_width else {})
        text = json.dumps(options, separators=(",", ":")) if options and self.example else None
        return {"data.example": self.example, "data.options": text}

    @property
    def name(self) -> str:
        """What to call the table."""
        return example(self.example).label if self.example else self.filename

    def read(self, content: bytes | None) -> tuple[Dataset, str]:
        """Return the table and the line that makes it. `content` is the uploaded file's."""
        options = dict(self.options)
        if self.example:
            data, source = _rows(self.example), example(self.example).source
            if not options and not self.image_width:
                return data, f"data = {source}"
            table, source = data.decode(), f"{source}.decode()"
            if self.example == "commuters":  # its numbers can be binned afresh only from the raw table
                table, source = bl.examples.commuters_table(), "bl.examples.commuters_table()"
        elif content is None or self.digest not in ("", digest(content)):
            raise ValueError("The server no longer has that file. Upload it again.")
        else:
            table, source = content, repr(self.filename)
        data = bl.read_table(table, limits=limits.TABLE, **options)
        if self.image_width:
            height, left = divmod(data.encoding.width, self.image_width)
            if left:
                raise ValueError(f"{data.encoding.width} bits do not fill a picture {self.image_width} wide.")
            options["image_shape"] = shape = (height, self.image_width)
            data = replace(data, encoding=replace(data.encoding, image_shape=shape))
        return data, f"data = {call('bl.read_table', source, **options)}"
