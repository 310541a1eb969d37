"""The successive projections algorithm (SPA): a few bands that repeat one another least and tell the classes best.

From each starting band, a chain adds the band with most left once those before are projected out. Every prefix of every
chain is scored by linear regression on held-out rows. The best is then cut to the fewest bands that are nearly as good.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import fdtri
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from edge.arrays import Array, Floats, Ints, Mask

SIGNIFICANCE = 0.25
"""Of the F-test that asks whether fewer bands are worse: the usual figure for SPA."""

MAX_INDEPENDENT_ROWS = 200
"""Pixels of one crown are not independent. With this cap, an RMSE within 5% of the best counts as nearly best."""

EXHAUSTED = 1e-12
"""A band with less of its variance left than this adds only rounding error."""

BATCH_VALUES = 250_000
"""Chains are grown together, in batches that fit the processor's cache."""


@dataclass(frozen=True)
class Selection:
    chains: Ints
    """(bands, length) the chain from each starting band."""
    best_chain: Ints
    best_rmse: float
    ranked: Ints
    """The best chain's bands, most relevant first."""
    rmse_curve: Floats
    """The held-out RMSE with the first 1, 2, … of `ranked`."""
    bands: Ints
    """The fewest of `ranked` that are nearly best."""


def select_bands(X: Floats, targets: Floats, held_out: Mask, fewest: int, most: int) -> Selection:
    """X is (n, bands) and targets (n, outputs). Regressions are fitted on the rows that are not `held_out`."""
    table = np.hstack([X, targets])
    table -= table[~held_out].mean(axis=0)
    bands, deviation = X.shape[1], X[~held_out].std(axis=0)
    table[:, :bands] /= np.where(deviation > 0, deviation, 1)
    # Both halves shrink to at most a row a column, with every product of two columns unchanged.
    fitting, testing = (np.asarray(np.linalg.qr(table[rows], mode="r")) for rows in (~held_out, held_out))
    most = max(1, min(most, bands, int(np.sum(~held_out)) - 1))
    fewest, count = min(fewest, most), held_out.sum() * targets.shape[1]

    batches = np.array_split(np.arange(bands), min(bands, bands * table.shape[1] * most // BATCH_VALUES + 1))
    products = fitting.T @ fitting
    grown = [_grow(starts, products, testing, bands, most) for starts in batches]
    chains, errors = (np.vstack(part) for part in zip(*grown, strict=True))
    start, extra = np.unravel_index(errors[:, fewest - 1 :].argmin(), (bands, most - fewest + 1))
    best = chains[start, : fewest + extra]

    def regress(columns: Ints) -> tuple[Floats, float]:
        weights = np.linalg.lstsq(fitting[:, columns], fitting[:, bands:])[0]
        return weights, float(np.sum((testing[:, bands:] - testing[:, columns] @ weights) ** 2))

    weights, best_error = regress(best)
    ranked = best[np.argsort(-np.linalg.norm(weights, axis=1), kind="stable")]
    curve = np.array([regress(ranked[: length + 1])[1] for length in range(len(ranked))])
    freedom = min(held_out.sum(), MAX_INDEPENDENT_ROWS)
    enough = 1 + int(np.argmax(curve <= curve.min() * fdtri(freedom, freedom, 1 - SIGNIFICANCE)))
    return Selection(
        chains, best, np.sqrt(best_error / count), ranked, np.sqrt(curve / count), ranked[: max(enough, fewest)]
    )


def _grow(starts: Ints, products: Floats, testing: Floats, bands: int, length: int) -> tuple[Ints, Floats]:
    """Chains (starts, length), and the held-out squared error of each prefix.

    Projecting out the largest remaining column is a pivoted Cholesky factorisation of the columns' products. With the
    targets as further columns, the same factor holds each prefix's regression, so no row is touched again.
    """
    each = np.arange(len(starts))
    chains, errors = np.empty((len(starts), length), int), np.empty((len(starts), length))
    factor = np.empty((len(starts), length, len(products)))
    held_out_axes = np.empty((len(starts), length, len(testing)))
    left = np.tile(np.diag(products)[:bands], (len(starts), 1))
    residual = np.tile(testing[:, bands:], (len(starts), 1, 1))
    floor, newest = EXHAUSTED * left.max(), starts
    for step in range(length):
        chains[:, step] = newest
        along_earlier = factor[each, :step, newest][:, None]
        size = np.sqrt(np.where(left[each, newest] > floor, left[each, newest], np.inf))[:, None]
        factor[:, step] = (products[newest] - (along_earlier @ factor[:, :step])[:, 0]) / size
        held_out_axes[:, step] = (testing.T[newest] - (along_earlier @ held_out_axes[:, :step])[:, 0]) / size
        residual -= held_out_axes[:, step, :, None] * factor[:, step, None, bands:]
        errors[:, step] = np.einsum("src,src->s", residual, residual)
        left -= factor[:, step, :bands] ** 2
        left[each, newest] = -np.inf
        newest = left.argmax(axis=1)
    return chains, errors


class SuccessiveProjections(SelectorMixin, BaseEstimator):  # type: ignore[misc]
    """SPA on one-hot classes. It holds out the last third of each class, so keep each group's rows together."""

    def __init__(self, fewest: int = 2, most: int = 10) -> None:
        self.fewest = fewest
        self.most = most

    def fit(self, X: Array, y: Array) -> Self:
        X, y = validate_data(self, X, y, dtype=np.float64, ensure_min_samples=2)
        one_hot = y[:, None] == np.unique(y)
        held_out = (one_hot & (one_hot.cumsum(axis=0) > np.ceil(one_hot.sum(axis=0) * 2 / 3))).any(axis=1)
        held_out[-1] = True  # Classes of one or two rows give none.
        self.selection_ = select_bands(X, one_hot.astype(float), held_out, self.fewest, self.most)
        return self

    def _get_support_mask(self) -> Mask:
        check_is_fitted(self)
        return np.isin(np.arange(self.n_features_in_), self.selection_.bands)
