from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.drivers.telemetry.address import Address, parse_address
from edge.errors import InputError


@pytest.mark.parametrize(
    ("text", "address"),
    [
        ("/dev/no-such-port", Address("serial", "/dev/no-such-port", 57600)),
        (" /dev/no-such-port, 115200 ", Address("serial", "/dev/no-such-port", 115200)),
        ("serial:///dev/no-such-port:921600", Address("serial", "/dev/no-such-port", 921600)),
        ("/dev/by-path/usb-0:1.2:1.0-port0", Address("serial", "/dev/by-path/usb-0:1.2:1.0-port0", 57600)),
        ("udpin:0.0.0.0:14550", Address("udpin", "0.0.0.0", 14550)),
        ("udp://:14540", Address("udpin", "0.0.0.0", 14540)),
        ("UDPOUT:bridge.local:14550", Address("udpout", "bridge.local", 14550)),
        ("tcp:[::1]:5760?system=2", Address("tcp", "::1", 5760, system=2)),
    ],
)
def test_addresses_are_spelled_as_in_mavproxy_or_mavsdk(text, address):
    assert parse_address(text) == address


@pytest.mark.parametrize(
    "text",
    [
        *("", "14550", "udpin:14550", "tcp::5760", "tcp:host:0", "tcp:host:70000", "http://host:80", "/dev/x,fast"),
        *("tcp:host:5760?system=0", "tcp:a..b:5760", "tcp:[..]:5760", f"tcp:{'a' * 64}:5760", __file__),
    ],
)
def test_anything_else_is_refused(text):
    with pytest.raises(InputError):
        parse_address(text)


@given(st.text("a1.-_:[]é\0", max_size=12))
def test_no_accepted_host_can_crash_the_reading_thread(host):
    with suppress(InputError):
        assert parse_address(f"tcp:{host}:5760").place.encode("idna")  # As getaddrinfo does.
