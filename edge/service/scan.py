"""Scoring one cube, and writing what was found."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import msgspec
import numpy as np

from edge.arrays import Floats, Image, Ints, Mask
from edge.formats.envi import write_cube
from edge.formats.files import write_atomically
from edge.formats.model import Model
from edge.pipeline.bands import match_bands
from edge.pipeline.calibration import Calibration
from edge.pipeline.scoring import canopy_mask, make_scorer, out_of_range, picture
from edge.pipeline.scoring.scorer import GRAPH_BATCH, refuse_dead_bands
from edge.records.frame import Cube

FORMAT_VERSION = 1
PICTURE_NAME, SUMMARY_NAME, SCORE_NAME, CLASSES_NAME = "scan.png", "summary.json", "score.img", "classes.img"

GUARD_SAMPLE = 5000
"""Pixels checked against the training range: enough to know their share to a point or two."""

WARN_OUT_OF_RANGE = 0.25
"""Mixed pixels at the crowns' edges put a few in a hundred out of range in any cube."""

Progress = Callable[[int, int], None]


class ScanSummary(msgspec.Struct, frozen=True, kw_only=True):
    version: int = FORMAT_VERSION
    cube: str
    model: str
    lines: int
    samples: int
    scored_pixels: int
    suspect_pixels: int | None
    """Those whose alert probability reaches the threshold; None if the model raises no alerts."""
    threshold: float
    mean_probability: float | None
    out_of_range_fraction: float | None
    """The share of scored pixels that are unlike anything in the model's training."""
    class_pixels: dict[str, int] | None
    """In the order in which the class map numbers them, from 1."""

    def sentences(self) -> Iterator[str]:
        yield f"Scored {self.scored_pixels:,} of {self.lines * self.samples:,} pixels."
        if self.out_of_range_fraction is None:
            yield "No canopy was found; --all-pixels scores the rest too."
        elif self.out_of_range_fraction >= WARN_OUT_OF_RANGE:
            yield f"Do not trust this: {self.out_of_range_fraction:.0%} of the canopy is unlike the model's training."
        if self.scored_pixels and self.suspect_pixels is not None:
            share = self.suspect_pixels / self.scored_pixels
            yield f"{self.suspect_pixels:,} ({share:.1%}) are suspect, at a threshold of {self.threshold:.2f}."
        if self.class_pixels:
            yield "Likeliest classes: " + ", ".join(f"{name!r} {count:,}" for name, count in self.class_pixels.items())


@dataclass(frozen=True, slots=True)
class Scan:
    summary: ScanSummary
    scores: Floats
    """(lines, samples) alert probability, NaN where not scored."""
    likeliest: Ints | None
    """(lines, samples) class indices, −1 where not scored; None where the score alone tells the class."""
    picture: Image

    def png(self) -> bytes:
        return cv2.imencode(".png", self.picture)[1].tobytes()

    _repr_png_ = png  # What a notebook shows.


@dataclass(frozen=True, slots=True)
class _Maps:
    scores: Floats
    likeliest: Ints | None
    out_of_range_fraction: float | None


def scan_cube(
    cube: Cube,
    model: Model,
    calibration: Calibration,
    *,
    all_pixels: bool = False,
    pixel_m: float | None = None,
    progress: Progress | None = None,
) -> Scan:
    card, (_, lines, samples) = model.card, cube.values.shape
    calibration.check(cube)
    where = np.ones((lines, samples), bool) if all_pixels else canopy_mask(calibration, cube)
    maps = (
        _by_patch(cube, model, calibration, where, pixel_m, progress)
        if card.patch
        else _by_pixel(cube, model, calibration, where)
    )
    scored = maps.scores[np.isfinite(maps.scores)]
    colour = picture.true_colour(calibration, cube)
    panels, class_pixels = [picture.colour_panel(colour)], None
    if card.alert_classes:
        panels.append(picture.score_panel(colour, maps.scores, card.threshold))
    if maps.likeliest is not None:
        panels.append(picture.class_panel(colour, maps.likeliest, card.classes, card.healthy))
        class_pixels = {name: int(np.sum(maps.likeliest == index)) for index, name in enumerate(card.classes)}
    summary = ScanSummary(
        cube=cube.source,
        model=model.source,
        lines=lines,
        samples=samples,
        scored_pixels=scored.size,
        suspect_pixels=int(np.sum(scored >= card.threshold)) if card.alert_classes else None,
        threshold=card.threshold,
        mean_probability=float(scored.mean()) if scored.size else None,
        out_of_range_fraction=maps.out_of_range_fraction,
        class_pixels=class_pixels,
    )
    return Scan(summary, maps.scores, maps.likeliest, picture.side_by_side(panels))


def _by_pixel(cube: Cube, model: Model, calibration: Calibration, where: Mask) -> _Maps:
    scorer = make_scorer(model, calibration, cube)
    scores = scorer.score(cube, where=where)
    scored = np.flatnonzero(np.isfinite(scores))
    likeliest = None
    if len(model.card.classes) > 2 or not model.card.alert_classes:
        likeliest = np.full(scores.shape, -1)
        for start in range(0, scored.size, GRAPH_BATCH):
            pixels = scored[start : start + GRAPH_BATCH]
            likeliest.flat[pixels] = model.run(calibration.spectra(cube, pixels, scorer.bands)).argmax(axis=1)
    sample = calibration.spectra(cube, scored[:: scored.size // GUARD_SAMPLE + 1], scorer.bands)
    return _Maps(scores, likeliest, float(out_of_range(model.card, sample).mean()) if scored.size else None)


def _by_patch(
    cube: Cube, model: Model, calibration: Calibration, where: Mask, pixel_m: float | None, progress: Progress | None
) -> _Maps:
    """A patch that is unlike the training set gets no class, so such pixels count as out of range, not as scored."""
    from edge.pipeline.patches import PatchScorer

    bands = match_bands(model.card.wavelengths_nm, cube.wavelengths_nm, cube.source)
    refuse_dead_bands(calibration, cube, bands)
    scorer = PatchScorer(model, cube.wavelengths_nm[bands], cube.source)
    scorer.check_pixel_size(pixel_m)
    probabilities = scorer.class_map(np.moveaxis(calibration.reflectance(cube, bands), 0, -1), progress)
    scored = where & np.isfinite(probabilities[..., 0])
    return _Maps(
        np.where(scored, probabilities[..., model.card.alerts].sum(axis=-1), np.nan).astype(np.float32),
        np.where(scored, probabilities.argmax(axis=-1), -1),
        float(1 - scored.sum() / where.sum()) if where.any() else None,
    )


def write_scan(folder: Path, scan: Scan) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    write_cube(folder / SCORE_NAME, Cube(scan.scores[None], np.zeros(1)), band_names=("alert probability",))
    classes = folder / CLASSES_NAME
    if scan.likeliest is None:  # An earlier scan's map would pass for this one's.
        classes.unlink(missing_ok=True)
        classes.with_suffix(".hdr").unlink(missing_ok=True)
    else:
        write_cube(classes, Cube((scan.likeliest[None] + 1).astype(np.uint16), np.zeros(1)), band_names=("class",))
    write_atomically(folder / PICTURE_NAME, scan.png())
    write_atomically(folder / SUMMARY_NAME, msgspec.json.format(msgspec.json.encode(scan.summary)))
