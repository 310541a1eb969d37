from typing import Annotated

from typer import Argument, Option

from grovewatch.options import Json, Keys


def watch(
    address: Annotated[str, Argument(metavar="tcp://HOST:PORT", help="The address that the aircraft publishes on.")],
    json: Json = False,
    keys: Keys = None,
    follow: Annotated[bool, Option("--follow", help="Keep watching after a replay has ended.")] = False,
) -> None:
    """Show suspect trees as they are found. Ends when a replay does; follows `fly` until Ctrl-C."""
    from edge.link.watch import watch as run

    run(address, keys, as_json=json, follow=follow)
