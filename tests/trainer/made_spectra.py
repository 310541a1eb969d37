"""Small labelled tables of made-up leaves."""

import numpy as np

from edge.formats.tables import write_csv
from trainer.camera import CAMERA_NM
from trainer.samples import Samples

RED_EDGE_NM = {"healthy": 722, "sick": 706, "starved": 714}


def leaf(wavelengths_nm, edge_nm):
    """A green peak and a red edge, which pale as the edge moves down."""
    green = (0.04 + (722 - edge_nm) / 300) * np.exp(-(((wavelengths_nm - 550) / 35) ** 2))
    return 0.04 + green + 0.42 / (1 + np.exp(-(wavelengths_nm - edge_nm) / 12))


def orchard(classes=("healthy", "sick"), trees=6, pixels=6, wavelengths_nm=CAMERA_NM, spread_nm=1.0, seed=0):
    """`trees` of each class. Each has its own red edge and its own light."""
    random = np.random.default_rng(seed)
    labels = np.repeat(classes, trees)
    edges_nm = np.array([RED_EDGE_NM[label] for label in labels]) + random.normal(0, spread_nm, len(labels))
    crowns = leaf(wavelengths_nm, edges_nm[:, None]) * random.uniform(0.7, 1.2, (len(labels), 1))
    spectra = crowns.repeat(pixels, axis=0) + random.normal(0, 0.002, (len(labels) * pixels, len(wavelengths_nm)))
    groups = np.array([f"t{tree}" for tree in range(len(labels))], object).repeat(pixels)
    places = np.arange(len(groups)) + 2
    return Samples(spectra.round(4), wavelengths_nm, labels.astype(object).repeat(pixels), groups, "made", places)


def cells(samples):
    """The header and the rows, as lists."""
    rows = zip(samples.groups, samples.labels, samples.spectra.tolist(), strict=True)
    return [["tree", "label", *(f"{nm:g}" for nm in samples.wavelengths_nm)], *([g, k, *s] for g, k, s in rows)]


def save(path, rows):
    write_csv(path, rows[0], rows[1:])
    return path
