"""The order in which to visit trees on foot, and how to know each one on arrival."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from ground.survey.block import Block
from ground.survey.records import BlockTree

ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")
"""Nobody trusts a longer count from a landmark."""


@dataclass(frozen=True)
class Stop:
    tree: BlockTree
    outward: bool
    """The row is walked with its numbers rising."""
    landmark: str


def to_visit(block: Block) -> list[Stop]:
    """The suspects and spot checks that nobody has inspected since their flight."""
    wanted = (tree for tree in block.trees.values() if tree.status == "suspect" or tree.spot_check)
    return walk(block, (tree for tree in wanted if not tree.inspected))


def walk(block: Block, trees: Iterable[BlockTree]) -> list[Stop]:
    """Up one row and down the next that has a stop. Trees in no row come last."""
    standing, stops = standing_by_row(block), defaultdict(list)
    for tree in trees:
        stops[tree.row if tree.number else None].append(tree)
    route = []
    for turn, row in enumerate(sorted(filter(None, stops))):
        outward = turn % 2 == 0
        for tree in sorted(stops[row], key=lambda tree: tree.tree or 0, reverse=not outward):
            route.append(Stop(tree, outward, landmark(standing[row], tree, outward=outward)))
    return route + [Stop(tree, True, "") for tree in sorted(stops[None], key=lambda tree: tree.id)]


def standing_by_row(block: Block) -> dict[int, list[int]]:
    """The numbers of each row's trees, rising. A number that is not there is a gap."""
    rows = defaultdict(list)
    for tree in block.trees.values():
        if tree.row and tree.tree and tree.status != "missing":
            rows[tree.row].append(tree.tree)
    for numbers in rows.values():
        numbers.sort()
    return rows


def landmark(standing: list[int], tree: BlockTree, *, outward: bool = True) -> str:
    """The nearest gap or row end, as it is met by someone walking that way. Empty if none is near."""
    here = bisect_left(standing, tree.tree or 0)
    if standing[here : here + 1] != [tree.tree]:
        return ""
    behind = -1 if outward else 1
    for count, ordinal in enumerate(ORDINALS):
        for step, relation in ((behind, "after"), (-behind, "before")):
            last, beyond = here + step * count, here + step * (count + 1)
            if not 0 <= beyond < len(standing):
                if tree.numbering == "final":  # Otherwise the map's end may not be the row's.
                    return f"{ordinal} from the row's {'start' if step < 0 else 'far end'}"
            elif abs(standing[beyond] - standing[last]) > 1:
                low, high = sorted((standing[last], standing[beyond]))
                return f"{ordinal} {relation} the gap at {low + 1}" + (f"–{high - 1}" if high - low > 2 else "")
    return ""
