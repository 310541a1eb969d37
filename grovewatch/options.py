"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

Json = Annotated[bool, Option("--json", help="Print JSON alone on standard output.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace earlier results.")]
Keys = Annotated[Path | None, Option(metavar="DIR", help="The pairing that `grovewatch pair` made.")]
Seed = Annotated[int, Option(min=0, max=2**32 - 1, help="The same seed gives the same result.")]
