"""What is known before each period. Row t is made from rows before t alone, bar the records that are known ahead."""

from collections import defaultdict

import numpy as np

from edge.arrays import Floats
from trainer.pests.forecasting.history import History


def last_known(values: Floats) -> Floats:
    """(periods,) the latest earlier value that is not missing."""
    latest = np.maximum.accumulate(np.where(np.isnan(values), 0, np.arange(len(values))))
    return np.append(np.nan, values[latest][:-1])


def seasonal_mean(history: History, values: Floats, reach: int = 0) -> Floats:
    """(periods,) the mean of earlier years' same week, give or take `reach`; failing that, of all earlier periods."""
    totals: defaultdict[int | None, Floats] = defaultdict(lambda: np.zeros(2))
    means = np.full(len(values), np.nan)
    for place, (period, value) in enumerate(zip(history.periods, values, strict=True)):
        week = min(period.week, 52) % 52
        total, count = totals[week] if totals[week][1] else totals[None]
        means[place] = total / count if count else np.nan
        if not np.isnan(value):
            for key in (None, *((week + step) % 52 for step in range(-reach, reach + 1))):
                totals[key] += (value, 1)
    return means


def predictors(history: History) -> Floats:
    """(periods, predictors), NaN where unknown. The first is the last outcome; outcomes enter as square roots."""
    roots = np.sqrt(history.outcomes)
    last = last_known(roots)
    columns = [last]
    if history.weekly:
        usual = seasonal_mean(history, roots, reach=1)
        before = np.append(np.nan, last[:-1])
        columns += [before, usual, np.append(np.nan, usual[:-1])]
    columns += [
        values if name in history.known_ahead else last_known(values) for name, values in history.records.items()
    ]
    return np.column_stack(columns)
