"""Each visitor's private folder: named by a hash of their cookie, capped in size, and short-lived."""

import hashlib
import os
import shutil
import time
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path

from bosonlab._files import write_atomically
from bosonlab_app import limits


def root() -> Path:
    """Return the folder that holds all visitors' folders."""
    return Path(os.environ.get("BOSONLAB_VISITORS") or user_cache_path("bosonlab")) / "visitors"


class Folder:
    """The files of the visitor who holds `key`. Nothing is made on disk until it is needed."""

    def __init__(self, key: str) -> None:
        self.name = hashlib.sha256(key.encode()).hexdigest()[:32]
        self._path = root() / self.name
        with suppress(FileNotFoundError):
            os.utime(self._path)

    def subfolder(self, name: str) -> Path:
        """Return a folder inside this one, for code that writes its own files. Call `require_room` first."""
        path = self._made() / name
        path.mkdir(mode=0o700, exist_ok=True)
        return path

    def require_room(self, size: int) -> None:
        """Refuse `size` more bytes if this folder, or all folders together, would pass their limit."""
        for whose, path, limit in [
            ("Your files", self._path, limits.FOLDER_BYTES),
            ("All visitors' files", root(), limits.ALL_FOLDERS_BYTES),
        ]:
            if _size(path) + size > limit:
                raise ValueError(f"{whose} on this server would pass the limit of {limit / 1e6:,.0f} MB.")

    def write(self, name: str, content: bytes) -> None:
        """Keep `content`, in place of any earlier file of that name."""
        self.require_room(len(content) - _size(self._path / name))
        write_atomically(self._made() / name, content)

    def has(self, name: str) -> bool:
        """Whether anything is kept under `name`."""
        return (self._path / name).exists()

    def read(self, name: str) -> bytes | None:
        """Return what was kept under `name`, if anything."""
        with suppress(FileNotFoundError):
            return (self._path / name).read_bytes()
        return None

    def remove(self, *names: str) -> None:
        """Delete these files or folders, if they are there."""
        for path in (self._path / name for name in names):
            if path.is_dir():
                shutil.rmtree(path)
            path.unlink(missing_ok=True)

    def _made(self) -> Path:
        root().mkdir(mode=0o700, parents=True, exist_ok=True)
        self._path.mkdir(mode=0o700, exist_ok=True)
        os.utime(self._path)
        return self._path


def expire() -> None:
    """Delete the folders that nobody has come back to."""
    for path in root().glob("[0-9a-f]" * 32):
        with suppress(FileNotFoundError):
            if time.time() - path.stat().st_mtime > limits.FOLDER_DAYS * 86400:
                shutil.rmtree(path)


def _size(path: Path) -> int:
    total = 0
    for file in [path, *path.rglob("*")]:
        with suppress(FileNotFoundError):  # its owner may be replacing it just now
            total += file.stat().st_size if file.is_file() else 0
    return total
