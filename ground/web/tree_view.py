"""Everything about one tree: its spectrum among the healthy ones, its history, and the trees that look like it."""

import numpy as np

from edge.arrays import Floats
from ground.survey.block import Block
from ground.survey.flight import Flight
from ground.survey.lookalikes import LookAlikes
from ground.survey.orchard import Orchard
from ground.survey.records import BlockTree
from ground.survey.store import Store
from ground.survey.walk import landmark, standing_by_row

HEALTHY_SAMPLE = 200  # Enough for steady percentiles, in a block of any size.


def tree_view(orchard: Orchard, block: Block, tree: BlockTree, look_alikes: LookAlikes) -> dict[str, object]:
    method, alike = look_alikes.of(orchard, tree)
    return {
        "tree": tree,
        "landmark": landmark(standing_by_row(block)[tree.row], tree) if tree.row else "",
        "spectrum": _spectrum(orchard.store, block.flights[tree.flight], tree.sighting),
        "sightings": [
            {"time_s": block.flights[seen.flight].record.time_s, "status": seen.record.status}
            for seen in block.sightings(tree.id)
        ],
        "verdicts": block.verdicts(tree.id),
        "standing": [verdict.key for verdict in block.standing_verdicts(tree.id)],
        "alike_by": method,
        "alike": [
            {"block": None if its is block else its.name, "title": its.title(other), "verdict": verdict}
            for its, other, verdict in alike
        ],
    }


def _spectrum(store: Store, flight: Flight, sighting: int) -> dict[str, object] | None:
    preview = store.preview(flight.key, sighting)
    if preview is None:
        return None
    healthy = [id_ for id_, seen in flight.sightings.items() if seen.record.status == "healthy" and id_ != sighting]
    others = (store.preview(flight.key, id_) for id_ in healthy[:: len(healthy) // HEALTHY_SAMPLE + 1])
    spectra = [other.spectrum for other in others if other and other.spectrum.shape == preview.spectrum.shape]
    return {
        "nm": preview.wavelengths_nm.tolist(),
        "reflectance": preview.spectrum.tolist(),
        "healthy": _middle(np.array(spectra)) if spectra else None,
    }


def _middle(spectra: Floats) -> object:
    """(3, bands): the 10th, 50th and 90th percentiles of (n, bands), NaN in a band that none has."""
    known = np.isfinite(spectra).sum(axis=0)
    ranks = np.rint(np.outer([0.1, 0.5, 0.9], np.maximum(known - 1, 0))).astype(int)
    return np.take_along_axis(np.sort(spectra, axis=0), ranks, axis=0).tolist()  # NaN sorts last.
