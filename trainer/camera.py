"""The Cubert S185's bands, and how another instrument's are resampled to them."""

import numpy as np

from edge.arrays import Floats

STEP_NM = 4.0
CAMERA_NM = np.arange(450, 951, STEP_NM)
"""Exports keep 450 to 946 nm or 454 to 950."""

EVERY_EXPORT_NM = (454.0, 942.0)
"""What a model may rely on: the bands of both exports, less a last band that can be all zero."""

QUIET_NM = (490.0, 890.0)
"""Below, the camera is noisy; above, it droops. Another instrument's table cannot show that, so it is stated here."""

SAME_NM = 0.5
"""Headings are rounded to the nanometre."""

MAX_GAP_NM = 25.0
"""The camera's widest band. What lies between bands further apart than this was not measured."""


def resampling(have_nm: Floats, want_nm: Floats) -> Floats:
    """(wanted, had) weights, from ascending `have_nm`. A row of zeros marks a band that was not measured."""
    weights = np.zeros((len(want_nm), len(have_nm)))
    gaps = np.diff(have_nm, prepend=-np.inf, append=np.inf)
    for row, wanted in zip(weights, want_nm, strict=True):
        distance, above = np.abs(have_nm - wanted), np.searchsorted(have_nm, wanted)
        nearest, between = distance.argmin(), gaps[above] <= MAX_GAP_NM
        lone = min(gaps[nearest], gaps[nearest + 1]) > MAX_GAP_NM
        if between and np.sum(distance < STEP_NM) > 2:  # A finer instrument: average, as a wider band does.
            row[:] = np.maximum(STEP_NM - distance, 0)
        elif distance[nearest] <= (STEP_NM / 2 if lone else SAME_NM):
            row[nearest] = 1
        elif between:
            row[above - 1 : above + 1] = distance[above], distance[above - 1]
    return np.asarray(weights / np.maximum(weights.sum(axis=1, keepdims=True), np.finfo(float).tiny))


def resample(spectra: Floats, weights: Floats) -> Floats:
    """(n, wanted) from (n, had). A blank spoils only the bands that rest on it."""
    blank = np.isnan(spectra)
    if not blank.any():
        return spectra @ weights.T
    return np.where(blank @ weights.T > 0, np.nan, np.where(blank, 0, spectra) @ weights.T)
