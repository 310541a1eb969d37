"""The entry point: the list of commands, and how bad input ends."""

import os
import sys
from importlib import import_module
from typing import NoReturn

import typer

from edge.errors import InputError

BAD_INPUT = 2

COMMANDS = (
    *("demo", "plan", "pair", "calibrate", "check", "fly", "replay"),
    *("watch", "station", "export"),
    *("extract", "train", "predict", "scan", "info"),
    *("simulate", "rig", "score"),
    *("gallery", "pests"),
)
"""In the order of a field day. Each is a function, or a group, in the module of its name."""

app = typer.Typer(
    help="Find suspect citrus trees from the air, before the aircraft lands.",
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for _name in COMMANDS:
    _command = getattr(import_module(f"grovewatch.commands.{_name}"), _name)
    if isinstance(_command, typer.Typer):
        app.add_typer(_command, name=_name)
    else:
        app.command(_name)(_command)


def main() -> None:
    # Our matrices are small. A pool of threads would spin on the cores that recording and the link need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        sys.exit(app(sys.argv[1:] or ["--help"], prog_name="grovewatch", standalone_mode=False))
    except typer.Abort:
        sys.exit("Stopped.")
    except typer.TyperException as error:
        context = getattr(error, "ctx", None)
        cause = " ".join(error.format_message().split()).removesuffix(".")
        _refuse(f"{cause}. See `{context.command_path if context else 'grovewatch'} --help`.")
    except InputError as error:
        _refuse(error)
    except OSError as error:
        if error.filename is None:
            raise
        _refuse(InputError(error.filename, str(error.strerror).lower(), "check the path, its rights and the disk"))


def _refuse(reason: object) -> NoReturn:
    print(f"grovewatch: {reason}", file=sys.stderr)
    sys.exit(BAD_INPUT)
