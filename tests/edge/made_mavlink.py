"""MAVLink made and read by pymavlink itself, so that our framing is never checked against our own."""

import struct

from hypothesis import strategies as st
from pymavlink.dialects.v20 import ardupilotmega as mavlink

START_S = 1_800_000_000.0
LAT, LON = -23.5, -47.25
DEGREES_PER_M = 1 / 111_000


class Speaker:
    """One component on a link. Each method gives a packet."""

    def __init__(self, system=1, component=1, *, old=False):
        self.link, self.old = mavlink.MAVLink(None, system, component), old

    def pack(self, name, *fields):
        return bytes(getattr(self.link, f"{name}_encode")(*fields).pack(self.link, force_mavlink1=self.old))

    def heartbeat(self, kind=mavlink.MAV_TYPE_HEXAROTOR, autopilot=mavlink.MAV_AUTOPILOT_ARDUPILOTMEGA):
        return self.pack("heartbeat", kind, autopilot, 0, 0, mavlink.MAV_STATE_ACTIVE)

    def position(self, boot_ms, north_m=0.0, height_m=50.0, speed_m_s=0.0, *, place=None, units_per_m=1e3, home_m=650):
        lat, lon = place or (LAT + north_m * DEGREES_PER_M, LON)
        numbers = (lat * 1e7, lon * 1e7, (home_m + height_m) * 1e3, height_m * units_per_m, speed_m_s * 100, 0, 0, 0)
        return self.pack("global_position_int", boot_ms, *map(round, numbers))

    def attitude(self, boot_ms, roll=0.125, pitch=-0.25, yaw=1.5):
        return self.pack("attitude", boot_ms, roll, pitch, yaw, 0, 0, 0)

    def receiver(self, fix_type, h_acc_mm=0):
        return self.pack("gps_raw_int", 0, fix_type, 1, 1, 0, 90, 130, 0, 0, 14, 0, h_acc_mm)

    def gimbal(self, boot_ms, quaternion, flags, delta_yaw=0.0, failures=0):
        return self.pack(
            "gimbal_device_attitude_status", 0, 0, boot_ms, flags, quaternion, 0, 0, 0, failures, delta_yaw
        )


def cruise(seconds, speaker=None, hz=10, from_s=0.0, boot_s=100.0):
    """(seconds since START_S, packet) for an aircraft that flies north at 2 m/s."""
    speaker, timed = speaker or Speaker(), []
    for step in range(round(seconds * hz)):
        now_s, boot_ms = from_s + step / hz, round(1000 * (boot_s + step / hz))
        packets = [speaker.heartbeat()] if step % hz == 0 else []
        packets += [speaker.position(boot_ms, 2 * now_s, speed_m_s=2), speaker.attitude(boot_ms)]
        timed += [(now_s, packet) for packet in packets]
    return timed


def tlog(timed):
    return b"".join(struct.pack(">Q", round((START_S + at_s) * 1e6)) + packet for at_s, packet in timed)


def decode(data):
    """Raises on anything that is not whole, good packets."""
    return mavlink.MAVLink(None).parse_buffer(data) or []


def of_kind(samples, kind):
    return [sample for sample in samples if isinstance(sample, kind)]


def assert_harmless(messages):
    """Heartbeats, rate requests and status text, and nothing else."""
    assert {message.get_type() for message in messages} <= {
        *("HEARTBEAT", "TIMESYNC", "REQUEST_DATA_STREAM", "COMMAND_LONG", "STATUSTEXT")
    }
    assert {message.command for message in messages if message.get_type() == "COMMAND_LONG"} <= {511}


@st.composite
def damaged(draw, content):
    """With a few stretches overwritten, cut out or put in."""
    data = bytearray(content)
    for _ in range(draw(st.integers(1, 6))):
        at = draw(st.integers(0, len(data)))
        data[at : at + draw(st.integers(0, 12))] = draw(st.binary(max_size=12))
    return bytes(data)


@st.composite
def nonsense(draw):
    """A packet that we read, with a good checksum and any payload."""
    message = mavlink.mavlink_map[draw(st.sampled_from([0, 2, 24, 30, 33, 285]))]
    payload = draw(st.binary(min_size=1, max_size=60) | st.binary(min_size=28, max_size=60))
    system, component = draw(st.sampled_from([(1, 1), (1, 1), (1, 200), (1, 154), (2, 1)]))
    body = struct.pack("<BBBBBBHB", len(payload), 0, 0, 0, system, component, message.id, 0) + payload
    return b"\xfd" + body + struct.pack("<H", mavlink.x25crc(body + bytes([message.crc_extra])).crc)
