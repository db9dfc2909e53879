"""A file upload whose size is limited on the server. Panel's own check it only in the browser."""

from collections.abc import Callable
from typing import Any

import param
from panel.custom import JSComponent

from bosonlab_app.parts import ASSETS, STYLE


class Upload(JSComponent):
    """Calls `received(filename, content)` with a whole file, or `refused(message)`."""

    label = param.String()
    hint = param.String()

    _esm = (ASSETS / "upload.js").read_text(encoding="utf-8")

    def __init__(
        self,
        label: str,
        kinds: str,
        megabytes: float,
        received: Callable[[str, bytes], None],
        refused: Callable[[str], None],
    ) -> None:
        hint = f"{kinds}, up to {megabytes:g} MB"
        super().__init__(label=label, hint=hint, sizing_mode="stretch_width", margin=0, stylesheets=[STYLE])
        self._megabytes, self._received, self._refused = megabytes, received, refused
        self._offer: dict[str, Any] = {}
        self._content = bytearray()

    def _handle_msg(self, message: dict[str, Any]) -> None:
        if "size" in message:
            self._offer, self._content = message, bytearray()
        elif message["ticket"] == self._offer.get("ticket"):
            self._content += message["piece"]
        else:
            return
        name, size = str(self._offer["name"])[:200], max(self._offer["size"], len(self._content))
        too_large = size > self._megabytes * 1e6
        done = too_large or len(self._content) == size
        self._send_msg({"ticket": message["ticket"], "from": len(self._content), "done": done})
        if done:
            content, self._offer, self._content = bytes(self._content), {}, bytearray()
            if too_large:
                self._refused(f"{name} has {size / 1e6:,.1f} MB, but the limit is {self._megabytes:g} MB.")
            else:
                self._received(name, content)
