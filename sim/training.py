"""Labelled spectra from another orchard, as a grower's first inspections would give them."""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np

from edge.arrays import Floats, Ints
from edge.formats.tables import write_csv
from sim.camera import CUBE_PX, Camera
from sim.orchard import plant
from sim.scenario import Scenario
from sim.scene import FACING_NORTH, Scene, View
from sim.spectra import WAVELENGTHS_NM

TRAINING_NAME = "training.csv"
ROWS, TREES_PER_ROW, DISEASED_SHARE = 10, 20, 0.28
PIXELS_PER_TREE = 10
BANDS = 125
"""As many as Cubert's exports keep."""
OTHER_ORCHARD = 2**32
"""Added to the seeds, which takes them past any that the command line gives."""


def write_training_table(path: Path, scenario: Scenario) -> None:
    """Ten crown pixels a tree in clear light, each with its tree's label, whether or not it shows symptoms."""
    scenario = replace(
        scenario,
        orchard_seed=scenario.orchard_seed + OTHER_ORCHARD,
        flight_seed=scenario.flight_seed + OTHER_ORCHARD,
        rows=ROWS,
        trees_per_row=TREES_PER_ROW,
        diseased_share=DISEASED_SHARE,
        stray_trees=0,
        cloud_depth=0.0,
        export=False,
    )
    orchard, random = plant(scenario), np.random.default_rng(scenario.flight_seed)
    scene = Scene(scenario, orchard)
    camera = Camera(scenario, scene)
    spectra: dict[int, Floats] = {}
    for tree, centre_m in enumerate(orchard.lobes[:, 0, :3]):
        if tree in spectra:
            continue
        eye_m = centre_m + np.array([0, 0, scenario.height_m])
        view = View(eye_m, FACING_NORTH, math.tan(math.radians(scenario.fov_deg / 2)))
        pixels = camera.reflectance(camera.cube(view, 0.0, 1.0, None, random).values)[:BANDS].reshape(BANDS, -1).T
        owners = _crown_pixels(scene, view)
        for seen in np.unique(owners[owners >= 0]).tolist():
            if seen == tree or np.abs(view.project(orchard.lobes[seen, 0, :3]) - 0.5).max() < 0.35:
                mine = np.resize(random.permutation(np.flatnonzero(owners == seen)), PIXELS_PER_TREE)
                spectra.setdefault(seen, pixels[mine])
    rows = [
        (f"r{orchard.row[tree]}t{orchard.tree[tree]}", "diseased" if orchard.diseased[tree] else "healthy", *spectrum)
        for tree in sorted(spectra)
        for spectrum in spectra[tree].astype(float).round(4).tolist()
    ]
    write_csv(path, ["tree", "label", *(f"{nm:.0f}" for nm in WAVELENGTHS_NM[:BANDS])], rows)


def _crown_pixels(scene: Scene, view: View) -> Ints:
    """(pixels,) the tree that fills each of the cube's pixels, or -1."""
    rays = scene.trees_at(view, 3 * CUBE_PX).reshape(CUBE_PX, 3, CUBE_PX, 3)
    return np.where(rays.min((1, 3)) == rays.max((1, 3)), rays[:, 0, :, 0], -1).ravel()
