"""Which files arrive in a folder, when, and whether their writer has let go of them."""

import math
import os
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from inotify_simple import INotify, flags

LIST_AFTER_S = 1.0
"""A network mount sends no events, so a folder that has been silent for this long is listed instead."""
LIST_EVERY_S = 0.25
LISTING_SHARE = 0.05
"""Of a core, at most: a season's exports take long to list."""

State = Literal["open", "closed", "unknown", "gone"]

_STATES: dict[int, State] = {
    flags.CREATE: "unknown",  # A link is created and never closed.
    flags.MODIFY: "open",
    flags.CLOSE_WRITE: "closed",
    flags.MOVED_TO: "closed",
    flags.MOVED_FROM: "gone",
    flags.DELETE: "gone",
}


@dataclass(frozen=True, slots=True)
class Change:
    name: str
    state: State
    time_s: float


class ExportWatch:
    def __init__(self, folder: Path, clock: Callable[[], float]) -> None:
        self.fault: str | None = None
        self._folder = folder
        self._clock = clock
        self._events = INotify()
        self._known: set[str] = set()
        self._list_at_s = self._looked_s = -math.inf

    def changes(self, timeout_s: float) -> list[Change]:
        """What happened since the last call; at first, what is there. Waits for something for up to `timeout_s`."""
        is_first = self._looked_s == -math.inf
        events = [] if is_first else self._events.read(math.ceil(timeout_s * 1000))
        now_s = self._clock()
        latest = {event.name: _STATES[event.mask] for event in events if event.mask in _STATES}
        if any(event.mask & flags.Q_OVERFLOW for event in events):
            self._list_at_s = now_s
        elif latest:
            self._list_at_s = now_s + LIST_AFTER_S
        for name, state in latest.items():
            (self._known.discard if state == "gone" else self._known.add)(name)
        changes = [Change(name, state, self._changed_s(name, self._looked_s)) for name, state in latest.items()]
        if now_s >= self._list_at_s:
            since_s = -math.inf if is_first else self._list_at_s - LIST_AFTER_S
            changes += [Change(name, "unknown", self._changed_s(name, since_s)) for name in self._unannounced()]
            self._list_at_s = now_s + max(LIST_EVERY_S, (self._clock() - now_s) / LISTING_SHARE * (not is_first))
        self._looked_s = now_s
        return sorted(changes, key=lambda change: (change.time_s, change.name))

    def close(self) -> None:
        self._events.close()

    def _unannounced(self) -> set[str]:
        try:
            self._events.add_watch(self._folder, sum(_STATES))  # Again each time: the folder may be a new one.
            names = set(os.listdir(self._folder))  # noqa: PTH208 - a tenth of the cost of making paths
        except OSError as error:
            self.fault = f"{self._folder}: {str(error.strerror).lower()}"
            return set()
        new, self._known, self.fault = names - self._known, names, None
        return new

    def _changed_s(self, name: str, since_s: float) -> float:
        """The file's own date is the more exact, but is on the wall clock, so it counts only where it can be true."""
        now_s = self._clock()
        try:
            changed_s = now_s - (time.time() - (self._folder / name).stat().st_ctime)
        except OSError:
            return now_s
        return changed_s if since_s <= changed_s <= now_s else now_s
