from contextlib import closing

import numpy as np

from edge.service import shelf
from edge.service.shelf import Shelf


def test_patches_come_back_equal_from_the_disk_and_leave_no_file(tmp_path, monkeypatch):
    monkeypatch.setattr(shelf, "BOARD_BYTES", 500)
    patches = np.random.default_rng(0).random((7, 3, 3, 10)).astype(np.float16)
    with closing(Shelf(tmp_path)) as store:
        kept = [store.put(patch) for patch in patches]
    assert np.array_equal(kept, patches)
    assert not any(np.shares_memory(patch, patches) for patch in kept)
    assert not any(tmp_path.iterdir())


def test_a_patch_that_the_disk_refuses_stays_in_memory(tmp_path):
    patch = np.ones((3, 3, 10), np.float16)
    assert Shelf(tmp_path / "absent").put(patch) is patch
