"""From the user's options and a table's bands to the bands and candidates that the search works with."""

import re
from dataclasses import dataclass

import numpy as np

from edge.arrays import Floats
from edge.errors import InputError
from edge.pipeline.bands import match_bands
from trainer.camera import CAMERA_NM, EVERY_EXPORT_NM, QUIET_NM, STEP_NM, resampling
from trainer.labels import listed
from trainer.options import Options
from trainer.search.candidate import BandChoice, Candidate, Preparation
from trainer.search.kinds import KINDS
from trainer.search.recipes import RECIPES, RED_EDGE_NM
from trainer.steps.indices import INDICES, possible_indices
from trainer.tables.bands import OPTICAL_NM

COMPONENTS = 10
"""What a non-linear model sees of a whole spectrum. Later components are noise, and each would cost time in flight."""

EVERY_CHOICE: tuple[BandChoice, ...] = (RED_EDGE_NM, "spa", "indices", "all")
COMPARED: dict[str, tuple[BandChoice, ...]] = {"lr": EVERY_CHOICE, "svm": (RED_EDGE_NM, "spa", "all")}
"""The bands that the default tries a kind on; the other kinds get all bands."""


@dataclass(frozen=True)
class Plan:
    wavelengths_nm: Floats
    candidates: tuple[Candidate, ...]
    """From the simplest."""


def plan_search(options: Options, table_nm: Floats, source: str) -> Plan:
    _check(options)
    recipe = RECIPES[options.recipe] if options.recipe else None
    grid = (
        np.arange(OPTICAL_NM[0] + CAMERA_NM[0] % STEP_NM, OPTICAL_NM[1], STEP_NM) if options.full_range else CAMERA_NM
    )
    asked = recipe.preparation.bands if recipe else _parse_bands(options.bands, grid)
    measured = grid[resampling(table_nm, grid).any(axis=1)]
    if isinstance(asked, tuple):
        if absent := [f"{nm:g}" for nm in asked if nm not in measured]:
            cause = f"it did not measure {listed(absent)} nm ({_span(table_nm)})"
            raise InputError(source, cause, "choose other bands with --bands")
        return Plan(np.array(asked), (recipe,) if recipe else _candidates(options.kind, asked, np.array(asked)))

    if not options.full_range:
        quiet = _within(measured, QUIET_NM)
        denoised = recipe is None or recipe.preparation.denoise
        measured = quiet if denoised and len(quiet) > 1 else _within(measured, EVERY_EXPORT_NM)
    if len(measured) < 2:
        cause = f"it shares fewer than two bands with the camera's {CAMERA_NM[0]:g} to {CAMERA_NM[-1]:g} nm"
        raise InputError(source, f"{cause} ({_span(table_nm)})", "for a model that will not fly, pass --full-range")
    if asked == "indices" and not possible_indices(recipe.preparation.indices if recipe else list(INDICES), measured):
        raise InputError(source, f"its bands allow no vegetation index ({_span(table_nm)})", "use --bands all")
    return Plan(measured, (recipe,) if recipe else _candidates(options.kind, asked, measured))


def _check(options: Options) -> None:
    if options.kind not in (None, *KINDS):
        remedy = f"choose among {', '.join(KINDS)}, or for patches cnn and hash"
        raise InputError("--model", f"{options.kind!r} is no kind of model for spectra", remedy)
    if options.recipe not in (None, *RECIPES):
        raise InputError("--recipe", f"there is none called {options.recipe!r}", f"choose among {', '.join(RECIPES)}")
    if options.recipe and (options.kind or options.bands):
        raise InputError("--recipe", "a recipe sets its own model and bands", "leave out --model and --bands")
    if options.recall is not None and not 0 < options.recall <= 1:
        raise InputError("--recall", f"{options.recall:g} is not a share of the sick trees", "give one like 0.95")


def _parse_bands(text: str | None, grid: Floats) -> BandChoice | None:
    if text is None:
        return None
    for choice in EVERY_CHOICE:
        if choice == text.strip().lower():
            return choice
    numbers = re.findall(r"[^\s,;]+", text.lower().replace("nm", ""))
    if not numbers or not all(re.fullmatch(r"\d+(\.\d*)?", number) for number in numbers):
        raise InputError(
            "--bands", f"{text!r} is not understood", "give nanometres like 698,762, or spa, indices or all"
        )
    try:
        return tuple(np.unique(grid[match_bands(list(map(float, numbers)), grid, "--bands")]).tolist())
    except InputError as error:
        cause = error.cause.replace("it has", "the camera has")
        raise InputError(
            "--bands", cause, "choose others, or pass --full-range for a model that will not fly"
        ) from error


def _candidates(kind: str | None, asked: BandChoice | None, wavelengths_nm: Floats) -> tuple[Candidate, ...]:
    """Every model that is blind to brightness comes before any that is not; then by kind, then by bands."""

    def choices(name: str) -> tuple[BandChoice, ...]:
        return (asked,) if asked else EVERY_CHOICE if kind else COMPARED.get(name, ("all",))

    def worth_trying(name: str, bands: BandChoice, shape_only: bool) -> bool:
        if bands == "indices":
            return shape_only and bool(possible_indices(list(INDICES), wavelengths_nm))
        if isinstance(bands, tuple) and not set(bands) <= set(wavelengths_nm):
            return False
        if len(wavelengths_nm) == 1:  # One band has no shape.
            return not shape_only
        return shape_only or bool(kind) or (name in COMPARED and bands in (asked, "all"))

    def preparation(name: str, bands: BandChoice, shape_only: bool) -> Preparation:
        return Preparation(
            bands, shape_only, components=COMPONENTS if bands == "all" and not KINDS[name].linear else None
        )

    return tuple(
        Candidate(preparation(name, bands, shape_only), name, settings)
        for shape_only in (True, False)
        for name in ([kind] if kind else KINDS)
        for bands in choices(name)
        if worth_trying(name, bands, shape_only)
        for settings in KINDS[name].grid
    )


def _within(wavelengths_nm: Floats, ends_nm: tuple[float, float]) -> Floats:
    return wavelengths_nm[(wavelengths_nm >= ends_nm[0]) & (wavelengths_nm <= ends_nm[1])]


def _span(table_nm: Floats) -> str:
    return f"its {len(table_nm)} bands span {table_nm[0]:g} to {table_nm[-1]:g} nm"
