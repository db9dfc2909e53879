"""The dashboard inside a notebook: a private server on a thread of the kernel, shown in a frame."""

import asyncio
import os
import secrets
import threading
from concurrent.futures import Future
from typing import Any

import panel as pn

from bosonlab import _checks
from bosonlab.born.model import Model
from bosonlab.born.readouts import Readout
from bosonlab.tables import as_dataset
from bosonlab_app import folders
from bosonlab_app.server import listen, page_for
from bosonlab_app.state import State


class Lab:
    """A running dashboard. `state.data`, `state.model` and `state.level` are what it is using now."""

    def __init__(self, state: State, height: int) -> None:
        self.state, self._height, self._key = state, height, secrets.token_hex(16)
        listening: Future[Any] = Future()
        threading.Thread(target=self._serve, args=(listening,), daemon=True, name="bosonlab-lab").start()
        self._server = listening.result()
        hub, port = os.environ.get("JUPYTERHUB_SERVICE_PREFIX"), self._server.port
        view = "train" if state.model is not None else "data" if state.data is not None else "home"
        self.url = f"{hub}proxy/{port}/" if hub else f"http://127.0.0.1:{port}/"
        self.url += f"?key={self._key}&view={view}"

    def close(self) -> None:
        """Stop the server and its work."""
        self.state.is_present = lambda: False
        self._server.io_loop.add_callback(self._server.unlisten)
        self._server.io_loop.add_callback(self._server.io_loop.stop)

    def _serve(self, listening: Future[Any]) -> None:
        asyncio.set_event_loop(asyncio.new_event_loop())
        try:
            server = listen(lambda: self._visit(), [0], address="127.0.0.1")
            server.start()
        except Exception as error:
            listening.set_exception(error)
            return
        listening.set_result(server)
        server.io_loop.start()

    def _visit(self) -> Any:
        if not secrets.compare_digest(pn.state.session_args.get("key", [b""])[0], self._key.encode()):
            return pn.pane.Str("This dashboard belongs to a notebook. Open it there.")
        self.state = self.state.carried_to(pn.state.location)
        return page_for(self.state)

    def _repr_html_(self) -> str:
        size = f'width="100%" height="{self._height}"'
        return f'<iframe title="bosonlab" src="{self.url}" {size} style="border: 0"></iframe>'


def dashboard(data: Any = None, model: Any = None, level: Any = None, *, height: int = 720) -> Lab:
    """Return the dashboard, to show in a notebook, on your own table, Model or Readout."""
    _checks.optional("model", model, Model)
    _checks.optional("level", level, Readout)
    folders.expire()
    state = State(folders.Folder(secrets.token_hex()))
    if data is not None:
        table = as_dataset(data, None if model is None else model.encoding)
        state.use_data(table, "Your table", ["data = bl.tables.as_dataset(data)  # as given to dashboard()"])
    if model is not None:
        state.use_model(model, ["# model is the one given to dashboard()"])
    if level is not None:
        state.use_level(level, ["# level is the one given to dashboard()"])
    return Lab(state, _checks.whole("height", height, 200))
