"""Two repairs to the websocket code of Panel 1.9 and Bokeh 3.9, for faults that show on a busy server."""

import logging
import traceback
from typing import Any

from bokeh.server.connection import ServerConnection
from panel.io import document
from tornado.websocket import WebSocketClosedError

_dispatch = document._dispatch_msgs
_LOGGERS = "asyncio tornado.application bokeh.server.protocol_handler bokeh.server.views.ws panel.io.document"


def repair() -> None:
    """Deliver every update of a page, and keep closing tabs out of the log."""
    document._dispatch_msgs = _dispatch_all
    for name in _LOGGERS.split():
        logging.getLogger(name).addFilter(_is_news)


async def _dispatch_all(doc: Any) -> None:
    """Panel's writer can clear its flag just after more was queued. That would wait for the page's next change."""
    if doc in document._WRITE_MSGS:
        document._WRITE_BLOCK[doc] = True
    await _dispatch(doc)


def _is_news(record: logging.LogRecord) -> bool:
    """A tab that closes with messages under way, in either direction, is no error."""
    if not record.exc_info:
        return record.msg != "Failed sending message as connection was closed"
    _, error, trace = record.exc_info
    has_no_session = any(
        frame.f_code is ServerConnection.session.fget.__code__ for frame, _ in traceback.walk_tb(trace)
    )
    return not (has_no_session or isinstance(error, WebSocketClosedError))
