import numpy as np
import pytest

from tests.trainer.made_spectra import save
from trainer.tables.labelled import read_samples

TREE = np.arange(60).repeat(3)
LABELS = np.where(TREE % 7 < 2, "sick", "healthy")


@pytest.fixture
def read(tmp_path):
    def read(columns, labels=LABELS):
        rows = zip(labels, *columns.values(), strict=True)
        return read_samples(save(tmp_path / "t.csv", [["label", *columns, 698, 762], *([*r, 0.1, 0.4] for r in rows)]))

    return read


def assert_one_group_a_tree(samples):
    assert len(set(samples.groups)) == len(set(zip(samples.groups, TREE, strict=True))) == 60


@pytest.mark.parametrize(
    "columns",
    [
        *({heading: TREE} for heading in ("Tree No.", "Tree #", "tree_number", "Plant ID", "树号")),
        {"row": TREE // 6, "tree_id": TREE % 6},
        {"Row No.": TREE // 6, "Tree No.": TREE % 6},
        {"block": TREE // 20, "row": TREE % 20 // 5, "tree": TREE % 5},
        {"row": TREE // 2, "tree": TREE % 2},
        {"block": TREE // 20, "tree": TREE % 20},
        {"row": np.arange(180) % 3, "tree": TREE},
        {"group": LABELS, "sample_id": TREE},
        {"sample_id": np.arange(180), "leaf": TREE},
    ],
    ids=lambda columns: " ".join(columns),
)
def test_each_tree_is_one_group_however_it_is_numbered(read, columns):
    assert_one_group_a_tree(read(columns))


def test_one_wrong_label_neither_splits_trees_nor_merges_them(read):
    labels = LABELS.copy()
    labels[0] = "healthy"
    by_pixel = read({"row": np.arange(180) % 3, "tree": TREE}, labels)
    assert_one_group_a_tree(by_pixel)
    assert by_pixel.notes[-1].endswith("several labels, each of which counts as a tree: 0.")
    assert_one_group_a_tree(read({"row": TREE // 6, "tree": TREE % 6}, labels))


def test_a_count_of_lines_never_splits_trees_that_hold_several_labels(read):
    assert_one_group_a_tree(read({"row": np.arange(180), "tree": TREE}, np.resize(["sick", "healthy"], 180)))
