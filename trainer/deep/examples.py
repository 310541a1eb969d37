"""Labelled patches, checked and thinned once for every fit that follows."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import torch
from torch import Tensor

from edge.arrays import Floats, Ints, Mask
from edge.errors import InputError
from edge.formats.model import PatchShape
from edge.formats.patches import Patches
from edge.pipeline.patches.scorer import LEAST_FILLED, mean_spectra
from trainer.camera import CAMERA_NM, EVERY_EXPORT_NM, SAME_NM
from trainer.deep.front import THINNED_BANDS, thinning
from trainer.labels import Roles, listed
from trainer.samples import check_reflectance


@dataclass(frozen=True)
class Examples:
    thinned: Tensor
    """(n, lines, samples, thinned bands); 0 where blank."""
    spectra: Floats
    """(n, bands) each patch's mean reflectance."""
    typical: Floats
    """(bands,) the median reflectance at the patches' middles. A flight's crowns are shown to the model this bright."""
    truth: Ints
    groups: Ints | None
    roles: Roles
    wavelengths_nm: Floats
    shape: PatchShape
    source: str
    notes: tuple[str, ...]
    """What was left out, for the user to check."""

    def __len__(self) -> int:
        return len(self.truth)

    def take(self, rows: Ints | Mask) -> Self:
        groups = None if self.groups is None else self.groups[rows]
        return replace(
            self,
            thinned=self.thinned[torch.from_numpy(rows)],
            spectra=self.spectra[rows],
            truth=self.truth[rows],
            groups=groups,
        )


def prepare(patches: Patches, roles: Roles) -> Examples:
    assert patches.labels is not None
    spectra = mean_spectra(patches.reflectance, LEAST_FILLED)
    usable = ~np.isnan(spectra[:, 0])
    blank = f"{np.sum(~usable)} patches (number {listed(np.flatnonzero(~usable).tolist())}, counting from 0)"
    if usable.mean() < 0.5:
        raise InputError(patches.source, f"{blank} are over {1 - LEAST_FILLED:.0%} blank", "cut them more tightly")
    bands = _dependable(patches.wavelengths_nm, spectra[usable])
    rows = np.flatnonzero(usable)
    check_reflectance(
        spectra[np.ix_(rows, bands)], patches.wavelengths_nm[bands], patches.source, lambda row: f"patch {rows[row]}"
    )
    notes = [f"Left out {blank}: over {1 - LEAST_FILLED:.0%} blank."] * (not usable.all())
    if not bands.all():
        left_out = listed([f"{nm:g}" for nm in patches.wavelengths_nm[~bands]])
        notes.append(f"Left out the bands at {left_out} nm: empty, or not in every export of the camera.")
    examples = Examples(
        thinned=thin(patches.reflectance, np.flatnonzero(bands)),
        spectra=spectra[:, bands],
        typical=_typical(patches.reflectance, spectra)[bands],
        truth=roles.encode(patches.labels),
        groups=None if patches.groups is None else np.unique(patches.groups, return_inverse=True)[1],
        roles=roles,
        wavelengths_nm=patches.wavelengths_nm[bands],
        shape=PatchShape(patches.reflectance.shape[1], patches.reflectance.shape[2], patches.pixel_m),
        source=patches.source,
        notes=tuple(notes),
    )
    return examples if usable.all() else examples.take(usable)


def thin(reflectance: Floats, bands: Ints) -> Tensor:
    """(n, lines, samples, thinned) from these of its bands, with no copy of the whole."""
    weights = thinning(len(bands))
    of_all = np.zeros((reflectance.shape[3], weights.shape[1]), np.float32)
    np.add.at(of_all, bands, weights)
    return (torch.from_numpy(reflectance) @ torch.from_numpy(of_all)).nan_to_num_()


def _typical(reflectance: Floats, spectra: Floats) -> Floats:
    """The whole patch's mean takes in soil and shadow, and stands in only where the middle third is blank."""
    lines, samples = (slice(side // 3, side - side // 3) for side in reflectance.shape[1:3])
    middles = mean_spectra(np.ascontiguousarray(reflectance[:, lines, samples]), 0.0)
    return np.asarray(np.nanmedian(np.where(np.isnan(middles), spectra, middles), axis=0))


def _dependable(wavelengths_nm: Floats, spectra: Floats) -> Mask:
    """(bands,) without empty bands and, if these are the camera's, without the ends that some of its exports lack."""
    kept = np.asarray(spectra.any(axis=0))
    on_camera = np.abs(wavelengths_nm[:, None] - CAMERA_NM).min(axis=1) <= SAME_NM
    if np.sum(on_camera & kept) > 2 * THINNED_BANDS and np.all(on_camera | (wavelengths_nm > CAMERA_NM[-1])):
        first_nm, last_nm = EVERY_EXPORT_NM
        kept &= (wavelengths_nm >= first_nm - SAME_NM) & (wavelengths_nm <= last_nm + SAME_NM)
    return kept
