import pytest

from edge.formats.results import TREEMAP_NAME
from edge.formats.treemap import write_treemap
from edge.records.survey import Summary, Tree
from edge.service.debrief import debrief


@pytest.mark.parametrize("numbering", ["provisional", "final"])
def test_numbers_from_part_of_a_block_are_called_provisional(tmp_path, numbering):
    tree = Tree(
        id=1, lat=24.8, lon=113.6, status="suspect", row=2, tree=7, numbering=numbering, probability=0.9,
        affected_fraction=0.5, crown_m2=2.0, views=5, error_m=2.0,
    )  # fmt: skip
    write_treemap(tmp_path / TREEMAP_NAME, [tree], Summary(method="By the red edge.", finished=True))
    said = "\n".join(debrief(tmp_path))
    assert "row  2: tree 7" in said
    assert ("provisional" in said) == (numbering == "provisional")
