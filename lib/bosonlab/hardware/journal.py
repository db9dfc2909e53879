"""A job's file: one line of JSON that describes the job, then one for each thing that happened to it.

Lines are only ever added, under a lock that other processes honour, so a crash loses at most half a line.
"""

import base64
import io
import json
import os
import secrets
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import locket
import platformdirs

from bosonlab import _checks
from bosonlab._files import write_atomically
from bosonlab.born.model import Model
from bosonlab.born.storage import load
from bosonlab.hardware.device import Counts, HardwareError, Ticket
from bosonlab.hardware.results import MAX_ROWS

FORMAT = "bosonlab job 1"
ACTIVE = ("queued", "running")
STATES = ("waiting", "unconfirmed", *ACTIVE, "completed", "failed", "cancelled")
LOCK_SECONDS = 120


@dataclass
class Run:
    """What is known of one tile's run. `counts` include any that an earlier job paid for."""

    samples: int
    max_shots: int
    state: str = "waiting"
    ticket: Ticket | None = None
    comment: str = ""
    shots: int | None = None
    told_to_stop: bool = False
    counts: Counts = field(default_factory=dict)

    def update(self, counts: Any = (), **changes: Any) -> None:
        for name, value in changes.items():
            setattr(self, _checks.choice("field", name, ["state", "ticket", "comment", "shots", "told_to_stop"]), value)
        _checks.choice("state", self.state, STATES)
        if counts:  # a new dict, since another thread may be reading the old one
            self.counts = dict(Counter(self.counts) + Counter({tuple(modes): count for modes, count in counts}))


def default_folder() -> Path:
    """Return where jobs are kept: BOSONLAB_JOBS, or the user's data folder."""
    return Path(os.environ.get("BOSONLAB_JOBS") or platformdirs.user_data_path("bosonlab") / "jobs").expanduser()


class Journal:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).expanduser().resolve()
        self.runs: list[Run] = []
        self.cancelled = False
        if not self.path.is_file():
            raise ValueError(f"There is no job file at {self.path}. bl.hardware.saved_jobs() lists yours.")
        with self._reading(), self.path.open("rb") as file:
            header = json.loads(file.readline())
            _checks.choice("format", header["format"], [FORMAT])
            self.name, self.created = str(header["name"]), str(header["created"])
            self.device, self._model = dict(header["device"]), header["model"]
            self.samples, self.seed = (_checks.whole(key, header[key]) for key in ("samples", "seed"))
            self.durable = bool(header["spends"])
            for samples, max_shots, counts in header["runs"]:
                self.runs.append(
                    Run(_checks.whole("samples", samples, 0, MAX_ROWS), _checks.whole("max_shots", max_shots))
                )
                self.runs[-1].update(counts, state="waiting" if samples else "completed")
            self._end = file.tell()
        self._catch_up()

    @classmethod
    def create(cls, folder: Path, model: Model, runs: list[Run], **header: Any) -> "Journal":
        name = f"bosonlab-{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(3)}"
        header |= {
            "format": FORMAT,
            "name": name,
            "created": time.strftime("%Y-%m-%d %H:%M:%S"),
            "runs": [(run.samples, run.max_shots, list(run.counts.items())) for run in runs],
            "model": base64.b64encode(model.to_bytes()).decode(),
        }
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        journal = cls(write_atomically(folder / f"{name}.jsonl", _line(header)))
        journal.model = model
        return journal

    @cached_property
    def model(self) -> Model:
        with self._reading():
            model = load(io.BytesIO(base64.b64decode(self._model)))
            _checks.whole("tiles", len(model.tiles), len(self.runs), len(self.runs))
        return model

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Hold the job against other threads and processes, knowing all that they have done."""
        try:
            with locket.lock_file(str(self.path.with_suffix(".lock")), timeout=LOCK_SECONDS):
                self._catch_up()
                yield
        except locket.LockError:
            raise HardwareError(f"Another process has held {self.path} for {LOCK_SECONDS} s.") from None

    def add(self, **event: Any) -> None:
        """Write an event to disk, then believe it. Call only while `locked`."""
        with self.path.open("r+b") as file:
            file.truncate(self._end)  # half a line, if a writer died
            file.seek(self._end)
            file.write(_line(event))
            file.flush()
            if self.durable:
                os.fsync(file.fileno())
        self._catch_up()

    def _catch_up(self) -> None:
        with self._reading(), self.path.open("rb") as file:
            file.seek(self._end)
            while (line := file.readline()).endswith(b"\n"):
                event = json.loads(line)
                self.cancelled |= event.pop("cancelled", False)
                if event:
                    self.runs[event.pop("tile")].update(**event)
                self._end += len(line)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (ValueError, TypeError, LookupError, AttributeError, RecursionError) as error:
            raise ValueError(f"{self.path} is not a job file, or is damaged: {error!s:.200}") from None


def _line(record: dict[str, Any]) -> bytes:
    return json.dumps(record, separators=(",", ":")).encode() + b"\n"
