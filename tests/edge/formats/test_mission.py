import json
import math

import pytest

from edge.formats.mission import Sortie, Waypoint, plan_bytes
from tests.edge.made_mavlink import Speaker

PLAN = plan_bytes(Sortie((-23.5, -47.25), 50, 2, (Waypoint((-23.501, -47.25), 5), Waypoint((-23.5, -47.25))), 200))


def test_mavsdk_reads_the_plan_as_it_was_meant():
    mavsdk = pytest.importorskip("mavsdk")
    from mavsdk.plugins.mission_raw import MissionRaw

    with mavsdk.Mavsdk(mavsdk.Configuration.create_with_component_type(mavsdk.ComponentType.GROUND_STATION)) as station:
        station.add_any_connection("raw://")
        station.pass_received_raw_bytes(Speaker().heartbeat(autopilot=12))  # Its importer wants an aircraft: a PX4.
        importer = MissionRaw(station.first_autopilot(60))
        items = importer.import_qgroundcontrol_mission_from_string(PLAN.decode()).mission_items
    assert [item.command for item in items] == [22, 178, 16, 16, 20]
    assert (items[1].param1, items[1].param2) == (1, 2)
    assert (items[2].frame, items[2].param1, items[2].x, items[2].y, items[2].z) == (3, 5, -235010000, -472500000, 50)
    assert math.isnan(items[2].param4)


@pytest.mark.realdata
def test_it_has_the_keys_and_versions_that_qgroundcontrol_writes(shared):
    theirs = json.loads((shared / "data/telemetry/qgroundcontrol_sample_with_survey.plan").read_text())
    ours = json.loads(PLAN)
    assert (ours.keys(), ours["version"]) == (theirs.keys(), theirs["version"])
    for part in ("mission", "geoFence", "rallyPoints"):
        assert (ours[part].keys(), ours[part]["version"]) == (theirs[part].keys(), theirs[part]["version"])
    assert all(item.keys() >= theirs["mission"]["items"][0].keys() for item in ours["mission"]["items"])
