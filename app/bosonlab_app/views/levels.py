"""What Towers, Train and Lifts share: the size of level that the server trains, and rows to train it on."""

from bosonlab.born.readouts import Readout
from bosonlab.tables import Dataset
from bosonlab_app.limits import LEVEL_AMPLITUDES, LEVEL_PHOTONS
from bosonlab_app.sources import Source


def is_small(level: Readout) -> bool:
    return level.photons <= LEVEL_PHOTONS and level.modes * level.photons <= LEVEL_AMPLITUDES


def require_small(level: Readout) -> None:
    if not is_small(level):
        raise ValueError(
            f"The {level} is too large for this view: the limits are {LEVEL_PHOTONS} photons, and "
            f"{LEVEL_AMPLITUDES:,} for modes × photons. Choose a smaller level in Towers, or use Python."
        )


def example(level: Readout | None) -> tuple[Dataset, str, list[str], Source]:
    """Return an example table that suits `level`, its name, its code and its source."""
    if level and level.kind == "bare":
        require_small(level)
        source = Source(f"bare-{level.modes}-{level.photons}")
    else:
        source = Source(f"photons-{level.bits}" if level and level.bits != 4 else "ising-2")
    data, line = source.read(None)
    return data, source.name, [line], source
