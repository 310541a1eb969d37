"""`grovewatch train`"""

import shlex
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from edge.errors import InputError
from grovewatch.extras import require
from grovewatch.options import Json, Overwrite, Seed
from grovewatch.progress import progress
from grovewatch.references import Scale, check_positive

PATCH_KINDS = ("cnn", "hash")
KINDS = (
    "lr, plsda, elm, lssvm, svm, xgboost or mlp; for patches also cnn or hash. By default, the simplest of the best."
)
RECIPES = "A published study's model: citrus-lr, citrus-svm, citrus-xgboost, citrus-bp or tobacco."


def train(
    source: Annotated[
        Path, Argument(metavar="TABLE|PATCHES.npz", help="Labelled spectra (CSV, TSV, xlsx) or patches.")
    ],
    out: Annotated[Path, Option(metavar="M", help="The model to write. Its report goes beside it, as .html.")],
    label: Annotated[str | None, Option(metavar="COLUMN", help="The column of classes.")] = None,
    group: Annotated[str | None, Option(metavar="COLUMN", help="The column that names the tree or leaf.")] = None,
    model: Annotated[str | None, Option(metavar="KIND", help=KINDS)] = None,
    bands: Annotated[str | None, Option(metavar="698,762|spa|indices|all", help="What the model reads.")] = None,
    recipe: Annotated[str | None, Option(metavar="NAME", help=RECIPES)] = None,
    healthy: Annotated[str | None, Option(metavar="CLASS", help="The healthy class, if not called healthy.")] = None,
    ignore: Annotated[
        list[str] | None, Option(metavar="CLASS", help="A class that raises no alert; repeat it.")
    ] = None,
    no_alerts: Annotated[bool, Option("--no-alerts", help="Only name classes.")] = False,
    recall: Annotated[float | None, Option(help="The share of sick trees to flag, whatever it costs.")] = None,
    scale: Scale = None,
    full_range: Annotated[bool, Option("--full-range", help="Also use bands that the camera lacks.")] = False,
    loss: Annotated[str | None, Option(metavar="dch|dsh|csq|ce", help="hash: the loss.")] = None,
    network: Annotated[str | None, Option(metavar="small|resnet18", help="hash: the network.")] = None,
    bits: Annotated[int | None, Option(help="hash: the length of a code.")] = None,
    weights: Annotated[Path | None, Option(metavar="FILE", help="hash: pretrained weights.")] = None,
    unlabelled: Annotated[Path | None, Option(metavar="PATCHES.npz", help="hash: patches to pretrain on.")] = None,
    epochs: Annotated[int | None, Option(min=1, help="cnn, hash: the most passes; 30 unless given.")] = None,
    pixel_m: Annotated[float | None, Option(help="cnn, hash: the ground size of a pixel.")] = None,
    seed: Seed = 0,
    overwrite: Overwrite = False,
    json: Json = False,
) -> None:
    """Make a model from labelled spectra or patches, with a report on how far to trust it."""
    require("deep" if (model or "").lower() in PATCH_KINDS else "train")
    import msgspec

    from edge.formats.model import read_model
    from trainer.destinations import prepare_outputs, report_path
    from trainer.options import Options
    from trainer.samples import is_patches

    kind, report = model and model.lower(), report_path(out)
    given = {"loss": loss, "network": network, "bits": bits, "weights": weights, "unlabelled": unlabelled}
    deep: dict[str, Any] = {
        name: value for name, value in (given | {"epochs": epochs, "pixel_m": pixel_m}).items() if value is not None
    }
    spectral = {"label": label, "group": group, "bands": bands, "recipe": recipe, "recall": recall, "scale": scale}
    by_network = kind in PATCH_KINDS or (is_patches(source) and not (kind or bands or recipe))
    if by_network and not is_patches(source):
        raise InputError(
            source, f"--model {kind} learns from patches, not a table", "make an .npz with `grovewatch extract`"
        )
    for name, value in (spectral | {"full_range": full_range or None} if by_network else deep).items():
        if value is not None:
            raise InputError(f"--{name.replace('_', '-')}", "this kind of model has no such option", "leave it out")
    check_positive("--scale", scale)
    check_positive("--pixel-m", pixel_m)
    if is_patches(source) and (label or group or scale):
        raise InputError(source, "patches carry their own labels, groups and scale", "leave out those options")
    prepare_outputs((out, report), (source,), overwrite=overwrite)

    options = Options(
        kind=kind,
        bands=bands,
        recipe=recipe and recipe.lower(),
        label=label,
        group=group,
        scale=scale,
        healthy=healthy,
        ignore=tuple(ignore or ()),
        no_alerts=no_alerts,
        recall=recall,
        full_range=full_range,
        seed=seed,
    )
    with progress("Training") as advance:
        if by_network:
            require("deep")
            from trainer.deep.train import train_patches

            deep |= {"kind": kind, "healthy": healthy, "ignore": options.ignore, "no_alerts": no_alerts, "seed": seed}
            lines = train_patches(source, out, progress=advance, **deep)
        else:
            from trainer.run import train_file
            from trainer.summary import outcome

            trained = train_file(source, out, options, report, advance)
            lines = [*trained.samples.notes, *outcome(trained), *trained.cautions]

    if json:
        card = read_model(out).card
        fields = ("kind", "wavelengths_nm", "classes", "alert_classes", "threshold", "validation")
        result = {"model": str(out), "report": str(report), "notes": lines} | {
            name: getattr(card, name) for name in fields
        }
        print(msgspec.json.encode(result).decode())
    else:
        print(*lines, sep="\n")
        print("To fly with it, copy it to the aircraft, and name it as `model` under [aircraft] in the settings.")
        print(f"Read {report}, then try it: grovewatch replay FLIGHT --model {shlex.quote(str(out))} --out DIR")
