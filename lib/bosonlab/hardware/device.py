"""What a job needs from a device. A new kind of device is one subclass of `Device`."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

from bosonlab.born.tile import Tile
from bosonlab.optics.chip import Chip

Answer = TypeVar("Answer")
Ticket = str | int  # the device's own id for one tile's run
Counts = dict[tuple[int, ...], int]  # the sorted modes that fired -> how often

CREDITS_PER_SHOT = 1e-6  # Quandela's price, which its platform records do not carry
FIRST_PAUSE, LONGEST_PAUSE, PATIENCE = 0.5, 30.0, 5.0  # seconds


class HardwareError(RuntimeError):
    """The device did not do what was asked. From `Device.send`, all but `Unconfirmed` mean no run exists."""


class TokenError(HardwareError, ValueError):
    """The token is missing, or the provider does not accept it."""


class Unreachable(HardwareError):
    """A passing fault. Asking again is safe."""


class NoResults(Unreachable):
    """The device answered without counts: late, if the run completed, and otherwise there are none."""


class Unconfirmed(HardwareError):
    """A run was sent and no id came back, so it may or may not exist. Sending it again could pay twice."""


@dataclass(frozen=True)
class Order:
    """One tile's run, which stops at `samples` kept shots or after `max_shots` shots."""

    name: str
    tile: Tile
    samples: int
    max_shots: int
    seed: int


class Device(ABC):
    """Somewhere to run tiles. Its methods raise `HardwareError` or a subclass, and never quote a token."""

    name: str
    chip: Chip
    spends = True  # whether running costs the user anything
    price: float | None = None  # credits a shot
    max_samples: int | None = None  # in one run
    max_seconds: float | None = None  # after which a run may be cut short
    notes: tuple[str, ...] = ()  # what a plan should tell the user

    @abstractmethod
    def send(self, order: Order) -> Ticket:
        """Start a run, trying exactly once."""

    @abstractmethod
    def poll(self, ticket: Ticket) -> tuple[str, str]:
        """Return "queued", "running", "completed", "failed" or "cancelled", and the device's comment."""

    @abstractmethod
    def fetch(self, ticket: Ticket, order: Order) -> tuple[Counts, int | None]:
        """Return what an ended run measured, and the shots it took if the device says."""

    @abstractmethod
    def cancel(self, ticket: Ticket) -> None:
        """Ask for a run to stop."""

    def refresh(self) -> None:  # noqa: B027
        """Read `chip` again."""

    def obstacle(self) -> str | None:
        """Say why no run can be sent just now, if none can."""
        return None

    def release(self, ended: list[Ticket]) -> None:  # noqa: B027
        """Learn that a job's runs have all `ended`, and let go of anything that is billed while held."""

    def record(self) -> dict[str, Any]:
        """Describe the device for a job's file. A job resumes only on a device with the same record."""
        return {"kind": type(self).__name__, "name": self.name}

    def __repr__(self) -> str:
        chip = self.chip
        transmittance, visibility = (
            "unknown" if share is None else f"{100 * share:.3g}%"
            for share in (chip.transmittance, chip.indistinguishability)
        )
        detectors = "click" if chip.detectors == "click" else "number-resolving"
        return (
            f"{self.name}: {chip.modes} modes, up to {chip.photons} photons, {detectors} detectors, "
            f"transmittance {transmittance}, visibility {visibility}"
        )


def attempts(seconds: float, progress: Callable[[], object] = lambda: None) -> Iterator[float]:
    """Yield the seconds left until none are, after pauses that grow while `progress()` stays the same."""
    deadline, pause, seen = time.monotonic() + seconds, FIRST_PAUSE, progress()
    yield seconds
    while (left := deadline - time.monotonic()) > 0:
        if seen != (seen := progress()):
            pause = FIRST_PAUSE
        time.sleep(min(pause, left))
        pause = min(1.5 * pause, LONGEST_PAUSE)
        yield max(deadline - time.monotonic(), 0)


def patiently(ask: Callable[[], Answer]) -> Answer:
    """Return `ask()`, trying for a few seconds through passing faults."""
    for _ in attempts(PATIENCE):
        try:
            return ask()
        except Unreachable as error:
            fault = error
    raise fault
