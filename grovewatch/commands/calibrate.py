import shlex
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Option

from edge.errors import InputError
from grovewatch.aircraft_options import CameraName, SettingsFile
from grovewatch.options import Overwrite

STEPS = {
    "dark": "1 of 2. Cap the lens so that no light gets in, then press Enter.",
    "white": "2 of 2. Uncap it and fill its view with the white panel, level and in full sun, then press Enter.",
}


def calibrate(
    settings: SettingsFile,
    camera: CameraName = None,
    wait: Annotated[int, Option(metavar="SECONDS", min=1, help="How long to wait for each first shot.")] = 60,
    overwrite: Overwrite = False,
) -> None:
    """Take the dark and white references, before take-off."""
    from edge.drivers.cameras.live import open_camera
    from edge.drivers.clocks import SteadyClock
    from edge.formats.files import refuse_to_overwrite
    from edge.service.outfit import read_aircraft_settings
    from edge.service.references import judge_references, reference_paths, store_references, take_reference

    chosen, clock = read_aircraft_settings(settings, camera=camera), SteadyClock.from_wall()
    paths: tuple[Path, ...] = reference_paths(chosen, settings)
    for path in paths:
        refuse_to_overwrite(path, overwrite=overwrite)
    cubes = []
    with closing(open_camera(chosen.camera, settings.parent, clock)) as live:
        for kind, prompt in STEPS.items():
            try:
                input(f"{prompt}\n")
            except EOFError as error:
                raise InputError("standard input", "nobody is there to press Enter", "run it in a terminal") from error
            cubes.append(replace(take_reference(live, clock, wait), source=f"the {kind} reference"))
    dark, white = cubes
    level = judge_references(dark, white, chosen.camera.saturation)
    store_references(dark, white, chosen, settings)
    print(f"The white reaches {level:.0%} of full scale. Saved {paths[0]} and {paths[1]}.")
    print(f"Next: keep this exposure, and run `grovewatch check --settings {shlex.quote(str(settings))}`.")
