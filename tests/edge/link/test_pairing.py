import shutil

import pytest
import zmq

from edge.errors import InputError
from edge.link.address import Address
from edge.link.pairing import pair, read_aircraft_keys, read_station_keys
from edge.link.publisher import Publisher
from edge.link.subscriber import NO_KEY, NOT_PAIRED, WRONG_KEY, LinkState, Subscriber
from edge.records.health import Health
from edge.records.survey import Tree
from tests.edge.link.flights import collect, tree


@pytest.fixture
def keys(tmp_path):
    pair(tmp_path / "钥匙 keys", ["laptop", "office"])
    return tmp_path / "钥匙 keys"


@pytest.fixture
def aircraft(address, keys, tmp_path):
    (keys / "aircraft/office.public").unlink()
    with Publisher(address, keys / "aircraft") as publisher:
        publisher.begin(tmp_path, "flight")
        publisher.publish([tree(1, "suspect")])
        yield publisher


@pytest.mark.parametrize("folder", ["laptop", "."])
def test_a_paired_station_gets_in(aircraft, address, keys, folder):
    with Subscriber(address, keys / folder) as subscriber:
        assert tree(1, "suspect") in collect(subscriber, Tree)


@pytest.mark.parametrize("explanation", [NOT_PAIRED, WRONG_KEY, NO_KEY])
def test_an_unpaired_station_gets_nothing_but_an_explanation(aircraft, address, keys, tmp_path, explanation):
    pair(tmp_path / "other", ["laptop"])
    held = {NOT_PAIRED: keys / "office", WRONG_KEY: tmp_path / "other", NO_KEY: None}[explanation]
    with Subscriber(address, held) as subscriber:
        events = collect(subscriber, LinkState)
        aircraft.report(Health(time_s=1))
        assert events + subscriber.poll(0.3) == [explanation]
        assert subscriber.heard_s is None


def test_knowing_the_aircrafts_public_key_is_not_enough_to_listen(aircraft, address, keys):
    with zmq.Context() as context, context.socket(zmq.SUB) as listener:
        listener.linger, listener.curve_serverkey = 0, read_station_keys(keys).aircraft
        listener.curve_publickey, listener.curve_secretkey = zmq.curve_keypair()
        listener.subscribe(b"")
        listener.connect(address)
        assert not listener.poll(1500)


def test_watch_stops_when_its_key_is_rejected(aircraft, address, keys, grovewatch):
    assert "does not know this station" in grovewatch("watch", address, "--keys", keys / "office", status=2).stderr


@pytest.mark.parametrize("host", ["*", "0.0.0.0", "[::]", "192.0.2.1", "aircraft.invalid"])
def test_beyond_loopback_an_address_needs_keys(host):
    with pytest.raises(InputError, match="needs keys"):
        Address.parse(f"tcp://{host}:5555", paired=False)
    assert Address.parse(f"tcp://{host}:5555", paired=True).catch_up == f"tcp://{host}:5556"


def test_pair_adds_stations_and_never_replaces_a_key(grovewatch, tmp_path):
    grovewatch("pair", tmp_path)
    before = read_aircraft_keys(tmp_path)
    assert "paired already" in grovewatch("pair", tmp_path, status=2).stderr
    assert "cannot have this name" in grovewatch("pair", tmp_path, "--station", "../up", status=2).stderr
    grovewatch("pair", tmp_path, "--station", "phone")
    after = read_aircraft_keys(tmp_path)
    assert after.secret == before.secret
    assert after.stations - before.stations == {zmq.curve_public(read_station_keys(tmp_path / "phone").secret)}


def test_each_secret_is_private_and_on_one_machine_only(keys):
    secrets = sorted(keys.glob("*/*.secret"))
    assert [(path.parent.name, path.stem) for path in secrets] == [
        (name, name) for name in ("aircraft", "laptop", "office")
    ]
    assert all(path.stat().st_mode & 0o077 == 0 for path in secrets)


def test_a_key_that_went_through_windows_or_a_mac_still_works(keys):
    before, path = read_station_keys(keys / "laptop"), keys / "laptop/laptop.secret"
    path.write_bytes(b"\xef\xbb\xbf" + before.secret + b"\r\n")
    path.with_name("._laptop.secret").write_bytes(bytes(80))
    assert read_station_keys(keys / "laptop") == before


@pytest.mark.parametrize("content", [b"", b"#" * 40, b"~" * 40, b"\xff" * 40])
def test_a_damaged_key_is_named(keys, content):
    (keys / "laptop/laptop.secret").write_bytes(content)
    with pytest.raises(InputError, match=r"laptop\.secret: it is not a key"):
        read_station_keys(keys / "laptop")


def test_the_other_machines_folder_is_refused(keys):
    with pytest.raises(InputError, match="a station's keys are not there"):
        read_station_keys(keys / "aircraft")
    shutil.rmtree(keys / "aircraft")
    with pytest.raises(InputError, match="the aircraft's keys are not there"):
        read_aircraft_keys(keys)
