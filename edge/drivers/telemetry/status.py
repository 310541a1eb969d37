"""How the telemetry is doing, for health and for the check before take-off."""

from msgspec import Struct

LEAST_POSITION_HZ = 1.5
LEAST_ATTITUDE_HZ = 1.5
"""ArduPilot's usual 2 Hz passes. Any slower, the aircraft flies over a metre, or turns, between samples."""


class TelemetryStatus(Struct, frozen=True, kw_only=True):
    connected: bool = False
    """The port is open."""
    heard: bool = False
    """The aircraft has spoken within the last few seconds."""
    position_hz: float = 0.0
    attitude_hz: float = 0.0
    gimbal_hz: float = 0.0
    fix: bool = False
    frozen: bool = False
    """Positions are being withheld, because they stand still while the aircraft moves."""
    height_m: float | None = None
    """Above take-off, even while the position is frozen."""
    accuracy_m: float | None = None
    rtk: bool = False
    satellites: int | None = None
    reboots: int = 0
    utc_offset_s: float | None = None
    """The aircraft's UTC less our clock, if it sends a believable one."""
    flooded: bool = False
    """More is arriving than any autopilot sends, and some is being dropped."""
    crowded: bool = False
    """Another aircraft speaks on the link, and the address does not say which is ours."""
    error: str | None = None
    """Why the port last failed, until something arrives again."""

    @property
    def ok(self) -> bool:
        return not self.faults

    @property
    def faults(self) -> tuple[str, ...]:
        """Each with its remedy. The words stay the same while a fault lasts, so that it is logged once."""
        if not self.heard:
            if self.error:
                return (f"No telemetry: {self.error}; check the cable, the address and the autopilot's power",)
            return ("No telemetry: no aircraft is heard; check the autopilot's power, the address and the baud rate",)
        raise_it = "raise the autopilot's stream rates"
        checks = {
            "No GNSS fix; wait under open sky": not self.fix,
            "GNSS is frozen; frames are placed by their images until it moves": self.frozen,
            f"Positions are too slow; {raise_it}": self.fix and self.position_hz < LEAST_POSITION_HZ,
            f"Attitudes are too slow; {raise_it}": self.attitude_hz < LEAST_ATTITUDE_HZ,
            "Telemetry is flooded; look for a loop between MAVLink routers": self.flooded,
            "Two aircraft are heard; add ours to the address, like ?system=1": self.crowded,
        }
        return tuple(fault for fault, present in checks.items() if present)
