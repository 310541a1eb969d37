"""Choosing a live camera by its name."""

from collections.abc import Callable
from pathlib import Path
from typing import Protocol

from edge.drivers.protocols import Camera
from edge.errors import InputError
from edge.formats.settings import CameraSettings

FOLDER = "folder:"


class LiveCamera(Camera, Protocol):
    """Its frames are stamped on the clock that it was given."""

    @property
    def fault(self) -> str | None:
        """Why it cannot shoot just now, if it knows."""


def open_camera(
    settings: CameraSettings,
    folder: Path,
    clock: Callable[[], float],
    memory: Path | None = None,
    backlog_s: float = 0.0,
) -> LiveCamera:
    """Paths in `settings` are relative to `folder`. The last two arguments are `FolderCamera`'s."""
    if settings.source == "cuvis":
        from edge.drivers.cameras.cuvis_sdk import CuvisCamera

        return CuvisCamera(settings, folder, clock)
    if settings.source.startswith(FOLDER) and (exports := settings.source.removeprefix(FOLDER)):
        from edge.drivers.cameras.folder import FolderCamera  # It needs Linux.

        return FolderCamera(folder / Path(exports).expanduser(), clock, memory, backlog_s)
    raise InputError(settings.source, "it names no camera", "give cuvis or folder:DIR")
