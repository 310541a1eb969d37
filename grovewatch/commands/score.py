from pathlib import Path
from typing import Annotated

from typer import Argument

from grovewatch.options import Json


def score(
    flight: Annotated[Path, Argument(help="A simulated flight's folder, or its truth.csv.")],
    results: Annotated[Path, Argument(help="A results folder, or its trees.geojson.")],
    json: Json = False,
) -> None:
    """Score a tree map against a simulated flight's truth."""
    import msgspec

    from sim.score import score_results

    found = score_results(flight, results)
    figures = {name: round(value, 3) for name, value in msgspec.structs.asdict(found).items()}
    if json:
        print(msgspec.json.encode(figures).decode())
        return
    for name, value in figures.items():
        print(f"{name:22}{value:g}")
    print(f"{found.right} of {found.trees} trees are found and judged rightly. docs/simulator.md defines each figure.")
