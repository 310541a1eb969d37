"""Every method's forecast of every period, the choice between them, and the interval: all from earlier periods only."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from edge.arrays import Floats, Ints, Mask
from edge.formats.pests import Forecast
from trainer.pests.forecasting.history import History
from trainer.pests.forecasting.predictors import last_known, predictors, seasonal_mean
from trainer.pests.forecasting.regressions import KERNELS, Kernel, walk_forward

NAIVE = ("last value", "seasonal mean")
METHODS = (*NAIVE, "linear regression", "support vector regression")
"""Simplest first, which settles ties."""
COVERAGE = 0.8
ERRORS_REMEMBERED = 156
"""The interval follows the last three years of weeks."""


@dataclass(frozen=True)
class Backtest:
    history: History
    forecasts: Floats
    """(methods, periods); NaN while the past is too short."""
    choice: Ints
    """(periods,) the method that had done best until then."""
    chosen: Floats
    low: Floats
    high: Floats
    kernel: Kernel
    """The SVR's, for the coming period."""

    @property
    def tested(self) -> Mask:
        return np.asarray(~np.isnan(self.chosen + self.history.outcomes))

    def errors(self, forecasts: Floats) -> Floats:
        """Outcome less forecast, in the tested periods."""
        return np.asarray((self.history.outcomes - forecasts)[..., self.tested])

    def rmse(self, forecasts: Floats) -> float:
        return float(np.sqrt(np.mean(self.errors(forecasts) ** 2)))

    @property
    def covered(self) -> float:
        """The share of outcomes that fell within their interval."""
        return float(np.mean((self.errors(self.low) >= 0) & (self.errors(self.high) <= 0)))

    @property
    def forecast(self) -> Forecast:
        method = METHODS[self.choice[-1]]
        return Forecast(
            quantity=self.history.quantity[:300],
            period=str(self.history.periods[-1]),
            value=float(self.chosen[-1]),
            low=float(self.low[-1]),
            high=float(self.high[-1]),
            coverage=COVERAGE,
            method=method,
            beats_naive=method not in NAIVE,
        )


def backtest(history: History, advance: Callable[[int, int], None] = lambda done, total: None) -> Backtest:
    outcomes, every = history.outcomes, np.arange(len(history.periods))
    linear, *kernels = walk_forward(predictors(history), outcomes, advance)
    tuning = _best_so_far(np.array(kernels), outcomes)
    last = last_known(outcomes)
    forecasts = np.array([last, seasonal_mean(history, outcomes), linear, np.array(kernels)[tuning, every]])
    forecasts[:, np.isnan(linear)] = np.nan
    choice = _best_so_far(forecasts, outcomes)
    chosen = forecasts[choice, every]
    low, high = _intervals(np.where(np.isnan(chosen), last, chosen), outcomes)
    return Backtest(history, forecasts, choice, chosen, low, high, KERNELS[tuning[-1]])


def _best_so_far(forecasts: Floats, outcomes: Floats) -> Ints:
    """(periods,) the row with the least squared error over the earlier periods."""
    totals = np.nancumsum((forecasts - outcomes) ** 2, axis=1)
    return np.append(0, totals.argmin(axis=0)[:-1])


def _intervals(forecasts: Floats, outcomes: Floats) -> tuple[Floats, Floats]:
    """Conformal: each forecast is widened by the ranks of earlier errors. On square roots, they vary less with size."""
    roots = np.sqrt(forecasts)
    errors = np.sqrt(outcomes) - roots
    bounds = np.full((2, len(roots)), np.nan)
    for place in range(len(roots)):
        earlier = np.sort(errors[:place][~np.isnan(errors[:place])][-ERRORS_REMEMBERED:])
        if len(earlier):
            rank = max(int((len(earlier) + 1) * (1 - COVERAGE) / 2 + 1e-9), 1)
            bounds[:, place] = roots[place] + [min(earlier[rank - 1], 0), max(earlier[-rank], 0)]
    low, high = np.maximum(bounds, 0) ** 2
    return np.minimum(low, forecasts), np.maximum(high, forecasts)
