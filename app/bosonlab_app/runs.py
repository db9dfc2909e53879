"""One run of training, with the lines of Python that retrace the steps it really took."""

import time
from collections.abc import Callable, Sequence
from typing import Any

import bosonlab as bl
from bosonlab_app import limits
from bosonlab_app.jobs import Progress
from bosonlab_app.sources import call

SHOWN = 40  # samples
_FRAME, _CHECKPOINT = 0.25, 3.0  # seconds


def require_sampling(model: Any, count: int) -> None:
    """Refuse more samples than one visitor may ask for."""
    most = int(min(limits.SAMPLING_WORK / model.row_cost, limits.SAMPLE_CELLS / model.bits))
    if count > most:
        photons = max(tile.photons for tile in model.tiles)
        raise ValueError(
            f"For a model of {model.bits:,} bits and {photons} photons, the dashboard's limit is {most:,} "
            f"samples at a time, not {count:,}. The library has no such limit."
        )


def sample(model: Any, count: int, seed: int) -> Any:
    """Return `model.sample(count, rng=seed)`, within the limit."""
    require_sampling(model, count)
    return model.sample(count, rng=seed)


class Run:
    """A Trainer on the rows `train`. `preamble` defines `train` and each of `named`, by its key."""

    def __init__(
        self, train: Any, preamble: Sequence[str], named: dict[str, tuple[str, Any]], options: dict[str, Any]
    ) -> None:
        given = {name: value for name, value in options.items() if value is not None}
        self.trainer = bl.Trainer(train, **{key: value for key, (_, value) in named.items()}, **given)
        self._arguments = call("", "train", *(f"{key}={name}" for key, (name, _) in named.items()), **given)
        self._preamble = list(preamble)
        self._extensions: list[tuple[int, int]] = []  # at which step, and by how many
        self._round = max(self.trainer.steps, 1)
        self.frame: tuple[list[float], list[Any], Any] | None = None  # losses, held-out losses, samples

    @property
    def code(self) -> list[str]:
        """The lines that give `trainer.model` as it is now."""
        if self.trainer.done and not self._extensions:
            return [*self._preamble, f"model = bl.fit{self._arguments}"]
        lines, taken = [f"trainer = bl.Trainer{self._arguments}"], 0
        for step, more in [*self._extensions, (len(self.trainer.history), 0)]:
            lines += [f"for _ in range({step - taken}):", "    trainer.step()", f"trainer.extend({more})"]
            taken = step
        return [*self._preamble, *lines[:-1], "model = trainer.model"]

    def extend(self, steps: int = 0) -> None:
        """Plan more steps for a run that is done: by default as many as at first."""
        self._extensions.append((len(self.trainer.history), steps or self._round))
        self.trainer.extend(steps or self._round)

    def go(self, progress: Progress, checkpoint: Callable[[], None]) -> None:
        """Step until done. `frame` follows along."""
        trainer = self.trainer
        framed, kept = 0.0, time.monotonic()
        while not trainer.done:
            progress(len(trainer.history) / trainer.steps, f"Step {len(trainer.history):,} of {trainer.steps:,}")
            trainer.step()
            if (now := time.monotonic()) > framed:
                self.frame = (list(trainer.history), list(trainer.held_out), preview(trainer.model))
                framed = time.monotonic() + max(_FRAME, 5 * (time.monotonic() - now))
            if now > kept + _CHECKPOINT:
                checkpoint()
                kept = time.monotonic()


def preview(model: Any) -> Any:
    """Return a few samples, always from the same seed, or the reason why not."""
    try:
        return sample(model, SHOWN, 1)
    except ValueError as error:
        return str(error)
