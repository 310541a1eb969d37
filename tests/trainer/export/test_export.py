from dataclasses import replace

import numpy as np
import onnx
import pytest

from edge.formats.model import read_model
from edge.pipeline.calibration import Calibration
from edge.pipeline.scoring import make_scorer
from edge.records.frame import Cube
from tests.trainer.made_spectra import orchard
from trainer.camera import CAMERA_NM
from trainer.options import Options
from trainer.search.kinds import KINDS
from trainer.search.plan import plan_search
from trainer.search.recipes import RECIPES
from trainer.train import export, fitting, train_model


@pytest.fixture(scope="module", params=[("healthy", "sick"), ("healthy", "sick", "starved")], ids=len)
def problem(request):
    return train_model(orchard(request.param, trees=8, spread_nm=5), Options(recipe="tobacco")).problem


def candidates(kind):
    if kind in RECIPES:
        return [RECIPES[kind]]
    return {str(each): each for each in plan_search(Options(kind=kind), CAMERA_NM, "").candidates}.values()


@pytest.mark.parametrize("kind", [*KINDS, *RECIPES])
def test_the_graph_and_the_aircrafts_scorer_answer_as_the_estimator_does(problem, kind, tmp_path):
    unseen = orchard(problem.roles.classes, trees=10, pixels=2, spread_nm=6, seed=1)
    cube = Cube(np.ascontiguousarray(unseen.spectra.T[:, None], np.float32), CAMERA_NM, 1.0)
    spectra = np.vstack([unseen.at(problem.wavelengths_nm).spectra, problem.spectra]).astype(np.float32).astype(float)
    for candidate in candidates(kind):
        with fitting():
            pipeline = candidate.fit(problem.spectra, problem.truth, problem.wavelengths_nm, 0)
        (tmp_path / "m.onnx").write_bytes(export(problem, candidate, pipeline).graph)
        onnx.checker.check_model(tmp_path / "m.onnx", full_check=True)
        model, expected = read_model(tmp_path / "m.onnx"), pipeline.predict_proba(spectra)
        read = spectra[:, np.isin(problem.wavelengths_nm, model.card.wavelengths_nm)]
        assert model.run(read) == pytest.approx(expected, abs=1e-4), str(candidate)
        scorer = make_scorer(model, Calibration.of_reflectance(), cube)
        flown = scorer.score(cube, where=np.ones(cube.values.shape[1:], bool))[0]
        assert flown == pytest.approx(expected[: len(flown)] @ model.card.alerts, abs=0.005), str(candidate)


@pytest.mark.parametrize("recipe", ["citrus-svm", "citrus-xgboost", "citrus-bp"])
def test_the_same_seed_gives_the_same_file(recipe):
    samples = orchard(trees=3, spread_nm=5)
    samples = replace(samples, labels=np.where(np.arange(36) % 6, samples.labels, "healthy"))  # So that SMOTE draws.
    first, again, other = (train_model(samples, Options(recipe=recipe, seed=seed)).model.graph for seed in (1, 1, 2))
    assert first == again != other


def test_the_stand_in_for_blue_is_recorded():
    card = train_model(orchard(trees=3), Options(recipe="tobacco")).model.card
    assert "490 nm stands in for 445" in " ".join(card.notes)
