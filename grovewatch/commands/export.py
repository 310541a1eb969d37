from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from grovewatch.extras import require
from grovewatch.options import Overwrite

NEXT_STEPS = {
    "sheet": "open it in a browser and print it",
    "plan": "check it in QGroundControl before flying: it knows no terrain or obstacles",
    "spectra": "grovewatch train {} --out model.onnx",
    "patches": "grovewatch train {} --model cnn --out model.onnx",
    "csv": "open it in a spreadsheet",
}


def export(
    kind: Annotated[str, Argument(help="sheet, gpx, csv, geojson, kml, geotiff, plan, spectra or patches.")],
    out: Annotated[Path, Option(metavar="FILE", help="The file to write.")],
    store: Annotated[Path, Option(help="The station's survey store, or a results folder.")] = Path("survey.sqlite"),
    block: Annotated[str | None, Option(metavar="NAME", help="Needed if there are several.")] = None,
    height: Annotated[float, Option(metavar="METRES", help="A plan's height above take-off.")] = 50.0,
    overwrite: Overwrite = False,
) -> None:
    """Write a block's map, mosaic, walk sheet or revisit plan, or the crew's verdicts for training."""
    require("ground")
    import shlex

    from edge.planning.limits import Limits
    from ground.exports.saving import save_export

    written = save_export(kind, store, out, block=block, limits=Limits(height_m=height), overwrite=overwrite)
    print(f"Wrote {', '.join(map(str, written))}")
    print("Next:", NEXT_STEPS.get(kind.lower(), "open it in your map program").format(shlex.quote(str(out))))
