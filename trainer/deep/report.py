"""What a patch model's validation means: a few sentences for the terminal, figures for its card, and the report."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes

from edge.arrays import Floats
from trainer.deep.retrieval import EXAMPLES_A_CLASS, GALLERIES
from trainer.deep.validation import Validation
from trainer.labels import listed
from trainer.metrics import Assessment, assess
from trainer.report.assessments import confusion_grid, figures_grid, roc_plot
from trainer.report.page import Beside, Block, Caution, Grid, Heading, plot, write_page

NAMES = {"cnn": "CNN", "hash": "hash network"}


class Findings:
    def __init__(self, validation: Validation, kind: str) -> None:
        self.validation, self.examples, self.name = validation, validation.examples, NAMES[kind]
        self.network = self._assess(validation.network)
        self.simple = {name: self._assess(scores) for name, scores in validation.simple.items()}

    @cached_property
    def alerts(self) -> Assessment | None:
        alerting = self.examples.roles.alerts
        if not alerting.any():
            return None
        scores = self.validation.network @ alerting
        sick, alerted = alerting[self.examples.truth].astype(int), self.validation.alerted().astype(int)
        return assess(sick, alerted, np.column_stack([-scores, scores]), self.examples.groups, positive=1)

    def figures(self) -> dict[str, float | None]:
        """For the model's card."""
        figures = {name: estimate.value for name, estimate in self.network.figures.items()}
        if self.alerts:
            figures |= {f"alert_{name}": self.alerts.figures[name].value for name in ("recall", "precision")}
        if self.validation.retrieval:
            figures["retrieval_accuracy"] = self.validation.retrieval[0]
        return dict(figures)

    def outcome(self) -> Iterator[str]:
        shape, classes = self.examples.shape, self.examples.roles.classes
        yield (
            f"A {self.name} for {listed(classes)}, from {len(self.examples)} patches of {shape.lines}×{shape.samples}"
            f" pixels. Balanced accuracy on held-out patches: {self.network.figures['balanced_accuracy']}."
        )
        yield self._verdict()
        if self.alerts:
            (quiet, false), (missed, found) = self.alerts.confusion
            yield f"It alerted on {found} of {found + missed} sick patches, and {false} of {false + quiet} others."
        if self.validation.retrieval:
            by_code, by_spectrum = self.validation.retrieval
            yield (
                f"With a gallery of up to {EXAMPLES_A_CLASS} examples a class, the five nearest codes were right for"
                f" {by_code:.1%} of held-out patches, and the five nearest mean spectra for {by_spectrum:.1%}."
            )

    def cautions(self) -> Iterator[str]:
        if self.network.figures["balanced_accuracy"].low <= 1 / len(self.examples.roles.classes):
            yield "It is not clearly better than guessing. Add patches, or check the labels."
        if self.examples.groups is None:
            yield "The patches have no groups. If several come from one tree or leaf, these figures may be too high."
        if self.examples.shape.pixel_m is None:
            yield "Their pixels' ground size is not given (--pixel-m), so a flight at another scale cannot be refused."

    def write_report(self, path: Path, held_back_losses: Sequence[float]) -> None:
        blocks = [*self.outcome(), *map(Caution, self.cautions()), *self._comparison(), *self._quality()]
        blocks += [Heading("The patches"), *self.examples.notes, self._class_spectra()]
        if held_back_losses:
            blocks += [Heading("Training"), _learning_curve(held_back_losses)]
        write_page(path, f"A {self.name} from {Path(self.examples.source).name}", blocks)

    def _assess(self, scores: Floats) -> Assessment:
        return assess(self.examples.truth, scores.argmax(axis=1), scores, self.examples.groups)

    def _verdict(self) -> str:
        best = max(self.simple, key=lambda name: self.simple[name].figures["balanced_accuracy"].value)
        lead, margin = self.validation.lead(best)
        rival = f"{best}, from mean spectra alone, reaches {self.simple[best].figures['balanced_accuracy'].value:.3f}"
        if lead > margin:
            return f"The {self.name} is clearly better than every simple model: {rival}."
        standing = "better" if lead < -margin else "as good, within the margin of error"
        return (
            f"A simple model is {standing}: {rival}. It needs no particular pixel size;"
            " to make one, train on the same file with --bands all."
        )

    def _comparison(self) -> Iterator[Block]:
        leads = {name: self.validation.lead(name) for name in self.simple}
        rows = [
            (
                name,
                each.figures["balanced_accuracy"],
                *(f"{each.figures[figure].value:.3f}" for figure in ("accuracy", "auc")),
                "{:+.3f} ± {:.3f}".format(*leads[name]) if name in leads else "",
            )
            for name, each in ({self.name: self.network} | self.simple).items()
        ]
        units = "patches" if self.examples.groups is None else "groups"
        yield Heading("Beside simple models")
        yield (
            f"The {units} were dealt into {self.validation.folds.max() + 1} folds, and every model was trained afresh"
            " without each. The simple models see each patch's mean spectrum alone. The last shares the network's"
            " preprocessing, so a lead over it is what the pixels' layout adds."
        )
        header = ("Model", "Balanced accuracy", "Accuracy", "AUC", "The network's lead")
        yield Grid(header, rows, "With 95% intervals. A lead smaller than its margin may be luck.", marked=0)
        if self.validation.retrieval:
            rows_by = zip(("Codes", "Mean spectra"), (f"{each:.3f}" for each in self.validation.retrieval), strict=True)
            yield Grid(("Five nearest by", "Accuracy"), list(rows_by), f"Over {GALLERIES} small galleries a fold.")

    def _quality(self) -> Iterator[Block]:
        classes = self.examples.roles.classes
        views = {"Likeliest class": (self.network, classes), "Alerts": (self.alerts, ("quiet", "alert"))}
        yield Heading("How good it is")
        yield figures_grid({title: view for title, (view, _) in views.items() if view}, "By patch, held out.")
        yield Beside([confusion_grid(view, names, title) for title, (view, names) in views.items() if view])
        curves = {classes[index]: curve for index, curve in self.network.curves.items()}
        yield roc_plot(curves, "ROC, each class against the rest.")

    def _class_spectra(self) -> Block:
        examples = self.examples

        def draw(axes: Axes) -> None:
            lines = []
            for index in range(len(examples.roles.classes)):
                low, middle, high = np.quantile(examples.spectra[examples.truth == index], (0.25, 0.5, 0.75), axis=0)
                lines += axes.plot(examples.wavelengths_nm, middle)
                axes.fill_between(examples.wavelengths_nm, low, high, color=lines[-1].get_color(), alpha=0.15, lw=0)
            axes.legend(lines, [name[:30] for name in examples.roles.classes])
            axes.set(xlabel="Wavelength (nm)", ylabel="Reflectance")

        return plot(draw, "Each class's median mean spectrum, and the middle half of its patches.")


def _learning_curve(losses: Sequence[float]) -> Block:
    def draw(axes: Axes) -> None:
        axes.plot(range(1, len(losses) + 1), losses)
        axes.plot(np.argmin(losses) + 1, min(losses), "o", color="black")
        axes.set(xlabel="Epoch", ylabel="Loss on held-back patches")

    return plot(draw, "The weights at the dot were kept, then trained briefly on every patch.")
