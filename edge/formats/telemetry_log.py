"""A recorded flight's telemetry, from a tlog or a DataFlash log. The content says which, not the name."""

from datetime import UTC, datetime
from pathlib import Path

from edge.errors import InputError
from edge.formats.tlog import GIVE_A_LOG, read_tlog
from edge.records.telemetry import Attitude, GimbalAttitude, Position, Sample

MAX_BYTES = 512 << 20  # Ten hours of a busy link take 250 MB.
DATAFLASH_START = b"\xa3\x95\x80"


def read_log(path: Path) -> list[Sample]:
    """The aircraft's samples, in time order. A log with no usable position is refused."""
    return _read(path)[0]


def describe_log(path: Path) -> dict[str, object]:
    samples, facts = _read(path)
    positions = [sample for sample in samples if isinstance(sample, Position)]
    first, last = positions[0], positions[-1]
    return {
        "positions": len(positions),
        "max_height_m": max(position.height_m for position in positions),
        "start": datetime.fromtimestamp(first.time_s, UTC).isoformat(timespec="seconds"),
        "duration_s": round(last.time_s - first.time_s, 1),
        "lat": first.lat,
        "lon": first.lon,
        "rtk_positions": sum(position.rtk for position in positions),
        "attitudes": sum(isinstance(sample, Attitude) for sample in samples),
        "gimbal_attitudes": sum(isinstance(sample, GimbalAttitude) for sample in samples),
        **facts,
    }


def _read(path: Path) -> tuple[list[Sample], dict[str, object]]:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(path, f"it is larger than {MAX_BYTES >> 20} MB", "give the log of one flight")
    if not path.is_file():
        raise InputError(path, "it is not a file", GIVE_A_LOG)
    with path.open("rb") as file:
        is_dataflash = file.read(len(DATAFLASH_START)) == DATAFLASH_START
    if is_dataflash:
        from edge.formats.dataflash import read_dataflash  # Brings in much of pymavlink, which a tlog does not need.

        samples, facts = read_dataflash(path)
    else:
        samples, facts = read_tlog(path)
    if not any(isinstance(sample, Position) for sample in samples):
        raise InputError(path, "it holds no position with a GNSS fix", "give the log of a flight that had a fix")
    return samples, {"format": "DataFlash" if is_dataflash else "tlog", **facts}
