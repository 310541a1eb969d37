import itertools
import os
import time
from contextlib import closing

import cv2
import numpy as np
import pytest

from edge.drivers.cameras import export_watch, folder
from edge.drivers.cameras.folder import FolderCamera
from edge.errors import InputError

HEADER = (
    "ENVI\ndescription = {{{}}}\nsamples = 4\nlines = 3\nbands = 2\ndata type = 12\ninterleave = bsq\n"
    "wavelength = {{698, 762}}\n"
)
PAN = cv2.imencode(".jpg", np.random.default_rng(0).integers(0, 255, (64, 64), np.uint8))[1].tobytes()


class Clock:
    """Real time, which a test can also push on."""

    def __init__(self):
        self.ahead_s = 0.0

    def __call__(self):
        return time.monotonic() + self.ahead_s


@pytest.fixture(autouse=True)
def never_quiet_by_accident(monkeypatch):
    monkeypatch.setattr(folder, "QUIET_S", 1000.0)
    monkeypatch.setattr(folder, "GIVE_UP_S", 1e6)


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def exports(tmp_path):
    (path := tmp_path / "导出 shots").mkdir()
    return path


@pytest.fixture
def camera(exports, clock):
    """It has seen one shot, and so knows what a shot consists of."""
    with closing(FolderCamera(exports, clock)) as camera:
        export(exports, "first", 1)
        assert after_quiet(camera, clock).name == "first"
        yield camera


def files(name, level, second=0):
    return {
        f"{name}.hdr": HEADER.format("").encode(),
        f"{name}.cue": np.full(24, level, "<u2").tobytes(),
        f"{name}.jpg": PAN,
        f"{name}_highres.hdr": HEADER.format(f"Date: 08/15/2017, Time: 5:57:{second:05.2f} P").encode(),
    }


def export(exports, name, level, second=0):
    for file, content in files(name, level, second).items():
        (exports / file).write_bytes(content)


def after_quiet(camera, clock):
    assert camera.next_frame(0) is None
    clock.ahead_s += folder.QUIET_S
    return camera.next_frame(0)


def test_a_shot_goes_out_the_moment_it_is_whole_in_any_order_of_its_files(camera, exports):
    for level, order in enumerate(itertools.permutations(range(4)), 2):
        pieces = list(files(f"Auto{level}", level).items())
        for half in (0, 1):
            for name, content in (pieces[index] for index in order):
                assert camera.next_frame(0) is None
                with (exports / name).open("ab") as file:
                    file.write(content[len(content) // 2 :] if half else content[: len(content) // 2])
        frame = camera.next_frame(0)
        assert (frame.name, frame.pan, frame.clock) == (f"Auto{level}", PAN, "telemetry")
        assert (frame.cube.values == level).all()


def test_a_file_that_has_its_full_size_but_is_still_open_is_not_read(camera, exports, clock):
    export(exports, "a", 0)
    with (exports / "a.cue").open("r+b", buffering=0) as file:
        file.write(np.full(12, 7, "<u2").tobytes())
        with pytest.raises(InputError, match="stopped halfway"):
            after_quiet(camera, clock)
        file.write(np.full(12, 7, "<u2").tobytes())
    assert (camera.next_frame(0).cube.values == 7).all()


def test_a_truncated_shot_is_reported_once_and_those_after_it_follow(camera, exports, clock):
    export(exports, "a", 2)
    os.truncate(exports / "a.cue", 10)
    export(exports, "b", 3)
    with pytest.raises(InputError, match="truncated"):
        after_quiet(camera, clock)
    assert camera.next_frame(0).name == "b"
    assert after_quiet(camera, clock) is None


def test_no_shot_goes_out_twice(camera, exports, clock):
    export(exports, "first", 1)
    assert after_quiet(camera, clock) is None
    (exports / "first.cub").write_bytes(bytes(48))
    (exports / "first_highres.hdr").write_text(HEADER.format(""))
    (exports / "notes.txt").write_text("windy")
    assert after_quiet(camera, clock) is None


def test_a_name_that_comes_round_again_with_a_new_cube_is_a_new_shot(camera, exports):
    export(exports, "first", 9)
    assert (camera.next_frame(0).cube.values == 9).all()


def test_shots_that_came_while_it_was_down_are_picked_up_in_order(exports, clock, tmp_path):
    def restart():
        return FolderCamera(exports, clock, tmp_path / "taken", backlog_s=600)

    export(exports, "a", 1)
    export(exports, "b", 2)
    killed = restart()
    assert [after_quiet(killed, clock).name, killed.next_frame(0).name] == ["a", "b"]
    with (tmp_path / "taken").open("ab") as memory:
        memory.write(b"\n0badf00d 17")
    export(exports, "c", 3)
    with closing(restart()) as camera:  # The crash came before "b" was known to be dealt with.
        assert [after_quiet(camera, clock).name, camera.next_frame(0).name] == ["b", "c"]
    with closing(restart()) as camera:
        assert after_quiet(camera, clock) is None
    killed.close()


def test_a_late_export_is_stamped_by_its_own_time(camera, exports, clock):
    export(exports, "a", 2, second=10)
    first = camera.next_frame(0)
    clock.ahead_s += 30
    export(exports, "b", 3, second=12)
    assert camera.next_frame(0).time_s - first.time_s == pytest.approx(2, abs=0.01)


def test_a_shot_with_no_time_of_its_own_is_stamped_on_arrival(exports, clock):
    with closing(FolderCamera(exports, clock)) as camera:
        before_s = clock()
        for name, content in list(files("a", 1).items())[:2]:
            (exports / name).write_bytes(content)
        assert camera.next_frame(0) is None
        after_s = clock()
        frame = after_quiet(camera, clock)
    assert before_s - 0.02 <= frame.time_s <= after_s
    assert frame.pan is None


def test_a_missing_folder_is_a_fault_until_it_comes(tmp_path, clock):
    with closing(FolderCamera(tmp_path / "later", clock)) as camera:
        assert camera.next_frame(0) is None
        assert "no such file" in camera.fault
        (tmp_path / "later").mkdir()
        export(tmp_path / "later", "a", 1)  # No event tells of these, as on a network mount.
        clock.ahead_s += 100 * export_watch.LIST_AFTER_S
        assert after_quiet(camera, clock).name == "a"
        assert camera.fault is None


def test_a_shot_outlasts_its_folder_being_unplugged_before_it_is_read(camera, exports, clock):
    export(exports, "last", 5)
    away = exports.rename(exports.with_name("away"))
    assert after_quiet(camera, clock) is None
    away.rename(exports)
    assert camera.next_frame(0).name == "last"


def test_shots_with_no_time_that_a_pause_held_up_are_dated_back(exports, clock):
    def export_untimed(number):
        for name, content in list(files(f"s{number}", number).items())[:2]:
            (exports / name).write_bytes(content)

    with closing(FolderCamera(exports, clock)) as camera:
        export_untimed(0)
        after_quiet(camera, clock)
        for number in range(1, 8):
            clock.ahead_s += 100
            export_untimed(number)
            latest = camera.next_frame(0)
        clock.ahead_s += 320
        for number in (8, 9, 10):
            export_untimed(number)
            assert camera.next_frame(0) is None
        clock.ahead_s += 60
        frames = [camera.next_frame(0) for _ in range(3)]
    assert [frame.name for frame in frames] == ["s8", "s9", "s10"]
    assert [frame.time_s - latest.time_s for frame in frames] == pytest.approx([100, 200, 300], abs=10)


def test_a_file_that_never_stops_growing_does_not_hold_back_the_shots(camera, exports, clock):
    frames = []
    with (exports / "exporter.dat").open("wb", buffering=0) as log:
        for turn in range(12):
            log.write(b"still exporting\n")
            frames.append(camera.next_frame(0))
            if turn == 0:
                export(exports, "a", 2)
            clock.ahead_s += folder.QUIET_S / 2
    assert [frame.name for frame in frames if frame] == ["a"]
