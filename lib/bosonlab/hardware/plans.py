"""What a run would take, worked out before anything is sent."""

import math
import os
import threading
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from bosonlab import _checks
from bosonlab._text import duration
from bosonlab.born.model import Model
from bosonlab.hardware.counts import sample_count
from bosonlab.hardware.device import Counts, Device, HardwareError, patiently
from bosonlab.hardware.emulation import emulator
from bosonlab.hardware.jobs import Job
from bosonlab.hardware.journal import Journal, Run, default_folder
from bosonlab.hardware.results import checked_rows, require_model
from bosonlab.hardware.yields import firing_share, kept_share, lossless, require_fit

MAX_SHOTS = 10**15  # years of a real chip's time
DRIFT = 1.5  # the cap leaves room for a device that yields this many times less than its figures say


@dataclass(frozen=True, eq=False, repr=False)
class Plan:
    """Expected `shots`, `seconds` on the chip and `cost` in credits, and the caps `max_shots` and `max_cost`.

    What cannot be known from the device's figures is None. `table` has the same for each tile.
    """

    model: Model
    device: Device
    samples: int
    shots: float | None
    seconds: float | None
    cost: float | None
    max_shots: int | None
    max_cost: float | None
    table: pd.DataFrame
    notes: tuple[str, ...]
    _runs: list[Run]
    _jobs: list[Job] = field(default_factory=list)
    _submitting: threading.Lock = field(default_factory=threading.Lock)

    def submit(self, folder: str | os.PathLike[str] | None = None, *, rng: _checks.Seed = None) -> Job:
        """Start the job, and save it in `folder`. Only this spends anything, and never more than the cap.

        On a real device a plan is paid for once: submitting it again returns the same job.
        `rng` seeds the emulator, the shuffling of shots into rows, and the ideal simulation.
        """
        seed, device = int(_checks.generator(rng).integers(2**62)), self.device
        if self.max_shots is None:
            raise ValueError("This plan has no cap, as the transmittance is unknown. Plan again with max_shots=.")
        with self._submitting:
            if not (device.spends and self._jobs and self._jobs[0].path.exists()):
                if obstacle := patiently(device.obstacle):
                    raise HardwareError(f"{obstacle} Nothing was sent or spent. Submit again later.")
                header = {"device": device.record(), "spends": device.spends, "samples": self.samples}
                place = Path(folder or default_folder()).expanduser()
                journal = Journal.create(place, self.model, self._runs, seed=seed, **header)
                self._jobs[:] = [Job(journal, lambda: device)]
            self._jobs[0]._start()
            return self._jobs[0]

    def summary(self) -> dict[str, str]:
        """Return the totals in words."""

        def amount(shots: float | None, cost: float | None) -> str:
            price = "price unknown" if cost is None else f"{cost:,.{2 + 2 * (cost < 0.1)}f} credits"
            return "unknown" if shots is None else f"{price} ({shots:,.0f} shots)"

        return {
            "Expected": amount(self.shots, self.cost),
            "At most": amount(self.max_shots, self.max_cost),
            "Time on the chip": "unknown" if self.seconds is None else duration(self.seconds),
        }

    def __repr__(self) -> str:
        tiles = len(self.model.tiles)
        title = f"{self.samples:,} samples from {tiles} tile{'s' * (tiles > 1)} on {self.device.name}"
        return "\n".join([title, *(f"{name}: {text}" for name, text in self.summary().items()), *self.notes])


def plan(model: Model, device: Device | None = None, samples: int = 1000, *, max_shots: int | None = None) -> Plan:
    """Work out the shots, time and cost of `samples` rows on `device` (the emulator by default).

    It spends nothing. A tile of k photons and acceptance a needs (1 − (1 − η)^k) / (a·η^k) shots a sample.
    The cap covers bad luck and some drift; `max_shots` sets your own, for all tiles together.
    """
    require_model(model)
    device = emulator() if device is None else device
    if not isinstance(device, Device):
        raise ValueError(f"device must come from emulator() or connect(), but got a {type(device).__name__}.")
    return plan_missing(model, device, checked_rows(samples, model), max_shots, [{} for _ in model.tiles])


def plan_missing(model: Model, device: Device, samples: int, max_shots: int | None, counts: list[Counts]) -> Plan:
    """Plan what each tile needs beyond the `counts` it already has."""
    patiently(device.refresh)
    chip = device.chip
    require_fit(model, chip)
    wanted = np.array([max(samples - sample_count(*pair), 0) for pair in zip(model.tiles, counts, strict=True)])
    _checks.whole(f"samples on {device.name}", int(wanted.max()), 1, device.max_samples)
    shares = np.array([kept_share(lossless(tile, chip), chip) for tile in model.tiles])
    if (wanted > shares * MAX_SHOTS).any():
        raise ValueError(
            f"Tile {shares.argmin()} keeps {shares.min():.2g} of its shots, so {samples:,} samples would "
            f"take over {MAX_SHOTS:.0e}. Use fewer photons a tile: bl.fit(data, device=device) chooses them."
        )
    shots = wanted / shares
    unlucky = wanted + 5 * wanted**0.5 + 9 * (wanted > 0)  # exceeded less than once in a million runs
    caps = np.ceil(DRIFT * unlucky / shares)
    if max_shots is not None:
        spare = _checks.whole("max_shots", max_shots, int(wanted.sum()), MAX_SHOTS) - wanted.sum()
        weights = caps  # with no figure to go by, share as a chip of 5% transmittance would
        if chip.transmittance is None:
            weights = caps * [20.0**tile.photons / tile.photons for tile in model.tiles]
        caps = wanted + np.floor(spare * (weights / weights.sum()))
    known = 1.0 if chip.transmittance else math.nan
    firing = np.array([firing_share(tile.photons, chip.noise.transmittance) for tile in model.tiles])
    spent, most = np.minimum(shots, caps) * known, caps * (1.0 if max_shots else known)
    price = math.nan if device.price is None else device.price
    table = pd.DataFrame(
        {
            "modes": [tile.modes for tile in model.tiles],
            "photons": [tile.photons for tile in model.tiles],
            "samples": wanted,
            "shots": spent,
            "seconds": spent / firing / (chip.clock or math.nan),
            "cost": spent * price,
            "max_shots": most,
            "max_cost": most * price,
        }
    ).rename_axis("tile")
    totals = {name: None if math.isnan(x) else float(x) for name, x in table.sum(skipna=False)[3:].items()}
    notes = _notes(model, device, table, float((caps[wanted > 0] / shots[wanted > 0]).min()))
    runs = [Run(int(n), int(cap), counts=kept) for n, cap, kept in zip(wanted, caps, counts, strict=True)]
    cap = None if totals["max_shots"] is None else sum(run.max_shots for run in runs)
    return Plan(
        model, device, samples, totals["shots"], totals["seconds"], totals["cost"], cap, totals["max_cost"],
        table, notes, runs,
    )  # fmt: skip


def _notes(model: Model, device: Device, table: pd.DataFrame, covered: float) -> tuple[str, ...]:
    chip, notes = device.chip, list(device.notes)
    trained = model.tiles[0].noise.indistinguishability
    if chip.transmittance is None:
        notes.append("The device reports no transmittance, so shots are unknown and you set the cap: max_shots=.")
    elif covered < 1:
        notes.append(f"max_shots is too low for all the samples: expect about {covered:.0%} of them.")
    if chip.indistinguishability is None:
        notes.append("The device's visibility is unknown, so its rows may differ from the model's.")
    elif abs(chip.indistinguishability - trained) > 0.02:
        notes.append(
            f"The model was trained for {trained:.0%} visibility and the device has "
            f"{chip.indistinguishability:.0%}, so its rows may differ from the model's."
        )
    if device.max_seconds and table["seconds"].max() > device.max_seconds:
        notes.append(f"A tile needs over {device.max_seconds:g} s, where a free account's runs are cut short.")
    return tuple(notes)
