"""What the aircraft says of its own state, once a second. None means not known."""

from typing import Literal

from msgspec import Struct


class Health(Struct, frozen=True, kw_only=True):
    time_s: float
    phase: Literal["waiting", "flying", "catching up"] = "waiting"
    camera_ok: bool = False
    frames_per_s: float | None = None
    telemetry_ok: bool = False
    positions_per_s: float | None = None
    attitudes_per_s: float | None = None
    disk_free_gb: float | None = None
    recording: bool = False
    temperature_c: float | None = None
    backlog: int = 0
    """Frames recorded and not yet scored."""
    frames_recorded: int = 0
    frames_skipped: int = 0
    """Both count this flight's. Skipped frames are recorded, and scored after landing."""
    light: float | None = None
    """The latest frame's light over the survey's clear-sky light."""
    faults: tuple[str, ...] = ()
    """What is wrong now, each in a few words for the crew."""
