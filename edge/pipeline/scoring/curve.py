"""A radial model that sees only the shape of two bands, as one curve to look up.

Without brightness, two reflectances x and y are one number. Here it is their contrast, (x − y) / (x + y + |x − y|),
which stays between −1 and 1 even where noise takes one of them below zero.
"""

import numpy as np

from edge.arrays import Floats
from edge.formats.model import Model
from edge.formats.model_layers import Brightness, Rbf

NODES = 2**16 - 2
"""Evenly spread over the contrast, and so close that the nearest will do."""

UNLIT, UNSCORED = NODES, NODES + 1
"""Two entries after the nodes: for a pixel with no brightness to divide by, and NaN."""

SAMPLES = 4096
"""Contrasts at which the graph is run. The nodes are interpolated between them."""

TOLERANCE = 0.004
"""In probability: 0.005, with room for rounding."""

_UNLIT_PIXELS = np.array([[0, 0], [-0.01, 0], [0, -0.01]])


def trace(model: Model) -> Floats | None:
    """The alert probability at each node, if the model is of this kind and smooth enough."""
    card, layers = model.card, model.card.layers
    radial = any(isinstance(layer, Rbf) for layer in layers)
    if len(card.wavelengths_nm) != 2 or not radial or layers[0] != Brightness():
        return None
    contrasts = np.linspace(-1, 1, SAMPLES + 2)[1:-1]
    half_gaps = contrasts / (1 - np.abs(contrasts))
    sampled, unlit = (
        model.run(pixels) @ card.alerts for pixels in (np.column_stack([1 + half_gaps, 1 - half_gaps]), _UNLIT_PIXELS)
    )
    nodes = np.interp(np.linspace(-1, 1, NODES), contrasts, sampled)
    error = np.abs(np.diff(sampled, 2)).max() / 4 + np.abs(np.diff(nodes)).max() / 2
    if max(error, np.ptp(unlit)) > TOLERANCE:
        return None
    return np.append(nodes, (unlit[0], np.nan)).astype(np.float32)
