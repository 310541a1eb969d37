"""The kernel against the graph, for every kind as the trainer makes it from real spectra."""

import numpy as np
import pytest

from edge.pipeline.calibration import Calibration
from edge.pipeline.scoring import make_scorer, steps
from edge.pipeline.scoring.program import build_program
from edge.records.frame import Cube
from tests.edge.made_models import CAMERA_NM
from trainer.options import Options
from trainer.search.kinds import KINDS
from trainer.tables.labelled import read_samples
from trainer.train import train_model

pytestmark = [pytest.mark.accept, pytest.mark.realdata]

CHOICES = [("lr", "698,762"), ("svm", "698,762"), ("lr", "indices"), *((kind, "all") for kind in KINDS)]


@pytest.mark.parametrize(("kind", "bands"), CHOICES)
def test_the_kernel_equals_the_graph_on_real_spectra_and_on_any(shared, kind, bands):
    samples = read_samples(shared / "data/spectra/citrus_leaves.csv")
    model = train_model(samples, Options(kind=kind, bands=bands)).model
    real = np.nan_to_num(samples.at(CAMERA_NM).spectra)
    anything = np.random.default_rng(0).uniform(0, 1.2, (20_000, len(CAMERA_NM)))
    tolerance = 0.005 if steps.TABLE in build_program(model.card).steps[:, 0] else 1e-4
    for name, spectra in (("real", real), ("uniform from 0 to 1.2", anything)):
        cube = Cube(np.ascontiguousarray(spectra.T[:, None], np.float32), CAMERA_NM, 1.0)
        scorer = make_scorer(model, Calibration.of_reflectance(), cube)
        scores = scorer.score(cube, where=np.ones((1, len(spectra)), bool))[0]
        errors = np.abs(scores - model.run(spectra[:, scorer.bands]) @ model.card.alerts)
        print(f"{kind} on {bands}, {name}: at most {errors.max():.1e} (limit {tolerance})")
        assert errors.max() <= tolerance
