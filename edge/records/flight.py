"""What the journal and the link add to a survey's own records."""

from typing import Annotated, Self

import numpy as np
from msgspec import Meta, Struct

from edge.arrays import Floats
from edge.records.survey import Evidence, Footprint, Summary, Tree


class Flight(Struct, frozen=True, kw_only=True):
    """Tree ids mean something within one flight only."""

    id: Annotated[str, Meta(pattern=r"\A[0-9a-f]{32}\Z")]
    """Unique to one journal: a resumed flight keeps it, and a second replay gets another."""
    name: Annotated[str, Meta(max_length=255)]
    """For people: the name of the flight's folder."""


class Preview(Struct, frozen=True, kw_only=True):
    """A tree's evidence without its patch, small enough for the radio."""

    tree_id: int
    bands_f32: bytes
    """Little-endian float32: the wavelengths, then the spectrum."""
    thumbnail_jpeg: bytes

    @classmethod
    def of(cls, evidence: Evidence) -> Self:
        bands = np.array([evidence.wavelengths_nm, evidence.spectrum], "<f4").tobytes()
        return cls(tree_id=int(evidence.tree_id), bands_f32=bands, thumbnail_jpeg=evidence.thumbnail_jpeg)

    @property
    def wavelengths_nm(self) -> Floats:
        return np.frombuffer(self.bands_f32, "<f4", len(self.bands_f32) // 8)

    @property
    def spectrum(self) -> Floats:
        return np.frombuffer(self.bands_f32, "<f4", offset=len(self.bands_f32) // 2)


Record = Tree | Preview | Footprint | Summary
"""What is journalled, and what no subscriber may miss."""

Key = tuple[type, int | str]


def key_of(record: Record) -> Key:
    """A later record with the same key replaces an earlier one."""
    match record:
        case Tree():
            return Tree, record.id
        case Preview():
            return Preview, record.tree_id
        case Footprint():
            return Footprint, record.frame
        case Summary():
            return Summary, 0
