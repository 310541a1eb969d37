import datetime
import json

import cv2
import numpy as np
import pytest

from edge.formats.pests import read_pest_report
from tests.capped import capped
from tests.trainer.pests.made import row_of, save, save_labelled, save_table, weekly_records
from trainer.pests.tally import COUNTED


def test_a_bad_photo_is_named_and_the_batch_goes_on(tmp_path, grovewatch):
    (tmp_path / "坏 one.jpg").write_text("not a photo")
    done = grovewatch(
        "pests", "count", tmp_path / "坏 one.jpg", save(tmp_path / "b.png", row_of(4)), "--json", status=2
    )
    bad, good = json.loads(done.stdout)
    assert "坏 one.jpg" in done.stderr and bad["count"] is None
    assert good["count"] == 4
    assert good["density"] == pytest.approx(0.25 * 4 * np.pi * 35 * 14 / (1600 * 1200), rel=0.1)


@pytest.mark.parametrize(
    ("rgb", "cause"),
    [
        (row_of(3) // 20, "too dark"),
        (
            np.tile(np.pad(np.zeros((7, 13, 3), np.uint8), ((5, 5), (3, 3), (0, 0)), constant_values=255), (84, 84, 1)),
            "marks",
        ),
    ],
)
def test_a_photo_that_cannot_be_counted_gives_no_count(tmp_path, grovewatch, rgb, cause):
    assert cause in grovewatch("pests", "count", save(tmp_path / "a.png", rgb), status=2, **capped()).stderr


def test_weeks_of_photos_become_a_forecast_for_the_station(tmp_path, grovewatch):
    days = [datetime.date(2026, 3, 2) + datetime.timedelta(weeks=week) for week in range(7)]
    photos = [save(tmp_path / "photos" / f"IMG_{day:%Y%m%d}.jpg", row_of(at + 1)) for at, day in enumerate(days)]
    block = tmp_path / "north block"
    grovewatch("pests", "count", *photos[2:], "--out", block)
    assert "needs 6 periods" in grovewatch("pests", "forecast", block / "counts.csv", status=2).stderr
    assert "Pests tab" in grovewatch("pests", "count", *photos[:2], "--out", block).stdout.splitlines()[-1]
    done = grovewatch("pests", "forecast", block / "counts.csv", "--out", block, "--json")

    shown = read_pest_report(block / "counts.json").updated(read_pest_report(block / "forecast.json"))
    assert [(each.date, each.count) for each in shown.counts] == list(zip(days, range(1, 8), strict=True))
    assert shown.forecast.period == json.loads(done.stdout)["forecast"]["period"] == "week 17 of 2026"
    assert shown.forecast.value == pytest.approx(8, abs=1)
    picture = cv2.imread(str(sorted((block / "outlines").iterdir())[0]))[..., ::-1].astype(int)
    picture[:100] = 0  # The count is written there.
    assert np.argwhere(np.abs(picture - COUNTED).max(axis=2) < 90).mean(axis=0) == pytest.approx((600, 200), abs=10)
    assert "--overwrite" in grovewatch("pests", "forecast", block / "counts.csv", "--out", block, status=2).stderr


def test_a_recount_is_asked_for_and_keeps_what_the_user_added(tmp_path, grovewatch):
    table = tmp_path / "counts.csv"
    table.write_text("Date;Photo;Count;Density;Rain;Note\n17/05/2026;a.png;9;0,5;1,5;=wet\n24/05/2026;;;;2;007\n")
    count = ("pests", "count", save(tmp_path / "a.png", row_of(2)), "--out", tmp_path, "--date", "2026-05-17")
    assert "--overwrite" in grovewatch(*count, status=2).stderr
    assert ";9;" in table.read_text()
    grovewatch(*count, "--overwrite")
    header, first, second = table.read_text().splitlines()
    assert (header, second) == ("date,photo,count,density,Rain,Note", "2026-05-24,,,,2,007")
    assert first.startswith("2026-05-17,a.png,2,") and first.endswith(",1.5,'=wet")


def test_photos_of_one_name_are_kept_apart_and_undated_ones_get_no_row(tmp_path, grovewatch):
    photos = [save(tmp_path / trap / "2026-05-17.png", row_of(insects)) for trap, insects in (("east", 1), ("west", 2))]
    done = grovewatch("pests", "count", *photos, save(tmp_path / "x.png", row_of(3)), "--out", tmp_path / "out")
    assert "--date" in done.stdout.splitlines()[-1]
    counts = read_pest_report(tmp_path / "out/counts.json").counts
    assert [(each.photo, each.count) for each in counts] == [("east/2026-05-17.png", 1), ("west/2026-05-17.png", 2)]
    assert len(list((tmp_path / "out/outlines").iterdir())) == 3


def test_a_learned_trap_counts_its_pest_alone(tmp_path, grovewatch):
    for seed in range(0, 12, 2):  # Dishes: a model is for one kind of trap.
        save_labelled(tmp_path / "boxed" / f"{seed}.jpg", seed)
    train = ("pests", "train", tmp_path / "boxed", "--out", tmp_path / "m.onnx")
    assert "beetle, gnat, psyllid" in grovewatch(*train, status=2).stderr
    assert "had not seen" in grovewatch(*train, "--target", "Psyllid").stdout
    truth = save_labelled(tmp_path / "new.jpg", 12).species.count("psyllid")
    (tally,) = json.loads(grovewatch("pests", "count", tmp_path / "new.jpg", "--model", train[-1], "--json").stdout)
    assert (tally["count"], tally["others"]) == pytest.approx((truth, 30 - truth), abs=2)


def test_the_report_plots_the_backtest_and_keeps_headings_as_text(tmp_path, grovewatch):
    table = save_table(tmp_path / "t.csv", "year,week,<b>$moths$,rain", weekly_records(years=2))
    grovewatch("pests", "forecast", table, "--target", "<b>$moths$", "--out", tmp_path / "out")
    page = (tmp_path / "out/forecast.html").read_text()
    assert page.count("image/svg+xml") == 3 and "<b>$" not in page
    assert len((tmp_path / "out/backtest.csv").read_text().splitlines()) == 1 + 104 - 5 + 1
