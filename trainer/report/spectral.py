"""The report on a spectral model, in the order of an agronomist's questions."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from scipy.stats import beta

from edge.pipeline.pooling import WORST_SHARE
from trainer.labels import listed
from trainer.metrics import Assessment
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
        *(_alerts(trained, trained.scores.alerts) if trained.scores.alerts else ()),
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


def _alerts(trained: Trained, alerts: Assessment) -> Iterator[Block]:
    many, threshold = trained.samples.units, trained.model.card.threshold
    (quiet, false), (missed, found) = alerts.confusion
    recall = alerts.figures["recall"]
    fewest, most = beta.ppf((0.025, 0.975), false + 0.5, quiet + 0.5)
    yield Heading("Alerts")
    yield (
        f"In flight, a tree is suspect when the most affected {WORST_SHARE:.0%} of its spectra average an alert"
        f" probability of {threshold:.2f} or more. Among 1,000 {many} like these, with 50 sick, expect it to find"
        f" {50 * recall.low:.0f} to {50 * recall.high:.0f} of the 50, and to flag {950 * fewest:.0f} to"
        f" {950 * most:.0f} others. Another day, orchard or instrument may do worse, and only an inspection says"
        " that a tree is infected."
    )
    working_point = (false / (quiet + false), found / (found + missed))
    roc = roc_plot({many: alerts.curves[1]}, "ROC of the alerts; the dot is the threshold.", working_point)
    yield Beside([evidence.tree_scores(trained), roc])
    if trained.samples.groups is not None:
        problem, groups = trained.problem, trained.samples.groups
        sick, alerted = problem.sick_trees, trained.nested.tree_alerts
        for fault, wrong in (("Missed", sick & ~alerted), ("Wrongly flagged", ~sick & alerted)):
            if wrong.any():
                names = groups[problem.sample_rows[problem.first_rows[wrong]]].tolist()
                yield f"{fault}, and so worth a second look at their labels: {listed(names, 30)}."


def _quality(trained: Trained) -> Iterator[Block]:
    scores, classes = trained.scores, trained.problem.roles.classes
    views = {
        "Alerts" if trained.samples.groups is None else "Alerts, by tree": (scores.alerts, ("no alert", "alert")),
        "Likeliest class, by tree": (scores.by_tree, classes),
        "Likeliest class, by spectrum": (scores.by_spectrum, classes),
    }
    yield Heading("How good it is")
    yield (
        f"The {trained.samples.units} were dealt into {len(trained.nested.winners)} folds. For each fold, the bands,"
        " the model and the threshold were chosen afresh from the other folds alone, so these are not the figures that"
        " picked the winner."
    )
    if scores.by_tree:
        yield "A sick tree's sound leaves carry its label, so the figures by spectrum can trail those by tree."
    yield figures_grid({title: view for title, (view, _) in views.items() if view}, GLOSSARY)
    curves = {classes[index]: curve for index, curve in scores.by_spectrum.curves.items()}
    if len(curves) == 2:  # The other is its mirror image.
        del curves[trained.problem.roles.healthy or classes[0]]
    roc = roc_plot(curves, "ROC by spectrum: a class against the rest.")
    yield Beside([*(confusion_grid(view, names, title) for title, (view, names) in views.items() if view), roc])


def _comparison(trained: Trained) -> Iterator[Block]:
    entries = list(compare(trained))
    picks = Counter(str(trained.candidates[winner]) for winner in trained.nested.winners)
    sick, noun = trained.problem.sick_trees, trained.samples.units
    sides = {"Missed": (sick, False), "False alerts": (~sick, True)} if sick.any() else {}
    rows = [
        (
            entry.candidate,
            entry.bands,
            *(sum(entry.tree_alerts[side] == wrong) for side, wrong in sides.values()),
            entry.by_spectrum.figures["balanced_accuracy"],
            f"{entry.by_spectrum.figures['auc'].value:.3f}",
            picks[str(entry.candidate)] or "",
            f"{1000 * entry.frame_s:.3f}",
            f"{entry.size_bytes / 1000:.0f}",
        )
        for entry in entries
    ]
    unanimous = set(picks) == {str(trained.winner)}
    settings = ", ".join(f"{name} = {value}" for name, value in trained.winner.settings.items())
    yield Heading("The models compared")
    yield (
        "They are listed from the simplest. The winner is the first whose probabilities are not clearly worse than the"
        " best one's, so a row below it may show a slightly higher figure. A model that uses brightness must win by a"
        f" wide margin, since the light changes from day to day. The winner's settings: {settings}."
        + ("" if unanimous else " Some folds chose another, so its row differs from the figures above.")
    )
    yield Grid(
        ("Model", "Bands", *sides, "Balanced accuracy", "AUC", "Folds won", "ms a frame", "kB"),
        rows,
        (f"Misses are of {sick.sum()} {noun}, and false alerts of {len(sick) - sick.sum()}. " if sides else "")
        + "Accuracy and AUC are by spectrum, and all are held out. Times are for a 50 × 50 frame of canopy on this"
        " computer; the aircraft's may be slower.",
        [entry.candidate for entry in entries].index(trained.winner),
    )
