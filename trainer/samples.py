"""Labelled spectra, and bringing them to the bands that a model will fly with."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from edge.arrays import Array, Floats, Ints
from edge.errors import InputError
from edge.formats.patches import Patches
from trainer.camera import resample, resampling
from trainer.labels import listed
from trainer.tables.bands import bright_level

MOST_LEFT_OUT = 0.2
"""With more of the rows incomplete than this, the table is at fault, not a few readings."""

SCALE_SLIP = 30
"""A row this many times brighter or darker than most is in other units. Deep shade is a tenth."""

BRIGHTEST = 5.0
"""Glint reaches 2 or so. Beyond this, a value is a typing slip or a code for no data."""


@dataclass(frozen=True)
class Samples:
    spectra: Floats
    """(n, bands) reflectance; NaN where blank."""
    wavelengths_nm: Floats
    labels: Array
    """(n,) text; empty where there is none."""
    groups: Array | None
    """(n,) the tree or leaf that each came from."""
    source: str
    places: Ints
    """(n,) each one's line in the table, or its number among patches."""
    notes: tuple[str, ...] = ()
    """Every choice made in reading them, for the user to check."""
    place_noun: str = "line"

    @property
    def units(self) -> str:
        """What validation holds out, and alerts are counted in."""
        return "spectra" if self.groups is None else "trees"

    def at(self, wavelengths_nm: Floats) -> "Samples":
        weights = resampling(self.wavelengths_nm, wavelengths_nm)
        return replace(self, spectra=resample(self.spectra, weights), wavelengths_nm=wavelengths_nm)

    def without_empty_bands(self) -> "Samples":
        """A band that is blank in most rows was not measured."""
        empty = np.isnan(self.spectra).mean(axis=0) > MOST_LEFT_OUT
        if not empty.any() or empty.all():
            return self
        note = f"Left out the bands at {listed([f'{nm:g}' for nm in self.wavelengths_nm[empty]])} nm: often blank."
        kept = replace(self, spectra=self.spectra[:, ~empty], wavelengths_nm=self.wavelengths_nm[~empty])
        return kept.noting(note)

    def complete(self) -> "Samples":
        """Without the rows that lack a label or a reading, which a note lists. Impossible values are refused."""
        kept = self._without(self.labels == "", "no label", 1.0)
        kept = kept._without(np.isnan(kept.spectra).any(axis=1), "a blank band", MOST_LEFT_OUT)
        kept = kept._without((kept.spectra <= 0).all(axis=1), "no reflectance above zero", MOST_LEFT_OUT)
        for row, band in np.argwhere(np.abs(kept.spectra) > BRIGHTEST)[:1]:
            value, nm = kept.spectra[row, band], kept.wavelengths_nm[band]
            cause = f"{kept._place(row)} has a reflectance of {value:.4g} at {nm:g} nm"
            raise InputError(self.source, cause, "put every row on one scale, and leave missing values blank")
        levels = bright_level(kept.spectra)
        for row in np.flatnonzero(levels < np.median(levels) / SCALE_SLIP)[:1]:
            cause = f"{kept._place(row)} is over {SCALE_SLIP} times darker than most, so its scale is ambiguous"
            raise InputError(self.source, cause, "put every row on one scale, or remove it")
        return kept

    def noting(self, *notes: str) -> "Samples":
        return replace(self, notes=(*self.notes, *notes))

    def _place(self, row: int) -> str:
        return f"{self.place_noun} {self.places[row]}"

    def _without(self, rows: ArrayLike, fault: str, most: float) -> "Samples":
        faulty = np.asarray(rows)
        if not faulty.any():
            return self
        places: Sequence[int] = self.places[faulty].tolist()
        which = f"{len(places)} of {len(faulty)} rows, with {fault} ({self.place_noun} {listed(places)})"
        if faulty.mean() >= most:
            raise InputError(self.source, f"it has {which}", "fill them in or remove them")
        kept, groups = ~faulty, None if self.groups is None else self.groups[~faulty]
        rest = replace(
            self, spectra=self.spectra[kept], labels=self.labels[kept], groups=groups, places=self.places[kept]
        )
        return rest.noting(f"Left out {which}.")


def is_patches(path: Path) -> bool:
    return path.suffix.lower() == ".npz"


def mean_spectra(patches: Patches) -> Floats:
    """(n, bands) over the pixels that are not blank; NaN where all are."""
    seen = ~np.isnan(patches.reflectance[..., :1])
    counts = seen.sum(axis=(1, 2))
    return np.asarray(patches.reflectance.sum(axis=(1, 2), dtype=float, where=seen) / np.where(counts, counts, np.nan))


def samples_of_patches(patches: Patches) -> Samples:
    assert patches.labels is not None
    places, note = np.arange(len(patches)), f"The mean spectra of {len(patches)} patches."
    spectra = mean_spectra(patches)
    return Samples(
        spectra, patches.wavelengths_nm, patches.labels, patches.groups, patches.source, places, (note,), "patch"
    )
