"""A class on one server: `PYTHONPATH=tests python tests/browser/load.py`.

It starts its own server on 127.0.0.1. Twenty browsers would use up the cores that are being measured,
so each visitor sends over the page's websocket the messages that a browser sends.
"""

import asyncio
import itertools
import json
import random
import re
import tempfile
import time
from dataclasses import dataclass

import numpy as np
import psutil
from tornado.httpclient import AsyncHTTPClient
from tornado.websocket import websocket_connect

from browser.driving import PATIENCE, serving

KEPT = 42  # seconds; a closed tab's session is kept for half a minute
TABLES = ["Ising magnet, 4×4 (16 bits)", "Travel survey (mixed columns)", "Handwritten digits (64 bits)"]


class Visitor:
    """One tab, without a browser."""

    def __init__(self, url):
        self.url, self.failed = url, False
        self._controls, self._awaited, self._numbers = {}, [], itertools.count()

    async def open(self, query, ready):
        page = await AsyncHTTPClient().fetch(f"{self.url}?{query}", request_timeout=PATIENCE / 1000)
        token = re.search(r'"token": ?"([^"]+)"', page.body.decode())[1]
        self._socket = await websocket_connect(f"ws{self.url[4:]}ws", subprotocols=["bokeh", token])
        greeted, self._reader = self.wait_for("ACK"), asyncio.create_task(self._read())
        await greeted
        await self._ask("PULL-DOC-REQ", {}, '"roots"')
        await self._ask("PATCH-DOC", _event("document_ready"), ready)

    async def click(self, label, answer):
        """Press a button, and return the seconds until `answer` comes back."""
        values = [["model", {"id": self._controls[label][0]}], ["node", "click"], ["data", _map([])]]
        return await self._ask("PATCH-DOC", _event("dom_event", values), answer)

    async def choose(self, label, option, answer):
        change = {"kind": "ModelChanged", "model": {"id": self._controls[label][1]}, "attr": "value", "new": option}
        return await self._ask("PATCH-DOC", {"events": [change]}, answer)

    def wait_for(self, pattern):
        self._awaited.append((re.compile(pattern), future := asyncio.get_running_loop().create_future()))
        return asyncio.wait_for(future, PATIENCE / 1000)

    def leave(self):
        self._reader.cancel()
        self._socket.close()

    async def _ask(self, kind, content, answer):
        start, answered = time.perf_counter(), self.wait_for(answer)
        for part in ({"msgid": str(next(self._numbers)), "msgtype": kind}, {}, content):
            self._socket.write_message(json.dumps(part))
        await answered
        return time.perf_counter() - start

    async def _read(self):
        while (frame := await self._socket.read_message()) is not None:
            if isinstance(frame, str):
                self.failed |= "note error" in frame or '"ERROR"' in frame
                if '"label"' in frame:
                    json.loads(frame, object_hook=self._note_control)
                for pattern, future in self._awaited:
                    if not future.done() and pattern.search(frame):
                        future.set_result(None)
                self._awaited = [pair for pair in self._awaited if not pair[1].done()]
        self.failed = True

    def _note_control(self, model):
        data = model.get("attributes", {}).get("data", {})
        if label := data.get("attributes", {}).get("label"):
            self._controls[label] = (model["id"], data["id"])
        return model


def _map(entries):
    return {"type": "map", "entries": entries}


def _event(name, values=()):
    event = {"type": "event", "name": name, "values": _map(list(values))}
    return {"events": [{"kind": "MessageSent", "msg_type": "bokeh_event", "msg_data": event}]}


@dataclass
class Report:
    failures: int
    clicks: list  # seconds for a button to answer
    redraws: list  # seconds for another table to be read and drawn
    megabytes: dict  # before, at the peak, and after
    idle_cpu: float  # share of a core, once all have left

    def __str__(self):
        waits = {"a button answers": self.clicks, "a table is redrawn": self.redraws}
        lines = [
            f"{what}: median {np.median(times):.2f} s, 95th percentile {np.percentile(times, 95):.2f} s ({len(times)})"
            for what, times in waits.items()
        ]
        memory = ", ".join(f"{when} {size:.0f} MB" for when, size in self.megabytes.items())
        return "\n".join([*lines, f"memory: {memory}", f"failures: {self.failures}; idle CPU {self.idle_cpu:.0%}"])


async def _lesson(server, visitors, training, seconds):
    process, clicks, redraws, sizes = psutil.Process(server.pid), [], [], []

    def megabytes():
        return process.memory_info().rss / 1e6

    async def arrive(trains):
        visitor = Visitor(server.url)
        await visitor.open(*(("view=train&train.steps=100000", "Press Train") if trains else ("view=data", "Each pic")))
        if trains:
            await visitor.click("Train", r"Step [1-9]")
        return visitor

    async def work(visitor, number):
        pauses, tables = random.Random(number), itertools.cycle(TABLES)
        while time.monotonic() < end:
            await asyncio.sleep(pauses.uniform(1, 5))
            if number >= training and pauses.random() < 0.3:
                table = next(tables)
                redraws.append(await visitor.choose("Table", table, f"dd&gt;{table[:6]}"))
            else:
                clicks.append(await visitor.click("More options", '"attr": ?"icon"'))
            sizes.append(megabytes())
        if number < training:
            await visitor.wait_for(r"Step [1-9]")  # it is still making progress

    for trains in (True, False):  # what is loaded once, such as kernels and examples, is not the class's memory
        first = await arrive(trains)
        for table in [] if trains else TABLES:
            await first.choose("Table", table, f"dd&gt;{table[:6]}")
        first.leave()
    await asyncio.sleep(KEPT)
    before = megabytes()
    everyone = await asyncio.gather(*(arrive(number < training) for number in range(visitors)))
    end = time.monotonic() + seconds
    await asyncio.gather(*(work(visitor, number) for number, visitor in enumerate(everyone)))
    failures = sum(visitor.failed for visitor in everyone)
    for visitor in everyone:
        visitor.leave()
    await asyncio.sleep(3)
    process.cpu_percent()
    await asyncio.sleep(5)
    idle = process.cpu_percent() / 100
    await asyncio.sleep(KEPT - 5)
    sizes = {"before": before, "peak": max(sizes), "after": megabytes()}
    return Report(failures + server.log.count("Traceback"), clicks, redraws, sizes, idle)


def measure(visitors=20, training=5, seconds=30):
    with tempfile.TemporaryDirectory() as folder, serving(folder) as server:
        try:
            return asyncio.run(_lesson(server, visitors, training, seconds))
        finally:
            print(server.log[-3000:] if "Traceback" in server.log else "", end="")


if __name__ == "__main__":
    print(measure())
