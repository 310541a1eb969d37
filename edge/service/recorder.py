"""Recording a flight folder, so that whatever a power cut leaves can be replayed."""

import itertools
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from edge.errors import InputError
from edge.formats.cubert import Shot
from edge.formats.envi import read_cube, write_cube
from edge.formats.files import sync_to_disk, write_atomically
from edge.formats.flight import FRAMES_NAME, SETTINGS_NAME, TELEMETRY_NAME, TIMES_NAME, TimedShot
from edge.formats.frame_times import RECORDED_HEADER, recorded_row
from edge.formats.settings import settings_bytes
from edge.records.frame import Frame
from edge.service.outfit import Outfit

MAX_UNWRITTEN_BYTES = 16 << 20  # Half an hour of the most talkative telemetry, held while the disk is full.
MAX_NAME_LENGTH = 50

_PAN_SUFFIXES = {b"\xff\xd8": ".jpg", b"\x89P": ".png"}  # By their first bytes; the only other kind is TIFF.


def free_gb(folder: Path) -> float:
    return shutil.disk_usage(folder).free / 1e9


class _Appended:
    """A file that only grows. What the disk refuses waits for the next try."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._unwritten = bytearray()

    def add(self, content: bytes) -> None:
        if len(self._unwritten) < MAX_UNWRITTEN_BYTES:
            self._unwritten += content

    def write(self, *, durable: bool) -> None:
        if self._unwritten or durable:
            with self._path.open("ab", buffering=0) as file:
                while self._unwritten:
                    del self._unwritten[: file.write(self._unwritten)]
                if durable:
                    os.fsync(file.fileno())


class Recorder:
    """Starts a recording, or carries one on. It never raises for the disk's sake, and never deletes."""

    def __init__(self, folder: Path, outfit: Outfit, names: set[str]) -> None:
        """`names` are the shots that the folder lists already."""
        self.folder = folder
        self._outfit = outfit
        self._names = {name.lower() for name in names}
        self._is_laid_out = (folder / SETTINGS_NAME).exists()
        self._telemetry = _Appended(folder / TELEMETRY_NAME)
        self._times = _Appended(folder / TIMES_NAME)
        self.fault: str | None = None
        """Why the latest cube, or anything since, was not written."""

    def holds(self, frame: Frame) -> bool:
        """A crash can make the camera offer its last shot again."""
        name = _file_name(frame.name)
        if name.lower() not in self._names:
            return False
        with suppress(InputError, OSError):  # Then this copy is the better one.
            return np.array_equal(read_cube(self.folder / FRAMES_NAME / f"{name}.hdr").values, frame.cube.values)
        return False

    def write(self, frame: Frame) -> TimedShot | None:
        """Quick: the shot is part of the recording only after `commit`. None if there is no room for it."""
        with self._noting_faults():
            self._lay_out()
            if free_gb(self.folder) < self._outfit.settings.aircraft.min_free_gb:
                self.fault = "low"
                return None
            plain = _file_name(frame.name)
            names = itertools.chain([plain], (f"{plain}-{count}" for count in itertools.count(2)))
            name = next(name for name in names if name.lower() not in self._names)
            header = self.folder / FRAMES_NAME / f"{name}.hdr"
            pan = None
            if frame.pan:
                pan = header.with_suffix(_PAN_SUFFIXES.get(frame.pan[:2], ".tiff"))
                write_atomically(pan, frame.pan, durable=False)
            write_cube(header, frame.cube)
            self._names.add(name.lower())
            self.fault = None
            return TimedShot(Shot(name, header, header.with_suffix(".cue"), pan, None), frame.time_s, frame.clock)
        return None

    def commit(self, timed: TimedShot) -> None:
        """A shot is listed only once its files would survive a power cut."""
        shot = timed.shot
        with self._noting_faults():
            for path in filter(None, (shot.data, shot.header, shot.pan, shot.header.parent)):
                sync_to_disk(path)
        self._times.add(recorded_row(shot.name, timed.time_s))
        with self._noting_faults():
            self._times.write(durable=True)

    def log(self, records: bytes, *, durable: bool) -> None:
        """Append tlog records."""
        self._telemetry.add(records)
        with self._noting_faults():
            self._lay_out()
            self._times.write(durable=False)
            self._telemetry.write(durable=durable)

    def _lay_out(self) -> None:
        """The references are copied, since tomorrow's will replace them. The settings come last, and mark it done."""
        if self._is_laid_out:
            return
        (self.folder / FRAMES_NAME).mkdir(parents=True, exist_ok=True)
        settings = self._outfit.settings
        if settings.calibration and self._outfit.references:
            for name, cube in zip(("dark.hdr", "white.hdr"), self._outfit.references, strict=True):
                write_cube(self.folder / name, cube, durable=True)
            settings = replace(settings, calibration=replace(settings.calibration, dark="dark.hdr", white="white.hdr"))
        write_atomically(self.folder / TIMES_NAME, RECORDED_HEADER.rstrip())
        write_atomically(self.folder / SETTINGS_NAME, settings_bytes(settings))
        sync_to_disk(self.folder)
        sync_to_disk(self.folder.parent)
        self._is_laid_out = True

    @contextmanager
    def _noting_faults(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self.fault = str(error.strerror).lower()


def _file_name(name: str) -> str:
    """Safe as a file's stem and as a cell, and not to be taken for another shot's pan image."""
    return re.sub(r"_(?=pan$|highres$)", "-", re.sub(r"^\W|[^\w-]", "_", name[-MAX_NAME_LENGTH:]), flags=re.IGNORECASE)
