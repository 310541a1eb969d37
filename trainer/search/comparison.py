"""Each family of candidates side by side: how good, how quick and how large."""

import timeit
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from edge.arrays import Mask
from edge.formats.model import Model
from edge.pipeline.calibration import Calibration
from edge.pipeline.scoring import make_scorer
from edge.records.frame import Cube
from trainer.camera import CAMERA_NM
from trainer.metrics import Assessment
from trainer.search.candidate import Candidate
from trainer.search.problem import Problem
from trainer.search.scores import score_spectra
from trainer.search.trials import trial_rows
from trainer.train import Trained, export, fitting

FRAME = (50, 50)


@dataclass(frozen=True)
class Entry:
    candidate: Candidate
    by_spectrum: Assessment
    """Nested, so the search over its settings does not flatter it."""
    tree_alerts: Mask
    """(trees,) those that it flagged when they were held out."""
    bands: int
    frame_s: float
    size_bytes: int


def compare(trained: Trained) -> Iterator[Entry]:
    """All but the winner are sized as fitted on a trial's worth of rows."""
    problem, contest = trained.problem, trained.contest
    rows = trial_rows(problem, np.arange(len(problem.truth)), trained.seed)
    for family in contest.families:
        candidate, model = trained.candidates[contest.winner([family])], trained.model
        if candidate != trained.winner:
            with fitting():
                pipeline = candidate.fit(
                    problem.spectra[rows], problem.truth[rows], problem.wavelengths_nm, trained.seed
                )
            model = export(problem, candidate, pipeline)
        nested, bands = contest.nested([family]), len(model.card.wavelengths_nm)
        figures = score_spectra(problem, nested)
        yield Entry(candidate, figures, nested.tree_alerts, bands, _frame_s(model, problem), len(model.graph))


def _frame_s(model: Model, problem: Problem) -> float:
    """Through the aircraft's own scorer, on a frame that is canopy throughout."""
    pixels = problem.spectra[np.arange(np.prod(FRAME)) % len(problem.spectra)]
    cube_nm = np.union1d(CAMERA_NM, problem.wavelengths_nm)  # The scorer also wants the canopy mask's bands.
    planes = pixels.T[np.abs(cube_nm[:, None] - problem.wavelengths_nm).argmin(axis=1)]
    cube = Cube(np.ascontiguousarray(planes, np.float32).reshape(-1, *FRAME), cube_nm, 1.0)
    scorer, everywhere = make_scorer(model, Calibration.of_reflectance(), cube), np.ones(FRAME, bool)
    return min(timeit.repeat(lambda: scorer.score(cube, where=everywhere), number=1, repeat=5))
