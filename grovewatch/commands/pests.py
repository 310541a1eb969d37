"""`grovewatch pests`"""

import gc
import shlex
import sys
from contextlib import nullcontext
from datetime import datetime
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer

from edge.errors import InputError
from grovewatch.extras import require
from grovewatch.options import Json, Overwrite

pests = Typer(help="Count the insects on trap photos, and forecast an outbreak.")

Photos = Annotated[list[Path], Argument(metavar="PHOTO…", help="Photos of traps, or folders of them.")]


@pests.command()
def count(
    photos: Photos,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="A block's folder, which gains counts and pictures.")
    ] = None,
    model: Annotated[Path | None, Option(metavar="M", help="Count only the pest that `pests train` learned.")] = None,
    date: Annotated[
        datetime | None, Option(formats=["%Y-%m-%d"], metavar="YYYY-MM-DD", help="In place of the photos' own.")
    ] = None,
    seasonal_factor: Annotated[float, Option(help="Density is this times the share of the trap under insects.")] = 0.25,
    shortest: Annotated[float, Option(metavar="PERCENT", help="The shortest insect, against the trap's width.")] = 0.9,
    overwrite: Overwrite = False,
    json: Json = False,
) -> None:
    """Count the insects on each photo. It needs no training."""
    require("train")
    gc.disable()  # Walking what the libraries load, as they load and again at exit, would add a sixth to one photo.
    import msgspec

    from grovewatch.progress import progress
    from trainer.pests.logbook import Logbook
    from trainer.pests.tally import Counting, count_photos, photos_in

    gc.freeze()
    gc.enable()
    pick = None
    if model:
        from trainer.pests.learning.model import read_trap_model

        pick = read_trap_model(model).pick
    how = Counting(seasonal_factor, shortest / 100, date.date() if date else None, pick)
    paths, logbook = photos_in(photos), Logbook(out, overwrite=overwrite) if out else None
    with progress("Counting") if len(paths) > 1 else nullcontext(lambda done, total: None) as advance:
        tallies = count_photos(paths, how, logbook, advance)
    counted = [tally for tally in tallies if not tally.error]
    for tally in tallies:
        if tally.error:
            print(f"grovewatch: {tally.error}", file=sys.stderr)
    if json:
        print(msgspec.json.encode(tallies).decode())
    elif counted:
        print(*counted, sep="\n")
        print(logbook.next_step() if logbook else "Add --out DIR to see each insect outlined, and to keep the counts.")
    if len(counted) < len(tallies):
        raise Exit(2)


@pests.command()
def train(
    photos: Photos,
    out: Annotated[Path, Option(metavar="M", help="The model to write, as ONNX.")],
    target: Annotated[str | None, Option(metavar="NAME", help="The pest, as its boxes name it.")] = None,
    overwrite: Overwrite = False,
) -> None:
    """Learn to tell one pest from the rest, from photos with Pascal VOC boxes beside them."""
    require("train")
    from edge.formats.files import write_atomically
    from grovewatch.progress import progress
    from trainer.destinations import prepare_outputs
    from trainer.pests.learning.train import learn_trap, read_labelled
    from trainer.pests.tally import photos_in

    paths, labelled = photos_in(photos), []
    prepare_outputs([out], [path for path in paths if path.exists()], overwrite=overwrite)
    with progress("Reading") as advance:
        for done, path in enumerate(paths, 1):
            try:
                labelled.append(read_labelled(path))
            except InputError as error:
                print(f"grovewatch: left out {error}", file=sys.stderr)
            advance(done, len(paths))
    with progress("Learning") as advance:
        learned = learn_trap(labelled, target, advance)
    write_atomically(out, learned.graph)
    print(learned, f"Next: grovewatch pests count PHOTO… --model {shlex.quote(str(out))} --out DIR", sep="\n")


@pests.command()
def forecast(
    table: Annotated[Path, Argument(metavar="TABLE", help="Yearly, weekly or dated records.")],
    target: Annotated[str | None, Option(metavar="COLUMN", help="What to forecast, if not the area or count.")] = None,
    weather: Annotated[Path | None, Option(metavar="TABLE", help="More records, joined by period.")] = None,
    ahead: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="A column that is known before its period's outcome.")
    ] = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="Gets the report, and a file for the station.")] = None,
    overwrite: Overwrite = False,
    json: Json = False,
) -> None:
    """Forecast the next year or week, by whichever method has done best on the earlier ones."""
    require("train")
    from trainer.destinations import prepare_outputs
    from trainer.pests.forecasting.history import read_history

    history = read_history(table, target, weather, ahead or ())
    outputs = [out / name for name in ("forecast.html", "backtest.csv", "forecast.json")] if out else []
    prepare_outputs(outputs, [table, weather or table], overwrite=overwrite)

    import msgspec  # After the checks, so that a refusal does not wait for scikit-learn.

    from grovewatch.progress import progress
    from trainer.pests.forecasting.backtest import backtest
    from trainer.pests.forecasting.summary import as_json, as_lines

    with progress("Backtesting") as advance:
        test = backtest(history, advance)
    next_step = "Add --out DIR for a report with plots, and a file for the station."
    if outputs:
        from trainer.pests.forecasting.report import write_results

        write_results(test, *outputs)
        next_step = f"Open {outputs[0]}, and add {outputs[-1]} on the station's Pests tab."
    print(*([msgspec.json.encode(as_json(test)).decode()] if json else [*as_lines(test), next_step]), sep="\n")
