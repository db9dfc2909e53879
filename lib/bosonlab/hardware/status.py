"""Where a job stands, in words."""

from dataclasses import dataclass

import pandas as pd

from bosonlab.hardware.counts import sample_count
from bosonlab.hardware.journal import ACTIVE, Journal

_GO_ON = "Counts so far are kept, and job.plan_rest() plans only what is missing."


@dataclass(frozen=True, eq=False, repr=False)
class Status:
    """`state` is "waiting", "running" or "cancelling", and in the end "completed", "cancelled", "failed" or
    "unconfirmed". The counts so far make `rows` of the `samples` planned. `tiles` has a line for each tile."""

    state: str
    message: str
    device: str
    rows: int
    samples: int
    tiles: pd.DataFrame

    @property
    def finished(self) -> bool:
        return self.state not in ("waiting", "running", "cancelling")

    def __repr__(self) -> str:
        return f"{self.state}: {self.message}"


def run_name(journal: Journal, tile: int) -> str:
    """Return the name under which the provider lists a tile's run."""
    return f"{journal.name}-tile-{tile}"


def is_held(journal: Journal) -> bool:
    """Say whether sending must stop: rows need every tile, so after a mishap more tiles would buy nothing."""
    return journal.cancelled or any(
        run.state in ("unconfirmed", "failed", "cancelled") or (run.state == "completed" and not run.counts)
        for run in journal.runs
    )


def unconfirmed_message(journal: Journal) -> str:
    """Say what to do about a tile that was sent and got no id, if there is one."""
    for tile, run in enumerate(journal.runs):
        if run.state == "unconfirmed":
            return (
                f"Tile {tile} was sent but no id came back, so it may be running, and it was not sent again. "
                f"Look for {run_name(journal, tile)} in the provider's job list. If it is there, give its id to "
                f"job.attach(tile, id). If not, job.plan_rest() plans what is missing. {run.comment}"
            )
    return ""


def summarise(journal: Journal, delay: str = "", sending: bool = False) -> Status:
    """Describe the job. With `sending`, a round is still under way, so nothing is final."""
    runs, states = journal.runs, [run.state for run in journal.runs]
    got = [sample_count(tile, run.counts) for tile, run in zip(journal.model.tiles, runs, strict=True)]
    rows, going = min(journal.samples, *got), sending or any(state in ACTIVE for state in states)
    if going or ("waiting" in states and not is_held(journal)):
        state = "waiting" if not going else "cancelling" if journal.cancelled else "running"
        done, unsent = states.count("completed"), states.count("waiting")
        message = f"Tiles: {done} done, {len(runs) - done - unsent} sent, {unsent} not sent. {delay}"
    elif rows == journal.samples:
        state, message = "completed", f"All {rows:,} rows are ready."
    elif "unconfirmed" in states:
        state, message = "unconfirmed", unconfirmed_message(journal)
    elif journal.cancelled and set(states) != {"completed"}:
        state, message = "cancelled", f"The job was cancelled with {rows:,} of its rows ready. {_GO_ON}"
    elif "failed" in states or "cancelled" in states:
        tile = states.index(state := "failed" if "failed" in states else "cancelled")
        reason = runs[tile].comment or "no reason given"
        message = f"The device reports tile {tile} as {state} ({reason}), leaving {rows:,} rows. {_GO_ON}"
    else:
        state = "completed" if rows else "failed"
        fewest, tile = min((got[tile], tile) for tile, run in enumerate(runs) if run.state == "completed")
        message = (
            f"Too few samples: tile {tile} gave {fewest:,} of {journal.samples:,} before its cap on shots "
            f"or the device's time limit, leaving {rows:,} rows. {_GO_ON}"
        )
    tiles = pd.DataFrame({"state": states, "samples": got, "id": [run.ticket for run in runs]}).rename_axis("tile")
    return Status(state, message.strip(), str(journal.device.get("name")), rows, journal.samples, tiles)
