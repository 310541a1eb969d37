from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.errors import InputError
from tests.trainer.pests.made import save_table, weekly_records
from trainer.pests.forecasting.backtest import backtest
from trainer.pests.forecasting.history import History, read_history
from trainer.pests.forecasting.periods import Period
from trainer.pests.forecasting.summary import cautions

HEADER = "year,week,count,rain"
YEARS = [[2000 + at, area, 10.5 + at] for at, area in enumerate([5, 9, 0, 12, 7, 3, 8])]


@pytest.fixture
def read(tmp_path):
    return lambda header, rows, **options: read_history(save_table(tmp_path / "t.csv", header, rows), **options)


def everything(test):
    return np.vstack([test.forecasts, test.choice, test.chosen, test.low, test.high])


@pytest.mark.parametrize("now", [6, 60, 131])
def test_changing_the_future_changes_no_earlier_forecast(read, now):
    rows = weekly_records(years=3)
    changed = rows[:now] + [[year, week, 50 * count + 7, -rain] for year, week, count, rain in rows[now:]]
    before, after, cut = (everything(backtest(read(HEADER, each))) for each in (rows, changed, rows[:now]))
    np.testing.assert_array_equal(before[:, : now + 1], after[:, : now + 1])
    np.testing.assert_allclose(before[:, : now + 1], cut, rtol=1e-9)
    assert (before[:4, now + 1] != after[:4, now + 1]).any()


def test_weather_that_drives_the_pest_is_learned_and_the_interval_holds(read):
    test = backtest(read(HEADER, weekly_records(years=6)))
    assert test.forecast.beats_naive and not cautions(test)
    assert test.rmse(test.chosen) < 0.7 * min(map(test.rmse, test.forecasts[:2]))
    assert 0.7 <= test.covered <= 0.9
    assert test.forecast.period == "week 1 of 2007"


def test_it_says_so_when_nothing_beats_the_naive_forecasts(read):
    test = backtest(read("year,area", [[2000 + at, 40] for at in range(20)]))
    assert (test.forecast.value, test.forecast.beats_naive) == (40, False)
    assert "Nothing beat the naive" in cautions(test)[0]


def test_the_naive_forecasts_are_what_they_say(read):
    rows = weekly_records(years=3)
    last, seasonal = backtest(read(HEADER, rows)).forecasts[:2, 110]
    assert (last, seasonal) == (rows[109][2], (rows[6][2] + rows[58][2]) / 2)


def test_a_column_known_ahead_is_read_for_the_coming_period(read):
    rain = np.random.default_rng(0).uniform(1, 10, 30).round(1)
    rows = [[1990 + at, round(9 * each**2), each] for at, each in enumerate(rain)] + [[2020, "", 5]]
    assert backtest(read("year,area,rain", rows, known_ahead=["Rain"])).forecast.value == pytest.approx(225, rel=0.05)


@given(st.lists(st.floats(0, 1e6) | st.just(0.0), min_size=6, max_size=9), st.floats(-1e6, 1e6) | st.just(np.nan))
def test_forecasts_are_finite_ordered_and_never_below_zero(outcomes, rain):
    periods = [Period(2000 + at) for at in range(len(outcomes) + 1)]
    test = backtest(History("area", periods, np.append(outcomes, np.nan), {"rain": rain * np.arange(len(periods))}))
    assert np.isnan(test.chosen[:5]).all() and (test.forecasts[:, 5:] >= 0).all()
    assert 0 <= test.forecast.low <= test.forecast.value <= test.forecast.high < np.inf


def test_missing_values_and_absent_weeks_are_missing_and_not_zero(read):
    rows = [[2001, week, "-" if week == 7 else 100, "" if week == 3 else 5] for week in range(1, 13) if week != 9]
    history = read(HEADER, rows[::-1])
    assert np.flatnonzero(np.isnan(history.outcomes)).tolist() == [6, 8, 12]
    assert np.isnan(history.records["rain"][2])
    test = backtest(history)
    assert test.tested.sum() == 5 and np.allclose(test.forecasts[:, 5:], 100)


def test_dated_rows_are_averaged_by_iso_week_and_joined_to_daily_weather(read, tmp_path):
    days = np.arange("2020-12-07", "2021-02-01", dtype="datetime64[D]")
    weather = save_table(tmp_path / "w.csv", "Date,rain", [[day, at] for at, day in enumerate(days)])
    rows = [[day, trap, "ok", 10 * trap] for day in days[::7] for trap in (1, 2)]
    history = read("date,trap,note,count", rows, weather=weather)
    assert history.periods[3:5] == [Period(2020, 53), Period(2021, 1)]
    assert history.outcomes[0] == 15 and list(history.records) == ["rain"]
    assert history.records["rain"][:2].tolist() == [3, 10]


def test_a_spreadsheets_spelling_gives_the_same_history(read, tmp_path):
    lines = ["Blight survey", "", "YEAR;Area;Rain", *(";".join(map(str, row)).replace(".", ",") for row in YEARS), ";;"]
    (tmp_path / "虫 情.csv").write_bytes("\r\n".join(lines).encode("utf-8-sig"))
    clean, other = read("year,area,rain", YEARS), read_history(tmp_path / "虫 情.csv")
    np.testing.assert_equal(vars(other), vars(replace(clean, quantity="Area", records={"Rain": clean.records["rain"]})))


@pytest.mark.parametrize(
    ("header", "rows", "cause"),
    [
        ("year,area,rain", YEARS[:5], "has 5 years .* needs 6 periods"),
        ("year,area,rain", [*YEARS, [2007, -1, 3]], "line 9.*below zero"),
        ("year,area,rain", [*YEARS, [2007, 1, "wet"]], "'wet' is not a number"),
        ("year,area,rain", [*YEARS, [2006, 1, 3]], "several rows"),
        ("year,area,rain", [*YEARS, [20007, 1, 3]], "not a year"),
        ("year,moths,rain", YEARS, "--target one of 'moths', 'rain'"),
        ("when,area,rain", YEARS, "no column says when"),
        (HEADER, [[1900, 1, 1, 1], [2100, 1, 1, 1]], "over a century"),
        ("year,area," + ",".join(f"c{at}" for at in range(60)), YEARS, "more than 50 columns"),
    ],
)
def test_a_table_that_cannot_be_forecast_is_refused_with_the_cause(read, header, rows, cause):
    with pytest.raises(InputError, match=cause):
        read(header, rows)


@given(st.integers(0, 6), st.integers(0, 2), st.text("0123456789.-e/ x", max_size=6) | st.floats().map(str))
def test_a_damaged_table_is_read_or_refused(tmp_path_factory, row, column, cell):
    rows = [list(each) for each in YEARS]
    rows[row][column] = cell
    with suppress(InputError):
        history = read_history(save_table(tmp_path_factory.getbasetemp() / "damaged.csv", "year,area,rain", rows))
        assert np.nanmin(history.outcomes) >= 0


@pytest.mark.realdata
@pytest.mark.parametrize("name", ["Brownplanthopper.csv", "Yellowstemborer.csv"])
def test_light_trap_forecasts_beat_the_naive_ones(shared, name):
    test = backtest(read_history(shared / "data/pests" / name))
    assert test.rmse(test.chosen) < min(map(test.rmse, test.forecasts[:2]))
    assert 0.7 <= test.covered <= 0.9
