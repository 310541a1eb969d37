"""Writing files so that a power cut or a second run loses nothing."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from edge.errors import InputError


def write_atomically(path: Path, content: bytes | Iterable[bytes], *, durable: bool = True) -> None:
    """Leave either the old file or the whole new one. `durable` waits until it is on the disk.

    A large file is best given in pieces, so that it is never in memory whole.
    """
    draft = path.with_name(f".{path.name}.part")
    try:
        with draft.open("wb") as file:
            file.writelines([content] if isinstance(content, bytes) else content)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        with suppress(OSError):  # On a full disk, the half that was written is room that the journal needs.
            draft.unlink()
        raise OSError(error.errno, error.strerror, str(path)) from error  # A failed write names no file.


def refuse_to_overwrite(path: Path, *, overwrite: bool) -> None:
    """Stop before any work if `path` is a file, or a folder with something in it."""
    if not overwrite and (any(path.iterdir()) if path.is_dir() else path.exists()):
        raise InputError(path, "it holds earlier results", "choose another place, or pass --overwrite")


def sync_to_disk(path: Path) -> None:
    """Wait until a file's bytes, or a folder's list of names, are on the disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
