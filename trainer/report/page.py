"""A report as a list of blocks. All text is escaped, and pictures are embedded."""

import base64
import io
import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any

import matplotlib
from cycler import cycler
from jinja2 import Environment
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from edge.formats.files import write_atomically

COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555")
"""Okabe and Ito's, which colour-blind readers can tell apart."""

STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",  # The browser draws the text, and so has Chinese characters.
    "svg.hashsalt": "grovewatch",
    "text.parse_math": False,  # A label may hold dollar signs.
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.prop_cycle": cycler(color=COLOURS),
    "legend.frameon": False,
}


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Caution:
    text: str


@dataclass(frozen=True)
class Picture:
    address: str
    caption: str


@dataclass(frozen=True)
class Grid:
    """A table, whose first column names the rows."""

    header: Sequence[object]
    rows: Sequence[Sequence[object]]
    caption: str = ""
    marked: int | None = None
    """A row to draw the eye to."""


@dataclass(frozen=True)
class Beside:
    """Side by side, where the screen allows."""

    blocks: Sequence[Picture | Grid]


Block = str | Heading | Caution | Picture | Grid | Beside
"""Plain text is a paragraph."""


def plot(draw: Callable[[Axes], object], caption: str, size_in: tuple[float, float] = (7.5, 3.2)) -> Picture:
    with matplotlib.rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # They are only measured here.
        figure, content = Figure(size_in, layout="constrained"), io.BytesIO()
        draw(figure.add_subplot())
        figure.savefig(content, format="svg", metadata={"Date": None})
    return Picture(f"data:image/svg+xml;base64,{base64.b64encode(content.getvalue()).decode()}", caption)


def write_page(path: Path, title: str, blocks: Iterable[Block]) -> None:
    source = files(__package__).joinpath("page.html").read_text("utf-8")
    template = Environment(autoescape=True, trim_blocks=True).from_string(source)
    write_atomically(path, template.render(title=title, blocks=blocks).encode(errors="replace"))
