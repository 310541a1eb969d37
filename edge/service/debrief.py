"""What a flight found, in lines for the crew."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

from edge.formats.results import MOSAIC_NAME, PICTURE_NAME, TREEMAP_NAME
from edge.formats.treemap import read_treemap
from edge.records.survey import SelfCalibration, Summary, Tree


def debrief(results: Path) -> Iterator[str]:
    trees, summary = read_treemap(results / TREEMAP_NAME)
    yield from _trees(trees, summary)
    yield ""
    yield f"Method       {summary.method}"
    yield f"Frames       {_frames(summary)}"
    if found := ", ".join(_calibration(summary.calibration)):
        yield f"Calibrated   {found}"
    if summary.missed_m2:
        yield f"Missed       {summary.missed_m2:.0f} m² of the block lay in no frame"
    for warning in summary.warnings:
        yield f"Warning      {warning}"
    yield f"Map          {results / TREEMAP_NAME}"
    if pictures := [str(results / name) for name in (PICTURE_NAME, MOSAIC_NAME) if (results / name).exists()]:
        yield f"Pictures     {', '.join(pictures)}"


def _trees(trees: Sequence[Tree], summary: Summary) -> Iterator[str]:
    count = Counter(tree.status for tree in trees)
    rows = len({tree.row for tree in trees} - {None})
    yield (
        f"{len(trees) - count['missing']} trees in {rows} rows: {count['suspect']} suspect, {count['unsure']} unsure, "
        f"{count['healthy']} healthy; {count['missing']} gaps."
    )
    suspects = [tree for tree in trees if tree.status == "suspect"]
    if any(tree.numbering == "provisional" for tree in trees if tree.row):
        yield "Numbers are provisional: the block's edges were not all seen. Walk by the station's sheet."
    if suspects:
        yield f"Suspects, counted from the {summary.corner} corner:"
    numbered = sorted((tree.row, tree.tree) for tree in suspects if tree.row and tree.tree)
    for row, places in groupby(numbered, key=lambda place: place[0]):
        yield f"  row {row:>2}: tree {', '.join(str(number) for _, number in places)}"
    for tree in suspects:
        if not (tree.row and tree.tree):
            yield f"  in no row: id {tree.id} at {tree.lat:.6f}, {tree.lon:.6f}"


def _frames(summary: Summary) -> str:
    aside = Counter(summary.frames_set_aside)
    reasons = ", ".join(f"{reason}: {count}" for reason, count in aside.most_common())
    return f"{summary.frames_used} used, " + (f"{aside.total()} set aside ({reasons})" if aside else "none set aside")


def _calibration(found: SelfCalibration) -> Iterator[str]:
    for wording, value in (
        ("time zone UTC{:+g}", found.utc_offset_h),
        ("clock {:+.2f} s", found.clock_offset_s),
        ("yaw {:+.1f}°", found.yaw_deg),
        ("tilt {:+.1f}° forward", found.tilt_forward_deg),
        ("tilt {:+.1f}° right", found.tilt_right_deg),
        ("height {:+.1f} m", found.height_error_m),
        ("crowns {:.1f} m up", found.canopy_height_m),
        ("slope {:.0f}%", found.slope_percent),
        ("pan image {0[0]:+.0f}, {0[1]:+.0f} px", found.pan_offset_px),
    ):
        if value is not None:
            yield wording.format(value)
