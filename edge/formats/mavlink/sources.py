"""Which of the sources on a link is the aircraft."""

from enum import IntEnum

from pymavlink.dialects.v20 import ardupilotmega as mavlink

from edge.formats.mavlink.packets import Source

# These can send a position or an attitude, which is their own and not the aircraft's.
BYSTANDERS = {
    mavlink.MAV_TYPE_ANTENNA_TRACKER,
    mavlink.MAV_TYPE_GCS,
    mavlink.MAV_TYPE_GIMBAL,
    mavlink.MAV_TYPE_ADSB,
    mavlink.MAV_TYPE_CAMERA,
}
NOT_AIRCRAFT = {mavlink.MAV_TYPE_ONBOARD_CONTROLLER, mavlink.MAV_TYPE_GROUND_ROVER}


class Standing(IntEnum):
    """How likely a source is to speak for the aircraft, by the heartbeats so far."""

    BYSTANDER = 0
    UNKNOWN = 1
    ABOARD = 2
    """It has no heartbeat, but its system has an autopilot's: dji2mav's data comes so."""
    AUTOPILOT = 3


class Sources:
    def __init__(self) -> None:
        self._heard: dict[Source, Standing] = {}
        self._autopilots: dict[int, Source] = {}

    def hear(self, source: Source, kind: int, autopilot: int) -> None:
        """Take a heartbeat's `type` and `autopilot`."""
        if kind in BYSTANDERS:
            self._heard[source] = Standing.BYSTANDER
        elif kind in NOT_AIRCRAFT or autopilot == mavlink.MAV_AUTOPILOT_INVALID:
            self._heard[source] = Standing.UNKNOWN
        else:
            self._heard[source] = Standing.AUTOPILOT
            self._autopilots.setdefault(source[0], source)

    def standing(self, source: Source) -> Standing:
        return self._heard.get(source, Standing.ABOARD if source[0] in self._autopilots else Standing.UNKNOWN)

    def aircraft(self) -> list[int]:
        """The systems that have an autopilot."""
        return list(self._autopilots)

    def autopilot(self, system: int | None) -> Source | None:
        """That system's, or with None the first that was heard."""
        return next(iter(self._autopilots.values()), None) if system is None else self._autopilots.get(system)
