import httpx
import pytest

from ground.station import running_station
from tests.ground.made import Grove


@pytest.fixture(scope="module")
def station(tmp_path_factory):
    folder = tmp_path_factory.mktemp("guard")
    results = Grove(3, 10, gaps=0).fly().write(folder / "results")
    with running_station(folder / "store", phones=True, results=(results,)) as running:
        yield running


@pytest.fixture
def stranger(station):
    with httpx.Client(base_url=station.url.partition("?")[0], trust_env=False) as client:
        yield client


@pytest.fixture
def crew(station, stranger):
    with httpx.Client(base_url=stranger.base_url, trust_env=False) as client:
        assert client.get(station.url).headers["location"] == "/"
        yield client


def verdict(crew, **changes):
    flight = crew.get("/api/state").json()["block"]["flights"][0]["key"]
    return {"verdict": {"key": "k", "flight": flight, "sighting": 0, "finding": "healthy"} | changes}


def survey(crew):
    state = crew.get("/api/state").json()
    return state["block"], state["trees"]


def test_without_the_token_nothing_is_told_and_nothing_changes(crew, stranger):
    before = survey(crew)
    for path in (
        "/",
        "/?token=wrong",
        "/?token=虫",
        "/api/state",
        "/api/phones",
        "/sheet/1",
        "/api/blocks/1/exports/csv",
    ):
        assert stranger.get(path).status_code == 401
    assert stranger.post("/api/verdicts", json=verdict(crew)).status_code == 401
    assert stranger.post("/api/blocks/1", json={"name": "Mine"}).status_code == 401
    assert survey(crew) == before


@pytest.mark.parametrize(
    "headers",
    [
        {"origin": "http://orchard.example"},
        {"origin": "null"},
        {"origin": "http://127.0.0.1:1"},
        {"sec-fetch-site": "same-site"},
        {"host": "orchard.example", "origin": "http://orchard.example"},
        {"content-type": "text/plain"},
    ],
)
def test_another_sites_page_is_refused(crew, headers):
    before = survey(crew)
    assert crew.post("/api/verdicts", json=verdict(crew), headers=headers).status_code in (403, 415)
    assert survey(crew) == before


def test_bad_requests_are_explained(crew):
    before = survey(crew)
    for changes in ({"note": "x" * 2001}, {"finding": "dead"}, {"sighting": 10**30}, {"flight": "none"}):
        assert crew.post("/api/verdicts", json=verdict(crew, **changes)).status_code == 400
    as_json = {"content-type": "application/json"}
    assert crew.post("/api/verdicts", content=b'{"x":' + b"[" * 100_000, headers=as_json).status_code == 400
    assert crew.post("/api/verdicts", content=b" " * (2**20 + 1), headers=as_json).status_code == 413
    assert "version 2" in crew.post("/api/blocks/1/pests", json={"version": 2}).text
    assert crew.get("/api/state?tree_count=many").status_code == 400
    for path in ("/sheet/9", "/api/blocks/1/exports/pdf", "/api/flights/none/trees/1", "/%2e%2e/station.py"):
        assert crew.get(path).status_code == 404
    assert survey(crew) == before


def test_the_crew_can_change_things(crew):
    assert crew.post("/api/blocks/1", json={"name": '河 "1"\r\nx: y'}).status_code == 204
    disposition = crew.get("/api/blocks/1/exports/csv").headers["content-disposition"]
    assert disposition == "attachment; filename*=UTF-8''%E6%B2%B3%20%221%22%20x%3A%20y.csv"
