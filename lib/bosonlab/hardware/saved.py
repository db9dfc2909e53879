"""Finding saved jobs and picking them up again."""

import os
from pathlib import Path
from typing import Any

import pandas as pd

from bosonlab.hardware import addresses
from bosonlab.hardware.cloud import connect
from bosonlab.hardware.device import Device
from bosonlab.hardware.emulation import Emulator
from bosonlab.hardware.jobs import Job
from bosonlab.hardware.journal import Journal, default_folder
from bosonlab.hardware.status import summarise
from bosonlab.optics.chip import Chip


def resume(
    path: str | os.PathLike[str], device: Device | None = None, *, token: str | None = None, url: str | None = None
) -> Job:
    """Pick up the job saved at `path`. Its next `status` or `result` sends the tiles that were waiting.

    A job on Quandela's cloud takes `token` as `connect` does. Its saved address is used only if you have
    submitted to that address before; otherwise confirm it as `url`. Other providers need their `device`.
    """
    journal = Journal(path)
    saved: dict[str, Any] = journal.device

    def reach() -> Device:
        if device is not None:
            return device
        if saved.get("kind") == Emulator.__name__:
            return Emulator(Chip(**saved["chip"]))
        if saved.get("kind") != "QuandelaCommunicationLayer":
            raise ValueError(f"This job was sent to {saved}. Connect to that again, and pass it as device=.")
        if url is None and not addresses.is_trusted(saved["url"]):
            raise ValueError(
                f"This job names the address {saved['url']!r}, where you have never submitted from this "
                "computer. If you trust it with your token, pass it as url=."
            )
        return connect(saved["name"], token=token, url=url or saved["url"])

    return Job(journal, reach)


def saved_jobs(folder: str | os.PathLike[str] | None = None) -> pd.DataFrame:
    """List the jobs in `folder` as they were last seen, newest first. It asks no device anything."""
    rows: list[tuple] = []
    paths = Path(folder or default_folder()).expanduser().glob("bosonlab-*.jsonl")
    for path in sorted(paths, reverse=True):
        try:
            journal = Journal(path)
            status = summarise(journal)
            rows.append((journal.created, status.device, status.samples, status.state, path))
        except ValueError:
            rows.append((None, None, None, "damaged", path))
    return pd.DataFrame(rows, columns=["created", "device", "samples", "state", "path"])
