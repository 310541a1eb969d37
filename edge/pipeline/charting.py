"""A survey from the moment that its frames' times can be read on telemetry's clock."""

import math
from functools import cached_property

import numpy as np
from msgspec.structs import replace

from edge.arrays import Image, Mask
from edge.formats.settings import Settings
from edge.pipeline.calibration import Calibration
from edge.pipeline.pictures.block import block_picture
from edge.pipeline.pictures.colour import Colourist
from edge.pipeline.pictures.mosaic import Canvas, Tiles
from edge.pipeline.placing.clock import Timing
from edge.pipeline.placing.coverage import corner_rays
from edge.pipeline.placing.findings import self_calibration
from edge.pipeline.placing.mapper import Mapper, Placed
from edge.pipeline.placing.projection import to_ground
from edge.pipeline.placing.screening import TAKE_OFF
from edge.pipeline.placing.track import Track
from edge.pipeline.trees.judges import Judge, PatchJudge
from edge.pipeline.trees.ledger import Ledger
from edge.pipeline.trees.looks import Darkroom, Shelve
from edge.pipeline.trees.observer import Observer
from edge.pipeline.trees.tree_map import ENOUGH_TREES, TreeMap
from edge.pipeline.view import View
from edge.records.survey import Evidence, Footprint, Mosaic, Summary, Tree, Update

FINAL_ITERATIONS = 3
USUAL_CANOPY_LEVEL = 0.35
"""For pictures of frames that come before any crown has shown the light."""

LEAST_CROWN_PX = 2.7
"""Across its dense part. Smaller crowns have no pixel free of soil, and a tenth of them or more are missed."""
TOO_HIGH = "The crowns are too small in the frames to be found reliably: fly lower."

DARKEST_CANOPY = 0.08
"""A fifth of a crown's infrared reflectance. Its red is then lost in the sensor's noise."""
TOO_DARK = "The frames are much darker than the white reference, so trees may be missed: calibrate again."
NO_TREES = "No trees were found: look at the mosaic, and check the references and the camera's focus."


class Chart:
    def __init__(
        self,
        settings: Settings,
        calibration: Calibration,
        judge: Judge,
        ledger: Ledger,
        track: Track,
        timing: Timing,
        first: View,
        shelve: Shelve,
    ) -> None:
        assert track.grid  # A timing comes from frames and positions.
        grid = track.grid
        self._grid, self._ledger, self._judge = grid, ledger, judge
        self._aspect, self._local_time = first.aspect, first.frame.clock == "local"
        self._mapper, self._colourist = Mapper(settings, track, timing), Colourist()
        darkroom = Darkroom(calibration, self._colourist, judge.patch_px, shelve)
        self._observer, self._tiles = Observer(judge, darkroom), Tiles(self._colourist)
        wavelengths_nm, corner = first.frame.cube.wavelengths_nm, settings.block.corner
        self.tree_map = TreeMap(self._mapper, self._observer, judge, ledger, grid, wavelengths_nm, self._aspect, corner)
        self._surveying, self._pixel_m = False, math.inf

    @property
    def offset_s(self) -> float:
        return self._mapper.offset_s

    @property
    def begun(self) -> bool:
        return self._mapper.adjustment.keyframes.count > 0

    def add(self, view: View, *, silent: bool) -> tuple[list[Update], str | None]:
        """What the frame changed, and the reason if it was set aside. A `silent` chart announces no trees."""
        if isinstance(self._judge, PatchJudge) and (pixel_m := self._mapper.pixel_m(view)):
            self._judge.check_pixel_size(pixel_m)
        placed = self._mapper.place(view)
        if isinstance(placed, str):
            if placed == TAKE_OFF and self._surveying and not silent:
                self._surveying = False  # The crew should have the whole map while the aircraft comes down.
                return self.review(), placed
            return [], placed
        self._surveying, self._pixel_m, pictured = True, placed.pixel_m, self._tiles.wants(placed)
        due, levels = self._observer.observe(placed, self._mapper.adjustment.landmarks.count, pictured=pictured)
        if pictured:
            even = np.full(view.leafiness.shape, self._observer.light.level or USUAL_CANOPY_LEVEL, np.float32)
            self._tiles.add(placed, even if levels is None else levels)
        if silent:
            return [], None
        return [*self.tree_map.merge(placed.merged), *self.tree_map.update(due), self._footprint(placed)], None

    def develop(self) -> list[Evidence]:
        self._tiles.develop()
        self._observer.develop()
        return self.tree_map.fresh_evidence()

    def review(self) -> list[Update]:
        return [*self._merge_twins(), *self.tree_map.review(self._observer.look_away(), everything=True)]

    def finish(self) -> list[Update]:
        self._observer.look_away()
        self._mapper.refine(iterations=1)
        retracted = self._merge_twins()
        self._mapper.adjustment.weigh_instruments()
        self._mapper.refine(FINAL_ITERATIONS)
        self._mapper.adjustment.centre_on_gnss()
        return [*retracted, *self.tree_map.finish()]

    def _merge_twins(self) -> list[Tree]:
        merged = self._mapper.merge_twins()
        self._observer.merge(merged)
        return self.tree_map.merge(merged)

    def describe(self, summary: Summary) -> Summary:
        light, layout, members = self._observer.light, self.tree_map.roll.numbers.layout, self.tree_map.roll.members
        found = self_calibration(self._mapper.adjustment, self.offset_s, members, local_time=self._local_time)
        if offset := self._colourist.pan_offset:
            found = replace(found, pan_offset_px=(round(1000 * offset[0], 1), round(1000 * offset[1], 1)))
        crown_px = 2 * self._observer.census.typical_radius_m / self._pixel_m * (len(members) >= ENOUGH_TREES)
        faults = {
            TOO_HIGH: 0 < crown_px < LEAST_CROWN_PX,
            TOO_DARK: 0 < light.clear < DARKEST_CANOPY,
            NO_TREES: summary.finished and not len(members),
        }
        return replace(
            summary,
            light=round(min(light.level / light.clear, 1.0), 2) if light.clear else None,
            tree_spacing_m=round(abs(layout.along_m), 2) or None,
            row_spacing_m=round(abs(layout.across_m), 2) or None,
            missed_m2=round(float(self._missed.sum() * self.tree_map.coverage().cell_m ** 2), 1)
            if summary.finished
            else None,
            calibration=found,
            warnings=(*summary.warnings, *(warning for warning, due in faults.items() if due)),
        )

    def mosaic(self) -> Mosaic:
        canvas = self._canvas
        size_m = complex(-canvas.image.shape[0], canvas.image.shape[1]) * canvas.pixel_m
        middle = canvas.northwest + size_m / 2
        edges = middle + np.array([size_m.real, -size_m.real, -1j * size_m.imag, 1j * size_m.imag]) / 2
        lats, lons = self._grid.to_degrees(edges.imag, edges.real)
        (south, north, _, _), (_, _, west, east) = lats.tolist(), lons.tolist()
        return Mosaic(canvas.image, south=south, west=west, north=north, east=east + 360 * (east < west))

    def picture(self, summary: Summary) -> Image:
        trees = self._ledger.all()
        east_m, north_m = self._grid.to_metres(*np.array([(tree.lat, tree.lon) for tree in trees]).reshape(-1, 2).T)
        return block_picture(
            self._canvas, trees, north_m + 1j * east_m, summary, self.tree_map.coverage(), self._missed
        )

    @cached_property
    def _canvas(self) -> Canvas:
        return self._tiles.paint(self._mapper.adjustment.keyframes, self._mapper.span, self._aspect)

    @cached_property
    def _missed(self) -> Mask:
        return self.tree_map.coverage().missed(self._mapper.adjustment.landmarks.places(self.tree_map.roll.members))

    def _footprint(self, placed: Placed) -> Footprint:
        north_m, east_m, down_m = placed.pose.position_m.tolist()
        corners = to_ground(*placed.pose, corner_rays(self._mapper.span, self._aspect), placed.canopy_down_m)
        lats, lons = self._grid.to_degrees(np.append(corners.imag, east_m), np.append(corners.real, north_m))
        *outline, (lat, lon) = zip(lats.round(7).tolist(), lons.round(7).tolist(), strict=True)
        return Footprint(
            frame=placed.view.frame.name, time_s=placed.view.frame.time_s + self.offset_s, lat=lat, lon=lon,
            height_m=round(-down_m, 1), heading_deg=round(math.degrees(placed.pose.heading_rad) % 360, 1),
            corners=tuple(outline),
        )  # fmt: skip
