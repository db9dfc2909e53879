"""Running a notebook so that errors in its widget callbacks count, which Jupyter by itself only prints."""

import json
import re

import nbformat
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError

MOVE_EVERY_CONTROL = """
import gc as _gc, ipywidgets as _widgets
for _control in [_ for _ in _gc.get_objects() if issubclass(type(_), _widgets.ValueWidget)]:
    if hasattr(_control, "options") and isinstance(_control.index, int):
        _control.index = (_control.index + 1) % len(_control.options)
    elif isinstance(_control, _widgets.IntSlider | _widgets.FloatSlider):
        _control.value += _control.step if _control.value < _control.max else -_control.step
    elif isinstance(_control, _widgets.FloatLogSlider):
        _control.value *= 2 if _control.value < _control.base**_control.max else 0.5
    elif isinstance(_control, _widgets.Checkbox | _widgets.ToggleButton):
        _control.value = not _control.value
"""
_TRACEBACK = re.compile(r'.{0,200}(Traceback \(most recent|"output_type": "error"|raised \\+"\w+).{0,2000}')


class StrictClient(NotebookClient):
    """Runs the cells, then moves each control a step, and fails on a traceback printed anywhere."""

    def execute(self, **options):
        self.nb.cells.append(nbformat.v4.new_code_cell(MOVE_EVERY_CONTROL))
        super().execute(**options)
        printed = [cell.get("outputs") for cell in self.nb.cells], self.nb.metadata.get("widgets")
        if found := _TRACEBACK.search(json.dumps(printed)):
            error = nbformat.v4.new_output("error", ename="CallbackError", evalue="", traceback=[found[0]])
            self.nb.cells[-1].outputs = [error]
            raise CellExecutionError(found[0], "CallbackError", "a callback failed")
        self.nb.cells.pop()
        return self.nb
