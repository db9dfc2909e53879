"""The model file: a NumPy .npz archive of plain arrays and one JSON header. See docs/model-file.md."""

import io
import json
import os
import zipfile
import zlib
from dataclasses import asdict
from tokenize import TokenError
from typing import Any, BinaryIO

import numpy as np

from bosonlab.born.model import Model
from bosonlab.born.readouts import Readout
from bosonlab.born.tile import Tile
from bosonlab.optics.noise import Noise
from bosonlab.tables.encoding import Encoding

FORMAT, VERSION = "bosonlab model", 1
MAX_BYTES = 500_000_000  # once unpacked
MAX_TILES = 10_000
_DAMAGE = (zipfile.BadZipFile, zlib.error, TokenError, SyntaxError, EOFError, LookupError, TypeError, ValueError)


class _Refused(ValueError):
    """The file may be sound, but is not for this version or this limit."""


def dump(model: Model) -> bytes:
    """Return the contents of the model's file."""
    arrays: dict[str, np.ndarray] = {}
    tiles = []
    for index, tile in enumerate(model.tiles):
        readout, own = tile.readout.to_record()
        tiles.append({"readout": readout, "arrays": list(own), "keeps": tile.keeps, "noise": asdict(tile.noise)})
        arrays |= {f"tile{index}.{name}": array for name, array in {"isometry": tile.isometry, **own}.items()}
    header = {"format": FORMAT, "version": VERSION, "tiles": tiles, "encoding": model.encoding.to_record()}
    arrays["header"] = np.frombuffer(json.dumps(header | {"made": model.made}).encode(), np.uint8)
    arrays["history"] = np.array(model.history, float)
    if len(tiles) > MAX_TILES or sum(array.nbytes + 128 for array in arrays.values()) > MAX_BYTES:
        raise ValueError(f"A model file holds at most {MAX_TILES:,} tiles and {MAX_BYTES // 10**6} MB.")
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w") as member:
                np.lib.format.write_array(member, np.ascontiguousarray(array), (1, 0), allow_pickle=False)
    return content.getvalue()


def load(source: str | os.PathLike[str] | bytes | BinaryIO, *, max_bytes: int = MAX_BYTES) -> Model:
    """Read a model from a path, a binary file or bytes. Nothing in the file is run or unpickled."""
    if isinstance(source, str | os.PathLike):
        try:
            with open(os.path.expanduser(source), "rb") as file:
                return load(file, max_bytes=max_bytes)
        except OSError as error:
            raise ValueError(f"Cannot read the model file {source}: {error.strerror}.") from error
    try:
        with zipfile.ZipFile(io.BytesIO(source) if isinstance(source, bytes) else source) as archive:
            if (size := sum(member.file_size for member in archive.infolist())) > max_bytes:
                raise _Refused(
                    f"The model file unpacks to {size / 1e6:,.0f} MB; the limit is {max_bytes / 1e6:,.0f} MB."
                )
            return _read_model(archive)
    except _Refused:
        raise
    except (*_DAMAGE, ArithmeticError, OSError, RuntimeError) as error:
        raise ValueError(
            f"This is not a bosonlab model file, or it is damaged ({str(error)[:200]}). Save the model again."
        ) from error


def _read_model(archive: zipfile.ZipFile) -> Model:
    header: Any = json.loads(_read_array(archive, "header").tobytes())
    if header["format"] != FORMAT or type(header["version"]) is not int or header["version"] < 1:
        raise ValueError("its header names another format")
    if header["version"] > VERSION:
        raise _Refused(
            f"The model file has format version {header['version']}, newer than this bosonlab reads ({VERSION}). "
            "Upgrade bosonlab."
        )
    if len(header["tiles"]) > MAX_TILES or not isinstance(header["made"], dict):
        raise ValueError("its header is not valid")
    tiles = []
    for index, record in enumerate(header["tiles"]):
        arrays = {name: _read_array(archive, f"tile{index}.{name}") for name in set(record["arrays"])}
        readout = Readout.from_record(record["readout"], arrays)
        readout.require_trainable()
        isometry = _read_array(archive, f"tile{index}.isometry")
        tiles.append(Tile(isometry, readout, record["keeps"], Noise(**record["noise"])))
    history = _read_array(archive, "history").astype(float, casting="safe").ravel().tolist()
    return Model(tiles, Encoding.from_record(header["encoding"]), header["made"], history)


def _read_array(archive: zipfile.ZipFile, name: str) -> np.ndarray:
    """Unlike np.load, this takes no more memory than the archive declares, whatever the array's header says."""
    entry = archive.getinfo(f"{name}.npy")
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError("it uses an unknown compression")
    with archive.open(entry) as member:
        np.lib.format.read_magic(member)
        shape, fortran, dtype = np.lib.format.read_array_header_1_0(member)
        return np.frombuffer(member.read(entry.file_size), dtype).reshape(shape, order="F" if fortran else "C")
