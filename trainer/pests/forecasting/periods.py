"""Which year or week each row of a table is for."""

import datetime
from typing import NamedTuple

import numpy as np

from edge.errors import InputError
from edge.formats.tables import Table
from trainer.tables.columns import find_column

DATE = ("date", "day", "week starting", "week ending", "日期")
YEAR = ("year", "observation year", "season", "年", "年份")
WEEK = ("week", "standard week", "week number", "iso week", "smw", "周")
YEARS = range(1800, 2200)
MOST_WEEKS = 5300  # A century.


class Period(NamedTuple):
    year: int
    week: int = 0
    """From 1; 0 in yearly records."""

    def __str__(self) -> str:
        return f"week {self.week} of {self.year}" if self.week else str(self.year)


class Calendar(NamedTuple):
    of_rows: list[Period]
    columns: list[int]
    """Those that say when."""
    dated: bool
    """Dates fall in ISO weeks. Numbered weeks are taken as they are, 52 a year unless the table has a 53rd."""

    def span(self, source: str) -> list[Period]:
        """Every period from the first row's to the one after the last row's."""
        listed, last = set(self.of_rows), max(self.of_rows)
        periods = [min(listed)]
        while periods[-1] <= last:
            year, week = periods[-1]
            long_year = datetime.date(year, 12, 28).isocalendar().week == 53 if self.dated else (year, 53) in listed
            periods.append(Period(year, week + 1) if 0 < week < 52 + long_year else Period(year + 1, min(week, 1)))
            if len(periods) > MOST_WEEKS:
                raise InputError(source, f"it runs from {periods[0]} to {last}, over a century", "correct the years")
        return periods


def says_when(table: Table) -> bool:
    return find_column(table, (*DATE, *YEAR)) is not None


def read_calendar(table: Table, *, yearly: bool = False) -> Calendar:
    """Dates that lie about a year apart, or any dates if `yearly`, stand for their years."""
    date, year, week = (find_column(table, names) for names in (DATE, YEAR, WEEK))
    columns = [column for column in (date, year, week) if column is not None]
    if not len(table):
        raise InputError(table.source, "it has a header and no rows", "give a row for each year or week")
    if year is not None and (week is not None or date is None):
        years = _whole_numbers(table, year, YEARS, "a year of four digits")
        weeks = [0] * len(table) if week is None else _whole_numbers(table, week, range(1, 54), "a week from 1 to 53")
        return Calendar(
            [Period(year, 0 if yearly else week) for year, week in zip(years, weeks, strict=True)], columns, False
        )
    if date is None:
        raise InputError(table.source, "no column says when", "head one 'date' or 'year', or two 'year' and 'week'")
    days = [moment.date() for moment in table.times(date)]
    for row, day in enumerate(days):
        if day.year not in YEARS:
            raise table.error(row, date, "is not a likely date", "correct the year")
    gaps = np.diff(sorted({day.toordinal() for day in days}))
    if yearly or (len(gaps) and np.median(gaps) > 270):
        return Calendar([Period(day.year) for day in days], columns, True)
    return Calendar([Period(*day.isocalendar()[:2]) for day in days], columns, True)


def _whole_numbers(table: Table, column: int, allowed: range, meaning: str) -> list[int]:
    values = table.numbers([column])[:, 0]
    wrong = ~np.isin(values, allowed)
    if wrong.any():
        raise table.error(int(wrong.argmax()), column, f"is not {meaning}", "correct the cell")
    return [int(value) for value in values]
