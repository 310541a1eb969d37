import math
import shlex
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from edge.errors import InputError
from grovewatch.aircraft_options import ModelFile, PublishAddress
from grovewatch.extras import require
from grovewatch.options import Keys, Overwrite
from grovewatch.progress import progress

SLOWEST_SPEED = 0.001
LONGEST_LINGER_S = 7 * 24 * 3600


def replay(
    flights: Annotated[list[Path], Argument(metavar="FLIGHT...", help="A flight folder, many, or a folder of them.")],
    out: Annotated[Path, Option(metavar="DIR", help="The results folder; for many flights, a folder of those.")],
    model: ModelFile = None,
    publish: PublishAddress = None,
    keys: Keys = None,
    speed: Annotated[float | None, Option(metavar="X", help="Pace it: 1 is real time.")] = None,
    linger: Annotated[float, Option(metavar="SECONDS", help="Keep publishing for this long after the end.")] = 0,
    jobs: Annotated[int | None, Option(min=1, help="Flights at once. One a core, unless given.")] = None,
    cluster: Annotated[str | None, Option(metavar="ADDRESS", help="Spread flights over this Dask cluster.")] = None,
    overwrite: Overwrite = False,
) -> None:
    """Map recorded flights, as the aircraft would have."""
    from edge.formats.flight import flights_within

    if speed is not None and not SLOWEST_SPEED <= speed < math.inf:
        raise InputError("--speed", f"{speed:g} is no pace", "give 1 for real time, or leave it out for full speed")
    if not 0 <= linger <= LONGEST_LINGER_S:
        raise InputError("--linger", f"{linger:g} s is not from 0 to a week", "give a number of seconds")
    season = [flight for given in flights for flight in flights_within(given) or [given]]
    if season == flights[:1] and len(flights) == 1 and not cluster:
        from edge.service.replay import replay

        with progress("Mapping") as advance:
            replay(
                flights[0], out, model, publish=publish, keys=keys, speed=speed, linger_s=linger, overwrite=overwrite,
                progress=advance, on_finished=lambda _: _debrief(out),
            )  # fmt: skip
    elif publish or speed:
        raise InputError("--publish" if publish else "--speed", "it is for one flight", "replay that flight alone")
    else:
        _replay_season(season, out, model, jobs, cluster, overwrite)


def _debrief(out: Path) -> None:
    from edge.service.debrief import debrief

    print(*debrief(out), sep="\n")
    print(f"\nNext: inspect the suspects with `grovewatch station {shlex.quote(str(out))}`.", flush=True)


def _replay_season(
    flights: list[Path], out: Path, model: Path | None, jobs: int | None, cluster: str | None, overwrite: bool
) -> None:
    from edge.service.season import replay_season

    if cluster:
        require("cluster")
    failed = []
    for done, each in enumerate(replay_season(flights, out, model, jobs=jobs, cluster=cluster, overwrite=overwrite), 1):
        print(f"[{done}/{len(flights)}] {each.flight}: {each.state}: {each.detail}", flush=True)
        if each.state == "failed":
            failed.append(each.flight)
    if failed:
        cause = f"{len(failed)} of {len(flights)} flights failed, as listed"
        raise InputError(", ".join(sorted(failed)), cause, "mend them and run this again: the others are skipped")
    print(f"Next: inspect a flight's suspects with `grovewatch station {shlex.quote(str(out))}/FLIGHT`.")
