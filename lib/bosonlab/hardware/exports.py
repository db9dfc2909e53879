"""Circuits in the forms that other tools read. Each export is a list, with one entry for each tile.

All of them use U[out, in], and photons enter the first modes.
"""

import io
import json
import zipfile
from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.linalg

from bosonlab import _checks
from bosonlab.born.model import Model
from bosonlab.born.tile import Tile
from bosonlab.gaussian.program import GBSProgram
from bosonlab.hardware._extras import import_perceval, import_strawberryfields
from bosonlab.optics.mesh import Mesh, complete_unitary, rectangular_mesh

Exportable = Model | Tile | GBSProgram
_Gate = tuple[str, list[Any], list[int]]  # its name in Strawberry Fields, its arguments and its modes


def to_unitary(model: Exportable) -> list[np.ndarray]:
    """Return the m×m unitary of each tile of a model, or of a GBS program."""
    return [complete_unitary(_matrix(circuit)) for circuit in _circuits(model)]


def to_mesh(model: Exportable) -> list[Mesh]:
    """Return the beam-splitter and phase settings of each tile of a model, or of a GBS program."""
    return [rectangular_mesh(_matrix(circuit)) for circuit in _circuits(model)]


def to_perceval(model: Model | Tile) -> list[Any]:
    """Return a noiseless Perceval `Experiment` for each tile, which selects the shots that the tile keeps."""
    if isinstance(model, GBSProgram):
        raise ValueError("Perceval has no squeezed light. Export GBS with to_strawberryfields or to_blackbird.")
    return [experiment(tile) for tile in _circuits(model)]


def to_strawberryfields(model: Exportable, *, measure: bool = True) -> list[Any]:
    """Return a Strawberry Fields `Program` for each tile of a model, or for a GBS program.

    Run k photons on the "fock" back end with a `cutoff_dim` of at least k + 1, and GBS on the "gaussian" one.
    Without the final measurement, a run gives the state and so the exact probabilities.
    """
    circuits, sf, programs = _circuits(model), import_strawberryfields(), []
    for number, circuit in enumerate(circuits):
        programs.append(sf.Program(len(_matrix(circuit)), name=f"circuit_{number}"))
        with programs[-1].context as register:
            for name, arguments, modes in _gates(circuit, measure):
                getattr(sf.ops, name)(*arguments) | [register[mode] for mode in modes]
    return programs


def to_blackbird(model: Exportable, *, measure: bool = True) -> list[str]:
    """Return the programs of `to_strawberryfields` as Blackbird text. This needs no extra."""
    scripts = []
    for number, circuit in enumerate(_circuits(model)):
        head, body = [f"name circuit_{number}", "version 1.0", ""], []
        for name, arguments, modes in _gates(circuit, measure):
            if name == "Interferometer":
                rows = [", ".join(f"{z.real}{z.imag:+}j" for z in row) for row in arguments[0].tolist()]
                head += [f"complex array U[{len(rows)}, {len(rows)}] =", *(f"    {row}" for row in rows), ""]
                arguments = ["U"]
            body.append(f"{name}({', '.join(map(str, arguments))}) | {modes}")
        scripts.append("\n".join([*head, *body, ""]))
    return scripts


def to_zip(model: Model, form: str) -> bytes:
    """Return a ZIP file with each tile as "perceval", "blackbird", "unitary" or "mesh", and the model itself."""
    suffix, write = _FILES[_checks.choice("form", form, _FILES)]
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for number, tile in enumerate(_circuits(model)):
            archive.writestr(f"tile-{number:02}{suffix}", write(tile))
        archive.writestr("model.npz", model.to_bytes())  # it turns the counts back into rows
    return content.getvalue()


def experiment(tile: Tile, min_modes: int = 1) -> Any:
    """Return one tile's Perceval experiment, with empty modes added to reach `min_modes`."""
    pcvl, modes = import_perceval(), max(tile.modes, min_modes)
    unitary = scipy.linalg.block_diag(complete_unitary(tile.isometry), np.eye(modes - tile.modes))
    # Perceval sends a matrix in memory order, so a column-major one would arrive transposed.
    built = pcvl.Experiment(pcvl.Unitary(pcvl.Matrix(np.ascontiguousarray(unitary))))
    built.with_input(pcvl.FockState([1] * tile.photons + [0] * (modes - tile.photons)))
    built.min_detected_photons_filter(tile.photons)
    # Without these rules, shots spoilt by a stray photon or a collision would count towards the samples.
    # Click detectors are not added instead: a platform adds its own, and Perceval refuses a second.
    rules = [f"{list(range(tile.modes))} == {tile.photons}"]
    rules += [f"[{mode}] < 2" for mode in range(tile.modes) if tile.keeps == "distinct"]
    rules += [f"[{mode}] == 0" for mode in range(tile.modes, modes)]
    built.set_postselection(pcvl.PostSelect(" & ".join(rules)))
    return built


def _circuits(model: Exportable) -> list[Any]:
    if isinstance(model, Model):
        return list(model.tiles)
    if isinstance(model, Tile | GBSProgram):
        return [model]
    raise ValueError(f"model must be a model, a tile or a GBS program, but got a {type(model).__name__}.")


def _matrix(circuit: Tile | GBSProgram) -> np.ndarray:
    return circuit.isometry if isinstance(circuit, Tile) else circuit.interferometer


def _gates(circuit: Tile | GBSProgram, measure: bool) -> list[_Gate]:
    unitary = complete_unitary(_matrix(circuit))
    everywhere = list(range(len(unitary)))
    gates: list[_Gate] = [("Interferometer", [unitary], everywhere)]
    if isinstance(circuit, Tile):
        gates[:0] = [("Fock", [1], [mode]) for mode in range(circuit.photons)]
    else:  # Sgate(r) encodes −tanh r
        gates[:0] = [("Sgate", [-r, 0.0], [mode]) for mode, r in enumerate(circuit.squeezing.tolist())]
        shifts = enumerate(circuit.displacement.tolist())
        gates += [("Dgate", [abs(shift), np.pi * (shift < 0)], [mode]) for mode, shift in shifts if shift]
    return [*gates, ("MeasureFock", [], everywhere)] if measure else gates


def _npy(array: np.ndarray) -> bytes:
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


_FILES: dict[str, tuple[str, Callable[[Tile], str | bytes]]] = {
    "perceval": (
        ".perceval.json",
        lambda tile: json.dumps(import_perceval().serialization.serialize(experiment(tile))),
    ),
    "blackbird": (".xbb", lambda tile: to_blackbird(tile)[0]),
    "unitary": (".npy", lambda tile: _npy(*to_unitary(tile))),
    "mesh": (".mesh.csv", lambda tile: to_mesh(tile)[0].table().to_csv(index=False)),
}
