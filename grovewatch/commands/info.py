import json
import shlex
import textwrap
from pathlib import Path
from typing import Annotated

from typer import Argument

from grovewatch.options import Json

LONGEST_LIST = 12
LINE_WIDTH = 100

NEXT_STEPS = {
    "cube": "score it with `grovewatch scan {} --model M --out DIR`",
    "model": "try it with `grovewatch replay FLIGHT --model {} --out DIR`",
    "flight": "map it with `grovewatch replay {} --out DIR`",
    "patches": "learn from them with `grovewatch train {} --model cnn --out M`",
    "gallery": "name patches with `grovewatch gallery query {} PATCHES.npz --model M`",
    "telemetry": "fly its track with `grovewatch simulate OUT --telemetry {}`",
}


def info(file: Annotated[Path, Argument(metavar="FILE")], as_json: Json = False) -> None:
    """Describe a cube, a telemetry log, a model, patches, a gallery or a flight folder."""
    from edge.formats.describe import describe

    facts = describe(file)
    if as_json:
        print(json.dumps(facts))
        return
    shown = {name.replace("_", " "): text for name, fact in facts.items() if (text := _text(fact))}
    width = 2 + max(map(len, shown))
    for name, text in shown.items():
        print(textwrap.fill(text, LINE_WIDTH, initial_indent=name.ljust(width), subsequent_indent=" " * width))
    if facts["type"] == "cube" and not facts["data_file"]:
        print("Next: put the cube's data file beside this header; there is none.")
    else:
        needs = " --dark D --white W" if facts.get("values") == "raw counts" else ""
        print(f"Next: {NEXT_STEPS[str(facts['type'])].format(shlex.quote(str(file)) + needs)}.")


def _text(fact: object) -> str:
    match fact:
        case None:
            return ""
        case bool():
            return "yes" if fact else "no"
        case float():
            return f"{round(fact, 3 if abs(fact) < 1 else 6):.10g}"  # Shares need three places, and degrees six.
        case dict():
            return ", ".join(f"{_text(name)} {_text(each)}" for name, each in fact.items() if each is not None)
        case list() | tuple():
            items = fact if len(fact) <= LONGEST_LIST else [*fact[:3], "…", *fact[-3:]]
            return ", ".join(map(_text, items))
    return "".join(letter if letter.isprintable() else " " for letter in str(fact))  # No terminal escapes.
