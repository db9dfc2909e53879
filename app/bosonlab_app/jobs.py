"""Heavy work, off the event loop: a few jobs run at once, and all take turns."""

import os
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

from bosonlab_app import limits

Progress = Callable[..., None]
TURN, PULSE = 0.2, 0.02  # seconds


class Stopped(BaseException):
    """Raised inside work that is no longer wanted. Like an interrupt, it passes `except Exception`."""


class Pool:
    """A queue of jobs, of which the first `places` run. A job that has had its turn goes to the back."""

    def __init__(self, places: int) -> None:
        self._places = places
        self._queue: deque[Job] = deque()
        self._changed = threading.Condition()
        self._pulse: float | None = None

    def __len__(self) -> int:
        return len(self._queue)

    def pulse(self) -> None:
        """Say that the event loop is free. Once called, it must be called every `PULSE` seconds."""
        self._pulse = time.monotonic()

    @property
    def loop_is_busy(self) -> bool:
        """Whether the event loop is late with its pulse."""
        return self._pulse is not None and time.monotonic() > self._pulse + 1.5 * PULSE

    def give_way(self) -> None:
        """Pause, for a turn at most, while the event loop is busy: both need Python's one lock."""
        until = time.monotonic() + TURN
        while self.loop_is_busy and time.monotonic() < until:
            time.sleep(PULSE / 2)

    def join(self, job: "Job") -> None:
        """Put `job` at the back of the queue, or refuse it."""
        with self._changed:
            if len(self._queue) >= limits.JOBS:
                raise ValueError(f"The server is busy: its limit is {limits.JOBS} jobs at once. Try again soon.")
            if sum(other.owner == job.owner for other in self._queue) >= limits.JOBS_A_VISITOR:
                raise ValueError(f"The limit is {limits.JOBS_A_VISITOR} jobs at once. Stop one, or wait for it.")
            self._queue.append(job)

    def runs(self, job: "Job") -> bool:
        """Whether it is the turn of `job`."""
        with self._changed:
            return job in list(self._queue)[: self._places]

    def take_turn(self, job: "Job", *, again: bool) -> None:
        """Wait until `job` may run or is stopped; `again` lets those who wait go first."""
        with self._changed:
            if again:
                self._queue.remove(job)
                self._queue.append(job)
                self._changed.notify_all()
            while not (self.runs(job) or job.stop.is_set()):
                self._changed.wait(TURN)

    def leave(self, job: "Job") -> None:
        """Give up the place of `job`."""
        with self._changed:
            self._queue.remove(job)
            self._changed.notify_all()


POOL = Pool(min(os.cpu_count() or 1, 4))


class Job:
    """Runs `work(progress)`. Each call of `progress(fraction, label)` may wait for a turn, or raise Stopped."""

    def __init__(self, work: Callable[[Progress], Any], owner: str, stop: threading.Event, pool: Pool = POOL) -> None:
        self.owner, self.stop, self._pool = owner, stop, pool
        self.fraction: float | None = None
        self.label: str | None = None
        self.result: Future[Any] = Future()
        self.result.set_running_or_notify_cancel()
        self._turn_ends: float | None = None
        pool.join(self)
        threading.Thread(target=self._run, args=(work,), daemon=True, name="bosonlab-job").start()

    def _progress(self, fraction: float | None = None, label: str | None = None) -> None:
        self.fraction, self.label = self.fraction if fraction is None else fraction, label or self.label
        if len(self._pool) > 1:
            self._pool.give_way()
        if self._turn_ends is None or time.monotonic() > self._turn_ends:
            self._pool.take_turn(self, again=self._turn_ends is not None)
            self._turn_ends = time.monotonic() + TURN
        if self.stop.is_set():
            raise Stopped

    def _run(self, work: Callable[[Progress], Any]) -> None:
        try:
            try:
                self._progress()
                value = work(self._progress)
            finally:
                self._pool.leave(self)
        except BaseException as error:
            self.result.set_exception(error)
        else:
            self.result.set_result(value)
