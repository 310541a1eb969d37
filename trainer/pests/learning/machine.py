"""The SVM: its features pruned by the jackknife, judged on photos that it has not seen, and written as ONNX."""

from dataclasses import dataclass
from typing import Self

import msgspec
import numpy as np
from onnx import TensorProto, helper
from sklearn.svm import SVC

from edge.arrays import Floats, Ints, Mask
from trainer.export.graph import IR_VERSION, OPSETS
from trainer.pests.learning.model import CARD_KEY, INPUT, OUTPUT, TrapCard
from trainer.sampling import at_most_per_class

C = 3.0
FOLDS, INNER_FOLDS = 5, 3
FEWEST_FEATURES = 3
MOST_ROWS = 4000
MOST_ROWS_TO_PRUNE = 400
"""Pruning takes hundreds of fits, so it sees a sample."""


@dataclass(frozen=True)
class Examples:
    features: Floats
    is_target: Mask
    photo: Ints

    def __getitem__(self, rows: Mask | Ints) -> "Examples":
        return Examples(self.features[rows], self.is_target[rows], self.photo[rows])

    def sample(self, most: int) -> "Examples":
        return self[at_most_per_class(self.is_target.astype(int), most // 2, 0)]

    def folds(self, count: int) -> list[Mask]:
        """Whole photos, dealt in order of their targets, so that those with many fall in different folds."""
        photos, index = np.unique(self.photo, return_inverse=True)
        rank = np.argsort(np.argsort(-np.bincount(index, self.is_target), kind="stable"))
        return [rank[index] % count == fold for fold in range(min(count, len(photos)))]


class Machine:
    """An RBF support vector machine on standardised features. Both classes weigh the same."""

    def __init__(self, columns: list[int]) -> None:
        self.columns = columns

    def fit(self, examples: Examples) -> Self:
        features = examples.features[:, self.columns].astype(float)
        self.mean, self.spread = features.mean(axis=0), features.std(axis=0) + 1e-6
        self.svm = SVC(C=C, gamma=1 / len(self.columns), class_weight="balanced")
        self.svm.fit((features - self.mean) / self.spread, examples.is_target)
        return self

    def scores(self, features: Floats) -> Floats:
        return np.asarray(self.svm.decision_function((features[:, self.columns] - self.mean) / self.spread))

    def to_onnx(self, card: TrapCard) -> bytes:
        svm, domain = self.svm, "ai.onnx.ml"
        scaling = {"offset": self.mean.tolist(), "scale": (1 / self.spread).tolist()}
        nodes = [
            helper.make_node("Scaler", [INPUT], ["scaled"], domain=domain, **scaling),
            helper.make_node(
                "SVMRegressor",  # A regressor's output is the same sum as a classifier's score.
                ["scaled"],
                [OUTPUT],
                domain=domain,
                kernel_type="RBF",
                kernel_params=[float(svm.gamma), 0.0, 0.0],
                n_supports=len(svm.support_),
                support_vectors=svm.support_vectors_.ravel().tolist(),
                coefficients=svm.dual_coef_[0].tolist(),
                rho=svm.intercept_.tolist(),
            ),
        ]
        given = helper.make_tensor_value_info(INPUT, TensorProto.FLOAT, ["n", len(self.columns)])
        score = helper.make_tensor_value_info(OUTPUT, TensorProto.FLOAT, ["n", 1])
        model = helper.make_model(
            helper.make_graph(nodes, "trap", [given], [score]),
            opset_imports=[helper.make_opsetid(*opset) for opset in OPSETS.items()],
            ir_version=IR_VERSION,
            producer_name="grovewatch",
        )
        helper.set_model_props(model, {CARD_KEY: msgspec.json.encode(card).decode()})
        return bytes(model.SerializeToString())


def learn(examples: Examples) -> Machine:
    return Machine(jackknife(examples.sample(MOST_ROWS_TO_PRUNE))).fit(examples.sample(MOST_ROWS))


def jackknife(examples: Examples) -> list[int]:
    """Leaves out each feature in turn, drops the one that is missed least, and repeats until all are missed."""
    kept = list(range(examples.features.shape[1]))
    splits = [(examples[~fold], examples[fold]) for fold in examples.folds(INNER_FOLDS)]
    splits = [(seen, unseen) for seen, unseen in splits if 0 < seen.is_target.mean() < 1] if len(splits) > 1 else []
    least = _loss(kept, splits) if splits else 0
    while splits and len(kept) > FEWEST_FEATURES:
        loss, spare = min((_loss([other for other in kept if other != one], splits), one) for one in kept)
        if loss > least:
            break
        least = loss
        kept.remove(spare)
    return kept


def _loss(columns: list[int], splits: list[tuple[Examples, Examples]]) -> float:
    """The hinge loss on unseen photos, class by class. Unlike a count of errors, it seldom ties."""
    scores = np.concatenate([Machine(columns).fit(seen).scores(unseen.features) for seen, unseen in splits])
    truth = np.concatenate([unseen.is_target for _, unseen in splits])
    hinge = np.maximum(0, 1 - np.where(truth, scores, -scores))
    return float(sum(hinge[side].mean() for side in (truth, ~truth) if side.any()))
