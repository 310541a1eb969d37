"""Scoring on board: the loop over each flight's backlog, the catching up after it, and the results."""

import logging
import time
from collections.abc import Callable, Iterable
from contextlib import closing, suppress
from pathlib import Path

from edge.errors import InputError
from edge.formats.files import write_atomically
from edge.formats.flight import read_flight
from edge.formats.results import TREEMAP_NAME
from edge.formats.treemap import treemap_bytes
from edge.link.publisher import Publisher
from edge.pipeline.survey import Survey
from edge.records.survey import Summary, Tree, Update
from edge.service.debrief import debrief
from edge.service.loop import TURN_S, Loop
from edge.service.notices import Notices
from edge.service.replay import run_recording
from edge.service.shelf import Shelf
from edge.service.sortie import Sortie

MAP_EVERY_S = 2.0
RETRY_S = 2.0

log = logging.getLogger(__name__)


class Mapper:
    """Maps one sortie. Health reads `summary` and `trees` from its own thread."""

    def __init__(
        self, sortie: Sortie, latest: Path | None, publisher: Publisher, notices: Notices, alive: Callable[[], None]
    ) -> None:
        """A copy of the map is kept in the folder `latest`. `alive` is called at every turn."""
        self.sortie = sortie
        self.summary: Summary | None = None
        self.trees: dict[int, Tree] = {}
        """As published."""
        self._map_folders = [sortie.folder, *filter(None, [latest])]
        self._publisher, self._notices, self._alive = publisher, notices, alive
        self._must_rejoin = self._map_is_stale = False
        self._mapped_s = 0.0

    def run(self, has_other_work: Callable[[], bool]) -> None:
        """Whatever goes wrong here, the recording goes on, and can be replayed."""
        try:
            self._deliver(self._live_map() or self._map_of_recording(), has_other_work)
        except Exception as error:  # noqa: BLE001 - logged, and the next flight must still be recorded
            self._notices.post("No map", self._log_failure("has no finished map", error))
            self.sortie.mark_finished()  # Trying again at every start would only fail again.
        self._publisher.end()

    def _live_map(self) -> Loop | None:
        """Returns once the flight is over. None if the recording will give a better map."""
        sortie = self.sortie
        try:
            with closing(Shelf(sortie.folder)) as shelf:
                live = self._follow(shelf)
                self._note(live.finish())
        except Exception as error:  # noqa: BLE001 - logged, and the recording is mapped instead
            cause = self._log_failure("is not being scored", error)
            while not sortie.backlog.is_closed:
                self._notices.post("Not scoring", f"{cause}; recording goes on")
                time.sleep(TURN_S)
                self._alive()
            return None
        if sortie.backlog.skipped and not sortie.unrecorded:
            log.info("catching up on %d frames that were skipped", sortie.backlog.skipped)
            return None
        for _ in range(sortie.backlog.skipped):
            live.survey.set_aside("overload")
        return live

    def _map_of_recording(self) -> Loop:
        """The trees keep the ids that were published."""
        recording, earlier = read_flight(self.sortie.folder), tuple(self.trees.values())
        model = self.sortie.outfit.model
        with closing(Shelf(self.sortie.folder)) as shelf:
            return run_recording(recording, model, self._publisher, lambda *_: self._alive(), shelf, earlier=earlier)

    def _log_failure(self, outcome: str, error: Exception) -> str:
        """Returns the cause, for the crew."""
        log.error("%s %s: %s", self.sortie.folder.name, outcome, error, exc_info=not isinstance(error, InputError))
        return error.cause if isinstance(error, InputError) else repr(error)

    def _follow(self, shelf: Shelf) -> Loop:
        sortie, outfit = self.sortie, self.sortie.outfit
        earlier = self._publisher.begin(sortie.folder, sortie.folder.name)
        self._note(earlier)
        self._must_rejoin = bool(earlier)
        loop = Loop(Survey(outfit.settings, outfit.calibration, outfit.model, earlier, shelf.put), self._publisher)
        loop.survey.observe(sortie.past_telemetry())
        loop.run(sortie.backlog, sortie.backlog, lambda updates: self._after_turn(loop, updates))
        return loop

    def _after_turn(self, loop: Loop, updates: Iterable[Update]) -> None:
        self._alive()
        self._note(updates)
        if self._must_rejoin and not self.sortie.backlog.earlier_left:
            self._must_rejoin = False
            self._publisher.publish(changes := loop.survey.rejoin())
            self._note(changes)
        if loop.refusal:
            self._notices.post("Bad frame", f"{Path(loop.refusal.source).name}: {loop.refusal.cause}")
        self.summary = loop.summary
        if self.summary and self._map_is_stale and time.monotonic() - self._mapped_s >= MAP_EVERY_S:
            self._map_is_stale, self._mapped_s = False, time.monotonic()
            content = treemap_bytes(self.trees.values(), self.summary)
            with suppress(OSError):  # Health reports the disk. The journal, not this copy, is what must survive.
                for folder in self._map_folders:
                    write_atomically(folder / TREEMAP_NAME, content, durable=False)

    def _note(self, updates: Iterable[Update]) -> None:
        for update in updates:
            if isinstance(update, Tree):
                self.trees[update.id] = update
                self._map_is_stale = True

    def _deliver(self, loop: Loop, has_other_work: Callable[[], bool]) -> None:
        """On a full disk it tries until there is something else to do. The next start then finishes the flight."""
        folder = self.sortie.folder
        while True:
            self._alive()
            try:
                self.sortie.close()  # The recorder may still hold what the disk refused.
                loop.deliver(folder)
                for other in self._map_folders[1:]:
                    write_atomically(other / TREEMAP_NAME, (folder / TREEMAP_NAME).read_bytes())
            except OSError as error:
                self._notices.post("Results not written", str(error.strerror).lower())
                if has_other_work():
                    log.error("%s is left unfinished: %s", folder.name, error.strerror)
                    return
                time.sleep(RETRY_S)
            else:
                self._publisher.flush()
                self.sortie.mark_finished()
                log.info("%s is finished\n%s", folder.name, "\n".join(debrief(folder)))
                return
