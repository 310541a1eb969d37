from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from edge.errors import InputError
from grovewatch.extras import require
from grovewatch.options import Keys

USUAL_PORT = 8765


def station(
    sources: Annotated[
        list[str] | None,
        Argument(metavar="[tcp://HOST:PORT] [RESULTS]...", help="The aircraft's link, results folders, or both."),
    ] = None,
    store: Annotated[Path, Option(metavar="FILE", help="Keeps blocks and verdicts.")] = Path("survey.sqlite"),
    keys: Keys = None,
    port: Annotated[int, Option(min=0, max=65535, help="The page's port; 0 takes any free one.")] = USUAL_PORT,
    phones: Annotated[bool, Option("--phones", help="Let the crew's phones in, by a QR code.")] = False,
    model: Annotated[Path | None, Option(metavar="M", help="A hash model, to find look-alike trees by.")] = None,
) -> None:
    """Serve the map, the list of suspects and the walk sheet, and keep the crew's verdicts. Runs until Ctrl-C."""
    require("ground")
    import shlex
    import signal
    import time
    from contextlib import suppress

    from edge.formats.model import read_model
    from ground.station import running_station
    from ground.web.handover import hand_over

    links = [source for source in sources or () if "://" in source]
    if len(links) > 1:
        raise InputError(links[1], "a station follows one aircraft", "give one address")
    results = tuple(Path(source) for source in sources or () if source not in links)
    if not (links or phones or model) and (url := hand_over(store, results)):
        print(f"A station is running on {store} already{', and now has these results' if results else ''}.")
        print(f"Next: open {url}")
        return
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with (
        running_station(
            store,
            next(iter(links), None),
            keys=keys,
            port=port,
            phones=phones,
            model=read_model(model) if model else None,
            results=results,
        ) as running,
        suppress(KeyboardInterrupt),
    ):
        for network, url, code in running.invitation.codes() if running.invitation else ():
            print(f"For phones on {network}: {url}")
            code.terminal(compact=True)
        print(f"Blocks and verdicts are kept in {store.resolve()}")
        print(f"Next: open {running.url}", flush=True)
        while True:
            time.sleep(3600)
    print("Stopped. Verdicts on three diseased trees and three healthy ones can train a model.")
    print(f"Next: grovewatch export spectra --store {shlex.quote(str(store))} --out verdicts.csv")
