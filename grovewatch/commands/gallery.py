"""`grovewatch gallery`"""

import shlex
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from grovewatch.options import Json, Overwrite

gallery = Typer(help="Name patches after the labelled examples that look most like them.")

GalleryFile = Annotated[Path, Argument(metavar="GALLERY", help="The gallery's file.")]
HashModel = Annotated[Path, Option(metavar="M", help="The model that `grovewatch train --model hash` wrote.")]


@gallery.command()
def add(
    path: GalleryFile,
    source: Annotated[Path, Argument(metavar="PATCHES.npz", help="Examples, of known classes or new ones.")],
    model: HashModel,
    label: Annotated[str | None, Option(metavar="CLASS", help="Their class, in place of the file's labels.")] = None,
) -> None:
    """Add labelled examples to a gallery, or start one. Nothing is retrained."""
    from edge.formats.model import read_model
    from edge.service.gallery import add_file

    print(add_file(path, read_model(model), source, label))
    gallery_file, model_file = shlex.quote(str(path)), shlex.quote(str(model))
    print(f"Next: grovewatch gallery query {gallery_file} PATCHES.npz --model {model_file} --out DIR")


@gallery.command()
def query(
    path: GalleryFile,
    source: Annotated[Path, Argument(metavar="PATCHES.npz", help="The patches to name.")],
    model: HashModel,
    out: Annotated[Path | None, Option(metavar="DIR", help="Gets a table, and a picture for each patch.")] = None,
    overwrite: Overwrite = False,
    json: Json = False,
) -> None:
    """Give each patch's five nearest examples and their majority class, or "unknown"."""
    import msgspec

    from edge.formats.files import refuse_to_overwrite
    from edge.formats.model import read_model
    from edge.service.gallery import query_file
    from grovewatch.progress import progress

    if out:
        refuse_to_overwrite(out, overwrite=overwrite)
    with progress("Drawing") as advance:
        answers = query_file(path, read_model(model), source, out, advance)
    if json:
        print(msgspec.json.encode(answers).decode())
    else:
        print(*answers, sep="\n")
        print(f"Open {out} to see each beside its look-alikes." if out else "Add --out DIR to see their pictures.")
