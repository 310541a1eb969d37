"""Labelled spectra, and bringing them to the bands that a model will fly with."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from edge.arrays import Array, Floats, Ints, Mask
from edge.errors import InputError
from edge.formats.patches import Patches
from edge.pipeline.patches.scorer import mean_spectra
from trainer.camera import resample, resampling
from trainer.labels import listed
from trainer.tables.bands import bright_level

MOST_LEFT_OUT = 0.2
"""With more of the rows incomplete than this, the table is at fault, not a few readings."""

SCALE_SLIP = 30
"""A row this many times brighter or darker than most is in other units. Deep shade is a tenth."""

DARKEST, BRIGHTEST = -0.5, 5.0
"""Noise dips a little below 0, and glint reaches 2 or so. Beyond these lie typing slips and codes for no data."""

TELLING_BANDS = 20
"""Two measurements never agree in this many bands. In fewer, rounded ones may."""

MOST_REPEATED = 0.95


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
    labelled_by: str = "labels"
    grouped_by: str = "groups"
    """Where in the source those two are, for messages."""

    @property
    def units(self) -> str:
        """What validation holds out, and alerts are counted in."""
        return "spectra" if self.groups is None else "trees"

    def at(self, wavelengths_nm: Floats) -> "Samples":
        weights = resampling(self.wavelengths_nm, wavelengths_nm)
        return replace(self, spectra=resample(self.spectra, weights), wavelengths_nm=wavelengths_nm)

    def ready_at(self, wavelengths_nm: Floats) -> "Samples":
        """Complete in the bands that these rest on, and only then resampled, which would hide a faulty cell."""
        used = resampling(self.wavelengths_nm, wavelengths_nm).sum(axis=0) > 0
        return self._without_repeats().complete(used).at(wavelengths_nm)

    def without_empty_bands(self) -> "Samples":
        """A band that is blank in most rows was not measured."""
        empty = np.isnan(self.spectra).mean(axis=0) > MOST_LEFT_OUT
        if not empty.any() or empty.all():
            return self
        note = f"Left out the bands at {listed([f'{nm:g}' for nm in self.wavelengths_nm[empty]])} nm: often blank."
        kept = replace(self, spectra=self.spectra[:, ~empty], wavelengths_nm=self.wavelengths_nm[~empty])
        return kept.noting(note)

    def complete(self, bands: Mask | slice = slice(None)) -> "Samples":
        """Without the rows that lack a label or a reading, which a note lists. Impossible values are refused."""
        kept = self._without(self.labels == "", "no label", 1.0)
        kept = kept._without(np.isnan(kept.spectra[:, bands]).any(axis=1), "a blank band", MOST_LEFT_OUT)
        kept = kept._without((kept.spectra[:, bands] <= 0).all(axis=1), "no reflectance above zero", MOST_LEFT_OUT)
        check_reflectance(kept.spectra[:, bands], kept.wavelengths_nm[bands], self.source, kept._place)
        return kept

    def noting(self, *notes: str) -> "Samples":
        return replace(self, notes=(*self.notes, *notes))

    def _without_repeats(self) -> "Samples":
        """A row that was pasted twice, or cut from regions that overlap, would be learnt and then tested on."""
        if len(self.wavelengths_nm) < TELLING_BANDS:
            return self
        firsts: dict[tuple[int, str], int] = {}
        keys = zip((hash(spectrum.tobytes()) for spectrum in self.spectra), self.labels, strict=True)
        first = np.array([firsts.setdefault(key, row) for row, key in enumerate(keys)])
        groups = np.arange(len(first)) if self.groups is None else self.groups
        measured = (self.spectra > 0).any(axis=1) & (self.labels != "")
        return self._without(measured & (groups[first] != groups), "a copy of an earlier spectrum", MOST_REPEATED)

    def _place(self, row: int) -> str:
        return f"{self.place_noun} {self.places[row]}"

    def _without(self, rows: ArrayLike, fault: str, most: float) -> "Samples":
        faulty = np.asarray(rows)
        if not faulty.any():
            return self
        places: Sequence[int] = self.places[faulty].tolist()
        which = f"{len(places)} of {len(faulty)} rows, with {fault} ({self.place_noun} {listed(places)})"
        if faulty.mean() >= most:
            raise InputError(self.source, f"it has {which}", "correct or remove them")
        kept, groups = ~faulty, None if self.groups is None else self.groups[~faulty]
        rest = replace(
            self, spectra=self.spectra[kept], labels=self.labels[kept], groups=groups, places=self.places[kept]
        )
        return rest.noting(f"Left out {which}.")


def is_patches(path: Path) -> bool:
    return path.suffix.lower() == ".npz"


def check_reflectance(spectra: Floats, wavelengths_nm: Floats, source: str, place: Callable[[int], str]) -> None:
    """Refuse (n, bands) spectra that cannot all be reflectance on one scale. `place` names a row."""
    for row, band in np.argwhere((spectra > BRIGHTEST) | (spectra < DARKEST))[:1]:
        cause = f"{place(row)} has a reflectance of {spectra[row, band]:.4g} at {wavelengths_nm[band]:g} nm"
        raise InputError(source, cause, "put them all on one scale, and leave missing values blank")
    levels = bright_level(spectra)
    for row in np.flatnonzero(levels < np.median(levels) / SCALE_SLIP)[:1]:
        cause = f"{place(row)} is over {SCALE_SLIP} times darker than most, so its scale is ambiguous"
        raise InputError(source, cause, "put them all on one scale, or remove it")


def patch_spectra(patches: Patches) -> Floats:
    """(n, bands) means over the pixels that are not blank; NaN where all are."""
    return mean_spectra(patches.reflectance, 0.0).astype(float)


def samples_of_patches(patches: Patches) -> Samples:
    assert patches.labels is not None
    places, note = np.arange(len(patches)), f"The mean spectra of {len(patches)} patches."
    spectra = patch_spectra(patches)
    return Samples(
        spectra, patches.wavelengths_nm, patches.labels, patches.groups, patches.source, places, (note,), "patch"
    )
