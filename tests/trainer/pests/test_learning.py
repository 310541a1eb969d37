from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.errors import InputError
from tests.trainer.pests.made import row_of, save, sheet, voc
from trainer.pests.counting.insects import find_insects
from trainer.pests.learning.boxes import MAX_BYTES, Box, read_boxes
from trainer.pests.learning.features import NAMES, describe
from trainer.pests.learning.machine import Examples, Machine, jackknife
from trainer.pests.learning.model import TrapCard, read_trap_model
from trainer.pests.learning.train import Labelled, learn_trap, read_labelled

SAMPLES = Path(__file__).parents[2] / "samples"
ONE_BOX = voc([(10, 20, 30, 40)], ["Psyllid"])


def examples(width=None, rows=120):
    """Only features 1 and 4, together, tell the target."""
    features = np.random.default_rng(0).normal(size=(rows, width or len(NAMES)))
    return Examples(features, features[:, 1] * features[:, 4] > 0, np.arange(rows) % 6)


def test_the_jackknife_keeps_what_matters_and_drops_noise():
    kept = jackknife(examples(width=8))
    assert {1, 4} <= set(kept) and len(kept) <= 4


def test_no_photo_is_on_both_sides_of_a_fold():
    made = examples()
    folds = made.folds(5)
    assert (np.sum(folds, axis=0) == 1).all()
    assert not any(set(made.photo[fold]) & set(made.photo[~fold]) for fold in folds)


def test_what_only_marks_the_photo_earns_no_credit():
    """Each photo has a look of its own and one label, so a split by insect would score 100%."""
    random = np.random.default_rng(0)
    labels = [["psyllid" if photo % 2 else "gnat"] * 4 for photo in range(20)]
    photos = [Labelled(np.tile(random.normal(size=5), (4, 1)), names, names) for names in labels]
    assert learn_trap(photos, "psyllid", lambda *_: None).card.validation["precision"] < 0.8


def test_the_onnx_file_scores_as_the_svm_does(tmp_path):
    made = examples()
    machine = Machine([1, 4, 9]).fit(made)
    (tmp_path / "m.onnx").write_bytes(machine.to_onnx(TrapCard(target="x", features=(NAMES[1], NAMES[4], NAMES[9]))))
    scores = read_trap_model(tmp_path / "m.onnx").scores(made.features)
    np.testing.assert_allclose(scores, machine.scores(made.features), atol=1e-3)


def test_the_stored_sample_still_picks_its_pest():
    model = read_trap_model(SAMPLES / "trap-1.onnx")
    rgb = sheet((400, 600, 70, 24, 30, (85, 60, 40)), (1200, 600, 70, 24, 30, (55, 55, 55)))
    catch = find_insects(rgb)
    picked = model.scores(describe(rgb, catch)) > 0
    assert [body.centre[0] < 800 for body in catch.insects] == picked.tolist()


def test_a_newer_or_foreign_model_is_refused_by_name(tmp_path):
    newer = Machine([0]).fit(examples()).to_onnx(TrapCard(version=2, target="x", features=("length",)))
    (tmp_path / "m.onnx").write_bytes(newer)
    with pytest.raises(InputError, match="version 2"):
        read_trap_model(tmp_path / "m.onnx")
    with pytest.raises(InputError, match="not a trap model"):
        read_trap_model(SAMPLES / "model-1.onnx")


def test_features_do_not_depend_on_turn_or_exposure():
    rgb = sheet((800, 600, 120, 50, 0), (825, 600, 30, 30, 0, (110, 80, 60)))
    seen = [describe(each, find_insects(each)) for each in (rgb, np.ascontiguousarray(np.rot90(rgb // 2, 3)))]
    np.testing.assert_allclose(*seen, atol=0.03)
    assert seen[0][0, NAMES.index("haar: end to end")] > 0.02


def test_boxes_drawn_on_a_smaller_copy_find_their_insects(tmp_path):
    photo = save(tmp_path / "trap.png", row_of(2))
    photo.with_suffix(".xml").write_text(voc([(80, 280, 120, 320), (600, 100, 640, 140)], ["a", "b"], (800, 600)))
    labelled = read_labelled(photo)
    assert (sorted(labelled.names), labelled.boxed) == (["", "a"], ["a", "b"])
    photo.with_suffix(".xml").write_text(voc([], [], (1200, 1600)))
    with pytest.raises(InputError, match="another shape"):
        read_labelled(photo)


def test_boxes_are_read_as_tools_save_them(tmp_path):
    (tmp_path / "a.xml").write_text(ONE_BOX.replace(">10<", ">\r\n 10,0 <").replace("Psy", " PSY"), "utf-8-sig")
    assert read_boxes(tmp_path / "a.xml").boxes == [Box("psyllid", 10, 20, 30, 40)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (ONE_BOX[:-5], "not XML"),
        (ONE_BOX.replace("30", "5"), "object 1"),
        ("<svg/>", "no <annotation>"),
        (None, "4 MB"),
    ],
    ids=["cut short", "inside out", "foreign", "huge"],
)
def test_faulty_boxes_are_refused(tmp_path, text, cause):
    (tmp_path / "a.xml").write_text(text or " " * (MAX_BYTES + 1))
    with pytest.raises(InputError, match=cause):
        read_boxes(tmp_path / "a.xml")


@given(st.sampled_from(["10", "40", "1600", "Psyllid", "<name>"]), st.text(max_size=6) | st.floats().map(str))
def test_damaged_boxes_are_read_or_refused(tmp_path_factory, old, new):
    path = tmp_path_factory.getbasetemp() / "damaged.xml"
    path.write_text(ONE_BOX.replace(old, new), "utf-8")
    with suppress(InputError):
        assert all(box.left < box.right and box.top < box.bottom for box in read_boxes(path).boxes)
