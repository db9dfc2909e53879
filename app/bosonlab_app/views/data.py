"""The Data view: pick or upload a table, and see and change how it becomes bits."""

from typing import Any

import panel_material_ui as pmui
import param

import bosonlab as bl
from bosonlab_app.cards import Figure, Table
from bosonlab_app.parts import Facts, Text, column, row
from bosonlab_app.sources import EXAMPLES, Source, digest, example
from bosonlab_app.view import View

_UPLOAD, _GIVEN, _AUTO = "upload", "given", "automatic"
_READINGS = {"Automatic": _AUTO, "Categories": "category"} | {
    f"Numbers in {2**bits} bins ({bits} bit{'s' * (bits > 1)})": bits for bits in range(1, 9)
}
_FILE_OPTIONS = ("header", "delimiter", "decimal", "sheet")
_OPTIONS = ("drop", "columns", "image_width", *_FILE_OPTIONS)
_SHOWN_CELLS = 200_000


class Data(View):
    title = "Data"
    lead = "A boson sampler emits bits, so each column is written as bits. Check that none is misread."

    table = param.Selector(label="Table", doc="An example, or the file that you uploaded.")
    drop = param.ListSelector([], objects=[], label="Columns to leave out", doc="The model will not learn these.")
    column = param.Selector(objects=[], label="Change a column", doc="Pick one, then say how to read it.")
    reading = param.Selector(objects=_READINGS, label="Read it as", doc="More bins keep more detail.")
    columns = param.Dict({})
    header = param.Selector(
        objects={"Automatic": _AUTO, "Names": True, "Data": False},
        label="The first row holds",
        doc="Set it if the header was misjudged.",
    )
    delimiter = param.Selector(
        objects={"Automatic": _AUTO, "Comma": ",", "Semicolon": ";", "Tab": "\t", "Space": " "},
        label="Separator",
        doc="The character between cells.",
    )
    decimal = param.Selector(
        objects={"Automatic": _AUTO, "Point": ".", "Comma": ","}, label="Decimal mark", doc="As in 1.5 or 1,5."
    )
    sheet = param.String(label="Sheet", doc="The name of a workbook's sheet.")
    image_width = param.Integer(
        0, bounds=(0, 2000), label="Picture width", doc="In pixels, if each row is an image. Else 0."
    )

    refreshes_on = ("table", *_OPTIONS)

    def build(self) -> Any:
        self._filename, self._digest, self._unread = "", "", b""
        self._put_aside: dict[str, dict[str, Any]] = {}  # the options of tables chosen earlier
        self._follow_state()
        self.state.param.watch(lambda _: self._follow_state() if self.state.view != self.key else None, "data")
        self.param.watch(self._change_table, "table")
        self.param.watch(lambda _: setattr(self, "reading", self.columns.get(self.column, _AUTO)), "column")
        self.param.watch(self._take_reading, "reading")

        self.facts, self.notes = Facts(), Text(kind="info")
        self.picture = Figure("Rows as bits")
        self.summary = Table("Columns", "How each column became bits.")
        self.rows = Table("Rows", verbatim=True)
        choices = [self.control(name) for name in ("drop", "column", "reading")]
        self._choices = column(*choices, gap=14)
        self._file_choices = column(*map(self.control, _FILE_OPTIONS), gap=14)
        forget = self.button("Delete my table and model", self.forget, variant="outlined", color="error")
        return self.layout(
            controls=[
                self.control("table"),
                self.upload("Upload a table", "CSV, TSV, text, xlsx or npy", self.receive),
                self._choices,
                pmui.Button(
                    label="Next: train on it",
                    end_icon="arrow_forward",
                    on_click=lambda _: setattr(self.state, "view", "train"),
                    sizing_mode="stretch_width",
                    margin=0,
                ),
            ],
            expert=[self._file_choices, self.control("image_width"), forget],
            results=[self.facts, self.notes, row(self.picture, self.summary), self.rows],
        )

    async def receive(self, filename: str, content: bytes) -> None:
        """Choose an uploaded file. It is held until it reads well, so that the options can be changed."""
        if not content:
            raise ValueError(f"{filename} is empty.")
        self._filename, self._digest, self._unread = filename, digest(content), content
        self._list_tables()
        self.table = _UPLOAD
        self._set_options({})
        self.run(self.refresh)

    async def forget(self) -> None:
        """Delete the uploaded table and the model from the server."""
        self.state.forget()
        self._filename, self._unread, self.table = "", b"", Source.example
        self._list_tables()
        self.message.show("Your table and your model are deleted from the server.", "success")

    async def refresh(self) -> None:
        self._choices.visible, self._file_choices.visible = self.table != _GIVEN, self.table == _UPLOAD
        try:
            if self.table != _GIVEN:
                await self._read()
        except ValueError as error:
            raise ValueError(f"{error}\nThe table in use is still {self.state.data_name}.") from error
        finally:
            self._draw()

    async def _read(self) -> None:
        uploaded, folder, unread = self.table == _UPLOAD, self.state.folder, self._unread
        options = {name: getattr(self, name) for name in (*(_FILE_OPTIONS if uploaded else ()), "drop", "columns")}
        options = {name: value for name, value in options.items() if value not in (_AUTO, "", [], {})}
        source = Source(None if uploaded else self.table, self._filename, options, self.image_width, self._digest)
        if source == self.state.source and not (uploaded and unread):
            return

        def read(progress: Any) -> Any:
            found = source.read((unread or folder.read("upload")) if uploaded else None)
            progress()
            if uploaded and unread:
                folder.write("upload", unread)
            return found

        data, line = await self.work(read, f"Reading {source.name}")
        if uploaded and unread is self._unread:
            self._unread = b""
        self.state.use_data(data, source.name, [line], source)

    def _draw(self) -> None:
        data, encoding = self.state.data, self.state.data.encoding
        summary = encoding.summary()
        self._list_columns(list(summary["column"]))
        sizes = {"Rows": len(data), "Columns": len(encoding.columns), "Bits a row": encoding.width}
        self.facts.show({"Table": self.state.data_name} | {name: f"{size:,}" for name, size in sizes.items()})
        self.notes.show("\n".join(data.notes))
        caption = "Each picture is a row" if encoding.image_shape else "Each line is a row"
        self.picture.show(bl.plots.rows(data, height=300), f"{caption}, with its ones in blue.")
        self.summary.show(summary)
        first = data.bits[: max(100, _SHOWN_CELLS // len(encoding.columns))]
        which = "The table" if len(first) == len(data) else f"The first {len(first):,} rows"
        self.rows.show(data.decode(first), f"{which}, read back from the bits: a binned number is its bin's median.")
        self.record(*self.state.data_code, "data.encoding.summary()", "bl.plots.rows(data)")

    def _follow_state(self) -> None:
        source = self.state.source
        if source and not self._filename:
            self._filename, self._digest = source.filename, source.digest
        self._list_tables()
        self.table = (source.example or _UPLOAD) if source else _GIVEN
        self._list_columns(list(self.state.data.encoding.summary()["column"]))
        self._set_options(source.options | {"image_width": source.image_width} if source else {})

    def _change_table(self, event: Any) -> None:
        self._put_aside[event.old] = {name: getattr(self, name) for name in _OPTIONS}
        self._set_options(self._put_aside.get(event.new, {}))

    def _set_options(self, options: dict[str, Any]) -> None:
        blank = {"drop": [], "columns": {}, "sheet": "", "image_width": 0}
        self.param.update(dict.fromkeys(_FILE_OPTIONS, _AUTO) | blank | options)
        self.reading = self.columns.get(self.column, _AUTO)

    def _take_reading(self, event: Any) -> None:
        chosen = self.columns | {self.column: event.new}
        self.columns = {name: reading for name, reading in chosen.items() if reading != _AUTO}

    def _list_tables(self) -> None:
        tables = {
            example(key).label: key for key in [*EXAMPLES, self.state.source and self.state.source.example] if key
        }
        tables |= {f"Your file: {self._filename}": _UPLOAD} if self._filename else {}
        self.param.table.objects = tables | ({} if self.state.source else {f"{self.state.data_name} ": _GIVEN})

    def _list_columns(self, names: list[str]) -> None:
        if names != list(self.param.column.objects):
            self.param.drop.objects, self.param.column.objects = names, list(names)
            self.column = names[0]
