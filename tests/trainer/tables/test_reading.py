from dataclasses import replace
from zipfile import ZipFile

import numpy as np
import pytest
from openpyxl import Workbook

from edge.errors import InputError
from tests.trainer.made_spectra import cells, orchard, save
from trainer.camera import CAMERA_NM
from trainer.tables.columns import read_columns
from trainer.tables.labelled import read_samples

MADE = orchard(trees=3, pixels=2, wavelengths_nm=CAMERA_NM[::5])


def assert_as_made(path, **options):
    samples = read_samples(path, **options)
    assert samples.spectra == pytest.approx(MADE.spectra)
    assert samples.wavelengths_nm == pytest.approx(MADE.wavelengths_nm)
    assert (samples.labels.tolist(), samples.groups.tolist()) == (MADE.labels.tolist(), MADE.groups.tolist())
    return samples


def scaled(form):
    header, *rows = cells(MADE)
    return [header, *([*row[:2], *map(form, row[2:])] for row in rows)]


@pytest.mark.parametrize(
    "form", ["{:.1f} nm", "X{:g}", "R_{:g}", "{:g}nm", "Band {:g} (nm)", "{um:g}", "{um:g} µm", "{:.2E}"]
)
def test_headings_in_any_usual_form(tmp_path, form):
    rows = cells(MADE)
    rows[0][2:] = [form.format(nm, um=nm / 1000) for nm in MADE.wavelengths_nm]
    assert_as_made(save(tmp_path / "t.csv", rows))


def test_a_mistyped_heading_among_the_bands_is_named(tmp_path):
    rows = cells(MADE)
    rows[0][5] = "5l0"
    assert "no wavelength: '5l0'" in read_samples(save(tmp_path / "t.csv", rows)).notes[0]


@pytest.mark.parametrize("form", [lambda r: r * 100, lambda r: f"{r:.2%}", lambda r: round(r * 10000)])
def test_percentages_and_ten_thousandths(tmp_path, form):
    assert_as_made(save(tmp_path / "t.csv", scaled(form)))


def test_another_scale_must_be_stated(tmp_path):
    path = save(tmp_path / "t.csv", scaled(lambda r: r * 1000))
    with pytest.raises(InputError, match=r"ambiguous.*--scale"):
        read_samples(path)
    assert_as_made(path, scale=1000)


def test_a_european_spreadsheet_with_a_title_and_other_columns(tmp_path):
    header, *rows = cells(MADE)
    lines = ["Messung 2026", "", ";".join(["Sample ID", "CLASS", "NDVI705", "b2", *reversed(header[2:])])]
    for tree, label, *values in rows:
        lines += [";".join(map(str, [tree, label.upper(), 0.5, "x", *reversed(values)])).replace(".", ","), ";;"]
    (path := tmp_path / "果园 1.csv").write_text("\r\n".join(lines), "utf-8-sig")
    assert "column 'CLASS', groups from 'Sample ID'" in assert_as_made(path).notes[-1]


def test_a_workbook_whose_spectra_are_on_its_second_sheet(tmp_path):
    book = Workbook()
    book.active.append(["Notes on the trial"])
    sheet = book.create_sheet("data")
    header, *rows = cells(MADE)
    for row in [["Block 7"], [], [*header[:2], *MADE.wavelengths_nm], *rows]:
        sheet.append(row)
    book.save(tmp_path / "t.xlsx")
    assert_as_made(tmp_path / "t.xlsx")


def test_text_lined_up_with_spaces(tmp_path):
    (tmp_path / "t.txt").write_text("year  area   rain\n1970     0   5.84\n1971    12      -\n")
    table = read_columns(tmp_path / "t.txt")
    assert table.header == ("year", "area", "rain")
    assert table.numbers([2])[:, 0] == pytest.approx([5.84, np.nan], nan_ok=True)


def test_a_column_that_only_numbers_the_rows_is_not_the_group(tmp_path):
    rows = [["sample_id", "leaf", "label", "698", "762"], [1, "a", "healthy", 0.1, 0.4], [2, "a", "healthy", 0.2, 0.4]]
    assert read_samples(save(tmp_path / "t.csv", rows)).groups.tolist() == ["a", "a"]


@pytest.mark.parametrize(
    ("row", "column", "cell", "message"),
    [
        (4, 3, "cloud", "line 5, column '470': 'cloud' is not a number"),
        (0, 1, "kind", "no column is headed label.*tree, kind"),
        (0, 3, "450 nm", "two columns are headed 450 nm"),
        (2, 0, "", "line 3, column 'tree'"),
        (6, 9, -1, "line 7 has a reflectance of -1 at 590 nm"),
        (6, 9, 4500, "line 7 has a reflectance of 4500 at 590 nm"),
    ],
)
def test_a_fault_is_named_by_its_line_or_column(tmp_path, row, column, cell, message):
    rows = cells(MADE)
    rows[row][column] = cell
    with pytest.raises(InputError, match=message):
        read_samples(save(tmp_path / "t.csv", rows)).complete()


def test_a_fraction_among_percentages_is_refused(tmp_path):
    rows = scaled(lambda r: r * 100)
    rows[3] = cells(MADE)[3]
    with pytest.raises(InputError, match=r"line 4 .* ambiguous"):
        read_samples(save(tmp_path / "t.csv", rows)).complete()


def test_numbered_bands_are_not_taken_for_wavelengths(tmp_path):
    rows = [["label", *(f"wl{number}" for number in range(1, 601))], ["healthy", *[0.3] * 600]]
    with pytest.raises(InputError, match="headed by a wavelength"):
        read_samples(save(tmp_path / "t.csv", rows))


def test_incomplete_rows_are_left_out_by_name(tmp_path):
    rows = cells(MADE)
    rows[2][1], rows[5][7] = "", "NaN"
    samples = read_samples(save(tmp_path / "t.csv", rows)).complete()
    assert len(samples.labels) == len(MADE.labels) - 2
    assert "no label (line 3)" in samples.notes[-2] and "a blank band (line 6)" in samples.notes[-1]


def test_a_code_for_no_data_is_seen_before_resampling_blurs_it(tmp_path):
    fine = orchard(wavelengths_nm=np.arange(400.0, 1000))
    fine.spectra[3, 0] = -1
    assert len(fine.ready_at(CAMERA_NM).labels) == len(fine.labels)
    fine.spectra[3, 299] = -1
    with pytest.raises(InputError, match="line 5 has a reflectance of -1 at 699 nm"):
        fine.ready_at(CAMERA_NM)


def test_a_spectrum_pasted_under_another_tree_is_learnt_once(tmp_path):
    rows = cells(MADE)
    pasted = read_samples(save(tmp_path / "t.csv", [*rows, rows[1], ["other", *rows[1][1:]]]))
    ready = pasted.ready_at(MADE.wavelengths_nm)
    assert ready.groups.tolist() == [*MADE.groups, "t0"]
    assert "a copy of an earlier spectrum (line 15)" in ready.notes[-1]
    assert len(replace(pasted, groups=None).ready_at(MADE.wavelengths_nm).labels) == len(MADE.labels)


def test_lines_that_give_no_row_are_named(tmp_path):
    text = 'Title\n\nlabel,note,698,762\na,"two\nlines",.1,.4\n,,,\nlabel,note,698,762\nb,,.2,.4\nTotal,,.3,.8\n,,,\n'
    (tmp_path / "t.csv").write_text(text)
    assert "Skipped as empty, a repeated header or a total: line 6, 7, 9." in read_samples(tmp_path / "t.csv").notes


@pytest.mark.parametrize("name", ["t.xlsx", "t.xls"])
def test_what_is_no_workbook_is_refused(tmp_path, name):
    with pytest.raises(InputError, match="save it as"):
        read_columns(save(tmp_path / name, cells(MADE)))


def test_a_damaged_workbook_is_refused(tmp_path):
    Workbook().save(tmp_path / "whole.xlsx")
    with ZipFile(tmp_path / "whole.xlsx") as whole, ZipFile(tmp_path / "t.xlsx", "w") as damaged:
        for name in whole.namelist():
            damaged.writestr(name, whole.read(name).replace(b"summaryBelow", b"summaryB_low"))
    with pytest.raises(InputError, match="not a whole Excel workbook"):
        read_columns(tmp_path / "t.xlsx")
