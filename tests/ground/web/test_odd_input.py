"""Whatever sound records an aircraft sends and the crew types, every page and export still answers."""

from contextlib import suppress

from hypothesis import given
from hypothesis import strategies as st

from edge.errors import InputError
from edge.formats.encoding import to_json
from edge.records.flight import Preview
from edge.records.survey import Footprint, Summary, Tree
from ground.exports.catalogue import EXPORTS, Order
from ground.survey.edits import BlockEdit, edit_block
from ground.survey.intake import Intake
from ground.survey.lookalikes import LookAlikes
from ground.survey.orchard import Orchard
from ground.survey.store import Store
from ground.web.state_view import Cursor, state_view
from ground.web.tree_view import tree_view
from tests.ground.made import GRID, START_S, Grove, judge

IDS, TEXT = st.integers(0, 12), st.text(max_size=8)
NUMBER, AMOUNT = st.none() | st.integers(0, 3), st.floats(-1e6, 1e6)
BANDS = st.sampled_from([b"", bytes(8), b"\xff" * 16])
HERE = GRID.to_degrees(0.0, 0.0)
LAT, LON = (st.sampled_from([0.0, at]) | st.floats(at - 2e-4, at + 2e-4) for at in HERE)
RECORDS = st.one_of(
    st.builds(Tree, id=IDS, lat=LAT, lon=LON, row=NUMBER, tree=NUMBER, numbering=..., crown_m2=AMOUNT, error_m=AMOUNT),
    st.builds(Preview, tree_id=IDS, bands_f32=BANDS, thumbnail_jpeg=st.just(b"")),
    st.builds(Summary, method=TEXT, corner=..., block=st.none() | TEXT),
    st.builds(
        Footprint, frame=TEXT, time_s=AMOUNT, lat=LAT, lon=LON, height_m=AMOUNT, heading_deg=AMOUNT,
        corners=st.lists(st.tuples(LAT, LON), min_size=3, max_size=4).map(tuple),
    ),
)  # fmt: skip


@given(st.lists(RECORDS, max_size=40), st.booleans(), st.builds(BlockEdit, corner=..., fixed=...), TEXT)
def test_odd_flights_are_shown_and_exported(records, flown_before, edit, note):
    orchard = Orchard(Store(None))
    if flown_before:
        Grove(3, 8).fly().arrive(orchard)
    intake = Intake(orchard, orchard.flight("odd", "odd", START_S))
    intake.take(records)
    intake.end()
    block = orchard.latest_block()
    edit_block(orchard, block, edit)
    for tree in list(block.trees.values())[-4:]:
        judge(orchard, tree, "healthy", note=note)
        to_json(tree_view(orchard, block, tree, LookAlikes(None)))
    assert len(state_view(orchard, Cursor())["trees"]["changed"]) == len(block.trees)
    assert Orchard(orchard.store).latest_block().trees == block.trees
    for export in EXPORTS.values():
        with suppress(InputError):
            assert all(export.make(Order(orchard.store, [block])))
