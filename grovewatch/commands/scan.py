from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from grovewatch.options import Json, Overwrite
from grovewatch.progress import progress
from grovewatch.references import USUAL_PANEL, Dark, Panel, Saturation, Scale, White, check_positive, open_calibration


def scan(
    cube: Annotated[Path, Argument(metavar="CUBE", help="An ENVI cube: its header or its data file.")],
    model: Annotated[Path, Option(metavar="M", help="A model that `grovewatch train` wrote.")],
    out: Annotated[Path, Option(metavar="DIR", help="Where the picture, the scores and the summary go.")],
    dark: Dark = None,
    white: White = None,
    panel: Panel = USUAL_PANEL,
    saturation: Saturation = None,
    scale: Scale = None,
    pixel_m: Annotated[float | None, Option(metavar="METRES", help="A pixel's ground size, for a patch model.")] = None,
    all_pixels: Annotated[bool, Option("--all-pixels", help="Score every pixel, not only canopy.")] = False,
    as_json: Json = False,
    overwrite: Overwrite = False,
) -> None:
    """Score one cube, and draw it."""
    import msgspec

    from edge.formats.envi import read_cube
    from edge.formats.files import refuse_to_overwrite
    from edge.formats.model import read_model
    from edge.service.scan import PICTURE_NAME, scan_cube, write_scan

    check_positive("--pixel-m", pixel_m)
    refuse_to_overwrite(out, overwrite=overwrite)
    calibration = open_calibration(dark, white, panel, saturation, scale)
    opened, trained = read_cube(cube, mapped=True), read_model(model)
    with progress("Scoring") as advance:
        found = scan_cube(opened, trained, calibration, all_pixels=all_pixels, pixel_m=pixel_m, progress=advance)
    write_scan(out, found)
    if as_json:
        print(msgspec.json.encode(found.summary).decode())
    else:
        print(*found.summary.sentences(), f"Next: look at {out / PICTURE_NAME}.", sep="\n")
