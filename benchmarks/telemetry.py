"""Reading logs beside pymavlink's own reader, the cost of a live link, and planning."""

import tempfile
from pathlib import Path

from pymavlink import mavutil

from benchmarks.timing import best_of, report, side_by_side
from edge.drivers.telemetry.conversation import Conversation
from edge.formats.settings import CameraSettings
from edge.formats.telemetry_log import read_log
from edge.planning.block import Pattern, plan_block
from edge.planning.limits import Limits
from edge.records.telemetry import Attitude, Position, Sample
from sim.autopilot import tlog_records

START_S = 1.8e9
REAL_LOGS = Path(__file__).parents[2] / "shared" / "data" / "telemetry"


def made_records(minutes: int) -> list[bytes]:
    """Positions at 5 Hz and attitudes at 10 Hz, as `fly` asks for them."""
    samples: list[Sample] = []
    for step in range(minutes * 600):
        samples.append(Attitude(START_S + step / 10, 0.01, -0.02, 1.5))
        if step % 2:
            samples.append(Position(START_S + step / 10, 23.5 + step * 2e-6, 114.47, 50))
    return list(tlog_records(samples, START_S, mean_delay_s=0.05, seed=0))


def read_with_pymavlink(path: Path) -> list[object]:
    """Its quickest way: the indexed readers, which decode only the kinds asked for."""
    log = mavutil.mavlink_connection(str(path), dialect="ardupilotmega")
    kinds = ["GPS", "ATT"] if path.suffix == ".bin" else ["GLOBAL_POSITION_INT", "ATTITUDE", "GPS_RAW_INT"]
    messages = list(iter(lambda: log.recv_match(type=kinds), None))
    log.close()
    return messages


def reading(path: Path) -> None:
    best_s = side_by_side({"ours": lambda: read_log(path), "theirs": lambda: read_with_pymavlink(path)})
    report(f"{path.name}, {path.stat().st_size / 1e6:.1f} MB: ms to read", best_s["ours"] * 1e3)
    report("  times as fast as pymavlink", best_s["theirs"] / best_s["ours"])


def listening() -> None:
    timed = [(int.from_bytes(record[:8]) / 1e6, record[8:]) for record in made_records(1)]

    def minute() -> None:
        conversation = Conversation(None)
        for now_s, packet in timed:
            conversation.hear(packet, now_s)
            conversation.speak(now_s)

    report("A live link, without its port: % of one core", 100 * best_of(minute) / 60)


def planning(outline: Path, side_deg: float) -> None:
    corners = [(0, 0), (0, side_deg), (side_deg, side_deg), (side_deg, 0)]
    outline.write_text("lat,lon\n" + "".join(f"{23.5 + lat},{114.47 + lon}\n" for lat, lon in corners))
    request = (outline, CameraSettings(), Pattern(), Limits())
    report(
        f"A block of {plan_block(*request)[0].area_ha:.1f} ha: ms to plan", 1e3 * best_of(lambda: plan_block(*request))
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for minutes in (6, 60):
            (path := Path(folder, f"{minutes}-minutes.tlog")).write_bytes(b"".join(made_records(minutes)))
            reading(path)
        for path in sorted([*REAL_LOGS.glob("*.tlog"), *REAL_LOGS.glob("*.bin")]):
            reading(path)
        listening()
        for side_deg in (0.001, 0.0032):
            planning(Path(folder, "block.csv"), side_deg)


if __name__ == "__main__":
    main()
