"""Delimited text as people save it, read into one kind of table; and CSV that is safe to open in a spreadsheet."""

import csv
import io
import math
import unicodedata
from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from itertools import chain, islice
from pathlib import Path

import numpy as np

from edge.arrays import Floats
from edge.errors import InputError
from edge.formats.cells import BLANKS, number_readings, plain, time_readings
from edge.formats.files import write_atomically
from edge.formats.table_layout import find_header, find_separator, rows_with_content

MAX_BYTES = 1 << 30  # A million spectra of 125 bands.
MAX_ROWS = 2_000_000
MAX_COLUMNS = 20_000  # A field spectrometer has about 2,000 bands.
MAX_CELLS = 200_000_000
SAMPLE_ROWS = 100  # Enough to outnumber any title.
BATCH_ROWS = 500  # Numbers are parsed in bulk; an odd cell sends only its own batch the slow way.

NO_LABEL = BLANKS - {"none"} | {"?"}
"""What people and their programs write for a missing label. "None" may be a grade of disease."""

_DECIMAL_COMMA = str.maketrans(",.", ".!")  # A point left in such a number needs a closer look, so it must not parse.


@dataclass(frozen=True)
class Table:
    """A header and its rows. Columns are given by index; errors name the file, the line and the column."""

    source: str
    header: tuple[str, ...]
    records: list[str]
    """Each row's cells joined by tabs, which takes a tenth of the memory of a string a cell."""
    lines: list[int]
    """Where each row ends in the file, from 1."""
    separator: str = ","
    skipped: tuple[int, ...] = ()
    """The lines among the rows that gave none: empty ones, repeated headers, and a last row of totals."""

    def __len__(self) -> int:
        return len(self.records)

    def find(self, name: str) -> int | None:
        """The column with this heading, in any letter case."""
        found = [index for index, heading in enumerate(self.header) if plain(heading) == plain(name)]
        if len(found) > 1:
            raise InputError(self.source, f"{len(found)} columns are headed {name!r}", "rename all but one")
        return found[0] if found else None

    def column(self, name: str) -> int:
        index = self.find(name)
        if index is None:
            headings = ", ".join(map(repr, self.header[:8])) + (", …" if len(self.header) > 8 else "")
            raise InputError(self.source, f"no column is headed {name!r}", f"add or rename one (it has {headings})")
        return index

    def texts(self, column: int) -> list[str]:
        return [_tidy(record.split("\t", column + 1)[column]) for record in self.records]

    def numbers(self, columns: Sequence[int]) -> Floats:
        """(rows, len(columns)) float64, NaN where a cell is blank. Anything else that is no number is refused."""
        values = np.empty((len(self), len(columns)))
        for start in range(0, len(self) if len(columns) else 0, BATCH_ROWS):
            batch = self.records[start : start + BATCH_ROWS]
            if (bulk := self._in_bulk(batch, columns)) is not None:
                values[start : start + len(batch)] = bulk
                continue
            for row, record in enumerate(batch, start):
                bulk = self._in_bulk([record], columns)
                values[row] = self._one_by_one(row, columns) if bulk is None else bulk
        return values

    def times(self, column: int) -> list[datetime]:
        """Naive where a cell has no zone. The whole column decides whether days or months come first."""
        cells = self.texts(column)
        readings = [time_readings(cell) for cell in cells]
        orders = {"day first", "month first"}
        for row, reading in enumerate(readings):
            orders &= reading.keys()
            if not orders:
                cause = "has day and month in another order than the rows above" if reading else "is not a date"
                raise self.error(row, column, cause, "write it like 2026-12-09 or 2026-12-09T14:30:05+08:00")
        for row, reading in enumerate(readings):
            if len({reading[order] for order in orders}) > 1:
                raise self.error(row, column, "could have the day or the month first", "write dates like 2026-12-09")
        order = orders.pop()
        return [reading[order] for reading in readings]

    def error(self, row: int, column: int, cause: str, remedy: str) -> InputError:
        cell = self.records[row].split("\t")[column].strip()[:40]
        where = f"line {self.lines[row]}, column {self.header[column][:40]!r}"
        return InputError(self.source, f"{where}: {cell!r} {cause}", remedy)

    @cached_property
    def _decimal_mark(self) -> str | None:
        """The mark of the first numbers that can be read one way only, if they agree."""
        marked = (cell for record in self.records for cell in record.split("\t") if "." in cell or "," in cell)
        readings = map(number_readings, islice(marked, 10 * SAMPLE_ROWS))
        marks = {mark for reading in readings if len(reading) == 1 for mark in reading}
        return marks.pop() if len(marks) == 1 else None

    @cached_property
    def _points_are_decimal(self) -> bool:
        """Semicolons come from countries where 1.234 is over a thousand."""
        return self._decimal_mark == "." or (self._decimal_mark is None and self.separator != ";")

    def _in_bulk(self, records: list[str], columns: Sequence[int]) -> Floats | None:
        """None if any cell is more than a plain number."""
        if self._decimal_mark == ",":
            records = [record.translate(_DECIMAL_COMMA) for record in records]
        elif not self._points_are_decimal:
            records = [record.replace(".", "!") for record in records]
        try:
            values = np.loadtxt(records, delimiter="\t", usecols=columns, comments=None, ndmin=2)
        except ValueError:
            return None
        return None if np.isinf(values).any() else values

    def _one_by_one(self, row: int, columns: Sequence[int]) -> list[float]:
        cells = self.records[row].split("\t")
        return [self._number(cells[column], row, column) for column in columns]

    def _number(self, cell: str, row: int, column: int) -> float:
        readings = number_readings(cell)
        if not readings:
            raise self.error(row, column, "is not a number", "correct the cell, or leave it empty")
        first, *others = readings.values()
        if others in ([], [first]) or math.isnan(first):
            return first
        mark = "." if "." in cell and self._points_are_decimal else self._decimal_mark
        if mark is None:
            raise self.error(row, column, "could be decimals or thousands", "save numbers without thousands marks")
        return readings[mark]


def read_table(path: Path, needs: Sequence[str] = ()) -> Table:
    """Read UTF-8 text with any usual separator. `needs` names headings that mark the header among titles."""
    if path.stat().st_size > MAX_BYTES:
        raise InputError(path, f"it is larger than {MAX_BYTES >> 20} MB", "split it, or keep a sample of its rows")
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            start = list(islice(file, SAMPLE_ROWS))
            separator = find_separator(start)
            reader = csv.reader(chain(start, file), delimiter=separator, skipinitialspace=True, strict=True)
            return _tabulate(str(path), ((reader.line_num, row) for row in reader), needs, separator)
    except UnicodeDecodeError as error:
        raise InputError(path, "it is not UTF-8 text", 'save it as "CSV UTF-8"') from error
    except csv.Error as error:
        raise InputError(path, f"it is not a table ({error})", "look for a stray or unclosed quotation mark") from error


def table_from_rows(source: object, rows: Iterable[Sequence[object]], needs: Sequence[str] = ()) -> Table:
    """The same table from cells that are already apart, such as a worksheet's. None is a blank."""
    texts = (["" if cell is None else str(cell) for cell in row] for row in rows)
    return _tabulate(str(source), enumerate(texts, 1), needs, ",")


def csv_bytes(header: Sequence[object], rows: Iterable[Sequence[object]]) -> bytes:
    """Text that a spreadsheet would run as a formula gets an apostrophe, which reading takes off again."""
    text = io.StringIO()
    csv.writer(text).writerows([_inert(cell) for cell in row] for row in chain([header], rows))
    content = text.getvalue()
    return content.encode("ascii" if content.isascii() else "utf-8-sig")  # Excel takes UTF-8 only with the mark.


def write_csv(path: Path, header: Sequence[object], rows: Iterable[Sequence[object]]) -> None:
    write_atomically(path, csv_bytes(header, rows))


def _is_formula(text: str) -> bool:
    return text.lstrip("' \t\r\n").startswith(("=", "+", "-", "@")) and not number_readings(text)


def _inert(cell: object) -> object:
    if isinstance(cell, str):
        return f"'{cell}" if _is_formula(cell) else cell
    return None if cell != cell else cell  # NaN is written as a blank.


def _tidy(cell: str) -> str:
    text = unicodedata.normalize("NFC", " ".join(cell.replace("\0", "").split()))
    return text[1:] if text.startswith("'") and _is_formula(text) else text


def _tabulate(source: str, rows: Iterable[tuple[int, list[str]]], needs: Sequence[str], separator: str) -> Table:
    passed: deque[int] = deque(maxlen=MAX_ROWS)
    content = rows_with_content(rows, passed.append)
    start = list(islice(content, SAMPLE_ROWS))
    if not start:
        raise InputError(source, "it is empty", "give a table with a header and a row for each sample")
    if max(record.count("\t") for _, record in start) >= MAX_COLUMNS:
        raise InputError(source, f"it has more than {MAX_COLUMNS} columns", "give each sample a row, not a column")
    position = find_header(start, needs)
    heading = start[position][1]
    header = tuple(map(_tidy, heading.rstrip().split("\t")))
    most_rows = min(MAX_ROWS, MAX_CELLS // len(header))
    records, lines = [], []
    for line, record in chain(start[position + 1 :], content):
        if record == heading:  # Tables pasted end to end.
            passed.append(line)
            continue
        spare = len(header) - 1 - record.count("\t")
        if spare < 0 and "".join(record.split("\t")[len(header) :]).strip():
            remedy = "give every column a heading, and quote cells that hold the separator"
            raise InputError(source, f"line {line} has more cells than the header's {len(header)}", remedy)
        records.append(record + "\t" * spare)
        lines.append(line)
        if len(records) > most_rows:
            raise InputError(source, f"it has more than {most_rows} rows", "split it, or keep a sample of its rows")
    skipped = [line for line in passed if start[position][0] < line < lines[-1]] if lines else []
    if records and plain(records[-1].lstrip().partition("\t")[0]) in ("total", "totals", "sum", "合计"):
        del records[-1]
        skipped.append(lines.pop())
    return Table(source, header, records, lines, separator, tuple(sorted(skipped)))
