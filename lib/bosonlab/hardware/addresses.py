"""Where a token may be sent. A job's file names an address, but anyone could have written that file."""

import hashlib
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

from bosonlab.hardware.journal import default_folder


def public(url: str) -> str:
    """Return `url` without the parts that can hold a secret."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}".rstrip("/")


def checked(url: str) -> str:
    """Return `url` if a token can travel to it unread."""
    if isinstance(url, str) and public(url) == url.rstrip("/"):
        parts = urlsplit(url)
        local = parts.hostname in ("127.0.0.1", "::1", "localhost")
        if parts.hostname and (parts.scheme == "https" or (parts.scheme == "http" and local)):
            return public(url)
    raise ValueError("url must start with https:// (or http:// on this machine), with no password or query.")


def trust(url: str) -> None:
    """Remember that this user chose to send a job to `url`."""
    with suppress(OSError):  # then `resume` asks for the url
        _marker(url).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        _marker(url).touch()


def is_trusted(url: str) -> bool:
    return _marker(url).exists()


def _marker(url: str) -> Path:
    return default_folder() / "addresses" / hashlib.sha256(public(url).encode()).hexdigest()
