from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from edge.errors import InputError
from grovewatch.options import Json, Overwrite


def scan(
    cube: Annotated[Path, Argument(metavar="CUBE", help="An ENVI cube: its header or its data file.")],
    model: Annotated[Path, Option(metavar="M", help="A model that `grovewatch train` wrote.")],
    out: Annotated[Path, Option(metavar="DIR", help="Where the picture, the scores and the summary go.")],
    dark: Annotated[Path | None, Option(metavar="D", help="The dark reference, for raw counts.")] = None,
    white: Annotated[Path | None, Option(metavar="W", help="The white reference, for raw counts.")] = None,
    panel: Annotated[float, Option(metavar="R", help="The white panel's reflectance.")] = 0.99,
    saturation: Annotated[float | None, Option(metavar="COUNT", help="Where the sensor clips; else inferred.")] = None,
    scale: Annotated[float | None, Option(metavar="VALUE", help="What stands for a reflectance of 1.")] = None,
    pixel_m: Annotated[float | None, Option(metavar="M", help="A pixel's ground size, for a patch model.")] = None,
    all_pixels: Annotated[bool, Option("--all-pixels", help="Score every pixel, not only canopy.")] = False,
    as_json: Json = False,
    overwrite: Overwrite = False,
) -> None:
    """Score one cube, and draw it."""
    from edge.formats.files import refuse_to_overwrite

    if (dark is None) != (white is None):
        raise InputError(dark or white, "one reference is not enough", "give both --dark and --white")
    if scale is not None and dark:
        raise InputError("--scale", "it is for cubes that are reflectance already", "give it or the references")
    if not 0 < panel <= 1:
        raise InputError("--panel", f"{panel:g} is not a reflectance", "give a fraction, such as 0.99")
    for option, value in (("--saturation", saturation), ("--scale", scale), ("--pixel-m", pixel_m)):
        if value is not None and not 1e-9 < value < 1e12:
            raise InputError(option, f"{value:g} is out of range", "give a positive number")
    refuse_to_overwrite(out, overwrite=overwrite)

    import msgspec

    from edge.formats.envi import read_cube
    from edge.formats.model import read_model
    from edge.pipeline.calibration import Calibration
    from edge.service.scan import PICTURE_NAME, scan_cube, write_scan

    opened, trained = read_cube(cube, mapped=True), read_model(model)
    calibration = Calibration.of_reflectance(scale)
    if dark and white:
        references = read_cube(dark, mapped=True), read_cube(white, mapped=True)
        calibration = Calibration.from_references(*references, panel, saturation)
    found = scan_cube(opened, trained, calibration, all_pixels=all_pixels, pixel_m=pixel_m)
    write_scan(out, found)
    if as_json:
        print(msgspec.json.encode(found.summary).decode())
    else:
        print(*found.summary.sentences(), f"Next: look at {out / PICTURE_NAME}.", sep="\n")
