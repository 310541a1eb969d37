"""One flight's whole pipeline: telemetry and frames in, updates to the tree map out."""

from collections import Counter, deque
from collections.abc import Iterable

from edge.arrays import Image, Ints
from edge.errors import InputError
from edge.formats.model import Model
from edge.formats.settings import Settings
from edge.pipeline.calibration import Calibration
from edge.pipeline.charting import Chart
from edge.pipeline.placing import screening
from edge.pipeline.placing.clock import ONE_ANSWER_S, ClockFinder, Timing
from edge.pipeline.placing.track import Track
from edge.pipeline.trees.judges import OUT_OF_RANGE, Judge, describe_method, make_judge
from edge.pipeline.trees.ledger import Ledger
from edge.pipeline.trees.looks import Shelve
from edge.pipeline.view import View, band_groups, view_of
from edge.records.frame import Cube, Frame
from edge.records.survey import Evidence, Mosaic, Summary, Tree, Update
from edge.records.telemetry import Sample

MAX_HELD = 200
"""Frames that wait for the clock offset: a lane of 350 m, in 140 MB."""

STRANGE_FLIGHT = "Most trees are unlike anything that the model was trained on: check the references and the model."
UNMATCHED_FLIGHT = "Many frames did not fit their neighbours: check the camera's focus, field of view and mount."
CLOCK_ON_TRUST = "The frames could not confirm the camera's clock. If it is wrong, so is every place on this map."


class Survey:
    """Frames come in time order. The first few are held until the images have shown the camera's clock offset.

    Given `earlier` trees, those announced before a restart, it announces nothing until `rejoin`: feed it the
    recording again first, and the trees that it finds there take their old ids.
    """

    def __init__(
        self,
        settings: Settings,
        calibration: Calibration,
        model: Model | None,
        earlier: Iterable[Tree] = (),
        shelve: Shelve = lambda patch: patch,
    ) -> None:
        self._shelve = shelve
        self._settings, self._calibration, self._model = settings, calibration, model
        self._track, self._ledger = Track(settings.camera), Ledger(earlier)
        self._silent = bool(self._ledger.unclaimed)
        self._prepared: tuple[Cube, list[Ints], Judge] | None = None
        self._clock: ClockFinder | None = None
        self._held: deque[View] = deque()
        self._chart: Chart | None = None
        self._used, self._finished = 0, False
        self._aside: Counter[str] = Counter()
        self._refusal: InputError | None = None

    def observe(self, samples: Iterable[Sample]) -> None:
        self._track.extend(samples)

    def set_aside(self, reason: str) -> None:
        self._aside[reason] += 1

    def add(self, frame: Frame) -> list[Update]:
        """Raises InputError if the frame cannot be used."""
        view = view_of(frame, self._calibration, self._prepare(frame.cube))
        if view is None:
            self.set_aside(screening.BLANK)
            return []
        if self._chart:
            if self._clock:
                self._clock.watch(view)
            return self._place(self._chart, view)
        if self._clock and not self._clock.watch(view):
            self.set_aside(screening.REPEATED)
            return []
        self._clock = self._clock or ClockFinder(self._settings.camera, view)
        self._held.append(view)
        if timing := self._clock.timing(self._track, patient=len(self._held) <= MAX_HELD):
            return self._begin(timing)
        if len(self._held) > MAX_HELD:
            self._held.popleft()
            self.set_aside(screening.UNTIMED)
        return []

    def develop(self) -> list[Evidence]:
        """Cut the pictures of the trees just announced, and let their frames go.

        Call it after each `add`, once that has been published: an alert does not wait for its thumbnail.
        """
        return self._chart.develop() if self._chart else []

    def rejoin(self) -> list[Update]:
        """Give the earlier trees their ids back, and announce what differs from them."""
        self._silent = False
        return self._chart.review() if self._chart and self._chart.begun else []

    def finish(self) -> list[Update]:
        """Refine the whole map. Raises InputError if no frame could be placed, or none for certain."""
        updates = self._begin(self._clock.settle(self._track)) if self._clock and not self._chart else []
        if not (self._chart and self._chart.begun):
            reasons = ", ".join(f"{count} {reason}" for reason, count in self._aside.most_common()) or "there are none"
            remedy = "check that the frames were taken at survey height during this log"
            raise self._refusal or InputError("the frames", f"none could be placed ({reasons})", remedy)
        timing = self._clock and self._clock.timing(self._track, now=True)
        if timing and abs(timing.offset_s - self._chart.offset_s) > ONE_ANSWER_S:
            cause = "the camera's clock seemed right, but was out by a whole number of lanes"
            remedy = f"set camera.clock_offset_s = {timing.offset_s:.0f} and replay"
            raise InputError("the frames' times", cause, remedy)
        if timing and timing.certain:
            self._clock = None
        self._finished, self._silent = True, False
        return [*updates, *self._chart.finish(), *self.develop()]

    def trees(self) -> list[Tree]:
        return self._ledger.all()

    def evidence(self) -> list[Evidence]:
        return self._chart.tree_map.evidence() if self._chart else []

    def summary(self) -> Summary:
        block, trees = self._settings.block, self._ledger.trees.values()
        strange = len(trees) >= 5 and 2 * sum(tree.reason == OUT_OF_RANGE for tree in trees) > len(trees)
        unmatched = self._aside[screening.UNMATCHED] > max(5, self._used // 2)
        trusted = self._finished and self._clock is not None and self._clock.is_the_cameras_own
        summary = Summary(
            method=describe_method(self._model), corner=block.corner, block=block.name, finished=self._finished,
            frames_used=self._used, frames_set_aside=dict(self._aside),
            warnings=(STRANGE_FLIGHT,) * strange + (UNMATCHED_FLIGHT,) * unmatched + (CLOCK_ON_TRUST,) * trusted,
        )  # fmt: skip
        return self._chart.describe(summary) if self._chart and self._chart.begun else summary

    def mosaic(self) -> Mosaic | None:
        """None until the survey is finished."""
        return self._chart.mosaic() if self._chart and self._finished else None

    def picture(self) -> Image | None:
        """The block with its suspects, in BGR; None until the survey is finished."""
        return self._chart.picture(self.summary()) if self._chart and self._finished else None

    def _prepare(self, cube: Cube) -> list[Ints]:
        """The first usable cube settles the bands, and every later one must be like it."""
        self._calibration.check(cube)
        if self._prepared is None:
            self._prepared = cube, band_groups(cube), make_judge(self._model, self._calibration, cube)
        first, groups, _ = self._prepared
        same_bands = (
            cube.wavelengths_nm is first.wavelengths_nm or cube.wavelengths_nm.tolist() == first.wavelengths_nm.tolist()
        )
        if cube.values.shape != first.values.shape or not same_bands:
            raise InputError(
                cube.source, f"its size or bands are not those of {first.source}", "export every shot alike"
            )
        return groups

    def _begin(self, timing: Timing) -> list[Update]:
        assert self._prepared  # A timing comes from frames.
        parts = self._calibration, self._prepared[2], self._ledger, self._track
        self._chart = Chart(self._settings, *parts, timing, self._held[0], self._shelve)
        if timing.certain:
            self._clock = None
        updates = []
        while self._held:
            try:
                updates += self._place(self._chart, self._held.popleft())
            except InputError:
                self.set_aside("unusable")
        return updates

    def _place(self, chart: Chart, view: View) -> list[Update]:
        try:
            updates, reason = chart.add(view, silent=self._silent)
        except InputError as error:
            self._refusal = error
            raise
        if reason:
            self.set_aside(reason)
        self._used += not reason
        return updates
