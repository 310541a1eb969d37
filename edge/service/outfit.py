"""What the aircraft flies with: its settings, references and model, read and checked against each other."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from msgspec import structs

from edge.drivers.cameras.live import FOLDER
from edge.formats.flight import read_references
from edge.formats.model import Model, read_model
from edge.formats.settings import Settings, read_settings
from edge.pipeline.bands import match_bands
from edge.pipeline.calibration import Calibration
from edge.records.frame import Cube


@dataclass(frozen=True, slots=True)
class Outfit:
    settings: Settings
    folder: Path
    """What paths in the settings are relative to."""
    references: tuple[Cube, Cube] | None
    calibration: Calibration
    model: Model | None

    @classmethod
    def of(cls, settings: Settings, folder: Path, model: Model | None) -> Self:
        references = read_references(settings, folder)
        if settings.calibration and references:
            panel = settings.calibration.panel_reflectance
            calibration = Calibration.from_references(*references, panel, settings.camera.saturation)
        else:
            calibration = Calibration.of_reflectance(settings.camera.reflectance_scale)
        return cls(settings, folder, references, calibration, model)

    def check(self, cube: Cube) -> None:
        """Raise InputError unless this cube could be scored."""
        self.calibration.check(cube)
        if self.model:
            match_bands(self.model.card.wavelengths_nm, cube.wavelengths_nm, cube.source)


def read_aircraft_settings(
    path: Path,
    *,
    camera: str | None = None,
    telemetry: str | None = None,
    model: Path | None = None,
    publish: str | None = None,
    keys: Path | None = None,
) -> Settings:
    """The file's settings, with those from the command line, whose paths are the shell's, in their place."""
    settings = read_settings(path)
    if camera and camera.startswith(FOLDER) and camera != FOLDER:
        camera = f"{FOLDER}{Path(camera.removeprefix(FOLDER)).expanduser().absolute()}"
    given = {"telemetry": telemetry, "publish": publish, "model": model, "keys": keys}
    texts = {key: str(value.absolute()) if isinstance(value, Path) else value for key, value in given.items() if value}
    return structs.replace(
        settings,
        # Live frames are stamped on telemetry's clock, so an offset meant for the camera's own would misplace them.
        camera=structs.replace(settings.camera, source=camera or settings.camera.source, clock_offset_s=None),
        aircraft=structs.replace(settings.aircraft, **texts),
    )


def read_aircraft_model(settings: Settings, folder: Path) -> Model | None:
    return read_model(folder / settings.aircraft.model) if settings.aircraft.model else None
