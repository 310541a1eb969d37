"""An unclear fit, put so that a grower can settle it by walking to one tree."""

import numpy as np

from ground.survey.fit import Fit
from ground.survey.flight import Flight
from ground.survey.laying import identities
from ground.survey.orchard import Orchard
from ground.survey.records import Placing, grid_at


def question_view(orchard: Orchard, flight: Flight) -> dict[str, object] | None:
    question = flight.record.question
    if question is None or question.block not in orchard.blocks:
        return None
    block = orchard.blocks[question.block]
    matches = [identities(flight, block, choice.placing) for choice in question.choices]
    # A suspect is the easiest tree to know on the ground; it must have a number under every choice.
    marked = max(
        (seen.record for seen in flight.mapped()),
        key=lambda tree: (sum(tree.id in match for match in matches), tree.status == "suspect", tree.probability or 0),
    )
    lat, lon = np.array([(tree.lat, tree.lon) for tree in block.trees.values() if tree.status != "missing"]).T
    choices = []
    for choice, match in zip(question.choices, matches, strict=True):
        fit, origin = choice.placing.fit, (choice.placing.lat, choice.placing.lon)
        back = Placing.of(origin, Fit(1 / fit.turn, -fit.shift / fit.turn))
        east_m, north_m = grid_at(marked.lat, marked.lon).to_metres(*choice.placing.move(marked.lat, marked.lon))
        choices.append({
            "marked": block.title(block.trees[match[marked.id]]) if marked.id in match else None,
            "east_m": east_m, "north_m": north_m, "pairs": choice.pairs, "conflicts": choice.conflicts,
            "known_trees": np.column_stack(back.move(lat, lon)).round(7).tolist(),
        })  # fmt: skip
    return {"block": block.name, "marked": marked, "choices": choices}
