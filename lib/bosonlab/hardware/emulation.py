"""The built-in device: our own sampler, with a chip's size, loss, distinguishability and detectors."""

from dataclasses import asdict, replace
from typing import Any

import numpy as np

from bosonlab.hardware.device import CREDITS_PER_SHOT, Counts, Device, Order, Ticket
from bosonlab.hardware.yields import kept_share, lossless
from bosonlab.optics.chip import Chip
from bosonlab.optics.outcomes import tally


class Emulator(Device):
    """A run is decided by its order's seed, and simulated when its counts are fetched."""

    name = "emulator"
    spends = False
    price = CREDITS_PER_SHOT
    notes = ("The emulator is free. Time and cost are what a real chip with its figures would take.",)

    def __init__(self, chip: Chip) -> None:
        if chip.transmittance is None or chip.indistinguishability is None:
            raise ValueError("The emulator needs numbers for transmittance and indistinguishability, not None.")
        self.chip = chip
        self._cancelled: set[Ticket] = set()

    def send(self, order: Order) -> Ticket:
        return order.name

    def poll(self, ticket: Ticket) -> tuple[str, str]:
        return "cancelled" if ticket in self._cancelled else "completed", ""

    def fetch(self, ticket: Ticket, order: Order) -> tuple[Counts, int | None]:
        if ticket in self._cancelled:
            return {}, 0
        rng, tile = np.random.default_rng(order.seed), lossless(order.tile, self.chip)
        kept, shots = _spend(order.samples, order.max_shots, kept_share(tile, self.chip), rng)
        outcomes, counts = tally(tile.sample_outcomes(kept, rng=rng))
        return dict(zip(map(tuple, outcomes.tolist()), counts.tolist(), strict=True)), shots

    def cancel(self, ticket: Ticket) -> None:
        self._cancelled.add(ticket)

    def record(self) -> dict[str, Any]:
        return super().record() | {"chip": asdict(self.chip)}


def emulator(
    *,
    modes: int = 24,
    photons: int | None = None,
    detectors: str = "click",
    transmittance: float = 0.05,
    indistinguishability: float = 0.9,
    clock: float = 5e6,
) -> Emulator:
    """Return a simulated device, by default like today's largest public chips. It needs no account.

    It takes up to `photons` photons (12 by default, and never more than `modes`) in `clock` pulses a second.

    >>> emulator()
    emulator: 24 modes, up to 12 photons, click detectors, transmittance 5%, visibility 90%
    """
    chip = Chip(modes, 12 if photons is None else photons, detectors, transmittance, indistinguishability, clock)
    return Emulator(replace(chip, photons=min(chip.photons, chip.modes)))


def _spend(samples: int, max_shots: int, share: float, rng: np.random.Generator) -> tuple[int, int]:
    """Draw (shots kept, shots spent) as if each shot were simulated and kept with chance `share`."""
    good = int(rng.binomial(max_shots, share))
    if good < samples:
        return good, max_shots
    # The good shots lie uniformly among the rest, and the run stops at the last one it needs.
    reached = rng.beta(samples, good - samples + 1)
    return samples, samples + int(rng.binomial(max_shots - good, reached))
