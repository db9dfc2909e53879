"""`fit`: a whole run of training, with a progress bar."""

from contextlib import suppress
from typing import Any

from bosonlab import _checks
from bosonlab.born.kernels import Kernel
from bosonlab.born.model import Model
from bosonlab.born.readouts import Readout
from bosonlab.born.training.trainer import Trainer
from bosonlab.optics.noise import Noise


def fit(
    data: Any,
    *,
    readout: Readout | None = None,
    lift: str | None = None,
    device: Any = None,
    kernel: Kernel | float | None = None,
    steps: int | None = None,
    start: Model | None = None,
    noise: Noise | None = None,
    loss: str = "auto",
    rate: float | None = None,
    progress: bool = True,
    rng: _checks.Seed = None,
) -> Model:
    """Train a Born machine on a Dataset, DataFrame or 0/1 array. Ctrl-C returns the best model so far.

    - `readout`: train one circuit with this readout. Without it, tiles and patterns are chosen from the data.
    - `lift`: "deterministic", "stochastic" or "guided", for a readout that needs one.
    - `device`: make every tile fit this device, and train for the shots and the noise that it gives.
    - `kernel`: a `Kernel`, or the mean word weight of a Gaussian one.
    - `steps`, `rate`: how many steps to take, and about how far one can move a column of V.
    - `start`: a model to go on from.
    - `noise`: the `Noise` to train for.
    - `loss`: "post-selected" (exact, on the shots kept) or "all-shots" (the paper's). "auto" prefers the first.

    >>> from bosonlab import examples
    >>> fit(examples.bars_and_stripes(3), progress=False, rng=0).sample(5, rng=1).shape
    (5, 9)
    """
    from tqdm.auto import tqdm

    circuit: dict[str, Any] = {"readout": readout, "lift": lift, "device": device, "start": start, "noise": noise}
    trainer = Trainer(data, kernel=kernel, steps=steps, loss=loss, rate=rate, rng=rng, **circuit)
    bar = tqdm(total=trainer.steps, desc="Training", unit="step", leave=False, delay=0.5, disable=not progress)
    with bar, suppress(KeyboardInterrupt):
        while not trainer.done:
            bar.set_postfix_str(f"MMD² {trainer.step():.2g}", refresh=False)
            bar.update()
    return trainer.model
