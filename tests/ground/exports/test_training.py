import csv
import io
from collections import Counter

import numpy as np
import pytest

from edge.formats.patches import read_patches
from ground.exports.training import patches, spectra
from ground.survey.intake import open_results
from tests.ground.made import MONTH_S, NM, START_S, Grove, judge, tree_at


def rows_of(orchard):
    return list(csv.DictReader(io.StringIO(spectra(orchard.store, list(orchard.blocks.values())).decode("utf-8-sig"))))


@pytest.mark.parametrize(
    ("causes", "labels"),
    [("AAABBB", {"A": 3, "B": 3}), ("AAAABBC", {"A": 4, "diseased": 3}), ("AAAAB", {"diseased": 5})],
)
def test_rare_causes_are_pooled_so_that_every_class_can_be_validated(orchard, causes, labels):
    Grove(gaps=0).fly().arrive(orchard, previews=True)
    for tree, cause in enumerate(causes, 1):
        judge(orchard, tree_at(orchard.latest_block(), (1, tree)), "diseased", cause)
    assert Counter(row["label"] for row in rows_of(orchard)) == labels


def test_a_verdict_labels_the_view_that_it_was_given_on(orchard):
    grove = Grove(gaps=0)
    grove.sick = set()
    grove.fly(1).arrive(orchard, previews=True)
    block = orchard.latest_block()
    judge(orchard, tree_at(block, (2, 2)), "diseased", "a slip")
    judge(orchard, tree_at(block, (2, 2)), "healthy")
    judge(orchard, tree_at(block, (2, 3)), "not found")
    grove.sick = {(2, 2)}
    grove.fly(2, bias=2, time_s=START_S + MONTH_S).arrive(orchard, previews=True)
    judge(orchard, tree_at(block, (2, 2)), "diseased", "HLB")
    before, after = rows_of(orchard)
    assert (before["label"], after["label"], before["tree_id"]) == ("healthy", "diseased", after["tree_id"])
    assert float(after["702"]) > 1.4 * float(before["702"])


def test_patches_come_in_the_designs_format(orchard, tmp_path):
    open_results(orchard, Grove(gaps=0).fly().write(tmp_path / "results"))
    block = orchard.latest_block()
    for tree in (1, 2):
        judge(orchard, tree_at(block, (1, tree)), "healthy")
    (tmp_path / "patches.npz").write_bytes(patches(orchard.store, [block]))
    read = read_patches(tmp_path / "patches.npz")
    assert (read.reflectance.shape, read.labels.tolist(), read.pixel_m) == ((2, 9, 9, 125), ["healthy"] * 2, 0.35)
    assert len(set(read.groups)) == 2
    np.testing.assert_allclose(read.wavelengths_nm, NM)
