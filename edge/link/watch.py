"""The link in a terminal: a line for each thing that a crew should know, or JSON for another program."""

import re
import shlex
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any

import msgspec

from edge.errors import InputError
from edge.formats.treemap import tree_properties
from edge.link.replica import Ended
from edge.link.subscriber import NOT_PAIRED, WRONG_VERSION, Event, LinkState, Subscriber
from edge.records.flight import Flight
from edge.records.health import Health
from edge.records.survey import Summary, Tree

JSON_TYPES: dict[type, str] = {Summary: "summary", Health: "health", Ended: "end", LinkState: "link"}
MOST_RENUMBERED = 3
FIGURES = re.compile(r"[\d.]+")
"""A fault is the same one while only these change, as in "no frame for 5 s"."""


def watch(address: str, keys: Path | None, *, as_json: bool, follow: bool) -> None:
    station = shlex.join(["grovewatch", "station", address, *(["--keys", str(keys)] if keys else [])])
    next_step = f"Next: for the walk sheet and verdicts, run `{station}`, or give it the flight's results folder."
    view = JsonView() if as_json else CrewView(next_step)
    with Subscriber(address, keys, trees_only=True) as subscriber, suppress(KeyboardInterrupt):
        if not as_json:
            print(f"Waiting for the aircraft at {address}. Ctrl-C stops.", flush=True)
        over = False
        while not over:
            for event in (events := subscriber.poll(1)):
                if isinstance(event, LinkState) and event in (NOT_PAIRED, WRONG_VERSION):  # No retry can mend these.
                    raise InputError(address, *event.detail.split("; "))
                if isinstance(event, LinkState) and event.state == "refused" and as_json:
                    print(f"grovewatch: {address}: {event.detail}", file=sys.stderr)
                over |= event == Ended(last=True) and not follow
            sys.stdout.writelines(f"{line}\n" for line in view.lines(events))
            sys.stdout.flush()
    if subscriber.dropped:
        print(f"grovewatch: dropped messages: {_counted(subscriber.dropped)}", file=sys.stderr)


class JsonView:
    """Only a tree's line has an `id`, and the last line with each id is that tree's state."""

    def __init__(self) -> None:
        self._trees: dict[int, Tree] = {}

    def lines(self, events: Iterable[Event]) -> Iterator[str]:
        for fields in chain.from_iterable(map(self._objects, events)):
            yield msgspec.json.encode(fields).decode()

    def _objects(self, event: Event) -> Iterator[dict[str, Any]]:
        if isinstance(event, Flight):  # Ids start afresh, so the last flight's trees must not stand.
            for tree in [tree for tree in self._trees.values() if tree.status != "retracted"]:
                yield from self._objects(msgspec.structs.replace(tree, status="retracted", reason="a new flight began"))
            self._trees.clear()
            yield {"type": "flight", "flight": event.id, "name": event.name}
        elif isinstance(event, Tree):
            self._trees[event.id] = event
            yield {"type": "tree", "lat": event.lat, "lon": event.lon} | tree_properties(event)
        elif type(event) in JSON_TYPES:
            yield {"type": JSON_TYPES[type(event)]} | msgspec.to_builtins(event)


class CrewView:
    """Says what changed, and stays quiet about healthy trees until the end."""

    def __init__(self, next_step: str = "") -> None:
        self._next_step = next_step
        self._trees: dict[int, Tree] = {}
        self._summary: Summary | None = None
        self._faults: dict[str, str] = {}
        self._renumbered: dict[int, Tree] = {}

    def lines(self, events: Iterable[Event]) -> Iterator[str]:
        """What the aircraft sent stays text: it cannot move the cursor or recolour the terminal."""
        for line in chain(chain.from_iterable(map(self._tell, events)), self._tell_of_numbers()):
            yield "".join(char if char.isprintable() else " " for char in line)

    def _tell(self, event: Event) -> Iterator[str]:
        match event:
            case LinkState():
                yield f"Link {event.state}: {event.detail}." if event.detail else f"Link {event.state}."
            case Flight():
                self._trees, self._summary, self._renumbered = {}, None, {}
                yield f"Flight {event.name}"
            case Tree():
                yield from self._tell_of_tree(event)
            case Summary():
                if self._summary is None or (self._summary.method, self._summary.corner) != (
                    event.method,
                    event.corner,
                ):
                    yield f"{event.method.rstrip('.')}. Row 1, tree 1 is at the {event.corner} corner."
                told = self._summary.warnings if self._summary else ()
                yield from (f"Warning: {warning}" for warning in event.warnings if warning not in told)
                self._summary = event
            case Health():
                faults = {FIGURES.sub("", fault): fault for fault in event.faults}
                yield from (f"FAULT      {fault}" for kind, fault in faults.items() if kind not in self._faults)
                yield from (f"cleared    {fault}" for kind, fault in self._faults.items() if kind not in faults)
                self._faults = faults
            case Ended():
                yield from self._tell_of_end()

    def _tell_of_tree(self, tree: Tree) -> Iterator[str]:
        before = self._trees.get(tree.id)
        was_suspect = before is not None and before.status == "suspect"
        self._trees[tree.id] = tree
        if tree.status == "suspect" and not was_suspect:
            yield f"SUSPECT    {_describe(tree)}"
        elif was_suspect and tree.status != "suspect":
            yield f"withdrawn  {_describe(tree)}, now {tree.status}"
            self._renumbered.pop(tree.id, None)
        elif before and was_suspect and _number(before) != _number(tree):
            self._renumbered[tree.id] = tree

    def _tell_of_numbers(self) -> Iterator[str]:
        """A row found before row 1 renumbers every suspect. A line for each would bury the new alerts."""
        trees, self._renumbered = list(self._renumbered.values()), {}
        if trees:
            named = "; ".join(f"#{tree.id} is now {_number(tree)}" for tree in trees[:MOST_RENUMBERED])
            others = len(trees) - MOST_RENUMBERED
            yield f"renumbered {named}{f'; and {others} more' if others > 0 else ''}"

    def _tell_of_end(self) -> Iterator[str]:
        self._renumbered.clear()  # The list below has every number.
        trees = [tree for tree in self._trees.values() if tree.status != "retracted"]
        suspects = [tree for tree in trees if tree.status == "suspect"]
        yield f"The flight has ended: {_counted(Counter(tree.status for tree in trees)) or 'no trees'}."
        if suspects:
            yield f"Suspects, numbered from the {self._summary.corner} corner:" if self._summary else "Suspects:"
            for tree in sorted(suspects, key=lambda tree: (tree.row is None, tree.row or 0, tree.tree or 0, tree.id)):
                yield f"  {_describe(tree)}"
        if self._next_step:
            yield self._next_step


def _number(tree: Tree) -> str:
    return f"row {tree.row}, tree {tree.tree}" if tree.row and tree.tree else "no row number"


def _describe(tree: Tree) -> str:
    place = _number(tree) + (" (provisional)" if tree.row and tree.numbering == "provisional" else "")
    chance = "" if tree.probability is None else f"  probability {tree.probability:.2f}"
    return f"#{tree.id:<5} {place:<31} {tree.lat:.6f}, {tree.lon:.6f} ±{tree.error_m:.1f} m{chance}"


def _counted(counts: Counter[str]) -> str:
    return ", ".join(f"{count} {name}" for name, count in counts.most_common())
