import numpy as np
import pytest
from sklearn import metrics

from trainer.metrics import assess


def test_the_figures_are_scikit_learns():
    random = np.random.default_rng(0)
    truth = random.choice(3, 200, p=(0.6, 0.3, 0.1))
    scores = (np.eye(3)[truth] + random.uniform(0, 2, (200, 3))).round(1)  # Rounded, so that there are ties.
    predicted = scores.argmax(axis=1)
    found = {name: estimate.value for name, estimate in assess(truth, predicted, scores).figures.items()}
    precision, recall, f1, _ = metrics.precision_recall_fscore_support(truth, predicted, average="macro")
    assert found == pytest.approx(
        {"recall": recall, "precision": precision, "f1": f1, "balanced_accuracy": recall}
        | {"accuracy": np.mean(truth == predicted), "auc": metrics.roc_auc_score(np.eye(3)[truth], scores)}
    )


def test_more_pixels_of_the_same_trees_do_not_narrow_an_interval():
    truth = np.repeat([0, 1], 10)
    predicted = np.where(np.arange(20) % 5, truth, 1 - truth)
    trees = np.arange(20).repeat(50)
    few = assess(truth, predicted, np.eye(2)[predicted]).figures["accuracy"]
    many = assess(truth[trees], predicted[trees], np.eye(2)[predicted[trees]], trees).figures["accuracy"]
    assert (many.low, many.high) == pytest.approx((few.low, few.high))


def test_five_out_of_five_is_not_certainty():
    truth = np.repeat([0, 1], 5)
    figures = assess(truth, truth, np.eye(2)[truth], positive=1).figures
    assert figures["recall"].value == 1 and figures["recall"].low < 0.75 and figures["auc"].low < 0.9
