from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from grovewatch.options import Overwrite, Seed
from grovewatch.progress import progress


def simulate(
    out: Annotated[Path, Argument(help="The flight folder to write.")],
    seed: Seed = 0,
    telemetry: Annotated[Path | None, Option(metavar="REAL.tlog", help="Fly this real log's track.")] = None,
    preset: Annotated[Literal["field", "exact"], Option(help="With a real flight's errors, or with none.")] = "field",
    switches: Annotated[
        list[str] | None, Option("--set", metavar="NAME=VALUE", help="A switch from docs/simulator.md. Repeatable.")
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Render an orchard and a flight over it, with the truth to score against."""
    from shlex import quote

    from sim import folder
    from sim.scenario import PRESETS, seeded, with_switches

    scenario = with_switches(seeded(PRESETS[preset], seed), switches or ())
    with progress("Rendering") as report:
        flight = folder.simulate(out, scenario, telemetry=telemetry, overwrite=overwrite, progress=report)
    truth = flight.truth()
    print(f"Wrote {len(flight)} frames over {truth.row.size} trees, {truth.diseased.sum()} of them diseased, to {out}.")
    print(f"Next: grovewatch replay {quote(str(out))} --out {quote(f'{out}-results')}")
