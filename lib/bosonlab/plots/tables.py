"""Rows of bits, as pictures."""

import math
from typing import Any

import holoviews as hv
import numpy as np

from bosonlab import _checks
from bosonlab.plots.colours import SHADES
from bosonlab.plots.style import finish, square_pixels

__all__ = ["rows"]


def rows(data: Any, like: Any = None, *, count: int = 40, title: str = "", height: int = 220) -> hv.Image:
    """Draw the first `count` rows of a Dataset or a 0/1 array: as pictures if they are images, else as lines.

    `like`, the Model or Dataset that an array came from, says whether they are.
    """
    bits = _checks.bit_rows("data", getattr(data, "bits", data))[: _checks.whole("count", count, 1, 1000)]
    encoding = getattr(data if like is None else like, "encoding", None)
    look = {"cmap": [SHADES[0], SHADES[-1]], "clim": (0, 1), "title": title}
    if encoding is None or encoding.image_shape is None:
        bounds = (0.5, 0.5, bits.shape[1] + 0.5, len(bits) + 0.5)
        lines = hv.Image(bits[::-1], ["bit", "row"], "value", bounds=bounds)
        return finish(lines, height, invert_yaxis=True, **look)

    tall, wide = encoding.image_shape
    across = math.ceil(math.sqrt(480 / height * len(bits) * tall / wide))  # to fill a card 480 pixels wide
    down = math.ceil(len(bits) / across)
    sheet = np.full((down * across, tall + 1, wide + 1), np.nan, np.float32)
    sheet[: len(bits), :-1, :-1] = _checks.bit_rows("data", bits, encoding.width).reshape(-1, tall, wide)
    sheet = np.block([list(line) for line in sheet.reshape(down, across, tall + 1, wide + 1)])[:-1, :-1]
    pictures = hv.Image(sheet, bounds=(0, 0, sheet.shape[1], sheet.shape[0]))
    clear = {"NaN": "#00000000"}
    return finish(pictures, height, hooks=[square_pixels], xaxis=None, yaxis=None, clipping_colors=clear, **look)
