"""One flight on board, from take-off until its results are written, across any restarts."""

import logging
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from typing import Self

import msgspec

from edge.drivers.clocks import SteadyClock
from edge.errors import InputError
from edge.formats.files import sync_to_disk, write_atomically
from edge.formats.flight import SETTINGS_NAME, TELEMETRY_NAME, TimedShot, read_flight
from edge.formats.settings import read_settings
from edge.formats.telemetry_log import read_log
from edge.records.frame import Frame
from edge.records.telemetry import Sample
from edge.service.backlog import Backlog
from edge.service.outfit import Outfit
from edge.service.recorder import Recorder

MARK_NAME = "unfinished.json"
MARK_EVERY_S = 5.0
SYNC_EVERY_S = 1.0
"""The most telemetry that a power cut takes."""
RESUME_WITHIN_S = 600.0
"""After a longer silence, the aircraft's battery says that it is another flight."""

_BOOT_ID = Path("/proc/sys/kernel/random/boot_id")

log = logging.getLogger(__name__)


class Mark(msgspec.Struct, frozen=True):
    """Lies in a flight's folder until its results are written, and tells a restarted service what time it is."""

    boot_id: str = ""
    boot_s: float = 0.0
    seen_s: float = 0.0

    def clock(self) -> SteadyClock:
        """The same clock as before or, after a power cut, one that runs on from it, whatever the wall clock says."""
        if self.boot_id == _BOOT_ID.read_text():
            return SteadyClock(self.boot_s)
        return SteadyClock(max(SteadyClock.from_wall().boot_s, self.seen_s + MARK_EVERY_S))


@dataclass(frozen=True, slots=True)
class Leftovers:
    """What an earlier run left unfinished."""

    clock: SteadyClock
    over: list[Path]
    maybe_flying: Path | None


def find_leftovers(out: Path) -> Leftovers:
    marks = sorted(((_read_mark(path), path.parent) for path in out.glob(f"*/{MARK_NAME}")), key=lambda m: m[0].seen_s)
    folders = [folder for _, folder in marks]
    if marks and (clock := marks[-1][0].clock())() - marks[-1][0].seen_s < RESUME_WITHIN_S:
        return Leftovers(clock, folders[:-1], folders[-1])
    return Leftovers(SteadyClock.from_wall(), folders, None)


class Sortie:
    """The intake thread records into it; the loop's thread scores its backlog."""

    def __init__(self, folder: Path, outfit: Outfit, clock: SteadyClock, recorded: Sequence[TimedShot] = ()) -> None:
        self.folder, self.outfit = folder, outfit
        self.recorder = Recorder(folder, outfit, {each.shot.name for each in recorded})
        self.backlog = Backlog(recorded)
        self.recorded, self.unrecorded = len(recorded), 0
        self._clock = clock
        self._opened_s = clock()
        self.began_s = recorded[0].time_s if recorded else self._opened_s
        self._has_past = (folder / TELEMETRY_NAME).exists()
        self._has_present = False
        self._synced_s = self._marked_s = -MARK_EVERY_S

    @classmethod
    def begin(cls, out: Path, outfit: Outfit, clock: SteadyClock) -> Self:
        name = f"{datetime.fromtimestamp(clock(), UTC):%Y%m%d-%H%M%S}Z"
        folders = (out / (name if attempt == 1 else f"{name}-{attempt}") for attempt in count(1))
        return cls(next(folder for folder in folders if not folder.exists()), outfit, clock)

    @classmethod
    def reopen(cls, folder: Path, outfit: Outfit, clock: SteadyClock) -> Self:
        """With the settings and references that it began with."""
        recorded: list[TimedShot] = []
        try:
            settings = msgspec.structs.replace(read_settings(folder / SETTINGS_NAME), aircraft=outfit.settings.aircraft)
            outfit = Outfit.of(settings, folder, outfit.model)
            recording = read_flight(folder)
            recorded = recording.shots
            if torn := sum(recording.left_out.values()):
                log.warning("%s: skipped %d half-written shots", folder.name, torn)
        except (InputError, OSError) as error:
            log.warning("%s starts again with no frames: %s", folder.name, error)
        return cls(folder, outfit, clock, recorded)

    def take_frame(self, frame: Frame) -> None:
        if self.recorder.holds(frame):
            return
        recorded = self.recorder.write(frame)
        self.backlog.put(replace(frame, name=recorded.shot.name) if recorded else frame, recorded)
        if recorded:
            self.recorder.commit(recorded)
            self.recorded += 1
        else:
            self.unrecorded += 1

    def take_telemetry(self, samples: Iterable[Sample], records: bytes) -> None:
        self._has_present = True
        self.backlog.put_samples(samples)
        self.recorder.log(records, durable=False)

    def keep_safe(self) -> None:
        """The slow writes, made when they are due and no frame waits on them."""
        if time.monotonic() - self._synced_s >= SYNC_EVERY_S:
            self._synced_s = time.monotonic()
            self.recorder.log(b"", durable=True)
        if time.monotonic() - self._marked_s >= MARK_EVERY_S:
            self._marked_s = time.monotonic()
            mark = Mark(_BOOT_ID.read_text(), self._clock.boot_s, self._clock())
            with suppress(OSError):  # The recorder reports the disk, and the next try is in a few seconds.
                write_atomically(self.folder / MARK_NAME, msgspec.json.encode(mark))

    def close(self) -> None:
        """Nothing more will be recorded."""
        self.recorder.log(b"", durable=True)
        self.backlog.close()

    def past_telemetry(self) -> list[Sample]:
        """What was recorded before the restart."""
        try:
            samples = read_log(self.folder / TELEMETRY_NAME) if self._has_past else []
        except InputError as error:
            log.warning("%s", error)
            return []
        return [each for each in samples if not self._has_present or each.time_s < self._opened_s]

    def mark_finished(self) -> None:
        with suppress(OSError):  # On a failed disk the mark stays, and the next start tries again.
            sync_to_disk(self.folder)  # The results' names must be on the disk before the mark's is gone.
            (self.folder / MARK_NAME).unlink(missing_ok=True)


def _read_mark(path: Path) -> Mark:
    try:
        return msgspec.json.decode(path.read_bytes(), type=Mark)
    except msgspec.DecodeError:
        log.warning("%s is damaged, so its flight is taken to be over", path)
        return Mark()
