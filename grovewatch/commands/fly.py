import logging
import shlex
import signal
import threading
from pathlib import Path
from typing import Annotated

from typer import Option

from grovewatch.aircraft_options import CameraName, ModelFile, PublishAddress, SettingsFile, TelemetryAddress
from grovewatch.options import Keys


def fly(
    settings: SettingsFile,
    out: Annotated[Path, Option(metavar="DIR", help="Each flight's recording and results go in a folder here.")],
    model: ModelFile = None,
    camera: CameraName = None,
    telemetry: TelemetryAddress = None,
    publish: PublishAddress = None,
    keys: Keys = None,
) -> None:
    """Record and map every flight, on the aircraft. Ctrl-C or SIGTERM finishes the map and stops."""
    stop = threading.Event()

    def on_signal(number: int, _: object) -> None:
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # A second Ctrl-C stops at once; the next start resumes.
        stop.set()

    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, on_signal)

    from edge.service.fly import fly
    from edge.service.outfit import Outfit, read_aircraft_model, read_aircraft_settings

    chosen = read_aircraft_settings(
        settings, camera=camera, telemetry=telemetry, model=model, publish=publish, keys=keys
    )
    outfit = Outfit.of(chosen, settings.parent, read_aircraft_model(chosen, settings.parent))
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", datefmt="%H:%M:%S")
    logging.getLogger("edge").setLevel(logging.INFO)
    fly(outfit, out, stop)
    copy = shlex.quote(out.resolve().name)
    print(f"Stopped. Next: copy {out} to the crew's laptop, and run `grovewatch station {copy}`.")
