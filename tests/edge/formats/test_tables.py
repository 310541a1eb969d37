from contextlib import suppress
from datetime import datetime

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edge.errors import InputError
from edge.formats.tables import MAX_BYTES, MAX_COLUMNS, read_table, table_from_rows, write_csv

CLEAN = "label,698,762\n柑橘,0.125,1.500\nsick,-2,1234.5\n"


@pytest.fixture
def read(tmp_path):
    def read(text, needs=()):
        (tmp_path / "表 1.csv").write_bytes(text.encode())
        return read_table(tmp_path / "表 1.csv", needs)

    return read


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , ").replace("label", "LABEL"),
        CLEAN.replace("\n", ",\n,,,\n  \n"),
        "Leaves, May\n\n" + CLEAN + "Total,-1.875,1236\n",
        "Exported by,Li,\n,,\n" + CLEAN,
        "sep=;\nlabel;698;762\n柑橘;0,125;1,500\nsick;−2;1.234,5\n",
        'label,698,762\n柑橘,"0,125","1,500"\nsick,-2,"1 234,5"\n',
        CLEAN.replace("1234.5", '"1,234.5"').replace("-2", "-２"),
    ],
)
def test_a_table_saved_another_way_reads_the_same(read, text):
    table = read(text)
    assert table.texts(table.column("label")) == ["柑橘", "sick"]
    assert table.numbers([table.column("698"), table.column("762")]).tolist() == [[0.125, 1.5], [-2, 1234.5]]


def test_needed_headings_find_the_header_under_a_title_as_wide_as_the_table(read):
    assert read("Pilot,Li\nFrame,Time\na,b\n", needs=["frame", "time"]).header == ("Frame", "Time")


def test_blanks_are_nan_and_a_worksheet_reads_like_text():
    table = table_from_rows("sheet", [["Title", None], [], ["a\nb", 698], [None, 0.5], ["n/a", "-"], [3]])
    assert table.header == ("a b", "698")
    np.testing.assert_array_equal(table.numbers([0, 1]), [[np.nan, 0.5], [np.nan, np.nan], [3, np.nan]])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a;b\nx;1,234\n", "line 2, column 'b': '1,234' could be decimals or thousands"),
        ("a;b\nx;1.234\n", "could be decimals or thousands"),
        ("a,b\n\nx,1\nx,12 mm\n", "line 4, column 'b': '12 mm' is not a number"),
        ("a,b\nx,inf\n", "is not a number"),
        ("a,b\nx,1\nx,2\nx,0,5\n", "line 4 has more cells"),
        ("a,b\nx,0,5\nx,0,6\nx,0,7\n", "line 2 has more cells"),
        ("a,b,B\nx,1,2\n", "2 columns are headed"),
        ("a,c\nx,1\n", "no column is headed 'b'"),
        ('a,b\n"x,1\ny,2\nz,3\n', "unclosed quotation mark"),
        ("\n\n", "it is empty"),
        ("a," * MAX_COLUMNS + "b", "more than 20000 columns"),
    ],
    ids=range(11),
)
def test_what_is_wrong_or_ambiguous_is_refused_with_its_place(read, text, cause):
    with pytest.raises(InputError, match=cause):
        table = read(text)
        table.numbers([table.column("b")])


@pytest.mark.parametrize(
    "cells",
    [
        ("2026-03-04T15:06:07", "2026-03-25"),
        ("2026/3/4 15:06:07", "2026年3月25日"),
        ("04.03.2026 15:06:07,0", "25.03.2026"),
        ("3/4/2026 3:06:07 PM", "3/25/2026 12:00 AM"),
        ("4 Mar 2026 15:06:07", "March 25, 2026"),
    ],
)
def test_dates_in_other_spellings_read_the_same(read, cells):
    times = read("a;time\nx;{}\nx;{}".format(*cells)).times(1)
    assert times == [datetime.fromisoformat("2026-03-04T15:06:07"), datetime.fromisoformat("2026-03-25")]


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (("3/4/2026", "4/4/2026"), "day or the month first"),
        (("25/4/2026", "4/25/2026"), "another order"),
        (("2026-03-04", "25/04/26"), "is not a date"),
        (("46085.6", "2026-03-04"), "is not a date"),
    ],
)
def test_doubtful_dates_are_refused(read, cells, cause):
    with pytest.raises(InputError, match=cause):
        read("a;time\nx;{}\nx;{}".format(*cells)).times(1)


def test_other_encodings_and_oversized_files_are_refused(tmp_path):
    path = tmp_path / "table.csv"
    path.write_text(CLEAN, encoding="gbk")
    with pytest.raises(InputError, match="not UTF-8"):
        read_table(path)
    with path.open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    with pytest.raises(InputError, match="larger than"):
        read_table(path)


def test_formulas_are_written_as_text_and_read_back_as_they_were(tmp_path):
    notes = ["=1+1", "@SUM(A1)", "+cmd|x", "-a", "'=quoted", "-3", "柑橘"]
    write_csv(tmp_path / "out.csv", ["note", "value"], [(note, -0.5) for note in notes])
    written = (tmp_path / "out.csv").read_text("utf-8-sig").splitlines()[1:]
    assert [line[0] for line in written] == list("'''''-柑")
    assert read_table(tmp_path / "out.csv").texts(0) == notes


@given(st.lists(st.floats(allow_infinity=False), min_size=1))
def test_written_numbers_come_back_exactly(tmp_path_factory, values):
    path = tmp_path_factory.mktemp("numbers") / "out.csv"
    write_csv(path, ["row", "value"], enumerate(values))
    np.testing.assert_array_equal(read_table(path).numbers([1])[:, 0], values)


@settings(max_examples=300)
@given(
    st.lists(st.sampled_from([*',,;\t\n\n\r" .:/-#e\0\x1c²٣', "1", "2026", "12", "may", "pm", "a,b\n"]), max_size=30)
)
def test_any_text_is_a_table_or_a_clear_error(tmp_path_factory, pieces):
    path = tmp_path_factory.mktemp("fuzz") / "table.csv"
    path.write_bytes("".join(pieces).encode())
    with suppress(InputError):
        table = read_table(path)
        for column in range(len(table.header)):
            assert len(table.texts(column)) == len(table)
            with suppress(InputError):
                assert table.numbers([column]).shape == (len(table), 1)
            with suppress(InputError):
                assert len(table.times(column)) == len(table)
