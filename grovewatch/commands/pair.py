from pathlib import Path
from typing import Annotated

from typer import Argument, Option, echo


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
    echo(f"Copy {folder / pairing.AIRCRAFT} to the aircraft, and restart `fly` if it is running.")
    for name in stations:
        echo(f"Copy {folder / name} to that station.")
    echo("Next: give each machine its own folder with --keys, on `fly`, `replay`, `watch` or `station`.")
