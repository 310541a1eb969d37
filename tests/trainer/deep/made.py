"""Patches, ready for a network."""

import numpy as np

from edge.formats.tables import write_csv
from edge.formats.treemap import read_treemap
from sim.truth import read_truth
from trainer.deep.examples import prepare
from trainer.labels import choose_roles


def examples_of(patches):
    return prepare(patches, choose_roles(patches.labels, None, (), no_alerts=True, source=patches.source))


def inspect_trees(grovewatch, flight, folder):
    """Writes `folder`/trees.npz, as a crew would. The flight needs RTK, so that each tree is nearest to its truth."""
    grovewatch("replay", flight, "--out", "results", cwd=folder)
    truth, verdicts = read_truth(flight / "truth.csv"), []
    for tree in read_treemap(folder / "results/trees.geojson")[0]:
        if tree.status != "missing" and tree.row:
            nearest = np.linalg.norm(truth.lat_lon - (tree.lat, tree.lon), axis=1).argmin()
            verdicts.append((tree.row, tree.tree, "diseased" if truth.diseased[nearest] else "healthy"))
    write_csv(folder / "verdicts.csv", ("row", "tree", "label"), verdicts)
    grovewatch("extract", "results", "verdicts.csv", "--out", "trees.npz", cwd=folder)
