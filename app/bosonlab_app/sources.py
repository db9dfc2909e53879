"""Where a visitor's table comes from, how to read it, and the line of Python that does the same."""

import hashlib
import json
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

import bosonlab as bl
from bosonlab import _checks
from bosonlab.tables import Dataset
from bosonlab_app import limits

# Key in the URL -> label, function in bl.examples, its arguments.
EXAMPLES: dict[str, tuple[str, str, dict[str, int]]] = {
    "digits": ("Handwritten digits (64 bits)", "digits", {}),
    "commuters": ("Travel survey (mixed columns)", "commuters", {}),
    "bars-2": ("Bars and stripes, 2×2 (4 bits)", "bars_and_stripes", {"side": 2}),
    "bars-3": ("Bars and stripes, 3×3 (9 bits)", "bars_and_stripes", {"side": 3}),
    "bars-4": ("Bars and stripes, 4×4 (16 bits)", "bars_and_stripes", {"side": 4}),
    "ising": ("Ising magnet, 4×4 (16 bits)", "ising", {}),
    "photons": ("Boson sampler output (8 bits)", "boson_sampler", {}),
}


def call(function: str, *arguments: str, **options: Any) -> str:
    """Return the source of a call. `arguments` are source already; `options` are values, left out if None."""
    keywords = [f"{name}={value!r}" for name, value in options.items() if value is not None]
    return f"{function}({', '.join([*arguments, *keywords])})"


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


@cache
def _example(key: str) -> Dataset:
    _, function, arguments = EXAMPLES[key]
    data = getattr(bl.examples, function)(**arguments)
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
    def linked(cls, example: str, options: str) -> "Source":
        """Return the example that a link names, with the options as `link` wrote them."""
        if example not in EXAMPLES:
            raise ValueError(f"There is no example table {example!r:.60}.")
        try:
            given = {"drop": [], "columns": {}, "image_width": 0} | json.loads(options[: limits.URL_TEXT] or "{}")
            drop, columns = [*map(str, given["drop"])], {**given["columns"]}
        except (ValueError, TypeError, RecursionError) as error:
            raise ValueError("The table's options cannot be read.") from error
        chosen = {name: value for name, value in [("drop", drop), ("columns", columns)] if value}
        return cls(example, "", chosen, _checks.whole("image_width", given["image_width"], 0, limits.TABLE.bits))

    def link(self) -> dict[str, str | None]:
        """Return what the URL holds: an example and its options, but nothing of an upload."""
        options = self.options | ({"image_width": self.image_width} if self.image_width else {})
        text = json.dumps(options, separators=(",", ":")) if options and self.example else None
        return {"data.example": self.example, "data.options": text}

    @property
    def name(self) -> str:
        """What to call the table."""
        return EXAMPLES[self.example][0] if self.example else self.filename

    def read(self, content: bytes | None) -> tuple[Dataset, str]:
        """Return the table and the line that makes it. `content` is the uploaded file's."""
        options = dict(self.options)
        if self.example:
            _, function, arguments = EXAMPLES[self.example]
            data, source = _example(self.example), call(f"bl.examples.{function}", **arguments)
            if not options and not self.image_width:
                return data, f"data = {source}"
            table, source = data.decode(), f"{source}.decode()"
            if function == "commuters":  # its numbers can be binned afresh only from the raw table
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
