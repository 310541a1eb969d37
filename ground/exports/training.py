"""Verdicts as training data. Each goes with the view of the tree that it was given on, never a later one."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from edge.arrays import Floats
from edge.errors import InputError
from edge.formats.patches import Patches, patches_bytes
from edge.formats.tables import csv_bytes
from edge.pipeline.bands import TOLERANCE_NM
from edge.records.survey import Evidence
from ground.survey.block import Block
from ground.survey.records import Verdict
from ground.survey.store import Store

FEWEST_TREES = 3  # `train` cannot validate a class on fewer.
POOLED_LABEL = "diseased"
PIXELS_A_TREE = 10
CORE = 0.75  # Of a crown's radius. Further out, a pixel is part ground or neighbour.


@dataclass(frozen=True)
class Example:
    tree_id: int
    verdict: Verdict
    wavelengths_nm: Floats
    values: Floats
    """(..., bands)"""
    pixel_m: float = 0.0


def spectra(store: Store, blocks: Sequence[Block]) -> bytes:
    """The tree's own spectrum and, once its patch has come, single crown pixels, which is what a model will score."""
    examples = []
    for tree_id, verdict, crown_m2 in _inspected(blocks):
        if preview := store.preview(verdict.flight, verdict.sighting):
            evidence = store.evidence(verdict.flight, verdict.sighting)
            rows = np.vstack([preview.spectrum, *(_crown_pixels(evidence, crown_m2) if evidence else ())])
            examples.append(Example(tree_id, verdict, preview.wavelengths_nm, rows))
    _need(examples, "spectrum", "give verdicts on the station's page first")
    nm, values = _on_shared_bands(examples)
    usable = np.isfinite([rows[0] for rows in values]).mean(axis=0) > 0.5  # A dead band is blank in every tree.
    table = (
        (example.tree_id, label, *row)
        for example, label, rows in zip(examples, _labels(examples), values, strict=True)
        for row in rows[:, usable].astype(float).round(4).tolist()
        if np.isfinite(row).all()
    )
    return csv_bytes(("tree_id", "label", *(f"{band:g}" for band in nm[usable])), table)


def patches(store: Store, blocks: Sequence[Block]) -> bytes:
    examples = [
        Example(tree_id, verdict, evidence.wavelengths_nm, evidence.patch, evidence.pixel_m)
        for tree_id, verdict, _ in _inspected(blocks)
        if (evidence := store.evidence(verdict.flight, verdict.sighting))
    ]
    _need(examples, "patch", "give verdicts, and open the flight's results folder in the station")
    nm, values = _on_shared_bands(examples)
    size = np.min([patch.shape[:2] for patch in values], axis=0)
    margins = [(patch.shape[:2] - size) // 2 for patch in values]
    cut = [
        patch[top : top + size[0], left : left + size[1]] for patch, (top, left) in zip(values, margins, strict=True)
    ]
    groups = np.array([str(example.tree_id) for example in examples])
    pixel_m = float(np.median([example.pixel_m for example in examples]))
    return patches_bytes(Patches(np.array(cut), nm, np.array(_labels(examples)), groups, pixel_m))


def _inspected(blocks: Sequence[Block]) -> list[tuple[int, Verdict, float]]:
    """(tree id, verdict, crown area then)"""
    return [
        (tree.id, verdict, block.flights[verdict.flight].sightings[verdict.sighting].record.crown_m2)
        for block in blocks
        for tree, verdict in block.findings()
    ]


def _need(examples: list[Example], what: str, remedy: str) -> None:
    if not examples:
        raise InputError("the survey", f"no tree has both a verdict and a {what}", remedy)


def _crown_pixels(evidence: Evidence, crown_m2: float) -> Floats:
    """(n, bands), spread over the crown's core."""
    lines, samples = evidence.patch.shape[:2]
    down, across = np.ogrid[:lines, :samples]
    distance_m = evidence.pixel_m * np.hypot(down - (lines - 1) / 2, across - (samples - 1) / 2)
    core = evidence.patch[distance_m <= CORE * np.sqrt(crown_m2 / np.pi)]
    return np.asarray(core[np.linspace(0, len(core) - 1, min(PIXELS_A_TREE, len(core))).astype(int)])


def _on_shared_bands(examples: list[Example]) -> tuple[Floats, list[Floats]]:
    """The wavelengths that every flight had, and each example's values at those."""
    nm = examples[-1].wavelengths_nm
    distances = [np.abs(nm[:, None] - example.wavelengths_nm) for example in examples]
    shared = np.all([apart.min(axis=1, initial=np.inf) <= TOLERANCE_NM for apart in distances], axis=0)
    if not shared.any():
        raise InputError("the survey", "its flights share no bands", "export one block at a time, with --block")
    chosen = (apart[shared].argmin(axis=1) for apart in distances)
    return nm[shared], [example.values[..., bands] for example, bands in zip(examples, chosen, strict=True)]


def _labels(examples: list[Example]) -> list[str]:
    """The finding's cause. Causes with too few trees to be a class are pooled, until the pool has enough."""
    trees = defaultdict(set)
    for example in examples:
        if example.verdict.cause:
            trees[example.verdict.cause].add(example.tree_id)
    pool: set[int] = set()
    label = {"": "healthy"}
    for cause in sorted(trees, key=lambda cause: len(trees[cause])):
        is_pooled = len(trees[cause]) < FEWEST_TREES or 0 < len(pool) < FEWEST_TREES
        label[cause] = POOLED_LABEL if is_pooled else cause
        pool |= trees[cause] if is_pooled else set()
    return [label[example.verdict.cause] for example in examples]
