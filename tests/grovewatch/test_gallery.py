import csv
import json
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import cv2
import numpy as np
import pytest

from edge.formats.patches import write_patches
from edge.service.gallery import add_file
from tests.edge.pipeline.patches.made import at_steps, ruler_model


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "果园 one"
    folder.mkdir()
    (folder / "m.onnx").write_bytes(ruler_model().graph)
    write_patches(folder / "known.npz", at_steps([0, 1, 2, 3, 4], ["Healthy"] * 5))
    write_patches(folder / "new.npz", at_steps([30, 31]))
    write_patches(folder / "asked.npz", at_steps([2, 30, 60]))
    return folder


@pytest.fixture
def gallery(grovewatch, folder):
    return lambda *words, status=0: grovewatch("gallery", *words, "--model", "m.onnx", status=status, cwd=folder)


def test_a_new_class_is_added_and_then_named_with_its_pictures(gallery, folder):
    gallery("add", "g.npz", "known.npz")
    assert "2 '=虫', 5 'healthy'" in gallery("add", "g.npz", "new.npz", "--label", "=虫").stdout
    answers = json.loads(gallery("query", "g.npz", "asked.npz", "--out", "out", "--json").stdout)
    assert [each["predicted"] for each in answers] == ["healthy", "=虫", "unknown"]
    assert answers[0]["nearest"][0] == {"label": "healthy", "distance": 0, "origin": "known.npz[2]"}
    rows = list(csv.DictReader((folder / "out/answers.csv").read_text("utf-8-sig").splitlines()))
    assert [(row["predicted"], row["distance_5"]) for row in rows] == [
        ("healthy", "2"),
        ("'=虫", "28"),
        ("unknown", "58"),
    ]
    strip = cv2.imdecode(np.fromfile(folder / "out/patch-00001.png", np.uint8), cv2.IMREAD_COLOR)
    own, nearest, *_, last = (tile[60, 60] for tile in np.hsplit(strip, 6))
    assert own.tolist() == nearest.tolist() != last.tolist()
    assert own.argmax() == 1
    assert "--overwrite" in gallery("query", "g.npz", "asked.npz", "--out", "out", status=2).stderr
    gallery("query", "g.npz", "new.npz", "--out", "out", "--overwrite")
    assert len(list((folder / "out").glob("*.png"))) == 2


def test_additions_at_the_same_moment_are_all_kept_and_described(grovewatch, folder):
    model, together = ruler_model(), Barrier(6)

    def add(step):
        write_patches(folder / f"{step}.npz", at_steps([step], [f"kind {step % 2}"]))
        together.wait()
        add_file(folder / "g.npz", model, folder / f"{step}.npz")

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(add, range(6)))
    facts = json.loads(grovewatch("info", folder / "g.npz", "--json").stdout)
    assert (facts["type"], facts["labels"]) == ("gallery", {"kind 0": 3, "kind 1": 3})
    assert "gallery query" in grovewatch("info", folder / "g.npz").stdout


def test_swapped_arguments_lose_nothing(gallery, folder):
    before = (folder / "known.npz").read_bytes()
    assert "not a gallery" in gallery("add", "known.npz", "asked.npz", "--label", "a", status=2).stderr
    assert (folder / "known.npz").read_bytes() == before
