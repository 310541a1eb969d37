import shutil
import stat

import httpx
import pytest
from msgspec.structs import replace

from edge.formats.results import TREEMAP_NAME, write_results
from edge.link.publisher import Publisher
from ground.station import running_station
from ground.web.handover import FOLDER_HEADER, ROUTE, hand_over
from tests.edge.link.flights import wait_for
from tests.edge.link.relay import free_address
from tests.ground.made import Grove


def flights(station):
    with station.desk.reading() as orchard:
        return list(orchard.flights.values())


@pytest.mark.parametrize("phones", [False, True])
def test_a_second_command_gives_its_folder_to_the_running_station(grovewatch, tmp_path, phones):
    Grove().fly().write(tmp_path / "飞行 100%" / "one")
    with running_station(tmp_path / "survey.sqlite", phones=phones) as station:
        assert grovewatch("station", "飞行 100%", cwd=tmp_path).stdout.endswith(f"Next: open {station.url}\n")
        (flight,) = flights(station)
        with station.desk.reading() as orchard:
            assert len(flight.mapped()) == 120 and orchard.store.has_mosaic(flight.key)
        assert stat.S_IMODE((tmp_path / "survey.sqlite-ticket").stat().st_mode) == 0o600
    assert not (tmp_path / "survey.sqlite-ticket").exists()


def test_a_folder_that_is_half_copied_is_refused_by_name(grovewatch, tmp_path):
    (Grove().fly().write(tmp_path / "results") / "mosaic.pgw").unlink()
    (tmp_path / "empty").mkdir()
    with running_station(tmp_path / "survey.sqlite") as station:
        assert "mosaic.pgw: no such file" in grovewatch("station", "results", cwd=tmp_path, status=2).stderr
        assert f"holds no {TREEMAP_NAME}" in grovewatch("station", "empty", cwd=tmp_path, status=2).stderr
        assert not flights(station)


def test_the_page_cannot_name_a_folder(tmp_path):
    results = Grove().fly().write(tmp_path / "results")
    with running_station(tmp_path / "store") as station, httpx.Client(base_url=station.url, trust_env=False) as page:
        assert page.post(ROUTE, json={}, headers={FOLDER_HEADER: str(results)}).status_code == 403
        assert not flights(station)


def test_a_killed_stations_ticket_is_not_followed(tmp_path):
    with running_station(tmp_path / "store"):
        shutil.copy(tmp_path / "store-ticket", tmp_path / "left")
    (tmp_path / "left").rename(tmp_path / "store-ticket")
    assert hand_over(tmp_path / "store", []) is None
    with running_station(tmp_path / "store") as station:
        assert hand_over(tmp_path / "store", []) == station.url


def test_a_folder_copied_in_mid_flight_does_not_end_the_flight(tmp_path):
    address, sortie = free_address(), Grove().fly()
    so_far = replace(sortie.summary, finished=False)
    with running_station(tmp_path / "store", address) as station, Publisher(address) as aircraft:
        aircraft.begin(tmp_path / "flying", "flying")
        aircraft.publish([so_far, *sortie.trees[:20]])
        wait_for(lambda: flights(station))
        (flight,) = flights(station)
        write_results(tmp_path / "flying", sortie.trees[:20], [], so_far, None, None)
        hand_over(tmp_path / "store", [tmp_path / "flying"])
        aircraft.publish(sortie.trees[20:])
        wait_for(lambda: len(flight.sightings) == 120)
        with station.desk.reading() as orchard:
            assert not flight.record.over
            assert orchard.latest_block().warnings() == []
