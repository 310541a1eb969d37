"""What the crew and the grower change: verdicts, names, the corner, and whether numbers are final."""

import time
from collections import Counter, defaultdict
from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import replace

from edge.errors import InputError
from edge.formats.pests import PestReport
from edge.records.survey import Corner
from ground.survey.block import Block
from ground.survey.numbering import Numbers
from ground.survey.orchard import Orchard
from ground.survey.records import Name, Verdict


class BlockEdit(Struct, frozen=True, forbid_unknown_fields=True):
    """None leaves a thing as it is."""

    name: Name | None = None
    corner: Corner | None = None
    row_names: dict[Annotated[int, Meta(ge=1, le=1_000_000)], Name] | None = None
    fixed: bool | None = None
    """The map shows the whole block, so its numbers are final."""


def give_verdict(orchard: Orchard, verdict: Verdict, age_s: float = 0.0) -> None:
    """`age_s` is how long a phone out of range has held it: a correction made meanwhile must still win."""
    flight = orchard.flights.get(verdict.flight)
    if flight is None or verdict.sighting not in flight.sightings:
        raise InputError("verdict", "its tree is not in this survey store", "start the station with the same --store")
    given = flight.verdicts.get(verdict.sighting, [])
    if any(earlier.key == verdict.key for earlier in given):
        return
    cause = _spelled_as_before(orchard, _one_line(verdict.cause)) if verdict.finding == "diseased" else ""
    if verdict.finding == "diseased" and cause.casefold() in ("", "healthy"):
        raise InputError("verdict", "a diseased tree needs a cause", 'name one, or write "unknown"')
    verdict = replace(verdict, cause=cause, note=verdict.note.strip(), time_s=time.time() - age_s)
    orchard.store.save_verdict(verdict)
    orchard.store.commit()  # Before it shows: a verdict that the disk refused must not look saved.
    flight.verdicts[verdict.sighting] = [*given, verdict]
    orchard.block_of(flight).refresh([flight.sightings[verdict.sighting].tree_id])


def causes(orchard: Orchard) -> list[str]:
    """Those that the crew has named, commonest first."""
    given = (verdicts[-1] for flight in orchard.flights.values() for verdicts in flight.verdicts.values())
    return [cause for cause, _ in Counter(verdict.cause for verdict in given if verdict.cause).most_common()]


def edit_block(orchard: Orchard, block: Block, edit: BlockEdit) -> None:
    record, name = block.record, _one_line(edit.name or "")
    if any(other is not block and other.name.casefold() == name.casefold() for other in orchard.blocks.values()):
        raise InputError(name, "another block has this name", "choose another")
    if edit.row_names is not None:
        record.row_names = _distinct_row_names(block, edit.row_names)
    record.name = name or record.name
    fixed = bool(record.fixed_numbers) if edit.fixed is None else edit.fixed
    if edit.corner not in (None, block.corner):
        before = _numbers(block)
        record.corner, record.fixed_numbers = edit.corner, {}
        block.rebuild()
        record.row_names = _renumbered_rows(record.row_names, before, _numbers(block))
    record.fixed_numbers = (record.fixed_numbers or _numbers(block)) if fixed else {}
    block.rebuild()
    orchard.store.save_block(record)


def add_pests(orchard: Orchard, block: Block, report: PestReport) -> None:
    block.record.pests = block.record.pests.updated(report)
    orchard.store.save_block(block.record)


def _one_line(text: str) -> str:
    return " ".join("".join(letter if letter.isprintable() else " " for letter in text).split())


def _spelled_as_before(orchard: Orchard, cause: str) -> str:
    """Or "HLB" and "hlb" would be two classes to the trainer."""
    return next((known for known in causes(orchard) if known.casefold() == cause.casefold()), cause)


def _numbers(block: Block) -> Numbers:
    return {tree.id: tree.number for tree in block.trees.values() if tree.number}


def _distinct_row_names(block: Block, wanted: dict[int, str]) -> dict[int, str]:
    names = {row: _one_line(name) for row, name in wanted.items() if _one_line(name)}
    rows = names.keys() | {row for row, _ in _numbers(block).values()}
    for name, count in Counter(names.get(row, str(row)).casefold() for row in rows).most_common(1):
        if count > 1:
            raise InputError(f"row {name}", "two rows would go by this name", "give each row its own")
    return names


def _renumbered_rows(names: dict[int, str], before: Numbers, after: Numbers) -> dict[int, str]:
    """A name stays with its row of trees when the count starts from another corner."""
    became: dict[int, Counter[int]] = defaultdict(Counter)
    for tree_id in before.keys() & after.keys():
        became[before[tree_id][0]][after[tree_id][0]] += 1
    return {became[row].most_common(1)[0][0]: name for row, name in names.items() if row in became}
