"""Numbers and dates as people write them in a table's cells. Where a cell has two meanings, both are returned."""

import math
import re
import unicodedata
from contextlib import suppress
from datetime import date, datetime, time

BLANKS = frozenset({"", "-", "--", "–", "—", "na", "n/a", "#n/a", "nan", "null", "none"})
MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
LONGEST_CELL = 80  # No number or date is longer, and the patterns below stay quick.

_NUMBER = {
    mark: re.compile(
        rf"[-+]?(?:(?:[1-9]\d{{0,2}}(?:[{group} ']\d{{3}})+|\d+)(?:[{mark}]\d*)?|[{mark}]\d+)(?:e[-+]?\d+)?", re.ASCII
    )
    for mark, group in (".,", ",.")
}
_MOMENT = re.compile(
    r"(\d+|[a-z]+)[-/. 年]+(\d+|[a-z]+)[-/., 月]+(\d+)日?"
    r"(?:[t, ]+(\d\d?)(:\d\d(?::\d\d(?:[.,]\d+)?)?) ?([ap]m?)? ?(z|utc|[-+][\d:]+)?)?"
)


def plain(cell: str) -> str:
    """Without letter case, full-width forms or extra spaces: what headings and keywords are compared by."""
    return " ".join(unicodedata.normalize("NFKC", cell).replace("−", "-").casefold().split())


def number_readings(cell: str) -> dict[str, float]:
    """The cell's value under each decimal mark, "." or ",", that makes it a number. A blank is NaN under both."""
    text = plain(cell)
    if text in BLANKS:
        return {".": math.nan, ",": math.nan}
    if len(text) > LONGEST_CELL:
        return {}
    values = {
        mark: float(re.sub(rf"[^-+\de{mark}]", "", text).replace(",", "."))
        for mark, pattern in _NUMBER.items()
        if pattern.fullmatch(text)
    }
    return {mark: value for mark, value in values.items() if math.isfinite(value)}


def time_readings(cell: str) -> dict[str, datetime]:
    """The cell's moment under each order, "day first" or "month first", that makes it one. Naive if it has no zone."""
    with suppress(ValueError):
        return dict.fromkeys(("day first", "month first"), datetime.fromisoformat(cell))
    found = _MOMENT.fullmatch(plain(cell)) if len(cell) <= LONGEST_CELL else None
    readings = {}
    if found:
        for order, (year, month, day) in _date_orders(*found.groups()[:3]).items():
            with suppress(ValueError, OverflowError):  # No such day or hour, so it is not this order.
                number = MONTHS.index(month[:3]) + 1 if month.isalpha() else int(month)
                readings[order] = datetime.combine(date(int(year), number, int(day)), _clock(*found.groups()[3:]))
    return readings


def _date_orders(first: str, second: str, third: str) -> dict[str, tuple[str, str, str]]:
    """(year, month, day) under each order. A year has four digits: 01/02/03 could be anything."""
    if len(first) == 4 and first.isdigit():
        certain = (first, second, third)
    elif len(third) != 4:
        return {}
    elif first.isalpha() or second.isalpha():
        certain = (third, first, second) if first.isalpha() else (third, second, first)
    else:
        return {"day first": (third, second, first), "month first": (third, first, second)}
    return {"day first": certain, "month first": certain}


def _clock(hour: str | None, rest: str | None, half: str | None, zone: str | None) -> time:
    if hour is None:
        return time()
    hours = int(hour) % 12 + 12 * half.startswith("p") if half and int(hour) <= 12 else int(hour)
    return time.fromisoformat(f"{hours:02}{rest}{'Z' if zone in ('z', 'utc') else zone or ''}")
