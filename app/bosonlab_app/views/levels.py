"""What Towers and Lifts share: the size of level that the server trains, and rows to train it on."""

import bosonlab as bl
from bosonlab.born.readouts import Readout
from bosonlab.tables import Dataset, as_dataset
from bosonlab_app.sources import call

MAX_PHOTONS, MAX_AMPLITUDES = 14, 20_000


def is_small(level: Readout) -> bool:
    return level.photons <= MAX_PHOTONS and level.modes * level.photons <= MAX_AMPLITUDES


def require_small(level: Readout) -> None:
    if not is_small(level):
        raise ValueError(
            f"The {level} is too large for this view: the limits are {MAX_PHOTONS} photons, and "
            f"{MAX_AMPLITUDES:,} for modes × photons. Choose a smaller level in Towers, or use Python."
        )


def example(level: Readout | None) -> tuple[Dataset, str, list[str]]:
    """Return an example table that suits `level`, its name and its code."""
    bits = level.bits if level else 4
    if level and level.kind == "bare":
        require_small(level)
        shape = level.modes, level.photons
        truth = bl.Model([bl.Tile(bl.random_isometry(*shape, rng=0), level)])
        tile = f"bl.Tile({call('bl.random_isometry', *map(str, shape), rng=0)}, bl.Readout.bare{shape})"
        line = f"data = bl.Model([{tile}]).sample(4000, rng=1)"
        return as_dataset(truth.sample(4000, rng=1)), "another bare sampler's output", [line]
    if bits == 4:
        return bl.examples.ising(side=2), "a 2×2 Ising magnet", ["data = bl.examples.ising(side=2)"]
    options = {"modes": bits, "photons": min(bits, 2), "rows": 4000}
    line = f"data = {call('bl.examples.boson_sampler', **options)}"
    return bl.examples.boson_sampler(**options), f"a boson sampler's output ({bits} bits)", [line]
