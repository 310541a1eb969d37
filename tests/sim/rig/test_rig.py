"""The rig, judged by a plain MAVLink parser and by the files that it leaves."""

import os
import select
import socket
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import replace
from datetime import UTC

import numpy as np
import pytest
from pymavlink.dialects.v20 import ardupilotmega as mavlink

from edge.errors import InputError
from edge.formats.cubert import find_shots, shot_time
from edge.formats.envi import read_cube
from edge.formats.flight import read_flight
from edge.formats.telemetry_log import read_log
from sim.autopilot import at_dialect_rate
from sim.flight import SimulatedFlight
from sim.folder import simulate
from sim.rig.exports import Exports, cue_shots
from sim.rig.faults import parse_fault
from sim.rig.player import Rig
from sim.rig.telemetry import held, telemetry_steps
from sim.rig.timeline import Timeline
from sim.rig.wire import open_wire
from tests.flights import SMALL_EXACT

DEADLINE_S = 60


def parse(data):
    parser = mavlink.MAVLink(None)
    parser.robust_parsing = True
    return parser.parse_buffer(data) or []


def free_port(kind):
    with socket.socket(type=kind) as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@pytest.fixture(scope="module")
def samples():
    return SimulatedFlight(SMALL_EXACT).samples()[:600]


def stream(samples, *faults, dialect="ardupilot", speed=1.0):
    """(seconds into the log, message) for each packet."""
    sent, timeline = [], Timeline(samples[0].time_s, 0.0, 1.8e9, speed)
    steps = telemetry_steps(
        at_dialect_rate(samples, dialect), dialect, [*map(parse_fault, faults)], timeline, sent.append
    )
    times = [due_s for due_s, act in steps if act() is None]
    return [(due_s, message) for due_s, packet in zip(times, sent, strict=True) for message in parse(packet)]


def positions(messages):
    return [(due_s, message) for due_s, message in messages if message.get_type() == "GLOBAL_POSITION_INT"]


def test_rosettadrone_has_no_clock_and_no_sea_level(samples):
    messages = stream(samples, dialect="rosettadrone")
    assert {(m.time_boot_ms, m.alt - m.relative_alt) for _, m in positions(messages)} == {(0, 0)}
    assert "SYSTEM_TIME" not in {m.get_type() for _, m in messages}


def test_dji2mav_speaks_version_1_at_50_hz_with_its_own_scale_and_components(samples):
    messages = stream(samples, dialect="dji2mav")
    sources = {(m.get_type(), m.get_srcComponent(), m.get_msgbuf()[0]) for _, m in messages}
    assert sources == {("HEARTBEAT", 0, 0xFE), ("ATTITUDE", 200, 0xFE), ("GLOBAL_POSITION_INT", 200, 0xFE)}
    assert len(positions(messages)) == pytest.approx(50 * 40, abs=15)
    assert positions(messages)[-1][1].relative_alt == pytest.approx(50e7, rel=0.02)


def test_at_a_higher_speed_the_autopilots_clock_keeps_with_the_wall(samples):
    (first_s, first), *_, (last_s, last) = positions(stream(samples, speed=4.0))
    assert last.time_boot_ms - first.time_boot_ms == pytest.approx(250 * (last_s - first_s), abs=2)


def test_telemetry_is_lost_and_comes_back(samples):
    times = np.array([due_s for due_s, _ in stream(samples, "telemetry-loss@10")])
    assert (times[np.diff(times).argmax()], np.diff(times).max()) == pytest.approx((10, 20), abs=0.21)


def test_a_reboot_restarts_the_clock_and_loses_the_fix(samples):
    after = [m for due_s, m in positions(stream(samples, "autopilot-reboot@20+3")) if due_s > 20.1]
    assert after[0].time_boot_ms < 300 and (after[0].lat, after[0].lon) == (0, 0) and after[-1].lat != 0


def test_frozen_gnss_holds_the_place_and_not_the_height(samples):
    frozen = [m for due_s, m in positions(stream(samples, "frozen-gnss@15+15")) if 15.1 < due_s < 29.9]
    assert len({(m.lat, m.lon) for m in frozen}) == 1 and len({m.relative_alt for m in frozen}) > 20


def test_delay_is_uneven_and_noise_spoils_some_packets(samples):
    clean, late = ([due_s for due_s, _ in stream(samples, *faults)] for faults in ((), ("telemetry-delay",)))
    assert late == sorted(late) and np.ptp(np.subtract(late, clean)) > 0.4
    whole = sum(m.get_type() != "BAD_DATA" for _, m in stream(samples, "telemetry-noise"))
    assert 0.9 < whole / len(clean) < 0.98


def test_the_aircraft_stands_still_before_and_after(samples):
    longer = held(samples, 3.0, 5.0)
    assert (longer[0].time_s, longer[-1].time_s) == pytest.approx(
        (samples[0].time_s - 3, samples[-1].time_s + 5), abs=0.11
    )
    assert longer[-1].lat == samples[-2].lat


def exporting(flight, folder, *faults):
    """The camera's side, and its steps over the first 30 s."""
    read = read_flight(flight)
    log = read_log(read.telemetry)
    cues = [cue for cue in cue_shots(read, log) if cue.at_s < 30]
    exports = Exports(folder, cues, [*map(parse_fault, faults)])
    return exports, cues, exports.steps(Timeline(log[0].time_s, 0.0, 1.8e9, 2.0))


def test_slow_files_are_half_written_in_any_order_and_end_whole(exact_flight, tmp_path):
    _, cues, steps = exporting(exact_flight, tmp_path, "slow-files")
    first_of_shot, sizes = {}, set()
    for _, act in steps:
        act()
        for path in tmp_path.iterdir():
            first_of_shot.setdefault(path.stem, path.suffix)
            sizes.add(path.stat().st_size / (exact_flight / "frames" / path.name).stat().st_size)
    assert set(first_of_shot.values()) == {".cue", ".hdr", ".jpg"} and 0.5 in sizes and len(first_of_shot) == len(cues)
    assert all(path.read_bytes() == (exact_flight / "frames" / path.name).read_bytes() for path in tmp_path.iterdir())


def test_camera_faults_lose_hold_or_spoil_their_shots(exact_flight, tmp_path):
    faults = ("camera-stall@10+4", "camera-unplugged@14+4", "corrupt-frame@18", "camera-backlog@22+6")
    folder, absent = tmp_path / "exports", []
    exports, cues, steps = exporting(exact_flight, folder, *faults)
    for due_s, act in steps:
        act()
        absent += [] if folder.exists() else [due_s]
    assert absent == [14] and not [due_s for due_s, _ in steps if 22 <= due_s < 28]
    corrupt = next(cue.timed.shot for cue in cues if cue.at_s >= 18)
    assert (folder / corrupt.data.name).stat().st_size < corrupt.data.stat().st_size
    assert exports.written == [cue.timed.shot.name for cue in cues if not 10 <= cue.at_s < 20]


def test_a_second_take_overwrites_nothing(exact_flight, tmp_path):
    for _ in range(2):
        _, cues, steps = exporting(exact_flight, tmp_path)
        for _, act in steps:
            act()
    assert Counter(shot.data.stat().st_size for shot in find_shots(tmp_path)) == {690_000: 2 * len(cues)}


def test_an_export_with_a_wrong_clock_is_played_in_the_air_and_restamped(tmp_path):
    scenario = replace(SMALL_EXACT, rows=1, trees_per_row=3, pan=False, export=True, clock_error_s=40.0)
    flight = simulate(tmp_path / "flight", scenario)
    _, cues, steps = exporting(tmp_path / "flight", tmp_path / "exports")
    error_s = 3600 * scenario.utc_offset_h + 40
    assert cues[0].at_s == pytest.approx(flight.frame(0).time_s - error_s - flight.samples()[0].time_s, abs=1.5)
    for _, act in steps:
        act()
    stamps = [shot_time(shot).replace(tzinfo=UTC).timestamp() for shot in find_shots(tmp_path / "exports")]
    assert stamps == pytest.approx([1.8e9 + cue.at_s / 2 + error_s for cue in cues], abs=1.5)


def connect(kind, port, link):
    """The descriptor of `fly`'s end, once the rig's is open."""
    if kind == "pty":
        return os.open(link, os.O_RDWR | os.O_NOCTTY)
    peer = socket.socket(type=socket.SOCK_STREAM if kind == "tcp" else socket.SOCK_DGRAM)
    peer.connect(("127.0.0.1", port))
    return peer.detach()


@pytest.mark.parametrize("kind", ["udpout", "tcp", "pty"])
def test_it_talks_and_listens_on_each_wire(exact_flight, tmp_path, kind):
    port, link = free_port(socket.SOCK_STREAM if kind == "tcp" else socket.SOCK_DGRAM), tmp_path / "autopilot"
    address = str(link) if kind == "pty" else f"{kind}:127.0.0.1:{port}"
    companion, received = mavlink.MAVLink(None, 1, 191), b""
    with Rig(exact_flight, tmp_path / "exports", address, wait_s=DEADLINE_S) as rig, ThreadPoolExecutor() as pool:
        playing, peer = pool.submit(rig.play), connect(kind, port, link)
        os.set_blocking(peer, False)
        os.write(peer, companion.statustext_encode(4, b"Suspect r1 t2").pack(companion))
        while not (playing.done() or (rig.status_texts and positions((0, m) for m in parse(received)))):
            time.sleep(0.02)
            with suppress(BlockingIOError):
                received += os.read(peer, 65536)
        rig.stop()
        playing.result()
        os.close(peer)
    assert rig.status_texts == ["Suspect r1 t2"] and not link.is_symlink()
    assert positions((0, m) for m in parse(received))[0][1].lat == pytest.approx(SMALL_EXACT.lat * 1e7, abs=5000)


def test_the_command_plays_a_stretch_over_udp(grovewatch, exact_flight, tmp_path):
    with socket.socket(type=socket.SOCK_DGRAM) as listener:
        listener.bind(("127.0.0.1", 0))
        listener.settimeout(DEADLINE_S)
        where = ("--camera", tmp_path, "--telemetry", f"udpin:127.0.0.1:{listener.getsockname()[1]}")
        grovewatch("rig", exact_flight, *where, "--speed", 20, "--start", 30, "--end", 40, "--linger", 0)
        heard = [message for _ in range(10) for message in parse(listener.recv(300))]
    assert positions((0, m) for m in heard)[0][1].relative_alt == pytest.approx(50_000, abs=1000)
    assert len(find_shots(tmp_path)) == 5


@pytest.mark.parametrize("reference", ["dark", "white"])
def test_on_hold_it_stays_on_the_ground_and_shoots_a_reference(exact_flight, tmp_path, reference):
    with socket.socket(type=socket.SOCK_DGRAM) as listener:
        listener.bind(("127.0.0.1", 0))
        listener.settimeout(DEADLINE_S)
        address = f"udpin:127.0.0.1:{listener.getsockname()[1]}"
        with Rig(exact_flight, tmp_path, address, hold=reference, speed=20) as rig:
            heights_mm = []

            def listen(*_):
                while select.select([listener], [], [], 0)[0]:
                    heights_mm.extend(m.relative_alt for _, m in positions((0, m) for m in parse(listener.recv(300))))
                if rig.now_s > 25:  # The log itself has climbed by then.
                    rig.stop()

            rig.play(listen)
    assert max(heights_mm) < 1000
    shots = find_shots(tmp_path)
    assert len(shots) >= 25
    assert np.array_equal(read_cube(shots[-1].header).values, read_cube(exact_flight / f"{reference}.hdr").values)


@pytest.mark.parametrize("address", ["udp:127.0.0.1:14550", "tcp:127.0.0.1:0", "udpin:127.0.0.1", "tcp:127.0.0.1:x"])
def test_a_bad_address_is_refused(address):
    with pytest.raises(InputError, match="pseudo-terminal"):
        open_wire(address)


def test_a_port_or_a_path_in_use_is_refused(tmp_path):
    address = f"tcp:127.0.0.1:{free_port(socket.SOCK_STREAM)}"
    with closing(open_wire(address)), pytest.raises(InputError, match="another port"):
        open_wire(address)
    with pytest.raises(InputError, match="exists"):
        open_wire(str(tmp_path))


@pytest.mark.parametrize("fault", ["stall@3", "camera-stall@soon", "camera-stall@-1", "camera-stall@3+nan"])
def test_a_bad_fault_is_refused(fault):
    with pytest.raises(InputError, match="--fault"):
        parse_fault(fault)
