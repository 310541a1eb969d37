"""The forecast's files: a page that plots the backtest, its figures as a table, and the report for the station."""

from functools import partial
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes

from edge.arrays import Floats
from edge.formats.pests import PestReport, write_pest_report
from edge.formats.tables import write_csv
from trainer.pests.forecasting.backtest import COVERAGE, METHODS, Backtest
from trainer.pests.forecasting.summary import cautions, errors_by_method, figure, headline, track_record
from trainer.report.page import COLOURS, Beside, Block, Caution, Grid, Heading, plot, write_page

RECENT = 104


def write_results(test: Backtest, page: Path, table: Path, report: Path) -> None:
    history = test.history
    write_page(page, f"Forecast of {history.quantity}", _blocks(test))
    values = np.vstack([history.outcomes, test.chosen, test.low, test.high, test.forecasts]).T
    rows = [
        [period.year, period.week or None, METHODS[choice], *(float(f"{value:.6g}") for value in row)]
        for period, choice, row in zip(history.periods, test.choice, values, strict=True)
        if not np.isnan(row[1])
    ]
    write_csv(table, ["year", "week", "method", "outcome", "forecast", "low", "high", *METHODS], rows)
    write_pest_report(report, PestReport(forecast=test.forecast))


def _blocks(test: Backtest) -> list[Block]:
    history = test.history
    errors = [(name, figure(row["rmse"]), figure(row["mae"])) for name, row in errors_by_method(test).items()]
    records = [f"{name} (known ahead)" if name in history.known_ahead else name for name in history.records]
    spans = {"Every period": 0} | ({"The last two years": -RECENT} if len(history.periods) > 2 * RECENT else {})
    return [
        headline(test),
        *map(Caution, cautions(test)),
        Heading("Backtest"),
        track_record(test),
        Grid(("Method", "RMSE", "Mean absolute error"), errors, marked=int(test.choice[-1])),
        *(plot(partial(_draw_backtest, test, slice(start, None)), caption) for caption, start in spans.items()),
        Heading("Residuals"),
        Beside(
            [
                plot(partial(_draw_residuals, test, _years(test), "Year"), "A drift shows a change.", (3.7, 3)),
                plot(partial(_draw_residuals, test, test.chosen, "Forecast"), "A slope shows a bias.", (3.7, 3)),
            ]
        ),
        f"The regressions read earlier values of {', '.join([history.quantity, *records])}. "
        f"The polynomial kernel that has done best has {test.kernel}.",
    ]


def _years(test: Backtest) -> Floats:
    return np.array([year + max(week - 1, 0) / 53 for year, week in test.history.periods])


def _draw_backtest(test: Backtest, span: slice, axes: Axes) -> None:
    years, low = _years(test)[span], np.where(np.isnan(test.chosen), np.nan, test.low)
    axes.fill_between(years, low[span], test.high[span], alpha=0.2, lw=0, label=f"{COVERAGE:.0%} interval")
    axes.plot(years, test.chosen[span], color=COLOURS[0], lw=1, label="Forecast")
    axes.plot(
        years, test.history.outcomes[span], ".", color="black", ms=2 if len(years) > RECENT else 5, label="Outcome"
    )
    axes.plot(years[-1], test.chosen[-1], "D", color=COLOURS[1], label=str(test.history.periods[-1]))
    axes.set(xlabel="Year", ylabel=test.history.quantity, ylim=(0, None))
    axes.ticklabel_format(axis="x", useOffset=False)
    axes.locator_params(axis="x", integer=True)
    axes.legend(ncols=4, loc="lower left", bbox_to_anchor=(0, 1))


def _draw_residuals(test: Backtest, against: Floats, label: str, axes: Axes) -> None:
    axes.axhline(0, color=COLOURS[-1], lw=0.8)
    axes.plot(against[test.tested], test.errors(test.chosen), ".", ms=4, alpha=0.6)
    axes.set(xlabel=label, ylabel="Outcome − forecast")
    axes.ticklabel_format(axis="x", useOffset=False)
    axes.locator_params(axis="x", integer=True)
