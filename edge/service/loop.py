"""The one loop, which `replay` and `fly` run with different drivers."""

import math
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from msgspec.structs import replace

from edge.drivers.protocols import Camera, Telemetry
from edge.errors import InputError
from edge.formats.results import write_results
from edge.link.publisher import Publisher
from edge.pipeline.survey import Survey
from edge.records.survey import Summary, Update

TURN_S = 0.2  # The longest wait for a frame, so that telemetry and the watchdog are served without one.
SUMMARY_EVERY_S = 1.0
ERRORS_KEPT = 3  # Enough to show what is wrong; the rest are counted.


class Loop:
    """Takes one flight from its drivers, through a survey, to the link."""

    def __init__(self, survey: Survey, publisher: Publisher) -> None:
        self.survey = survey
        self.summary: Summary | None = None
        """As last published."""
        self.refusal: InputError | None = None
        """Why this turn's frame was skipped, if it was."""
        self._publisher = publisher
        self._errors: list[InputError] = []
        self._accepted = 0
        self._summarised_s = -math.inf

    def run(self, camera: Camera, telemetry: Telemetry, after_turn: Callable[[Sequence[Update]], None]) -> None:
        """Until the camera's recording ends."""
        while True:
            try:
                updates = self._turn(camera, telemetry)
            except EOFError:
                self.survey.observe(telemetry.poll())
                return
            self._publisher.publish(updates)
            self._publisher.publish(self.survey.develop())
            if time.monotonic() - self._summarised_s >= SUMMARY_EVERY_S:
                self.summary, self._summarised_s = self.survey.summary(), time.monotonic()
                self._publisher.publish([self.summary])
            after_turn(updates)

    def finish(self) -> Sequence[Update]:
        """Refine the whole map. A fault that every frame shares is the flight's, and is raised."""
        if self._errors and not self._accepted:
            raise self._errors[0]
        updates = self.survey.finish()
        self._publisher.publish(updates)
        return updates

    def deliver(self, folder: Path) -> Summary:
        """Write the results. Only then does the final summary go out, so whoever sees it may open them."""
        survey = self.survey
        summary = survey.summary()
        summary = replace(summary, warnings=(*summary.warnings, *(f"Skipped {error}" for error in self._errors)))
        write_results(folder, survey.trees(), survey.evidence(), summary, survey.mosaic(), survey.picture())
        self._publisher.publish([summary])
        return summary

    def _turn(self, camera: Camera, telemetry: Telemetry) -> Sequence[Update]:
        self.refusal = None
        try:
            frame = camera.next_frame(TURN_S)
        except InputError as error:
            return self._skip("unreadable", error)
        if samples := telemetry.poll():
            self.survey.observe(samples)
        if frame is None:
            return ()
        try:
            updates = self.survey.add(frame)
        except InputError as error:
            return self._skip("unusable", error)
        self._accepted += 1
        return updates

    def _skip(self, reason: str, error: InputError) -> Sequence[Update]:
        self.survey.set_aside(reason)
        self.refusal = error
        if len(self._errors) < ERRORS_KEPT:
            self._errors.append(error)
        return ()
