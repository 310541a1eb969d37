"""Mapping a recorded flight."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from edge.drivers.cameras.recorded import RecordedCamera
from edge.drivers.telemetry.recorded import RecordedTelemetry
from edge.errors import InputError
from edge.formats.files import refuse_to_overwrite
from edge.formats.flight import FlightFolder, read_flight
from edge.formats.journal import JOURNAL_NAME
from edge.formats.model import Model, read_model
from edge.link.publisher import Publisher
from edge.pipeline.survey import Survey
from edge.pipeline.warm_up import warm_up
from edge.records.survey import Summary, Tree
from edge.service.loop import Loop
from edge.service.outfit import Outfit
from edge.service.shelf import Shelf

Progress = Callable[[int, int], None]
"""Called with (done, total)."""


def replay(
    flight: Path,
    out: Path,
    model: Path | Model | None = None,
    *,
    publish: str | None = None,
    keys: Path | None = None,
    speed: float | None = None,
    linger_s: float = 0.0,
    overwrite: bool = False,
    progress: Progress = lambda done, total: None,
    on_finished: Callable[[Summary], None] = lambda summary: None,
) -> Summary:
    """Map the flight folder `flight`, and write a results folder at `out`.

    `speed` paces it, 1 being real time. `on_finished` is called once the results are written, before the link lingers.
    """
    if out.is_file():
        raise InputError(out, "it is a file, and results go in a folder", "choose another place")
    refuse_to_overwrite(out, overwrite=overwrite)
    recording = read_flight(flight)
    chosen = read_model(model) if isinstance(model, Path) else model
    with _undone_on_failure(out) as keep, Publisher(publish, keys) as publisher:
        publisher.begin(out, flight.resolve().name)
        with closing(Shelf(out)) as shelf:
            loop = run_recording(recording, chosen, publisher, progress, shelf, speed=speed)
        summary = loop.deliver(out)
        publisher.end(last=True)
        if publisher.journal_fault:
            raise InputError(out / JOURNAL_NAME, publisher.journal_fault, "check the path, its rights and the disk")
        keep()
        on_finished(summary)
        if publish:
            time.sleep(linger_s)
    return summary


def run_recording(
    recording: FlightFolder,
    model: Model | None,
    publisher: Publisher,
    progress: Progress,
    shelf: Shelf,
    *,
    speed: float | None = None,
    earlier: tuple[Tree, ...] = (),
) -> Loop:
    """Run the loop over a whole recording, and finish its map."""
    calibration = Outfit.of(recording.settings, recording.path, model).calibration
    telemetry = RecordedTelemetry(recording.telemetry)
    loop = Loop(Survey(recording.settings, calibration, model, earlier, shelf.put), publisher)
    for reason, count in recording.left_out.items():
        for _ in range(count):
            loop.survey.set_aside(reason)
    if speed:
        warm_up()  # Or the first frames would come late, and then in a rush.
    camera = RecordedCamera(recording.shots, speed)
    loop.run(camera, telemetry, lambda updates: progress(camera.played, len(recording.shots)))
    try:
        loop.finish()
    except InputError as error:
        if Path(error.source).exists():
            raise
        # The pipeline knows no files, so it can say only "the frames' times".
        raise InputError(f"{error.source} in {recording.times_path}", error.cause, error.remedy) from error
    return loop


@contextmanager
def _undone_on_failure(out: Path) -> Iterator[Callable[[], None]]:
    """Unless told to keep the new journal, put `out` back as it was: until the end, nothing else is written there."""
    journal, earlier = out / JOURNAL_NAME, out / f".{JOURNAL_NAME}.earlier"
    made = [folder for folder in (out, *out.parents) if not folder.exists()]
    out.mkdir(parents=True, exist_ok=True)
    if journal.exists():
        journal.replace(earlier)
    kept: list[bool] = []
    try:
        yield lambda: kept.append(True)
    finally:
        if kept:
            earlier.unlink(missing_ok=True)
        elif earlier.exists():
            earlier.replace(journal)
        else:
            journal.unlink(missing_ok=True)
            with suppress(OSError):  # Not empty: another replay is writing beside this one.
                for folder in made:
                    folder.rmdir()
