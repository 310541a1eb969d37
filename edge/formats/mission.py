"""QGroundControl's .plan, written as simple items alone, so that no ground station lays the lanes out anew."""

import msgspec
from msgspec import Struct

# MAVLink's numbers. Loading its dialect for these would slow every export.
WAYPOINT, RETURN_TO_LAUNCH, TAKEOFF, CHANGE_SPEED = 16, 20, 22, 178
FRAME_MISSION, FRAME_ABOVE_HOME = 2, 3
GENERIC_AUTOPILOT, HEXAROTOR = 0, 13
GROUND_SPEED, SAME_THROTTLE = 1, -1
RELATIVE_ALTITUDE = 1  # QGroundControl's own number.

Place = tuple[float, float]
"""(lat, lon)"""


class Waypoint(Struct, frozen=True):
    place: Place
    hold_s: float = 0.0


class Sortie(Struct, frozen=True):
    """One battery's flying, all at one height above take-off. The last waypoint is over home."""

    home: Place
    height_m: float
    speed_m_s: float
    """One for the whole sortie: RosettaDrone gives a DJI mission the last speed that a plan names."""
    waypoints: tuple[Waypoint, ...]
    duration_s: float
    """From take-off to landing."""


def plan_bytes(sortie: Sortie) -> bytes:
    items = [
        _at_height(TAKEOFF, sortie.home, sortie.height_m, 0),
        _item(CHANGE_SPEED, FRAME_MISSION, [GROUND_SPEED, sortie.speed_m_s, SAME_THROTTLE, 0, 0, 0, 0]),
        *(_at_height(WAYPOINT, waypoint.place, sortie.height_m, waypoint.hold_s) for waypoint in sortie.waypoints),
        _item(RETURN_TO_LAUNCH, FRAME_MISSION, [0] * 7),
    ]
    plan = {
        "fileType": "Plan",
        "version": 1,
        "groundStation": "Grovewatch",
        "mission": {
            "version": 2,
            "firmwareType": GENERIC_AUTOPILOT,
            "vehicleType": HEXAROTOR,
            "globalPlanAltitudeMode": RELATIVE_ALTITUDE,
            "cruiseSpeed": sortie.speed_m_s,
            "hoverSpeed": sortie.speed_m_s,
            "plannedHomePosition": [*sortie.home, 0],
            "items": [item | {"doJumpId": number} for number, item in enumerate(items, 1)],
        },
        "geoFence": {"version": 2, "circles": [], "polygons": []},
        "rallyPoints": {"version": 2, "points": []},
    }
    return msgspec.json.format(msgspec.json.encode(plan), indent=2)


def _item(command: int, frame: int, params: list[float | None]) -> dict[str, object]:
    return {"type": "SimpleItem", "command": command, "frame": frame, "params": params, "autoContinue": True}


def _at_height(command: int, place: Place, height_m: float, hold_s: float) -> dict[str, object]:
    """A null yaw leaves the heading to the aircraft."""
    item = _item(command, FRAME_ABOVE_HOME, [hold_s, 0, 0, None, *place, height_m])
    return item | {"Altitude": height_m, "AltitudeMode": RELATIVE_ALTITUDE, "AMSLAltAboveTerrain": None}
