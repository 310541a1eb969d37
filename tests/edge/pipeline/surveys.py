"""Flying a simulated flight through a survey in memory, and keeping all that it said."""

from dataclasses import dataclass, field

import cv2
import numpy as np

from edge.pipeline.survey import Survey
from edge.records.survey import Footprint, Tree
from sim.flight import SimulatedFlight
from sim.score import score_map
from tests.flights import survey_of


@dataclass
class Flown:
    flight: SimulatedFlight
    survey: Survey
    said: list = field(default_factory=list)
    """(frame's number, update); what came after the last frame has the number after it."""

    @property
    def score(self):
        return score_map(self.flight.truth(), self.survey.trees())

    def updates(self, kind):
        return [(number, update) for number, update in self.said if isinstance(update, kind)]

    def assert_mapped(self, shape_rms_m=0.15):
        score = self.score
        assert (score.found, score.spurious, score.numbered_right) == (1, 0, 1), score
        assert score.shape_rms_m <= shape_rms_m


def fly(flight, model=None, *, frames=None, **options):
    flown, number = Flown(flight, survey_of(flight, model, **options)), 0
    for number, frame in enumerate(flight.frames() if frames is None else frames):
        flown.said += [(number, update) for update in (*flown.survey.add(frame), *flown.survey.develop())]
    flown.said += [(number + 1, update) for update in flown.survey.finish()]
    return flown


def liveness(flown):
    """Final suspects that were announced within two frames of their last view, and all; withdrawn alerts, and all."""
    alerted = {}
    for number, tree in flown.updates(Tree):
        if tree.status == "suspect":
            alerted.setdefault(tree.id, number)
    suspects = [tree for tree in flown.survey.trees() if tree.status == "suspect"]
    footprints = [(int(footprint.frame.removeprefix("Auto")), footprint) for _, footprint in flown.updates(Footprint)]
    prompt = sum(
        alerted[tree.id] <= 2 + max(number for number, footprint in footprints if _holds(footprint, tree))
        for tree in suspects
    )
    return prompt, len(suspects), len(alerted) - len(suspects), len(alerted)


def _holds(footprint, tree):
    outline = 1e5 * (np.array(footprint.corners) - (tree.lat, tree.lon))
    return cv2.pointPolygonTest(outline.astype(np.float32), (0, 0), measureDist=False) > 0
