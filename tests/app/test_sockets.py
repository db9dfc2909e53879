"""The repairs to Panel's and Bokeh's websocket code. If a fault no longer shows without its repair, drop that."""

import asyncio
import logging
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import Mock

import pytest
from bokeh.document import Document
from bokeh.protocol import Protocol
from bokeh.server.connection import ServerConnection
from bokeh.server.protocol_handler import ProtocolHandler
from panel.io import document

from bosonlab_app import sockets


def run(coroutine):
    with ThreadPoolExecutor(1) as thread:  # Playwright may hold this thread's event loop
        return thread.submit(asyncio.run, coroutine).result()


@pytest.mark.parametrize(("repaired", "delivered"), [(False, ["first"]), (True, ["first", "last"])])
def test_an_update_queued_as_a_write_ends_is_delivered(monkeypatch, repaired, delivered):
    doc, sent = Document(), []
    connection = Mock(_socket=object())
    connection.protocol.create = lambda _, events: events[0]
    monkeypatch.setattr(document, "_dispatch_msgs", sockets._dispatch)
    if repaired:
        sockets.repair()

    async def update_twice():
        written = asyncio.Future()
        monkeypatch.setitem(document.extra_socket_handlers, object, lambda _, msg: sent.append(msg) or [written])
        document.schedule_write_events(doc, [connection], ["first"])
        await asyncio.sleep(0)
        written.set_result(None)
        document.schedule_write_events(doc, [connection], ["last"])
        await asyncio.gather(*document._write_tasks[doc])

    run(update_twice())
    assert sent == delivered


def test_a_closed_tabs_last_message_is_not_logged_but_a_real_fault_is(caplog):
    sockets.repair()
    session = Mock(**{"_handle_pull.side_effect": AssertionError("a real fault")})
    connection = ServerConnection(Protocol(), Mock(), Mock(), session)
    for _ in ("open", "closed"):
        reply = run(ProtocolHandler().handle(Protocol().create("PULL-DOC-REQ"), connection))
        assert reply.msgtype == "ERROR"
        connection.detach_session()
    assert [str(each.exc_info[1]) for each in caplog.records if each.levelno == logging.ERROR] == ["a real fault"]
