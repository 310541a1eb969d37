"""The rig's autopilot: a log's samples, sent as if they were happening now."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np
from msgspec.structs import replace

from edge.records.telemetry import Attitude, Position, Sample
from sim.autopilot import Autopilot, Dialect
from sim.rig.faults import Fault, active
from sim.rig.timeline import Step, Timeline

HOLD_STEP_S = 0.1
NO_FIX_S = 1.0
"""After a reboot, the position reads 0, 0 for this long."""
MEAN_DELAY_S = 0.12
"""Single messages then take 0.4 s and more, as in real logs."""
GARBLED_SHARE = 0.05


def held(samples: Sequence[Sample], wait_s: float, linger_s: float) -> list[Sample]:
    """The samples, with the aircraft standing still for a while before them and after them."""

    def standing(nearest_first: Sequence[Sample], offsets_s: Sequence[float]) -> list[Sample]:
        poses = [next((s for s in nearest_first if isinstance(s, kind)), None) for kind in (Attitude, Position)]
        return [replace(pose, time_s=nearest_first[0].time_s + at_s) for at_s in offsets_s for pose in poses if pose]

    before = standing(samples, np.arange(-wait_s, 0, HOLD_STEP_S).tolist())
    return [*before, *samples, *standing(samples[::-1], np.arange(HOLD_STEP_S, linger_s, HOLD_STEP_S).tolist())]


def telemetry_steps(
    samples: Sequence[Sample],
    dialect: Dialect,
    faults: Sequence[Fault],
    timeline: Timeline,
    send: Callable[[bytes], None],
) -> Iterator[Step]:
    """The autopilot's clock runs with the wall's, so at a higher speed the aircraft seems to fly faster."""
    autopilot, random = Autopilot(dialect, timeline.wall_start_s), np.random.default_rng(0)
    last_fix: Position | None = None
    rebooting: Fault | None = None
    no_fix_until_s = due_s = timeline.first_s - 1
    for sample in samples:
        now_s = sample.time_s - timeline.log_start_s
        if reboot := active(faults, "autopilot-reboot", now_s):
            rebooting = reboot
            continue
        if rebooting:
            autopilot.reboot(timeline.wall_s(rebooting.end_s))
            no_fix_until_s, rebooting = rebooting.end_s + NO_FIX_S, None
        if isinstance(sample, Position):
            if last_fix and active(faults, "frozen-gnss", now_s):
                sample = replace(sample, lat=last_fix.lat, lon=last_fix.lon)
            last_fix = sample
            if now_s < no_fix_until_s:
                sample = replace(sample, lat=0.0, lon=0.0)
        packets = autopilot.packets(replace(sample, time_s=timeline.wall_s(now_s)))
        if active(faults, "telemetry-loss", now_s):
            continue
        due_s = max(
            due_s, now_s + (random.exponential(MEAN_DELAY_S) if active(faults, "telemetry-delay", now_s) else 0)
        )
        for packet in packets:
            garbled = active(faults, "telemetry-noise", now_s) and random.random() < GARBLED_SHARE
            yield due_s, partial(send, _garble(packet, random) if garbled else packet)


def _garble(packet: bytes, random: np.random.Generator) -> bytes:
    damaged = bytearray(packet)
    damaged[random.integers(len(packet))] ^= int(random.integers(1, 256))
    return bytes(damaged)
