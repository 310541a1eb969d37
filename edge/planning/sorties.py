"""Sharing a route out among batteries. Points are complex, east + north·j, in metres."""

from collections import deque
from collections.abc import Iterable, Sequence

from msgspec import Struct
from msgspec.structs import replace

from edge.errors import InputError
from edge.formats.mission import Place, Sortie, Waypoint
from edge.pipeline.ground_grid import Grid
from edge.planning.limits import LEAST_STEP_M, MAX_WAYPOINTS, RESERVE, STOP_S, Limits

MAX_SORTIES = 200  # More than a week of flying.
LEAST_CUT_M = 20.0
"""A lane too long for one battery is halved, but not into pieces shorter than a frame."""


class Leg(Struct, frozen=True):
    """A lane, or with both ends alike a place to hover."""

    start: complex
    end: complex
    hold_s: float = 0.0


class _Stop(Struct, frozen=True):
    point: complex
    hold_s: float
    elapsed_s: float
    """On leaving it."""


def fits_one_battery(legs: Sequence[Leg], home: complex, speed_m_s: float, limits: Limits) -> bool:
    _one_battery(waiting := deque(legs), home, speed_m_s, limits)
    return not waiting


def split_into_sorties(
    legs: Iterable[Leg], home: complex, speed_m_s: float, grid: Grid, limits: Limits, source: object
) -> list[Sortie]:
    """Fly the legs in order, and go home whenever the next one would eat into the reserve."""
    waiting, sorties = deque(legs), []
    while waiting:
        stops = _one_battery(waiting, home, speed_m_s, limits)
        if len(stops) > 1:
            sorties.append(_sortie(stops, speed_m_s, grid, limits))
        elif abs((leg := waiting.popleft()).end - leg.start) >= 2 * LEAST_CUT_M:
            middle = (leg.start + leg.end) / 2
            waiting.extendleft((replace(leg, start=middle), replace(leg, end=middle)))
        else:
            place = f"a place {abs(leg.end - home):.0f} m from take-off"
            cause = f"at {speed_m_s:g} m/s, {place} is out of reach with {RESERVE:.0%} in reserve"
            raise InputError(source, cause, "take off nearer, or plan a smaller part at a time")
        if len(sorties) > MAX_SORTIES:
            raise InputError(source, f"it needs more than {MAX_SORTIES} batteries", "plan one block at a time")
    return sorties


def _one_battery(waiting: deque[Leg], home: complex, speed_m_s: float, limits: Limits) -> list[_Stop]:
    """Take as many legs as fit. The first stop is the top of the climb, and the last is over home again."""
    stops = whole = [_Stop(home, 0.0, 0.0)]
    while waiting:
        leg = waiting[0]
        further = _go(_go(stops, leg.start, speed_m_s), leg.end, speed_m_s, leg.hold_s)
        back = _go(further, home, speed_m_s)
        if back[-1].elapsed_s > limits.flying_s or len(back) - 1 > MAX_WAYPOINTS:
            break
        stops, whole = further, back
        waiting.popleft()
    return whole


def _go(stops: list[_Stop], point: complex, speed_m_s: float, hold_s: float = 0.0) -> list[_Stop]:
    last = stops[-1]
    distance_m = abs(point - last.point)
    if distance_m < LEAST_STEP_M and len(stops) > 1:
        return [*stops[:-1], replace(last, hold_s=last.hold_s + hold_s, elapsed_s=last.elapsed_s + hold_s)]
    return [*stops, _Stop(point, hold_s, last.elapsed_s + distance_m / speed_m_s + STOP_S + hold_s)]


def _sortie(stops: list[_Stop], speed_m_s: float, grid: Grid, limits: Limits) -> Sortie:
    def place(stop: _Stop) -> Place:
        lat, lon = grid.to_degrees(stop.point.real, stop.point.imag)
        return round(lat, 8), round(lon, 8)

    waypoints = tuple(Waypoint(place(stop), stop.hold_s) for stop in stops[1:])
    return Sortie(place(stops[0]), limits.height_m, speed_m_s, waypoints, stops[-1].elapsed_s + limits.up_and_down_s)
