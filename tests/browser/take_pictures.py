"""Write the README's pictures to docs/pictures: `make pictures`."""

import io
import sys
import tempfile
from pathlib import Path

from PIL import Image

sys.path.insert(0, str(Path(__file__).parents[1]))

from browser.driving import Tab, chromium, serving

PICTURES = Path(__file__).parents[2] / "docs" / "pictures"


def save(tab, name):
    tab.page.mouse.move(0, 0)
    tab.settle()
    image = Image.open(io.BytesIO(tab.page.screenshot())).convert("RGB")
    image.quantize(256, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE).save(PICTURES / name, optimize=True)


if __name__ == "__main__":
    PICTURES.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as folder, serving(folder) as server, chromium() as browser:
        tab = Tab(browser, server.url, (1280, 640))
        save(tab.open(), "start.png")
        tab.page.set_viewport_size({"width": 1280, "height": 806})
        tab.go("train")
        tab.click("Train")
        tab.sees("On test MMD²")
        save(tab, "train.png")
        for key in ("towers", "sample_sizes"):
            tab.go(key)
            save(tab, f"{key.replace('_', '-')}.png")
        assert not tab.problems, tab.problems
