"""Finding a table's bands by their headings, and reading them as reflectance."""

import re
from dataclasses import dataclass, replace

import numpy as np

from edge.arrays import Floats
from edge.errors import InputError
from edge.formats.cells import plain
from edge.formats.tables import Table
from trainer.labels import listed

HEADING = re.compile(
    r"(?:[xrbwλ]|band|wl|wvl|wave(?:length)?|lambda|nm|r(?:ho|fl|ef|efl|eflectance)|波段|波长)?[ _.(]*"
    r"(\d+(?:[.,_]\d+)?(?:e[-+]?\d\d?)?)[ _.(\[]*(?:nm|[uμ]m|microns?|纳米)?[ .)\]]*(?:\(?%\)?)?"
)
"""698, 698.0 nm, X698, R_698, 0,698 µm, 6.98e+02. The prefixes are listed so that NDVI705 is not taken for a band."""

OPTICAL_NM = (300, 2600)

SCALES = {1.0: "fractions", 100.0: "percentages", 10_000.0: "reflectance × 10000"}

PLATEAU_FROM_NM = 720
BRIGHT_BANDS = {True: (0.07, 1.2), False: (0.02, 1.2)}
"""Where a plant's brighter bands lie, with and without the near infrared. Counts of 8 or 10 bits fit no scale."""


@dataclass(frozen=True)
class Bands:
    reflectance: Floats
    """(rows, bands), NaN where a cell is blank."""
    wavelengths_nm: Floats
    """(bands,) ascending."""
    note: str
    """How they were read, for the user to check."""


def band_columns(table: Table) -> dict[int, float]:
    """Each band's column and wavelength in nanometres, from the shortest."""
    matches = {column: HEADING.fullmatch(plain(heading)) for column, heading in enumerate(table.header)}
    numbers = {column: float(re.sub("[,_]", ".", found[1])) for column, found in matches.items() if found}
    if set(range(3, 13)) <= set(numbers.values()):  # Counted, not measured: band 400 of these is not 400 nm.
        return {}
    readings = (
        {column: round(number * unit, 6) for column, number in numbers.items() if _optical(number * unit)}
        for unit in (1, 1000)
    )
    return dict(sorted(max(readings, key=len).items(), key=lambda item: item[1]))


def read_bands(table: Table, scale: float | None) -> Bands:
    """`scale` is the value that stands for a reflectance of 1; None finds it from the values."""
    columns = band_columns(table)
    if len(columns) < 2:
        remedy = "give each sample a row, and head each band's column by its wavelength, such as 698 or 698 nm"
        raise InputError(table.source, "it has fewer than two columns headed by a wavelength", remedy)
    if not len(table):
        raise InputError(table.source, "it has a header and no rows", "add a row for each sample")
    wavelengths_nm = np.array(list(columns.values()))
    if (twice := wavelengths_nm[1:][np.diff(wavelengths_nm) == 0]).size:
        raise InputError(table.source, f"two columns are headed {twice[0]:g} nm", "remove or correct one")

    values = replace(table, records=[record.replace("%", "") for record in table.records]).numbers(list(columns))
    scale = scale or _find_scale(values, wavelengths_nm, table.source)
    values /= scale
    span = f"{wavelengths_nm[0]:g} to {wavelengths_nm[-1]:g} nm"
    read_as = SCALES.get(scale, f"reflectance × {scale:g}")
    note = f"{len(table)} rows of {len(columns)} bands, {span}, read as {read_as}."
    if strays := [repr(table.header[each]) for each in range(min(columns), max(columns)) if each not in columns]:
        note += f" Among them, these headings are no wavelength: {listed(strays)}."
    return Bands(values, wavelengths_nm, note)


def bright_level(values: Floats) -> Floats:
    """(rows,) each spectrum's brighter bands, clear of a spike or a noisy end."""
    return np.asarray(np.quantile(np.nan_to_num(values), 0.9, axis=1, method="higher"))


def _optical(wavelength_nm: float) -> bool:
    return OPTICAL_NM[0] <= wavelength_nm <= OPTICAL_NM[1]


def _find_scale(values: Floats, wavelengths_nm: Floats, source: str) -> float:
    levels = bright_level(values)
    level = float(np.median(levels[levels > 0])) if (levels > 0).any() else 0.0
    low, high = BRIGHT_BANDS[bool(wavelengths_nm[-1] > PLATEAU_FROM_NM)]
    if 0 < level <= high:  # However dark: on no other scale would these be plants.
        return 1.0
    for scale in SCALES:
        if low <= level / scale <= high:
            return scale
    cause = f"its scale is ambiguous: bright bands near {level:.4g} fit no fraction, percentage or × 10000"
    raise InputError(source, cause, "give the value that stands for a reflectance of 1 with --scale")
