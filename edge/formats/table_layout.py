"""Finding the table in a file: its separator, its header, and the rows that hold something."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence

from edge.formats.cells import plain

SEPARATORS = "\t;,|"  # A tie goes to the earlier: commas may be decimal, and the first two never are.
_NO_CONTENT = re.compile(r"[\s\-=_]*|(#|```|sep=)[^\t]*\t*")  # An empty row, a rule or a comment.


def find_separator(lines: list[str]) -> str:
    return max(SEPARATORS, key=lambda separator: _rows_that_agree(lines, separator))


def _rows_that_agree(lines: list[str], separator: str) -> int:
    """How many rows this separator cuts into the same number of cells."""
    try:
        widths = Counter(len(row) for row in csv.reader(lines, delimiter=separator) if len(row) > 1)
    except csv.Error:  # The wrong separator can make a whole row one oversized cell.
        return 0
    return max(widths.values(), default=0)


def rows_with_content(rows: Iterable[tuple[int, list[str]]], skip: Callable[[int], None]) -> Iterator[tuple[int, str]]:
    """Each row's line number, and its cells joined by tabs. `skip` is told of the other lines."""
    for line, cells in rows:
        record = "\t".join(cells)
        if record.count("\t") >= len(cells) or "\n" in record or "\r" in record:
            record = "\t".join(" ".join(cell.split()) for cell in cells)
        if _NO_CONTENT.fullmatch(record):
            skip(line)
        else:
            yield line, record


def find_header(start: list[tuple[int, str]], needs: Sequence[str]) -> int:
    """The first row with the needed headings, or else the first that is mostly filled and is no title."""
    rows = [record.rstrip().split("\t") for _, record in start]
    wanted = set(map(plain, needs))
    for index, row in enumerate(rows):
        if wanted and wanted <= set(map(plain, row)):
            return index
    width = Counter(map(len, reversed(rows))).most_common(1)[0][0]
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    for index, row in enumerate(rows[:-1]):
        # A short row that touches the table may be a header that lacks a heading: a row of data must not replace it.
        touches = len(rows[index + 1]) >= width and start[index + 1][0] == start[index][0] + 1
        if 2 * filled[index] > max(filled) and (len(row) >= width or touches):
            return index
    return 0
