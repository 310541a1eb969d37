import shlex
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, echo

USUAL_PORT = 5555


def pair(
    folder: Annotated[Path, Argument(metavar="DIR", help="Where the keys go.")] = Path("keys"),
    station: Annotated[
        list[str] | None, Option(metavar="NAME", help="A station to pair; repeat it for more. Default: one, `station`.")
    ] = None,
) -> None:
    """Make the keys for an aircraft and its stations, or add stations to a pairing."""
    from edge.link import pairing

    stations = station or ["station"]
    pairing.pair(folder, stations)
    for name in stations:
        command = f"grovewatch station tcp://AIRCRAFT:{USUAL_PORT} --keys {shlex.quote(name)}"
        echo(f"Copy {folder / name} to that station, which follows a flight with `{command}`.")
    echo(
        f"Copy {folder / pairing.AIRCRAFT} to the aircraft, as `keys` beside its settings. Under [aircraft] there, set:"
    )
    echo(f'    publish = "tcp://0.0.0.0:{USUAL_PORT}"\n    keys = "keys"')
    echo("Next: on the aircraft, stop `fly` if it is running, and run `grovewatch calibrate --settings aircraft.toml`.")
