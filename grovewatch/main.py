"""The entry point: the list of commands, and how bad input ends."""

import importlib
import pkgutil
import sys

import typer

from edge.errors import InputError
from grovewatch import commands

BAD_INPUT = 2

app = typer.Typer(
    help="Find suspect citrus trees from the air, before the aircraft lands.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
app.callback()(lambda: None)
for _found in pkgutil.iter_modules(commands.__path__):
    _command = getattr(importlib.import_module(f"{commands.__name__}.{_found.name}"), _found.name)
    if isinstance(_command, typer.Typer):
        app.add_typer(_command, name=_found.name)
    else:
        app.command(_found.name)(_command)


def main() -> None:
    try:
        app(prog_name="grovewatch")
    except InputError as error:
        _refuse(error)
    except OSError as error:
        if error.filename is None:
            raise
        _refuse(InputError(error.filename, str(error.strerror).lower(), "check the path, its rights and the disk"))


def _refuse(error: InputError) -> None:
    print(f"grovewatch: {error}", file=sys.stderr)
    sys.exit(BAD_INPUT)
