"""What a simulated orchard really holds, and its file, truth.csv."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from edge.arrays import Floats, Ints, Mask
from edge.errors import InputError
from edge.formats.tables import read_table, write_csv

TRUTH_NAME = "truth.csv"
NUMBERS = ("row", "tree", "radius_m", "sick_fraction", "lon", "lat")
BIAS = ("gnss_bias_north_m", "gnss_bias_east_m")


@dataclass(frozen=True)
class Truth:
    """Arrays have one entry a tree."""

    row: Ints
    tree: Ints
    """Both from 1; 0 for a tree in no row."""
    lat_lon: Floats
    """(n, 2)"""
    radius_m: Floats
    sick_fraction: Floats
    diseased: Mask
    gnss_bias_m: tuple[float, float]
    """The flight's mean GNSS error, east and north."""


def write_truth(path: Path, truth: Truth) -> None:
    lat, lon = truth.lat_lon.round(8).T
    labels = np.where(truth.diseased, "diseased", "healthy")
    columns = (truth.row, truth.tree, truth.radius_m.round(2), truth.sick_fraction.round(2), lon, lat, labels)
    east_m, north_m = (round(bias_m, 3) for bias_m in truth.gnss_bias_m)
    rows = [(*cells, north_m, east_m) for cells in zip(*(column.tolist() for column in columns), strict=True)]
    write_csv(path, [*NUMBERS, "label", *BIAS], rows)


def read_truth(path: Path) -> Truth:
    table = read_table(path, needs=(*NUMBERS, "label", *BIAS))
    columns = [table.column(name) for name in (*NUMBERS, *BIAS, "label")]
    numbers = table.numbers(columns[:-1])
    labels = np.array([label.lower() for label in table.texts(columns[-1])])
    if not len(table):
        raise InputError(path, "it lists no trees", "simulate the flight again")
    for line, k in np.argwhere(np.c_[np.isnan(numbers), ~np.isin(labels, ("healthy", "diseased"))]).tolist():
        cause = "is no number" if k < numbers.shape[1] else "is neither healthy nor diseased"
        raise table.error(line, columns[k], cause, "correct it, or simulate the flight again")
    row, tree, radius_m, sick_fraction, lon, lat, north_m, east_m = numbers.T
    bias_m = (float(east_m[0]), float(north_m[0]))
    return Truth(
        row.astype(int), tree.astype(int), np.c_[lat, lon], radius_m, sick_fraction, labels == "diseased", bias_m
    )
