"""Streams that we did not make: MAVSDK's, and those of real autopilots."""

import math
import time
from contextlib import closing
from itertools import groupby

import pytest
from msgspec.structs import astuple

from edge.drivers.telemetry.live import LiveTelemetry
from edge.formats.mavlink.packets import Framer
from edge.formats.telemetry_log import read_log
from edge.formats.tlog import stamp
from edge.records.telemetry import Attitude, Position
from sim.autopilot import tlog_records
from tests.edge.drivers.telemetry.peers import UdpIn, free_udp_port, wait_for
from tests.edge.made_mavlink import assert_harmless, decode, of_kind


def test_it_takes_its_pose_from_mavsdk_which_takes_it_for_a_companion():
    mavsdk = pytest.importorskip("mavsdk")
    from mavsdk.plugins import telemetry_server as told

    port, samples = free_udp_port(), []
    configuration = mavsdk.Configuration.create_with_component_type(mavsdk.ComponentType.AUTOPILOT)
    with closing(LiveTelemetry(f"udpin:127.0.0.1:{port}", time.time)) as live, mavsdk.Mavsdk(configuration) as peer:
        wait_for(lambda: live.status().connected)
        peer.add_any_connection(f"udpout://127.0.0.1:{port}")
        server = told.TelemetryServer(peer.server_component())

        def publish():
            server.publish_position(told.Position(-23.5, -47.25, 750, 50), told.VelocityNed(0, 0, 0), told.Heading(90))
            server.publish_attitude(told.EulerAngle(2, -3, 90), told.AngularVelocityBody(0, 0, 0))
            samples.extend(live.poll())
            return (
                live.status().ok and peer.system_count() and of_kind(samples, Position) and of_kind(samples, Attitude)
            )

        wait_for(publish)
        assert 191 in peer.get_systems()[0].component_ids()
    position, attitude = of_kind(samples, Position)[-1], of_kind(samples, Attitude)[-1]
    assert (position.lat, position.lon, position.height_m) == pytest.approx((-23.5, -47.25, 50), abs=2e-7)
    assert [math.degrees(angle) for angle in astuple(attitude)[1:]] == pytest.approx([2, -3, 90], abs=1e-4)


@pytest.mark.realdata
@pytest.mark.parametrize(
    ("name", "system"),
    [
        ("quad_auto_2014.tlog", 1),
        ("quad_reboot_nofix_2015.tlog", 1),
        ("plane_sysid2_mixed_v1v2.tlog", 2),
        ("sub_multicomponent_2023.tlog", 1),
        ("copter32_dataflash_2014.bin", 1),
    ],
)
def test_a_real_log_played_as_a_stream_gives_every_pose_in_it(shared, tmp_path, name, system):
    """A second of the log goes in each datagram, on the log's clock. DataFlash is no stream, and is encoded first."""
    path = shared / "data" / "telemetry" / name
    logged = read_log(path)
    content = path.read_bytes() if path.suffix == ".tlog" else b"".join(tlog_records(logged, logged[0].time_s, 0, 0))
    packets = Framer(8).feed(content, last=True)
    now_s, sent, recorded = 0, bytearray(), bytearray()
    with closing(UdpIn(tmp_path)) as peer, closing(LiveTelemetry(peer.address, lambda: now_s)) as live:
        wait_for(lambda: live.status().connected)
        peer.plug()
        for second, group in groupby(packets, lambda packet: int.from_bytes(packet[3][:8]) // 10**6):
            now_s, batch = second, list(group)
            sent += peer.exchange(b"".join(record[8:] for *_, record in batch))
            if ours := [record[8:] for _, source, _, record in batch if source[0] == system]:
                last = stamp(second)[0] + ours[-1]
                wait_for(lambda last=last: recorded.extend(live.records()) or last in recorded[-50_000:], pause_s=1e-3)
        streamed = live.poll()
    for kind in (Position, Attitude):
        for found, expected in zip(of_kind(streamed, kind), of_kind(logged, kind), strict=True):
            assert astuple(found)[1:4] == pytest.approx(astuple(expected)[1:4], rel=1e-7, abs=1e-7)
    assert {message.get_type() for message in decode(sent)} >= {"HEARTBEAT", "COMMAND_LONG"}
    assert_harmless(decode(sent))
    (tmp_path / "recorded.tlog").write_bytes(recorded)
    assert read_log(tmp_path / "recorded.tlog") == sorted(streamed, key=lambda sample: sample.time_s)
