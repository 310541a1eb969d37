import csv
import io
import json
from dataclasses import replace

import httpx

from ground.station import running_station
from ground.survey.walk import to_visit
from sim.scenario import FIELD
from sim.score import score_map
from tests.ground.flown import diseased_numbers, flown_again, fly, identity_kept

BLOCK = replace(FIELD, rows=5, trees_per_row=12, diseased_share=0.2, log_lead_s=5.0)


def test_a_flight_with_no_model_and_its_verdicts_train_the_next_flights_model(grovewatch, tmp_path):
    truth = fly(BLOCK, tmp_path / "november")
    with (
        running_station(tmp_path / "survey.sqlite", results=(tmp_path / "november",)) as station,
        httpx.Client(base_url=station.url, trust_env=False, timeout=60) as page,
    ):
        with station.desk.reading() as orchard:
            block = orchard.latest_block()
            diseased, walked = diseased_numbers(block, truth), [stop.tree for stop in to_visit(block)]
        for tree in walked:
            found = {"finding": "diseased", "cause": "HLB"} if tree.number in diseased else {"finding": "healthy"}
            verdict = {"key": str(tree.id), "flight": tree.flight, "sighting": tree.sighting, **found}
            page.post("/api/verdicts", json={"verdict": verdict}).raise_for_status()

        advice = grovewatch("export", "spectra", "--out", "verdicts.csv", cwd=tmp_path).stdout.splitlines()[-1]
        trained = grovewatch(*advice.removeprefix("Next: grovewatch").split(), "--json", cwd=tmp_path)
        assert json.loads(trained.stdout)["alert_classes"] == ["hlb"]

        later_truth = fly(
            flown_again(BLOCK, truth, BLOCK.row_heading_deg), tmp_path / "december", tmp_path / "model.onnx"
        )
        station.open_results(tmp_path / "december")
        table = list(csv.DictReader(io.StringIO(page.get("/api/blocks/1/exports/csv").content.decode("utf-8-sig"))))
        with station.desk.reading() as orchard:
            first, later = orchard.flights.values()

    score = score_map(later_truth, [seen.record for seen in later.mapped()])
    print(f"\n{len(walked)} verdicts, then {score}")
    assert score.sick_flagged >= 0.7
    assert score.false_alerts_per_100 <= 5
    assert identity_kept(first, later, later_truth) >= 0.95
    assert {(int(row["row"]), int(row["tree"])) for row in table if row["verdict"]} == {tree.number for tree in walked}
    assert {row["class"] for row in table if row["status"] == "suspect"} == {"hlb"}
