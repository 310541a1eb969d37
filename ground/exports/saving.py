"""Exporting from the command line, whether or not a station is running on the store."""

from contextlib import closing
from pathlib import Path

from edge.errors import InputError
from edge.formats.files import refuse_to_overwrite, write_atomically
from edge.planning.limits import Limits
from ground.exports.catalogue import EXPORTS, Export, Order, named
from ground.survey.block import Block
from ground.survey.intake import open_results, results_folders
from ground.survey.orchard import Orchard
from ground.survey.store import Store


def save_export(
    kind: str, source: Path, out: Path, *, block: str | None, limits: Limits, overwrite: bool
) -> list[Path]:
    """`source` is a survey store, or a results folder, which is exported as it stands. Returns the files written."""
    export = EXPORTS.get(kind.lower())
    if export is None:
        raise InputError(repr(kind), "there is no such export", f"choose from {', '.join(EXPORTS)}")
    if not source.exists():
        raise InputError(source, "there is no such survey store", "give the station's --store, or a results folder")
    if out.is_dir() or out.resolve() == source.resolve():
        raise InputError(out, "it is a folder or the store", f"name a file, such as {kind.lower()}{export.suffix}")
    refuse_to_overwrite(out, overwrite=overwrite)
    with closing(Store(None if source.is_dir() else source)) as store:
        store.freeze()
        orchard = Orchard(store)
        for folder in results_folders(source) if source.is_dir() else ():
            open_results(orchard, folder)
        made = export.make(Order(store, _chosen(orchard, export, block, source), limits))
    files = {out.with_name(name): content for name, content in named(made, out.stem, out.suffix).items()}
    for path in files:
        refuse_to_overwrite(path, overwrite=overwrite)
    out.parent.mkdir(parents=True, exist_ok=True)
    for path, content in files.items():
        write_atomically(path, content)
    return list(files)


def _chosen(orchard: Orchard, export: Export, name: str | None, source: Path) -> list[Block]:
    blocks = list(orchard.blocks.values())
    if not blocks:
        raise InputError(source, "it holds no flight", "open one with `grovewatch station` first")
    if name is not None:
        return [orchard.block_named(name)]
    if len(blocks) > 1 and not export.all_blocks:
        names = ", ".join(repr(block.name) for block in blocks)
        raise InputError(source, f"it holds {len(blocks)} blocks", f"choose with --block, from {names}")
    return blocks
