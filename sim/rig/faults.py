"""What the rig can be asked to break. Times are seconds from the start of the flight's log, at any speed."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from edge.errors import InputError

USUAL_DURATION_S = {
    "camera-stall": 10.0,
    "camera-backlog": 10.0,
    "camera-unplugged": 10.0,
    "corrupt-frame": 0.0,
    "slow-files": math.inf,
    "telemetry-loss": 20.0,
    "telemetry-delay": math.inf,
    "telemetry-noise": math.inf,
    "autopilot-reboot": 5.0,
    "frozen-gnss": 10.0,
}
"""Every fault, and how long it lasts unless told. docs/simulator.md says what each does."""


@dataclass(frozen=True)
class Fault:
    kind: str
    start_s: float
    end_s: float


def parse_fault(text: str) -> Fault:
    """From KIND, KIND@START or KIND@START+DURATION."""
    kind, _, when = text.strip().lower().partition("@")
    if kind not in USUAL_DURATION_S:
        raise InputError(f"--fault {text}", "there is no such fault", f"choose from {', '.join(USUAL_DURATION_S)}")
    start, _, duration = when.partition("+")
    misread = InputError(f"--fault {text}", "its times are not seconds from 0 up", f"write it like {kind}@40+10")
    try:
        start_s, duration_s = float(start or 0), float(duration or USUAL_DURATION_S[kind])
    except ValueError as error:
        raise misread from error
    if not (0 <= start_s < math.inf and duration_s >= 0):
        raise misread
    return Fault(kind, start_s, start_s + duration_s)


def active(faults: Iterable[Fault], kind: str, time_s: float) -> Fault | None:
    return next((fault for fault in faults if fault.kind == kind and fault.start_s <= time_s < fault.end_s), None)
