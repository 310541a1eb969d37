"""A table of trap and weather records as an unbroken run of periods. What is missing is NaN, never 0."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from edge.arrays import Floats
from edge.errors import InputError
from edge.formats.cells import number_readings, plain
from edge.formats.tables import Table
from trainer.pests.forecasting.periods import Period, read_calendar, says_when
from trainer.tables.columns import find_column, read_columns

TARGETS = ("affected area", "area", "pest value", "count", "pest count", "catch", "insects", "pests", "density")
LABELS = ("photo", "trap", "block", "id")
"""Columns that name things, even if with numbers."""
FEWEST_TO_LEARN = 5
MOST_COLUMNS = 50
LARGEST = 1e11


@dataclass(frozen=True)
class History:
    """Its last period is the one to forecast, and has no outcome."""

    quantity: str
    periods: list[Period]
    outcomes: Floats
    """(periods,)"""
    records: dict[str, Floats]
    """The other columns by their headings, each (periods,): density and weather."""
    known_ahead: tuple[str, ...] = ()
    """The records whose value for a period is known before that period's outcome."""

    @property
    def weekly(self) -> bool:
        return self.periods[0].week > 0


def read_history(
    path: Path, target: str | None = None, weather: Path | None = None, known_ahead: Sequence[str] = ()
) -> History:
    table = read_columns(path, wanted=says_when)
    calendar = read_calendar(table)
    column = table.column(target) if target else find_column(table, TARGETS)
    if column is None or column in calendar.columns:
        headings = ", ".join(repr(name) for at, name in enumerate(table.header[:15]) if at not in calendar.columns)
        raise InputError(table.source, "it is not plain which column to forecast", f"give --target one of {headings}")
    values = _numbers(table, column)
    if (values < 0).any():
        raise table.error(int((values < 0).argmax()), column, "is below zero", "leave a missing value empty")
    periods = calendar.span(table.source)
    if not calendar.dated and not periods[0].week and len(set(calendar.of_rows)) < len(table):
        raise InputError(table.source, "a year has several rows", "give each year one row, or add a 'week' column")

    outcomes = _by_period(values, calendar.of_rows, periods)
    known = np.flatnonzero(~np.isnan(outcomes))
    if len(known) <= FEWEST_TO_LEARN:
        cause = (
            f"it has {len(known)} {'weeks' if periods[0].week else 'years'} with a value for {table.header[column]!r}"
        )
        needed = f"a forecast needs {FEWEST_TO_LEARN + 1} periods: {FEWEST_TO_LEARN} to learn from, and one to test on"
        raise InputError(table.source, cause, needed)
    periods, outcomes = periods[: known[-1] + 2], outcomes[: known[-1] + 2]
    records = _records(table, [*calendar.columns, column], calendar.of_rows, periods)
    if weather:
        records |= _weather(weather, periods, records)
    return History(table.header[column], periods, outcomes, records, _among(records, known_ahead))


def _weather(path: Path, periods: list[Period], taken: dict[str, Floats]) -> dict[str, Floats]:
    table = read_columns(path, wanted=says_when)
    calendar = read_calendar(table, yearly=not periods[0].week)
    records = _records(table, calendar.columns, calendar.of_rows, periods)
    if all(np.isnan(values).all() for values in records.values()):
        raise InputError(table.source, f"it has no figures from {periods[0]} to {periods[-1]}", "check its dates")
    return {f"{name} ({path.name})" if name in taken else name: values for name, values in records.items()}


def _records(table: Table, used: list[int], of_rows: list[Period], periods: list[Period]) -> dict[str, Floats]:
    """Every other column of numbers. In a column that is mostly numbers, any other cell is refused."""
    if len(table.header) > MOST_COLUMNS:
        raise InputError(table.source, f"it has more than {MOST_COLUMNS} columns", "keep those that bear on the pest")
    records = {}
    for column, name in enumerate(table.header):
        if column not in used and name and plain(name) not in LABELS:
            cells = [cell for cell in table.texts(column) if cell][:200]
            if 2 * sum(bool(number_readings(cell)) for cell in cells) > len(cells):
                records[name] = _by_period(_numbers(table, table.column(name)), of_rows, periods)
    return records


def _numbers(table: Table, column: int) -> Floats:
    values = table.numbers([column])[:, 0]
    if (huge := np.abs(values) > LARGEST).any():
        raise table.error(int(huge.argmax()), column, "is too large to be a record", "correct the cell")
    return values


def _by_period(values: Floats, of_rows: list[Period], periods: list[Period]) -> Floats:
    """The mean of each period's rows, so that more traps do not look like more insects."""
    places = {period: place for place, period in enumerate(periods)}
    place = np.array([places.get(period, -1) for period in of_rows])
    given = (place >= 0) & ~np.isnan(values)
    sums, counts = (np.bincount(place[given], weights, len(periods)) for weights in (values[given], None))
    return np.where(counts > 0, sums / np.maximum(counts, 1), np.nan)


def _among(records: dict[str, Floats], names: Sequence[str]) -> tuple[str, ...]:
    headings = {plain(heading): heading for heading in records}
    for name in names:
        if plain(name) not in headings:
            raise InputError(
                "--ahead", f"no other column of numbers is headed {name!r}", f"choose from {list(records)}"
            )
    return tuple(headings[plain(name)] for name in names)
