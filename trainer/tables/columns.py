"""Any table that a user has, as named columns: delimited text, text lined up with spaces, or a workbook."""

import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from zipfile import ZipFile

from edge.errors import InputError
from edge.formats.tables import Table, read_table, table_from_rows

MAX_WORKBOOK_BYTES = 500 * 2**20
"""Unpacked: about 100,000 spectra of 125 bands, which take minutes to read. A larger table should be CSV."""

AS_XLSX = 'save it as .xlsx or "CSV UTF-8"'


def read_columns(path: Path, needs: Sequence[str] = (), wanted: Callable[[Table], bool] = bool) -> Table:
    """`needs` names headings that mark the header among titles. Of a workbook, it reads the first `wanted` sheet."""
    if path.suffix.lower() in (".xls", ".ods", ".numbers"):
        raise InputError(path, f"{path.suffix} workbooks are not read", AS_XLSX)
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        return _read_workbook(path, needs, wanted)
    table = read_table(path, needs)
    if len(table.header) == 1 and " " in table.header[0]:
        return table_from_rows(path, map(str.split, path.read_text("utf-8-sig").splitlines()), needs)
    return table


def find_column(table: Table, usual_names: Sequence[str]) -> int | None:
    """The column with the earliest of these names, whatever its letter case, spaces, hyphens or underscores."""
    spellings = (name.replace(" ", joint) for name in usual_names for joint in (" ", "_", "-", ""))
    return next((found for found in map(table.find, spellings) if found is not None), None)


def required_column(table: Table, usual_names: Sequence[str], asked_for: str) -> int:
    """As `find_column`, but a table with none is refused for lack of `asked_for`."""
    found = find_column(table, usual_names)
    return table.column(asked_for) if found is None else found


def _read_workbook(path: Path, needs: Sequence[str], wanted: Callable[[Table], bool]) -> Table:
    from openpyxl import load_workbook  # A quarter of a second that text need not pay.

    tables = []
    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):  # It warns of styles that it skips.
        try:
            if sum(member.file_size for member in ZipFile(file).infolist()) > MAX_WORKBOOK_BYTES:
                raise InputError(path, f"it unpacks to more than {MAX_WORKBOOK_BYTES >> 20} MB", "save it as CSV")
            for sheet in load_workbook(file, read_only=True, data_only=True).worksheets:
                sheet.reset_dimensions()  # Some programs record the wrong size.
                if any(cell is not None for row in sheet.values for cell in row):
                    tables.append(table_from_rows(f"{path}, sheet {sheet.title!r}", sheet.values, needs))
                    if wanted(tables[-1]):
                        return tables[-1]
        except InputError:
            raise
        except Exception as error:  # Damage surfaces in zipfile, zlib, the XML parser or openpyxl, as any error.
            raise InputError(path, "it is not a whole Excel workbook", AS_XLSX) from error
    if not tables:
        raise InputError(path, "it is empty", "give a table with a header and a row for each sample")
    return tables[0]
