"""A backtest in words and figures, for the terminal and the report alike."""

import numpy as np

from trainer.pests.forecasting.backtest import COVERAGE, METHODS, NAIVE, Backtest

AS_IT_WENT = "best so far, at each period"
FEW_TESTS = 10


def figure(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def errors_by_method(test: Backtest) -> dict[str, dict[str, float]]:
    """The last row is what a user would have met, as its choice of method had no hindsight."""
    rows = zip((*METHODS, AS_IT_WENT), (*test.forecasts, test.chosen), strict=True)
    return {name: {"rmse": test.rmse(row), "mae": float(np.abs(test.errors(row)).mean())} for name, row in rows}


def headline(test: Backtest) -> str:
    coming = test.forecast
    interval = f"{COVERAGE:.0%} interval {figure(coming.low)} to {figure(coming.high)}"
    return f"{coming.quantity} in {coming.period}: {figure(coming.value)} ({interval}), by {coming.method}."


def track_record(test: Backtest) -> str:
    return f"{test.tested.sum()} periods were forecast from earlier ones; {test.covered:.0%} fell within the interval."


def cautions(test: Backtest) -> list[str]:
    said, history = [], test.history
    if not test.forecast.beats_naive:
        said.append("Nothing beat the naive forecasts, so this is one of them.")
    elif test.rmse(test.chosen) >= min(map(test.rmse, test.forecasts[: len(NAIVE)])):
        said.append("The best method beats the naive forecasts only in hindsight: chosen as it went, it did not.")
    if test.tested.sum() < FEW_TESTS:
        said.append(f"With fewer than {FEW_TESTS} periods tested, the choice of method and the interval are rough.")
    if absent := [name for name in history.known_ahead if np.isnan(history.records[name][-1])]:
        said.append(f"{history.periods[-1]} has no {', '.join(absent)} yet, so the usual value stands in.")
    return said


def as_json(test: Backtest) -> dict[str, object]:
    return {
        "forecast": test.forecast,
        "errors": errors_by_method(test),
        "tested": int(test.tested.sum()),
        "covered": test.covered,
        "cautions": cautions(test),
    }


def as_lines(test: Backtest) -> list[str]:
    rows = [
        f"{name:<28}{figure(errors['rmse']):>10}{figure(errors['mae']):>10}"
        for name, errors in errors_by_method(test).items()
    ]
    return [f"{'Backtest':<28}{'RMSE':>10}{'MAE':>10}", *rows, track_record(test), headline(test), *cautions(test)]
