"""Serving the dashboard: on this computer only, unless asked otherwise."""

import ipaddress
import os
import re
import secrets
import sys
import warnings
import webbrowser
from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Any

import panel as pn
from tornado.ioloop import PeriodicCallback
from tornado.web import OutputTransform

from bosonlab import _checks
from bosonlab.tables.dataset import TableWarning
from bosonlab_app import folders, jobs, limits, memory, sockets
from bosonlab_app.page import LOADER, Dashboard
from bosonlab_app.parts import ASSETS
from bosonlab_app.state import State

USUAL_PORT = 5006
_COOKIE = "bosonlab-visitor"
_open: set[Dashboard] = set()


def serve(
    port: int | None = None,
    address: str = "127.0.0.1",
    *,
    show: bool = True,
    basic_auth: str | None = None,
    origins: Sequence[str] = (),
    upload_megabytes: float = limits.UPLOAD_MEGABYTES,
) -> None:
    """Serve the dashboard until Ctrl-C.

    `port` is 5006 by default, or a free one if that is taken. `basic_auth` is a password, or a JSON file of
    names and passwords, for Panel's login page. `origins` are the public names of a reverse proxy.
    """
    ports = [USUAL_PORT, 0] if port is None else [_checks.whole("port", port, 0, 65535)]
    _checks.number("upload_megabytes", upload_megabytes, 0.001, limits.UPLOAD_MEGABYTES * 2)
    if basic_auth == "" or (basic_auth and basic_auth.endswith(".json") and not os.path.isfile(basic_auth)):
        raise ValueError(f"basic_auth must be a password or a JSON file that exists, but got {basic_auth!r}.")
    try:
        local = ipaddress.ip_address("127.0.0.1" if address == "localhost" else address).is_loopback
    except ValueError as error:
        raise ValueError(f"address must be an IP address such as 127.0.0.1, but got {address!r}.") from error
    os.environ["MPLBACKEND"] = "agg"  # pictures are drawn off the main thread
    warnings.simplefilter("ignore", TableWarning)  # the page shows them, and the log needs no visitor's text
    sys.setswitchinterval(0.001)  # the event loop waits less for a job's Python code
    server = listen(
        lambda: _visit(upload_megabytes, shared=not local or bool(origins)),
        ports,
        address=address,
        websocket_origin=list(origins),
        basic_auth=basic_auth,
        login_template=str(ASSETS / "login.html"),
        cookie_secret=secrets.token_hex(32),
        transforms=[_VisitorCookie],
    )
    host = "localhost" if address in ("0.0.0.0", "::") else f"[{address}]" if ":" in address else address
    url = f"http://{host}:{server.port}/"
    print(f"bosonlab is at {url} (Ctrl-C stops it)", flush=True)
    if not local and not basic_auth:
        print("Anyone who can reach this computer can use it. --basic-auth asks them for a password.", flush=True)
    server.start()
    server.io_loop.add_callback(folders.expire)
    server.io_loop.add_callback(PeriodicCallback(folders.expire, 3_600_000).start)
    server.io_loop.add_callback(PeriodicCallback(jobs.POOL.pulse, 1000 * jobs.PULSE).start)
    memory.prepare()
    if show:
        server.io_loop.run_in_executor(None, webbrowser.open, url)
    server.io_loop.start()
    LOADER.shutdown(wait=False, cancel_futures=True)


def listen(page: Callable[[], Any], ports: list[int], **options: Any) -> Any:
    """Return a server of `page`, not yet started, on the first of `ports` that is free."""
    sockets.repair()
    try:
        return pn.serve(
            {"/": page},
            ports[0],
            title="bosonlab",
            start=False,
            show=False,
            verbose=False,
            secret_key=secrets.token_bytes(32),
            sign_sessions=True,
            check_unused_sessions_milliseconds=3_000,
            unused_session_lifetime_milliseconds=30_000,
            **options,
        )
    except OSError as error:
        if ports[1:]:
            return listen(page, ports[1:], **options)
        where = f"{options['address']}, port {ports[0]}"
        raise ValueError(f"Cannot listen on {where}: {error.strerror}. Choose another with --port.") from error


class _VisitorCookie(OutputTransform):
    """Gives a browser its random key with the first page, in time for that page to use it."""

    def __init__(self, request: Any) -> None:
        self._header = None
        if request.path == "/":
            held = request.cookies.get(_COOKIE)
            key = held.value if held and re.fullmatch("[0-9a-f]{64}", held.value) else secrets.token_hex(32)
            request.cookies[_COOKIE] = key
            secure = "https" in (request.protocol, request.headers.get("X-Forwarded-Proto"))
            self._header = f"{_COOKIE}={key}; Max-Age={limits.FOLDER_DAYS * 86400}; HttpOnly; SameSite=Lax"
            self._header += "; Secure" if secure else ""

    def transform_first_chunk(self, status_code: int, headers: Any, chunk: bytes, finishing: bool) -> Any:
        if self._header:
            headers.add("Set-Cookie", self._header)
        return status_code, headers, chunk


def _visit(upload_megabytes: float, shared: bool) -> Any:
    """Return a new tab's page."""
    if len(_open) >= limits.SESSIONS:
        return pn.pane.Str(f"The server is full: its limit is {limits.SESSIONS} open tabs. Try again soon.")
    folder = folders.Folder(pn.state.cookies.get(_COOKIE) or secrets.token_hex(32))
    # Under any other name the page came through a proxy, or through a site that points its name at us.
    own_name = re.fullmatch(r"(localhost|127\.0\.0\.1|\[::1])(:\d+)?", pn.state.headers.get("Host", ""))
    return page_for(State(folder, pn.state.location, upload_megabytes, shared or not own_name))


def page_for(state: State) -> Any:
    """Return the page of the session that is being created. Its work stops when its tab closes."""
    context = pn.state.curdoc.session_context
    state.is_present = lambda: bool(context.session and context.session.connection_count)
    dashboard = Dashboard(state)
    _open.add(dashboard)

    def leave(_context: Any) -> None:
        dashboard.close()
        _open.discard(dashboard)
        memory.give_back_soon()

    pn.state.on_session_destroyed(leave)
    pn.state.onload(_warm_up)
    return dashboard.page


def _warm_up() -> None:
    """Load the library while the visitor reads the first screen."""
    for module in ("bosonlab.plots.pictures", "sklearn.datasets", "bosonlab_app.views.train"):
        LOADER.submit(import_module, module)
