"""Following a submitted plan: sending its tiles as the queue allows, and keeping what comes back."""

import threading
import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from bosonlab import _checks
from bosonlab.born.model import Model
from bosonlab.hardware.counts import counts_table
from bosonlab.hardware.device import (
    Device,
    HardwareError,
    Order,
    Ticket,
    TokenError,
    Unconfirmed,
    Unreachable,
    attempts,
    patiently,
)
from bosonlab.hardware.journal import ACTIVE, Journal
from bosonlab.hardware.results import Result
from bosonlab.hardware.status import Status, is_held, run_name, summarise, unconfirmed_message

if TYPE_CHECKING:
    from bosonlab.hardware.plans import Plan

ROUND_SECONDS = 60.0


class Job:
    """A plan under way. All that is known of it is in the file at `path`, so any process can `resume` it.

    Nothing runs in the background: waiting tiles are sent when `status` or `result` is called.
    """

    def __init__(self, journal: Journal, reach: Callable[[], Device]) -> None:
        self._journal, self._reach = journal, reach
        self.path: Path = journal.path
        self._delay = ""  # why the last round could not do more
        self._unsaved: dict[int, Ticket] = {}

    @cached_property
    def device(self) -> Device:
        """The device, connected on first use: a finished job needs neither token nor network."""
        device = self._reach()
        if device.record() != self._journal.device:
            raise ValueError(f"This job was sent to {self._journal.device}, but got {device.record()}.")
        return device

    @property
    def model(self) -> Model:
        return self._journal.model

    @property
    def counts(self) -> pd.DataFrame:
        """The raw counts that have come back so far, whatever has become of the job."""
        return counts_table(self.model, [run.counts for run in self._journal.runs])

    @property
    def last_status(self) -> Status:
        """Where the job stood when the device was last asked."""
        return summarise(self._journal, self._delay)

    def status(self) -> Status:
        """Ask the device for news, save finished tiles, and send waiting ones if there is room."""
        return self._advance(ROUND_SECONDS if self._journal.durable else None)

    def result(self, timeout: float = 3600) -> Result:
        """Wait for the job and return its rows, with a warning if they are fewer than planned.

        After `timeout` seconds it raises TimeoutError. The job goes on, and can be waited for again.
        """
        runs, timeout = self._journal.runs, _checks.number("timeout", timeout, 0, 1e9)
        for left in attempts(timeout, lambda: [run.state for run in runs]):
            status = self._advance(max(left, 1.0) if self._journal.durable else None)
            if not self._journal.durable:  # a simulation has no reason to pause between rounds
                status = self.status()
            if status.finished:
                break
        else:
            raise TimeoutError(
                f"After {timeout:g} s the job is still {status.state}. {status.message} Nothing is lost: "
                f"call result() again, or later bl.hardware.resume({str(self.path)!r})."
            )
        if not status.rows:
            raise HardwareError(status.message)
        if status.rows < self._journal.samples:
            warnings.warn(status.message, stacklevel=2)
        shots = [run.shots for run in runs if run.ticket is not None and run.shots is not None]
        spent = sum(shots) if len(shots) == sum(run.ticket is not None for run in runs) else None
        return Result(self.model, [run.counts for run in runs], status.rows, self._journal.seed, spent)

    def cancel(self) -> Status:
        """Send no more tiles, and ask the device to stop those it has. What was measured is kept."""
        with self._journal.locked():
            if not self._journal.cancelled:
                self._journal.add(cancelled=True)
        for _ in attempts(ROUND_SECONDS):
            status = self.status()
            if all(run.told_to_stop for run in self._journal.runs if run.state in ACTIVE):
                return status
        raise HardwareError(
            f"No more tiles will be sent, but the device has not confirmed stopping those it has. "
            f"{self._delay} Call cancel() again, or cancel them in the provider's own job list."
        )

    def attach(self, tile: int, job_id: str) -> Status:
        """Give an unconfirmed tile the id that the provider's own job list shows for it, and go on."""
        runs = self._journal.runs
        tile = _checks.whole("tile", tile, 0, len(runs) - 1)
        with self._journal.locked():
            if runs[tile].state != "unconfirmed":
                raise ValueError(f"Only an unconfirmed tile takes an id, but tile {tile} is {runs[tile].state}.")
            if not job_id or any(run.ticket == job_id for run in runs):
                raise ValueError(f"job_id must be the id of {run_name(self._journal, tile)}, but got {job_id!r}.")
            patiently(partial(self.device.poll, job_id))
            self._journal.add(tile=tile, state="queued", ticket=job_id, comment="")
        return self.status()

    def plan_rest(self, *, max_shots: int | None = None) -> "Plan":
        """Plan only the samples that this job failed to bring. The new job starts from this one's counts."""
        from bosonlab.hardware.plans import plan_missing

        status = self.status()
        if not status.finished or status.rows >= self._journal.samples:
            raise ValueError(f"Only a job that ended with too few samples has a rest to plan. It is {status}")
        counts = [dict(run.counts) for run in self._journal.runs]
        return plan_missing(self.model, self.device, self._journal.samples, max_shots, counts)

    def __repr__(self) -> str:
        return f"Job {self.path}\n{self.last_status}"

    def _start(self) -> None:
        """Do the first round. A job that is refused before any of it reaches the device is deleted."""
        try:
            self.status()
        except HardwareError as error:
            with self._journal.locked():
                if any(run.state != "waiting" and run.samples for run in self._journal.runs):
                    raise type(error)(f"{error} The job is saved at {self.path}.") from None
                self.path.unlink()
            raise type(error)(f"{error} Nothing was spent.") from None
        if message := unconfirmed_message(self._journal):
            warnings.warn(message, stacklevel=3)

    def _advance(self, seconds: float | None) -> Status:
        """Do one round in a thread of its own, so that neither Ctrl-C nor a deadline falls between a
        run being sent and its id being saved."""
        abandoned, worker = threading.Event(), ThreadPoolExecutor(1, thread_name_prefix="bosonlab-job")
        try:
            outcome = worker.submit(self._round, abandoned)
            if wait([outcome], seconds).done:
                return outcome.result()
            return summarise(self._journal, "The provider is slow to answer.", sending=True)
        finally:
            abandoned.set()
            worker.shutdown(wait=False)

    def _round(self, abandoned: threading.Event) -> Status:
        journal = self._journal
        with journal.locked():
            self._delay = ""
            self._save_tickets()
            try:
                for step, states in ((self._follow, ACTIVE), (self._send, ("waiting",))):
                    for tile, run in enumerate(journal.runs):
                        if run.state in states and not abandoned.is_set():
                            try:
                                step(tile)
                            except Unreachable as error:
                                self._delay = str(error)
            finally:
                if "device" in vars(self) and not any(run.state in ACTIVE for run in journal.runs):
                    with suppress(HardwareError):  # a session that cannot be closed ends when it idles
                        ended = [run.ticket for run in journal.runs if run.ticket is not None]
                        patiently(partial(self.device.release, ended))
            return self.last_status

    def _follow(self, tile: int) -> None:
        journal, device, run = self._journal, self.device, self._journal.runs[tile]
        assert run.ticket is not None
        if journal.cancelled and not run.told_to_stop:
            try:
                device.cancel(run.ticket)
                journal.add(tile=tile, told_to_stop=True)
            except HardwareError as error:  # perhaps it has just ended, which the poll will show
                self._delay = str(error)
        state, comment = device.poll(run.ticket)
        if state in ACTIVE:
            if (state, comment) != (run.state, run.comment):
                journal.add(tile=tile, state=state, comment=comment)
            return
        try:
            counts, shots = device.fetch(run.ticket, self._order(tile))
        except HardwareError as error:
            if state == "completed" or type(error) in (Unreachable, TokenError):
                raise
            counts, shots = {}, None  # a run that was cut short need not have any results
        journal.add(tile=tile, state=state, comment=comment, shots=shots, counts=list(counts.items()))

    def _send(self, tile: int) -> None:
        journal = self._journal
        if self._delay or is_held(journal):
            return
        device, order = self.device, self._order(tile)
        self._delay = device.obstacle() or ""
        if self._delay:
            return
        journal.add(tile=tile, state="unconfirmed")  # stands if this process dies before the id is saved
        try:
            self._unsaved[tile] = device.send(order)
        except Unconfirmed as error:
            journal.add(tile=tile, comment=str(error))
        except HardwareError as error:
            journal.add(tile=tile, state="waiting")
            self._delay = "" if isinstance(error, Unreachable) else device.obstacle() or ""
            if not self._delay:  # so it was not that another job took the last place in the queue
                raise
        self._save_tickets()

    def _save_tickets(self) -> None:
        for tile, ticket in list(self._unsaved.items()):
            try:
                self._journal.add(tile=tile, state="queued", ticket=ticket)
            except OSError as error:
                raise HardwareError(
                    f"Tile {tile} was sent and has the id {ticket!r}, which could not be saved: {error}. "
                    f"Mend that and call status(), or resume later and call attach({tile}, {ticket!r})."
                ) from error
            del self._unsaved[tile]

    def _order(self, tile: int) -> Order:
        run, name = self._journal.runs[tile], run_name(self._journal, tile)
        return Order(name, self.model.tiles[tile], run.samples, run.max_shots, self._journal.seed + 1 + tile)
