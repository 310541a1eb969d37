import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from msgspec.structs import replace

from edge.errors import InputError
from edge.formats.journal import JOURNAL_NAME
from edge.formats.results import write_results
from ground.desk import Desk
from ground.survey.intake import open_results
from ground.survey.mosaic import block_mosaic
from ground.survey.orchard import Orchard
from ground.survey.store import Store, sole_writer
from tests.ground.made import Grove, judge, tree_at

SAMPLE = Path(__file__).parents[2] / "samples" / "survey-1.sqlite"


def test_the_stored_sample_opens(tmp_path):
    with closing(Store(Path(shutil.copy(SAMPLE, tmp_path)))) as store:
        (block,) = Orchard(store).blocks.values()
        tree = tree_at(block, (2, 3))
        assert (block.name, len(block.flights), len(block.trees), block.title(tree)) == (
            "River",
            2,
            30,
            "Row B, tree 3",
        )
        assert (tree.verdict.cause, tree.inspected) == ("Canker", False)
        assert store.evidence(tree.verdict.flight, tree.verdict.sighting).patch.shape == (9, 9, 125)
        assert block_mosaic(store, block).image.shape[2] == 4
        assert block.record.pests.counts[0].count == 7


def test_a_newer_store_and_other_files_are_refused_untouched(tmp_path):
    Store(tmp_path / "newer").close()
    for name, statement in (("newer", "PRAGMA user_version = 2"), ("other", "CREATE TABLE money (sum)")):
        with closing(sqlite3.connect(tmp_path / name)) as database:
            database.execute(statement)
    (tmp_path / "text").write_text("row,tree\n" * 100)
    for name, cause in (("newer", "version 2"), ("other", "another program"), ("text", "cannot be opened")):
        before = (tmp_path / name).read_bytes()
        with pytest.raises(InputError, match=cause):
            Store(tmp_path / name)
        assert (tmp_path / name).read_bytes() == before


def test_one_station_at_a_time(tmp_path):
    with sole_writer(tmp_path / "store"), pytest.raises(InputError, match="another station"):
        sole_writer(tmp_path / "store").__enter__()


def test_a_verdict_that_the_disk_refuses_is_not_shown(tmp_path):
    store = Store(tmp_path / "store")
    desk = Desk(store)
    with desk.editing() as orchard:
        Grove(gaps=0).fly().arrive(orchard)
    store._db.execute("PRAGMA max_page_count = 1")
    with pytest.raises(sqlite3.OperationalError, match="full"), desk.editing() as orchard:
        judge(orchard, tree_at(orchard.latest_block(), (1, 1)), "healthy", note="虫" * 2000)
    with desk.reading() as orchard:
        assert tree_at(orchard.latest_block(), (1, 1)).verdict is None


@pytest.mark.parametrize("journal", [True, False])
def test_opening_a_results_folder_twice_adds_nothing(orchard, tmp_path, journal):
    folder = Grove().fly().write(tmp_path / "果园 1")
    if not journal:
        (folder / JOURNAL_NAME).unlink()
    open_results(orchard, folder)
    before = dict(orchard.latest_block().trees)
    open_results(orchard, folder)
    assert (len(orchard.flights), orchard.latest_block().trees) == (1, before)


def test_a_results_folder_completes_a_flight_whose_link_was_lost(orchard, tmp_path):
    sortie = Grove(gaps=0).fly()
    ghost = replace(sortie.trees[0], id=999, row=None, tree=None)
    sortie.write(tmp_path)
    write_results(tmp_path, [*sortie.trees[:30], ghost], [], replace(sortie.summary, finished=False), None, None)
    open_results(orchard, tmp_path)
    assert "never arrived" in orchard.latest_block().warnings()[0]
    write_results(tmp_path, sortie.trees, [], sortie.summary, None, None)
    open_results(orchard, tmp_path)
    assert orchard.latest_block().warnings() == []
    assert {tree.sighting for tree in orchard.latest_block().trees.values()} == sortie.truth.keys()
