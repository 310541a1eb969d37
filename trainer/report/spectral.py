"""The report on a spectral model, in the order of an agronomist's questions."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from edge.pipeline.pooling import WORST_SHARE
from trainer.report import evidence
from trainer.report.assessments import confusion_grid, figures_grid, roc_plot
from trainer.report.page import Beside, Block, Caution, Grid, Heading, write_page
from trainer.search.comparison import compare
from trainer.summary import outcome
from trainer.train import Trained

GLOSSARY = (
    "Recall is the share of a class that was found; precision is the share of those named so that truly were; F1 joins"
    " the two. Balanced accuracy is the mean recall over classes. AUC is the chance that a member outscores a"
    " non-member, at any threshold. The likeliest-class columns average over classes."
)


def write_report(path: Path, trained: Trained) -> None:
    blocks: list[Block] = [
        *outcome(trained),
        *map(Caution, trained.cautions),
        *_quality(trained),
        *_comparison(trained),
        Heading("The spectra"),
        " ".join(
            (*trained.samples.notes, *(note for note in trained.model.card.notes if note not in trained.cautions))
        ),
        evidence.class_spectra(trained),
        *evidence.cleaning(trained),
        *evidence.band_selection(trained),
    ]
    write_page(path, f"A model from {Path(trained.samples.source).name}", blocks)


def _quality(trained: Trained) -> Iterator[Block]:
    scores, classes = trained.scores, trained.problem.roles.classes
    one, many = ("spectrum", "spectra") if trained.samples.groups is None else ("tree", "trees")
    if scores.alerts:
        (quiet, false), (missed, found) = scores.alerts.confusion
        rate, recall = false / (quiet + false), found / (found + missed)
        yield Heading("Alerts")
        yield (
            f"A tree is suspect when the most affected {WORST_SHARE:.0%} of its spectra average an alert probability of"
            f" {trained.model.card.threshold:.2f} or more. At the rates measured here, a block of 1,000 trees with 50"
            f" sick would raise about {50 * recall + 950 * rate:.0f} alerts, {50 * recall:.0f} of them true. Another"
            " day, orchard or instrument may do worse, and only an inspection says that a tree is infected."
        )
        roc = roc_plot(
            {f"by {one}": scores.alerts.curves[1]}, "ROC of the alerts; the dot is the threshold.", (rate, recall)
        )
        yield Beside([evidence.tree_scores(trained, many), roc])

    views = {
        f"Alerts, by {one}": (scores.alerts, ("quiet", "alert")),
        "Likeliest class, by tree": (scores.by_tree, classes),
        "Likeliest class, by spectrum": (scores.by_spectrum, classes),
    }
    yield Heading("How good it is")
    yield (
        f"The {many} were dealt into {len(trained.nested.winners)} folds. For each fold, the bands, the model and the"
        " threshold were chosen afresh from the other folds alone, so these are not the figures that picked the winner."
    )
    yield figures_grid({title: view for title, (view, _) in views.items() if view}, GLOSSARY)
    yield Beside([confusion_grid(view, names, title) for title, (view, names) in views.items() if view])
    curves = {classes[index]: curve for index, curve in scores.by_spectrum.curves.items()}
    yield roc_plot(curves, "ROC by spectrum, each class against the rest.")


def _comparison(trained: Trained) -> Iterator[Block]:
    entries = list(compare(trained))
    picks = Counter(str(trained.candidates[winner]) for winner in trained.nested.winners)
    rows = [
        (
            entry.candidate,
            entry.bands,
            entry.by_spectrum.figures["balanced_accuracy"],
            f"{entry.by_spectrum.figures['auc'].value:.3f}",
            picks[str(entry.candidate)] or "",
            f"{1000 * entry.frame_s:.3f}",
            f"{entry.size_bytes / 1000:.0f}",
        )
        for entry in entries
    ]
    settings = ", ".join(f"{name} = {value}" for name, value in trained.winner.settings.items())
    yield Heading("The models compared")
    yield (
        "They are listed from the simplest. The winner is the first whose probabilities are not clearly worse than the"
        " best one's, so a row below it may show a slightly higher figure. A model that uses brightness must win by a"
        f" wide margin, since the light changes from day to day. The winner's settings: {settings}."
    )
    yield Grid(
        ("Model", "Bands", "Balanced accuracy", "AUC", "Folds won", "ms a frame", "kB"),
        rows,
        "By spectrum, held out. Times are for a 50 × 50 frame of canopy on this computer; the aircraft's is slower.",
        [entry.candidate for entry in entries].index(trained.winner),
    )
