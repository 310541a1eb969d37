"""The blocks that show an assessment: its figures, its confusion matrix and its ROC."""

from collections.abc import Mapping, Sequence

from matplotlib.axes import Axes

from edge.arrays import Floats
from trainer.metrics import Assessment
from trainer.report.page import Grid, Picture, plot

FIGURES = {
    "recall": "Recall",
    "precision": "Precision",
    "f1": "F1",
    "balanced_accuracy": "Balanced accuracy",
    "accuracy": "Accuracy",
    "auc": "AUC",
}


def figures_grid(assessments: Mapping[str, Assessment], caption: str = "") -> Grid:
    """A column for each assessment."""
    rows = [[title, *(each.figures[name] for each in assessments.values())] for name, title in FIGURES.items()]
    return Grid(["Figure (95% interval)", *assessments], rows, caption)


def confusion_grid(assessment: Assessment, classes: Sequence[str], caption: str) -> Grid:
    rows = [[name, *counts] for name, counts in zip(classes, assessment.confusion.tolist(), strict=True)]
    return Grid(["Labelled ↓  Called →", *classes], rows, caption)


def roc_plot(
    curves: Mapping[str, tuple[Floats, Floats]], caption: str, working_point: tuple[float, float] | None = None
) -> Picture:
    """`curves` are false and true positive rates, by name."""

    def draw(axes: Axes) -> None:
        axes.plot((0, 1), (0, 1), ":", color="grey")
        lines = [axes.plot(*curve)[0] for curve in curves.values()]
        if working_point:
            axes.plot(*working_point, "o", color="black")
        axes.legend(lines, [name[:30] for name in curves], loc="lower right")
        axes.set(xlabel="Share of the others wrongly flagged", ylabel="Share found (recall)")

    return plot(draw, caption, (4.2, 3.4))
