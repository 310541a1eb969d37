"""The options that say how a cube's values become reflectance."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from edge.errors import InputError

if TYPE_CHECKING:
    from edge.pipeline.calibration import Calibration

USUAL_PANEL = 0.99

Dark = Annotated[Path | None, Option(metavar="D", help="The dark reference, for raw counts.")]
White = Annotated[Path | None, Option(metavar="W", help="The white reference, for raw counts.")]
Panel = Annotated[float, Option(metavar="R", help="The white panel's reflectance.")]
Saturation = Annotated[float | None, Option(metavar="COUNT", help="Where the sensor clips; else inferred.")]
Scale = Annotated[float | None, Option(metavar="VALUE", help="What stands for a reflectance of 1.")]


def check_positive(option: str, value: float | None) -> None:
    if value is not None and not 1e-9 < value < 1e12:
        raise InputError(option, f"{value:g} is out of range", "give a positive number")


def open_calibration(
    dark: Path | None, white: Path | None, panel: float, saturation: float | None, scale: float | None
) -> "Calibration":
    if (dark is None) != (white is None):
        raise InputError(dark or white, "one reference is not enough", "give both --dark and --white")
    if scale is not None and dark:
        raise InputError("--scale", "it is for cubes that are reflectance already", "give it or the references")
    if not 0 < panel <= 1:
        raise InputError("--panel", f"{panel:g} is not a reflectance", "give a fraction, such as 0.99")
    check_positive("--saturation", saturation)
    check_positive("--scale", scale)

    from edge.formats.envi import read_cube
    from edge.pipeline.calibration import Calibration

    if dark and white:
        return Calibration.from_references(
            read_cube(dark, mapped=True), read_cube(white, mapped=True), panel, saturation
        )
    return Calibration.of_reflectance(scale)
