import json
import shlex
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from grovewatch.aircraft_options import CameraName, ModelFile, SettingsFile, TelemetryAddress
from grovewatch.options import Json

NO_GO = 1
SERVICE_SETTINGS = Path("/etc/grovewatch/aircraft.toml")
SERVICE_FOLDER = Path("/var/lib/grovewatch")


def check(
    settings: SettingsFile,
    model: ModelFile = None,
    camera: CameraName = None,
    telemetry: TelemetryAddress = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="Where flights go: the service's, or else here.")] = None,
    wait: Annotated[int, Option(metavar="SECONDS", min=1, help="The longest to wait for the devices.")] = 15,
    as_json: Json = False,
) -> None:
    """Say go or no-go, before take-off. A no-go is exit status 1."""
    from edge.service.outfit import read_aircraft_settings
    from edge.service.preflight import preflight

    chosen = read_aircraft_settings(settings, camera=camera, telemetry=telemetry, model=model)
    findings = preflight(chosen, settings.parent, out or (SERVICE_FOLDER if SERVICE_FOLDER.is_dir() else Path()), wait)
    failed = [each.item for each in findings if each.verdict == "no-go"]
    if as_json:
        print(json.dumps({"go": not failed, "findings": [asdict(each) for each in findings]}))
    else:
        for each in findings:
            print(f"{each.verdict:<6} {each.item:<11} {'; '.join(filter(None, (each.detail, each.remedy)))}")
        if failed:
            print(f"NO-GO. Next: mend {', '.join(failed)}, and check again.")
        elif settings.resolve() == SERVICE_SETTINGS and not (model or camera or telemetry or out):
            print("GO. Next: run `sudo systemctl start grovewatch`, and take off.")
        else:
            given = {"settings": settings, "model": model, "camera": camera, "telemetry": telemetry}
            options = (
                f"--{name} {shlex.quote(str(value))}"
                for name, value in (given | {"out": out or "flights"}).items()
                if value
            )
            print(f"GO. Next: run `grovewatch fly {' '.join(options)}`, and take off once it is ready.")
    if failed:
        raise Exit(NO_GO)
