"""A block's folder of counts: the table that the forecast reads, the report for the station, and outlined photos."""

import datetime
import math
import shlex
from pathlib import Path

import cv2

from edge.arrays import Image
from edge.errors import InputError
from edge.formats.files import write_atomically
from edge.formats.pests import PestReport, TrapCount, write_pest_report
from edge.formats.tables import Table, write_csv
from trainer.tables.columns import read_columns

TABLE, REPORT, PICTURES = "counts.csv", "counts.json", "outlines"
COLUMNS = ("date", "photo", "count", "density")


class Logbook:
    """Counts accumulate. Rows and columns that the user has added to the table are kept."""

    def __init__(self, folder: Path, *, overwrite: bool) -> None:
        self.folder, self._overwrite = folder, overwrite
        self._undated, self._changed = 0, False
        self._notes_header: list[str] = []
        self._rows: list[tuple[TrapCount | None, list[object]]] = []
        self._places: dict[tuple[datetime.date, str], int] = {}
        if (folder / TABLE).exists():
            self._read()
        (folder / PICTURES).mkdir(parents=True, exist_ok=True)

    def add(self, name: str, date: datetime.date | None, count: int, density: float, rgb: Image) -> Path:
        """Returns the picture's path. A photo with no date has no place in time, so it gets no row."""
        picture = self.folder / PICTURES / f"{date or 'undated'} {name.replace('/', ' ')}.jpg"
        place = self._places.get((date, name)) if date else None
        if not self._overwrite and (place is not None or (not date and picture.exists())):
            raise InputError(name, f"{self.folder} already holds its count", "rename the photo, or pass --overwrite")
        jpeg = cv2.imencode(".jpg", cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR))[1]
        write_atomically(picture, jpeg.tobytes(), durable=False)
        self._undated += not date
        if date:
            self._changed = True
            entry = TrapCount(date=date, count=count, density=density, photo=name)
            if place is None:
                self._rows.append((entry, [date, name, count, density]))
            else:
                self._rows[place] = (entry, [date, name, count, density, *self._rows[place][1][len(COLUMNS) :]])
        return picture

    def save(self) -> None:
        if not self._changed:
            return
        header = [*COLUMNS, *self._notes_header]
        rows = sorted(
            (cells + [""] * (len(header) - len(cells)) for _, cells in self._rows), key=lambda row: str(row[0])
        )
        write_csv(self.folder / TABLE, header, rows)
        counts = tuple(entry for entry, _ in self._rows if entry)
        write_pest_report(self.folder / REPORT, PestReport().updated(PestReport(counts=counts)))

    def next_step(self) -> str:
        look = f"Check the outlines in {self.folder / PICTURES}"
        if self._undated:
            return f"{look}. Photos with no date ({self._undated}) are not in {TABLE}: count them again with --date."
        table = shlex.quote(str(self.folder / TABLE))
        return (
            f"{look}, add {self.folder / REPORT} on the station's Pests tab, and run: grovewatch pests forecast {table}"
        )

    def _read(self) -> None:
        table = read_columns(self.folder / TABLE, COLUMNS)
        own = [table.column(name) for name in COLUMNS]
        notes = [column for column in range(len(table.header)) if column not in own]
        self._notes_header = [table.header[column] for column in notes]
        columns = (table.times(own[0]), table.texts(own[1]), table.numbers(own[2:]).tolist())
        written = [_as_numbers_or_text(table, column) for column in notes]
        for row, (moment, name, (count, density)) in enumerate(zip(*columns, strict=True)):
            if count < 0 or density < 0:
                raise table.error(row, own[2 if count < 0 else 3], "is below zero", "correct it, or leave it empty")
            date, known = moment.date(), None if math.isnan(density) else density
            entry = None if math.isnan(count) else TrapCount(date=date, count=count, density=known, photo=name or None)
            self._places[date, name] = row
            cells = [date, name, int(count) if count.is_integer() else count, density]
            self._rows.append((entry, [*cells, *(column[row] for column in written)]))


def _as_numbers_or_text(table: Table, column: int) -> list[object]:
    """Decimal commas must become points, like the counts beside them. Anything else stays as it was typed."""
    texts = table.texts(column)
    try:
        numbers = table.numbers([column])[:, 0].tolist()
    except InputError:
        return list(texts)
    return [number if "," in text or "." in text else text for number, text in zip(numbers, texts, strict=True)]
