"""Telling systemd that the service is ready and alive. Outside systemd, it does nothing."""

import logging
import os
import socket

log = logging.getLogger(__name__)


def notify(state: str) -> None:
    """`state` is a line of sd_notify(3), such as READY=1."""
    if address := os.environ.get("NOTIFY_SOCKET"):
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM | socket.SOCK_NONBLOCK) as channel:
            try:
                channel.sendto(state.encode(), "\0" + address[1:] if address.startswith("@") else address)
            except OSError as error:  # No reason to stop a flight.
                log.warning("systemd was not told %s: %s", state, error.strerror)
