"""The learned forecasts, each walked forward through the history so that it only ever sees its past."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np
from sklearn.linear_model import LinearRegression
from sklearn.svm import SVR

from edge.arrays import Floats
from trainer.pests.forecasting.history import FEWEST_TO_LEARN

REFIT_GROWTH = 0.03
"""Models are fitted anew when the history has grown by this share, so a backtest costs a few dozen full fits."""
MOST_PERIODS_FITTED = 1040  # Twenty years of weeks.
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


KERNELS = [Kernel(*each) for each in product((1, 2, 4), (0.1, 1.0), (1.0,))] + [
    Kernel(2, 1.0, 0.1),
    Kernel(4, 1.0, 0.1),
]


def walk_forward(known: Floats, outcomes: Floats, advance: Callable[[int, int], None]) -> Floats:
    """(1 + kernels, periods): linear regression's forecasts, then each kernel's. NaN while the past is too short."""
    forecasts = np.full((1 + len(KERNELS), len(outcomes)), np.nan)
    for start, end in _stretches(outcomes):
        past = np.flatnonzero(~np.isnan(outcomes[:start]))[-MOST_PERIODS_FITTED:]
        seen, coming = _standardised(known[past], known[start:end])
        roots = np.sqrt(outcomes[past])
        middle, spread = roots.mean(), roots.std() or 1.0
        machines = [
            SVR(kernel="poly", degree=each.degree, gamma=each.gamma / known.shape[1], coef0=1, C=each.C)
            for each in KERNELS
        ]
        for row, model in enumerate([LinearRegression(), *machines]):
            model.fit(seen, (roots - middle) / spread)
            fitted, ahead = np.split(
                np.maximum(middle + spread * model.predict(np.vstack([seen, coming])), 0), [len(seen)]
            )
            # A square's mean is more than its mean root squared, so the total is brought back to the past's.
            forecasts[row, start:end] = ahead**2 * _lift(fitted, outcomes[past])
        advance(end, len(outcomes))
    return forecasts


def _lift(fitted: Floats, outcomes: Floats) -> float:
    return float(np.clip(outcomes.sum() / max((fitted**2).sum(), 1e-12), 1, 2))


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
