"""The survey's records. A sighting is what one flight said of one tree; a block's tree is the sightings that agree."""

from functools import lru_cache
from typing import Annotated, Literal

from msgspec import Meta, Struct

from edge.formats.pests import PestReport
from edge.pipeline.ground_grid import Grid, Value
from edge.records.survey import Corner, Summary, Tree
from ground.survey.fit import Fit

Finding = Literal["healthy", "diseased", "not found", "withdrawn"]
Name = Annotated[str, Meta(max_length=80)]
Number = tuple[int, int]
"""(row, tree)"""

grid_at = lru_cache(maxsize=64)(Grid)


class Sighting(Struct, gc=False):
    serial: int
    """Never used again, in any flight."""
    flight: str
    record: Tree
    """As the aircraft sent it, under the aircraft's id."""
    tree_id: int
    """The block's tree that it is: the serial of that tree's first sighting."""


class Verdict(Struct, frozen=True, kw_only=True):
    """What someone found at a tree. It hangs on the sighting that they were shown, so no later fit can move it.

    Verdicts are only ever added: a later one corrects an earlier one, and "withdrawn" takes it back.
    """

    key: Name
    """Made by the sender, so that sending it twice stores it once."""
    flight: str
    sighting: int
    """The aircraft's id for the tree."""
    finding: Finding
    cause: Name = ""
    note: Annotated[str, Meta(max_length=2000)] = ""
    time_s: float = 0.0
    number: Number | None = None
    """What the tree was called at the time."""


class Placing(Struct, frozen=True):
    """How a flight's map is moved onto its block: a `Fit` about an origin."""

    lat: float
    lon: float
    turn: tuple[float, float] = (1.0, 0.0)
    shift_m: tuple[float, float] = (0.0, 0.0)

    @classmethod
    def of(cls, origin: tuple[float, float], fit: Fit) -> "Placing":
        return cls(*origin, (fit.turn.real, fit.turn.imag), (fit.shift.real, fit.shift.imag))

    @property
    def fit(self) -> Fit:
        return Fit(complex(*self.turn), complex(*self.shift_m))

    def move(self, lat: Value, lon: Value) -> tuple[Value, Value]:
        grid = grid_at(self.lat, self.lon)
        east_m, north_m = grid.to_metres(lat, lon)
        (along, across), (shift_east_m, shift_north_m) = self.turn, self.shift_m
        return grid.to_degrees(
            along * east_m - across * north_m + shift_east_m, across * east_m + along * north_m + shift_north_m
        )


class Choice(Struct, frozen=True):
    placing: Placing
    pairs: int
    conflicts: int


class Question(Struct, frozen=True):
    """The flight lies on this block, but it is not clear how."""

    block: int
    choices: tuple[Choice, ...]


class FlightRecord(Struct, kw_only=True):
    key: str
    """The aircraft's id for the flight."""
    name: str
    number: int
    """The order of arrival, and the id of the block that the flight has to itself until it is laid on another."""
    block: int
    time_s: float
    """Of its first frame, or of its arrival until one is known."""
    summary: Summary | None = None
    over: bool = False
    """It has finished, or another flight has begun."""
    placing: Placing | None = None
    laid: int = 0
    """Grows with each flight laid, and so orders a block's flights; 0 for its first."""
    question: Question | None = None
    settled: bool = False
    """Its block and its trees' identities were decided with the whole flight in hand."""
    apart: bool = False
    """The grower said that it is of no other block."""


class BlockRecord(Struct, kw_only=True):
    id: int
    name: str | None = None
    corner: Corner | None = None
    """This and the name are the aircraft's until the grower chooses."""
    row_names: dict[int, str] = {}
    fixed_numbers: dict[int, Number] = {}
    """By tree id, once the grower has said that the map shows the whole block."""
    pests: PestReport = PestReport()


class BlockTree(Tree, frozen=True, kw_only=True):
    """A tree as the block knows it: its lasting id, place and number, with the state of its latest sighting."""

    flight: str
    sighting: int
    newly_suspect: bool = False
    """It showed no symptoms on the visit before."""
    spot_check: bool = False
    verdict: Verdict | None = None
    inspected: bool = False
    """The verdict is from this visit, not an earlier one."""

    @property
    def number(self) -> Number | None:
        return (self.row, self.tree) if self.row and self.tree else None
