"""How well a few examples a class name other patches: by their codes, and by their mean spectra as the yardstick."""

import numpy as np
from scipy.spatial.distance import cdist

from edge.arrays import Floats, Ints
from edge.pipeline.patches.gallery import majority
from edge.pipeline.patches.hamming import NEIGHBOURS
from trainer.deep.examples import Examples
from trainer.deep.trained import Trained, in_turn

EXAMPLES_A_CLASS = 10

GALLERIES = 20
"""Accuracy swings by several points with the examples drawn, so it is averaged over this many draws."""


def retrieval_accuracy(trained: Trained, pool: Examples, queries: Examples, seed: int) -> tuple[float, float]:
    """By codes, and by standardised mean spectra, with the same galleries drawn from `pool`."""
    random = np.random.default_rng(seed)
    galleries = [in_turn(pool.truth, EXAMPLES_A_CLASS, random) for _ in range(GALLERIES)]
    drawn, places = np.unique(galleries, return_inverse=True)
    examples, spread = pool.take(drawn), pool.spectra.std(axis=0) + 1e-9
    by_code = cdist(trained.outputs(queries.thinned) > 0, trained.outputs(examples.thinned) > 0, "hamming")
    by_spectrum = cdist(queries.spectra / spread, examples.spectra / spread)

    def accuracy(distances: Floats, gallery: Ints) -> float:
        nearest = gallery[np.argsort(distances[:, gallery], axis=1, kind="stable")[:, :NEIGHBOURS]]
        return float(np.mean([majority(voters) for voters in examples.truth[nearest].tolist()] == queries.truth))

    codes, spectra = (np.mean([accuracy(each, gallery) for gallery in places]) for each in (by_code, by_spectrum))
    return float(codes), float(spectra)
