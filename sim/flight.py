"""A whole simulated flight in memory. Frames are rendered when asked for, so its length costs no disk or memory."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from pyproj import Geod

from edge.arrays import Floats, Ints
from edge.formats.settings import CalibrationSettings, CameraSettings, Settings
from edge.records.frame import Frame
from edge.records.telemetry import Attitude, Position, Sample
from sim.camera import PANEL_REFLECTANCE, Camera
from sim.logged import logged_track
from sim.orchard import plant
from sim.scenario import Scenario
from sim.scene import FACING_NORTH, Scene, View, turned
from sim.track import PITCH, ROLL, STEP_S, UP, YAW, instrument_errors, stated_accuracy_m, survey_track, wander
from sim.truth import Truth

FIRST_SHOT_M = 12.0
"""The camera runs above this height, so a flight holds frames of its climb and of its descent."""
SURVEY_SHARE = 0.9
"""Of the survey's height: only frames above it count as having covered a tree."""
GUST_DEG, GUST_S = (16.0, 26.0), 0.3
GIMBAL_GIVE = 0.6
"""The share of a gust that a gimbal fails to take out. Telemetry does not show it."""
SMEAR_WIDTHS = (0.07, 0.13)


class SimulatedFlight:
    def __init__(self, scenario: Scenario, log: Sequence[Sample] | None = None) -> None:
        """With a real `log`, the aircraft flies its track, and the orchard is planted beneath that."""
        motion, instruments, mishaps = np.random.default_rng([scenario.flight_seed, 3]).spawn(3)
        self._log = log
        if log is None:
            self.orchard = plant(scenario)
            self._track = survey_track(scenario, self.orchard, motion)
            self._errors = instrument_errors(scenario, self._track, instruments)
            self._first_s = scenario.start_s - scenario.log_lead_s
        else:
            scenario, self._first_s, reported = logged_track(scenario, log)
            self.orchard = plant(scenario)
            self._errors = instrument_errors(scenario, reported, instruments)
            self._track = reported - self._errors
        self.scenario = scenario
        self._take_off_m = float(self._track[0, :UP] @ self.orchard.gradient)
        self._shots_s = self._shot_times(mishaps)
        self.blurred, self.tilted = (
            self._pick(share, mishaps) for share in (scenario.blurred_share, scenario.tilted_share)
        )
        self._gusts = self._gust_angles(mishaps)
        if log is None:
            self._track[:, [ROLL, PITCH]] += self._gusts
        self._tilts = np.radians(
            scenario.tilt_deg + scenario.tilt_wander_deg * wander(motion, len(self._track), 2, 4.0)
        )
        self._scene = Scene(scenario, self.orchard)
        self.camera = Camera(scenario, self._scene)

    def __len__(self) -> int:
        return self._shots_s.size

    @property
    def settings(self) -> Settings:
        """What the crew knows, which is none of the errors."""
        scenario = self.scenario
        camera = CameraSettings(fov_deg=scenario.fov_deg, mount=scenario.mount, rotation_deg=scenario.rotation_deg)
        references = CalibrationSettings(dark="dark.hdr", white="white.hdr", panel_reflectance=PANEL_REFLECTANCE)
        return Settings(camera=camera, calibration=None if scenario.export else references)

    def frames(self) -> Iterator[Frame]:
        return map(self.frame, range(len(self)))

    def frame(self, number: int) -> Frame:
        """The same frame each time, in whatever order they are asked for."""
        scenario, since_s = self.scenario, float(self._shots_s[number])
        random = np.random.default_rng([scenario.flight_seed, 4, number])
        direction = random.uniform(0, np.pi)
        smear = random.uniform(*SMEAR_WIDTHS) * np.array([np.cos(direction), np.sin(direction)])
        light = 1 + scenario.light_drift * (number + 1) / len(self)
        shot = (self.view(number), since_s, light, smear if number in self.blurred else None, random)
        zone_s = 3600 * scenario.utc_offset_h if scenario.export else 0.0
        return Frame(
            name=f"Auto{number:03d}",
            time_s=self._first_s + since_s + scenario.clock_error_s + zone_s,
            clock="local" if scenario.export else "utc",
            cube=self.camera.cube(*shot),
            pan=self.camera.pan(*shot) if scenario.pan else None,
        )

    def view(self, number: int) -> View:
        """Where the camera truly was for a frame, in metres from the block's centre."""
        step, part = divmod(self._shots_s[number] / STEP_S, 1)
        pose, (forward, right), gust = (
            np.array([1 - part, part]) @ series[int(step) : int(step) + 2]
            for series in (self._track, self._tilts, self._gusts)
        )
        roll, pitch = pose[[ROLL, PITCH]] if self.scenario.mount == "fixed" else GIMBAL_GIVE * gust
        axes = turned(turned(FACING_NORTH, pose[YAW], pitch, roll), pitch_rad=forward, roll_rad=-right)
        axes = turned(axes, math.radians(self.scenario.rotation_deg))
        half_width = math.tan(math.radians(self.scenario.fov_deg / 2))
        return View(pose[:ROLL] + np.array([0, 0, self._take_off_m]), axes, half_width)

    def samples(self) -> list[Sample]:
        """Telemetry in time order, with no delivery delay: attitude at 10 Hz and position at 5 Hz."""
        if self._log is not None:
            return list(self._log)
        reported = self._track + self._errors
        reported[:, YAW] = (reported[:, YAW] + np.pi) % (2 * np.pi) - np.pi
        times = self._first_s + STEP_S * np.arange(len(reported))
        rows = np.c_[times, self._lat_lon(reported[:, :UP]), reported[:, UP:]].tolist()
        accuracy_m = stated_accuracy_m(self.scenario)
        samples: list[Sample] = []
        for step, (time_s, lat, lon, height_m, roll, pitch, yaw) in enumerate(rows):
            samples.append(Attitude(time_s, roll, pitch, yaw))
            if step % 2 == 0:
                samples.append(Position(time_s, lat, lon, height_m, accuracy_m, self.scenario.rtk))
        return samples

    def truth(self) -> Truth:
        """The trees that this flight passed over, which is all of them unless it covers only part of the block."""
        orchard, surveying = self.orchard, self._surveying()
        seen = np.zeros(orchard.row.size, bool)
        for view in map(self.view, surveying):
            near = self._scene.near(view)
            seen[near] |= (np.abs(view.project(orchard.lobes[near, 0, :3]) - 0.5) < 0.5).all(1)
        east_m, north_m = self._errors[self._steps(surveying), :UP].mean(0)
        return Truth(
            row=orchard.row[seen],
            tree=orchard.tree[seen],
            lat_lon=self._lat_lon(orchard.place_m[seen]),
            radius_m=orchard.radius_m[seen],
            sick_fraction=orchard.sick_fraction[seen],
            diseased=orchard.diseased[seen],
            gnss_bias_m=(float(east_m), float(north_m)),
        )

    def _shot_times(self, random: np.random.Generator) -> Floats:
        interval_s = 1 / self.scenario.frames_per_s
        times = np.arange(random.uniform(0, interval_s), STEP_S * (len(self._track) - 2), interval_s).round(2)
        east, north, up = self._track[np.rint(times / STEP_S).astype(int), :ROLL].T
        above_ground_m = up + self._take_off_m - self.orchard.gradient @ [east, north]
        return np.asarray(times[above_ground_m > min(FIRST_SHOT_M, 0.6 * self.scenario.height_m)])

    def _steps(self, numbers: Ints) -> Ints:
        return np.asarray(np.rint(self._shots_s[numbers] / STEP_S).astype(int))

    def _surveying(self) -> Ints:
        heights_m = self._track[self._steps(np.arange(len(self))), UP]
        return np.flatnonzero(heights_m >= SURVEY_SHARE * min(self.scenario.height_m, heights_m.max()))

    def _pick(self, share: float, random: np.random.Generator) -> frozenset[int]:
        """The numbers of that share of the survey's frames."""
        surveying = self._surveying()
        return frozenset(random.permutation(surveying)[: math.ceil(share * surveying.size)].tolist())

    def _gust_angles(self, random: np.random.Generator) -> Floats:
        """(steps, 2) roll and pitch: a short, hard gust at each tilted frame."""
        gusts, times = np.zeros((len(self._track), 2)), STEP_S * np.arange(len(self._track))
        for number in sorted(self.tilted):
            direction, size = random.uniform(0, 2 * np.pi), np.radians(random.uniform(*GUST_DEG))
            pulse = size * np.exp(-0.5 * ((times - self._shots_s[number]) / GUST_S) ** 2)
            gusts += np.outer(pulse, [np.cos(direction), np.sin(direction)])
        return gusts

    def _lat_lon(self, places_m: Floats) -> Floats:
        east, north = places_m.T
        origin = (np.full(east.size, self.scenario.lon), np.full(east.size, self.scenario.lat))
        lon, lat, _ = Geod(ellps="WGS84").fwd(*origin, np.degrees(np.arctan2(east, north)), np.hypot(east, north))
        return np.column_stack([lat, lon])
