import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from grovewatch.extras import require
from grovewatch.options import Seed

WATCHED_SPEED, UNWATCHED_SPEED = 6.0, 24.0


def demo(
    out: Annotated[Path, Option(metavar="DIR", help="A second run replaces the first.")] = Path("grovewatch-demo"),
    seed: Seed = 0,
    speed: Annotated[float | None, Option(min=0.1, max=1000, help="The flight's pace: 1 is real time.")] = None,
    page: Annotated[
        bool | None, Option(help="Open the station's page, and serve it until Ctrl-C. In a terminal it does.")
    ] = None,
) -> None:
    """Simulate a flight, train a model, and watch the suspect trees arrive."""
    if page is None:
        page = sys.stdin is not None and sys.stdin.isatty() and sys.stdout.isatty()
    require("train", *(["ground"] if page else []))
    from grovewatch.demo import run_demo

    run_demo(out, seed=seed, speed=speed or (WATCHED_SPEED if page else UNWATCHED_SPEED), page=page)
