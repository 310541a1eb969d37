"""Pictures of what a spectral model learnt from, and of where its threshold lies."""

from collections.abc import Iterator, Sequence

import numpy as np
from imblearn.pipeline import Pipeline
from matplotlib.axes import Axes

from edge.arrays import Ints
from trainer.labels import Roles, listed
from trainer.report.page import COLOURS, Beside, Block, Grid, Heading, Picture, plot
from trainer.search.problem import Problem
from trainer.steps.cleaning import OutlierCleaner
from trainer.summary import band_list
from trainer.train import Trained, fitting

MOST_DRAWN = 40
"""More spectra than this hide one another."""


def class_spectra(trained: Trained) -> Picture:
    problem, used = trained.problem, trained.model.card.wavelengths_nm
    few = len(used) <= 10

    def draw(axes: Axes) -> None:
        for index, colour in enumerate(_colours(problem.roles)):
            low, high = np.quantile(problem.spectra[problem.truth == index], (0.1, 0.9), axis=0)
            axes.fill_between(problem.wavelengths_nm, low, high, color=colour, alpha=0.15, linewidth=0)
        _medians(axes, problem)
        _mark(axes, used if few else ())

    marks = " Dashed lines mark the bands that the model reads." if few else ""
    return plot(draw, f"Each class's median spectrum; the shading holds eight in ten of its spectra.{marks}")


def cleaning(trained: Trained) -> Iterator[Block]:
    problem, removed = trained.problem, _removed_rows(trained.pipeline, len(trained.problem.truth))
    classes, colours = problem.roles.classes, _colours(problem.roles)
    yield Heading("What cleaning removed")
    if (quiet := trained.pipeline.named_steps.get("quiet")) and not quiet.support_.all():
        yield f"Bands left out as noisy: {band_list(tuple(problem.wavelengths_nm[~quiet.support_]))}."
    share = trained.winner.preparation.outlier_share
    yield (
        f"Cleaning leaves out of training the {share:.0%} of each class that is least like the rest of it, and SMOTE"
        " then evens out the classes. Validation never cleans or balances the spectra that it tests."
    )
    trees = {} if trained.samples.groups is None else {"Trees": problem.tree_truth}
    counts = {**trees, "Spectra": problem.truth, "Removed": problem.truth[removed]}
    rows = list(zip(classes, *(np.bincount(truth, minlength=len(classes)) for truth in counts.values()), strict=True))
    shown: list[Picture | Grid] = [Grid(("Class", *counts), rows)]

    def draw(axes: Axes) -> None:
        for row in removed[:: len(removed) // MOST_DRAWN + 1]:
            axes.plot(
                problem.wavelengths_nm, problem.spectra[row], color=colours[problem.truth[row]], lw=0.5, alpha=0.5
            )
        _medians(axes, problem)

    if removed.size:
        shown.append(plot(draw, "Removed spectra (thin) against their class's median (thick).", (5.6, 3.0)))
    yield Beside(shown)
    if removed.size:
        places = np.sort(trained.samples.places[problem.sample_rows[removed]])
        yield f"Removed, by {trained.samples.place_noun}: {listed(places.tolist(), 200)}."


def band_selection(trained: Trained) -> Iterator[Block]:
    problem, steps = trained.problem, trained.pipeline
    tried = [entry.preparation for entry in trained.candidates if entry.preparation.bands == "spa"]
    if not tried:
        return
    if "spa" not in steps.named_steps:
        with fitting():
            steps = tried[0].fit(problem.spectra, problem.truth, problem.wavelengths_nm, trained.seed)[0]
    selection, quiet_nm = steps["spa"].selection_, problem.wavelengths_nm[steps["quiet"].support_]
    counts, kept = np.arange(1, len(selection.ranked) + 1), len(selection.bands)

    def draw(axes: Axes) -> None:
        axes.plot(counts, selection.rmse_curve, "o-")
        axes.plot(kept, selection.rmse_curve[kept - 1], "o", markersize=13, fillstyle="none", color="black")
        axes.set_xticks(
            counts, [f"{count}\n{nm:g}" for count, nm in zip(counts, quiet_nm[selection.ranked], strict=True)]
        )
        axes.set(xlabel="Number of bands, and the band added (nm)", ylabel="RMSE on held-out spectra")

    yield Heading("Which bands matter")
    yield (
        f"The successive projections algorithm (SPA) kept {band_list(tuple(np.sort(quiet_nm[selection.bands])))}."
        + ("" if steps is trained.pipeline else " Another model was chosen, so this is for information.")
    )
    yield plot(
        draw, "Lower is better. The ring marks the fewest bands that are nearly as good as the best.", (6.5, 2.8)
    )


def tree_scores(trained: Trained) -> Picture:
    problem, threshold, noun = trained.problem, trained.model.card.threshold, trained.samples.units
    sick = problem.sick_trees

    def draw(axes: Axes) -> None:
        sides = [trained.nested.tree_scores[side] for side in (~sick, sick)]
        axes.hist(sides, 20, range=(0, 1), color=(COLOURS[0], COLOURS[1]), label=("should stay quiet", "should alert"))
        _mark(axes, [threshold])
        axes.legend()
        axes.yaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
        axes.set(xlabel="Alert probability", ylabel=noun.capitalize())

    return plot(draw, f"Held-out {noun}. Those right of the threshold (dashed) raise an alert.", (4.2, 3.4))


def _removed_rows(pipeline: Pipeline, count: int) -> Ints:
    kept = np.arange(count)
    for _, step in pipeline.steps:
        if isinstance(step, OutlierCleaner):
            kept = kept[step.kept_]
    return np.setdiff1d(np.arange(count), kept)


def _colours(roles: Roles) -> list[str]:
    """Healthy is blue and the first alerting class is red, in every picture."""
    order = sorted(roles.classes, key=lambda name: (name != roles.healthy, name not in roles.alert_classes))
    return [COLOURS[order.index(name) % len(COLOURS)] for name in roles.classes]


def _medians(axes: Axes, problem: Problem) -> None:
    marker = "o" if len(problem.wavelengths_nm) <= 10 else ""
    medians = (
        np.median(problem.spectra[problem.truth == index], axis=0) for index in range(len(problem.roles.classes))
    )
    lines = [
        axes.plot(problem.wavelengths_nm, median, color=colour, lw=2, marker=marker)[0]
        for median, colour in zip(medians, _colours(problem.roles), strict=True)
    ]
    axes.legend(lines[: len(COLOURS)], [name[:30] for name in problem.roles.classes[: len(COLOURS)]], loc="upper left")
    axes.set(xlabel="Wavelength (nm)", ylabel="Reflectance")


def _mark(axes: Axes, places: Sequence[float]) -> None:
    for place in places:
        axes.axvline(place, color="black", linestyle="--", linewidth=0.8)
