"""The learned forecasts, each walked forward through the history so that it only ever sees its past."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from sklearn.linear_model import LinearRegression
from sklearn.svm import SVR

from edge.arrays import Floats
from trainer.pests.forecasting.history import FEWEST_TO_LEARN

REFIT_GROWTH = 0.04
"""Models are fitted anew when the history has grown by this share, so a backtest costs a few dozen full fits."""
MOST_PERIODS_FITTED = 1040  # Twenty years of weeks.
HEADROOM = 1.5
"""No forecast goes further above the record so far than this. A fit to a few periods can say anything."""
OUTLYING = 4
"""Standardised predictors are clipped here: a polynomial runs wild beyond its data, and weather records have typos."""


@dataclass(frozen=True)
class Kernel:
    """(gamma x·x′ / predictors + 1) ** degree, and the SVR's C."""

    degree: int
    gamma: float
    C: float

    def __str__(self) -> str:
        return f"degree {self.degree}, gamma {self.gamma:g}, C {self.C:g}"


KERNELS = (Kernel(1, 1, 0.3), Kernel(2, 1, 0.1), Kernel(2, 0.3, 1), Kernel(3, 0.3, 0.3), Kernel(4, 0.3, 0.1))
"""The simplest first. Higher degrees are held more tightly."""


def walk_forward(known: Floats, outcomes: Floats, advance: Callable[[int, int], None]) -> Floats:
    """(1 + kernels, periods): linear regression's forecasts, then each kernel's. NaN while the past is too short.

    They learn the change in the outcome's square root from `known[:, 0]`, the last one. So where the past says
    little, an SVR falls back on the last value, and not on a mean that one outbreak has inflated.
    """
    forecasts = np.full((1 + len(KERNELS), len(outcomes)), np.nan)
    last, record = known[:, 0], np.append(np.nan, np.fmax.accumulate(outcomes)[:-1])
    changes = np.sqrt(outcomes) - last
    for start, end in _stretches(outcomes):
        past = np.flatnonzero(~np.isnan(changes[:start]))[-MOST_PERIODS_FITTED:]
        seen, coming = _standardised(known[past], known[start:end])
        spread = changes[past].std() or 1.0
        machines = [
            SVR(kernel="poly", degree=each.degree, gamma=each.gamma / known.shape[1], coef0=1, C=each.C)
            for each in KERNELS
        ]
        for row, model in enumerate([LinearRegression(), *machines]):
            roots = last[start:end] + spread * model.fit(seen, changes[past] / spread).predict(coming)
            forecasts[row, start:end] = np.maximum(roots, 0) ** 2
        advance(end, len(outcomes))
    return np.asarray(np.minimum(forecasts, HEADROOM * record))


def _stretches(outcomes: Floats) -> Iterator[tuple[int, int]]:
    """Runs of periods that share a fit. Where each starts depends on earlier periods alone."""
    earlier = np.append(0, np.cumsum(~np.isnan(outcomes)))[:-1]
    start = int(np.searchsorted(earlier, FEWEST_TO_LEARN))
    while start < len(outcomes):
        end = int(np.searchsorted(earlier, earlier[start] + max(1, int(REFIT_GROWTH * earlier[start]))))
        yield start, end
        start = end


def _standardised(seen: Floats, coming: Floats) -> tuple[Floats, Floats]:
    """By the mean and spread of `seen`. What is missing gets that mean, and a predictor that never varied is silent."""
    given = np.ma.masked_invalid(seen)
    mean, spread = given.mean(axis=0).filled(0), given.std(axis=0).filled(0)
    spread = np.where(spread > 1e-9 * np.abs(mean), spread, np.inf)
    first, second = (np.clip(np.nan_to_num((rows - mean) / spread), -OUTLYING, OUTLYING) for rows in (seen, coming))
    return first, second
