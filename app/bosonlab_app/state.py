"""What one visitor's views share: a table, a model and a chosen level, each with the code that makes it."""

import asyncio
import hashlib
import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, replace
from functools import lru_cache
from typing import Any
from urllib.parse import parse_qsl, urlencode

import numpy as np
import param

import bosonlab as bl
from bosonlab.tables import Dataset
from bosonlab_app import limits
from bosonlab_app.folders import Folder
from bosonlab_app.sources import Source

_CARRIED = "data data_name data_code source model model_code model_data level level_code".split()  # noqa: SIM905
FEWEST_ROWS = 8
SPLIT = "train, test = data.split(0.8, rng=0)"
_training: set["State"] = set()


class State(param.Parameterized):
    """One tab's state. Views watch `data`, `model` and `level`, and change them through the `use_` methods."""

    data = param.Parameter(doc="A Dataset; never None once a view is built.")
    model = param.Parameter(doc="A Model, or None.")
    level = param.Parameter(doc="The Readout chosen in Towers, or None.")
    view = param.String("home", doc="The view on show.")

    def __init__(
        self,
        folder: Folder,
        location: Any = None,
        upload_megabytes: float = limits.UPLOAD_MEGABYTES,
        shared: bool = False,
    ) -> None:
        super().__init__()
        self.folder, self.upload_megabytes, self.shared = folder, upload_megabytes, shared
        self.is_present: Callable[[], bool] = lambda: True
        self.source: Source | None = None
        self.data_name = ""
        self.data_code: list[str] = []
        self.model_code: list[str] = []
        self.level_code: list[str] = []
        self.model_data: str | None = None  # fingerprint of the table it was trained on; None if unknown
        self.link_problems: list[str] = []  # for the first view to show
        self._location = location
        self.query = dict(parse_qsl(location.search[1:], keep_blank_values=True)[:100]) if location else {}
        self._split = lru_cache(1)(lambda data: data.split(0.8, rng=0))
        self._fingerprint = lru_cache(2)(_fingerprint)

    @property
    def split(self) -> tuple[Dataset, Dataset]:
        """The training rows and the test rows, as the line `SPLIT` makes them."""
        if len(self.data) < FEWEST_ROWS:
            raise ValueError(
                f"Training needs at least {FEWEST_ROWS} rows, as a fifth is kept back for the score, "
                f"but {self.data_name} has {len(self.data)}."
            )
        return self._split(self.data)

    @property
    def links_a_level(self) -> bool:
        """Whether the link holds settings of Towers."""
        return any(name.startswith("towers.") for name in self.query)

    @property
    def model_is_stale(self) -> bool:
        """Whether the model was trained on another table than the one now chosen."""
        return self.model_data is not None and self.model_data != self._fingerprint(self.data)

    def use_data(self, data: Dataset, name: str, code: Sequence[str], source: Source | None = None) -> None:
        """Share a table. `code` defines `data`."""
        if source and source.example and self.source and not source.filename and self.folder.has("upload"):
            source = replace(source, filename=self.source.filename, digest=self.source.digest)  # it stays on offer
        self.data_name, self.data_code, self.source = name, list(code), source
        self.link((source or Source(None)).link())
        self.data = data
        if source:
            self.folder.write("source.json", json.dumps(asdict(source)).encode())

    def use_model(self, model: Any, code: Sequence[str], trained_on: Dataset | None = None) -> None:
        """Share a model, and keep it for the next visit. `code` defines `model`, starting from nothing."""
        self.model_code = list(code)
        self.model_data = None if trained_on is None else self._fingerprint(trained_on)
        self.model = model
        self.keep_model(model, code, trained_on)

    def keep_model(self, model: Any, code: Sequence[str], trained_on: Dataset | None) -> None:
        """Put a model where the next visit finds it."""
        about = {"code": list(code), "data": None if trained_on is None else self._fingerprint(trained_on)}
        self.folder.write("model", json.dumps(about).encode() + b"\n" + model.to_bytes())

    @contextmanager
    def training(self) -> Iterator[None]:
        """Say that a model is on its way to the folder, for `wait_for_closed_tabs`."""
        _training.add(self)
        try:
            yield
        finally:
            _training.discard(self)

    async def wait_for_closed_tabs(self) -> None:
        """Wait until this visitor's closed tabs have kept their models. A reload can be quicker than a step."""
        while any(tab.folder.name == self.folder.name and not tab.is_present() for tab in list(_training)):
            await asyncio.sleep(0.05)

    def use_level(self, level: Any, code: Sequence[str] = ()) -> None:
        """Offer a Readout to Train and Lifts. `code` defines `level`."""
        self.level_code = list(code)
        self.level = level

    def carried_to(self, location: Any) -> "State":
        """Return the state of another tab, which starts where this one is."""
        state = State(self.folder, location, self.upload_megabytes, self.shared)
        for name in _CARRIED:
            setattr(state, name, getattr(self, name))
        return state

    def forget(self) -> None:
        """Delete the uploaded table and the model. Jobs on real devices were paid for, and stay."""
        self.folder.remove("upload", "source.json", "model", "jobs/emulator")
        self.model_code, self.model_data, self.model = [], None, None

    def link(self, settings: dict[str, str | None]) -> None:
        """Put settings in the URL; None takes one out."""
        query = self.query | settings
        self.query = {key: text for key, text in query.items() if text is not None and len(text) <= limits.URL_TEXT}
        if self._location:
            self._location.search = "?" + urlencode(self.query)

    def restore(self) -> None:
        """Load the table that the link names or the last visit left, and the last visit's model. Slow."""
        if kept := self.folder.read("model"):
            header, _, content = kept.partition(b"\n")
            about = json.loads(header)
            if self.model is None or about["code"] != self.model_code:  # one that was carried here may be older
                with suppress(ValueError):  # kept by a newer version
                    self.model_code, self.model_data, self.model = about["code"], about["data"], bl.load(content)
        if self.data is None:
            source, data, line = self._first_table(Source(**json.loads(self.folder.read("source.json") or "{}")))
            self.data_name, self.data_code, self.source, self.data = source.name, [line], source, data

    def _first_table(self, kept: Source) -> tuple[Source, Dataset, str]:
        if example := self.query.get("data.example"):
            try:
                linked = Source.linked(example, self.query.get("data.options", ""))
                return replace(linked, filename=kept.filename, digest=kept.digest), *linked.read(None)
            except ValueError as error:
                self.link_problems.append(str(error))
        try:
            return kept, *kept.read(None if kept.example else self.folder.read("upload"))
        except ValueError:  # the upload is gone, or the limits are lower than they were
            return Source(), *Source().read(None)


def _fingerprint(data: Dataset) -> str:
    digest = hashlib.sha256(np.packbits(data.bits).tobytes())
    digest.update(repr(data.encoding.columns).encode())
    return digest.hexdigest()
