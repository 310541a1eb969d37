"""The station: a survey store, a listener on the link and a web server, in one process."""

import errno
import socket
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import uvicorn

from edge.errors import InputError
from edge.formats.model import Model
from ground.desk import Desk
from ground.listener import Listener
from ground.survey.intake import results_folders
from ground.survey.lookalikes import LookAlikes
from ground.survey.store import Store, sole_writer
from ground.web.app import make_app
from ground.web.handover import ticket_beside
from ground.web.invitation import Invitation

LOOPBACK = "127.0.0.1"
EVERY_INTERFACE = "0.0.0.0"


@dataclass(frozen=True)
class Station:
    url: str
    """The page, for this computer."""
    invitation: Invitation | None
    desk: Desk

    def open_results(self, folder: Path) -> None:
        """Add a results folder, or a folder of them."""
        for one in results_folders(folder):
            self.desk.open_results(one)


@contextmanager
def running_station(
    store: Path,
    address: str | None = None,
    *,
    keys: Path | None = None,
    port: int = 0,
    phones: bool = False,
    model: Model | None = None,
    results: tuple[Path, ...] = (),
) -> Iterator[Station]:
    """Serves in background threads until the block is left. Port 0 is any free one.

    `results` are opened before the link is heard. `model` is a hash model, for look-alikes.
    """
    look_alikes = LookAlikes(model)
    folders = [one for folder in results for one in results_folders(folder)]
    with ExitStack() as stack:
        door = stack.enter_context(_listen(EVERY_INTERFACE if phones else LOOPBACK, port))
        port = door.getsockname()[1]
        stack.enter_context(sole_writer(store))
        invitation = Invitation.to_port(port) if phones else None
        url = invitation.url(LOOPBACK) if invitation else f"http://{LOOPBACK}:{port}/"
        ticket = stack.enter_context(ticket_beside(store, url))
        desk = Desk(stack.enter_context(closing(Store(store))))
        for folder in folders:
            desk.open_results(folder)
        listener = Listener(desk, address, keys) if address else None
        if listener:
            stop = threading.Event()
            stack.callback(_started(threading.Thread(target=listener.run, args=(stop,), name="link")).join)
            stack.callback(stop.set)
        app = make_app(desk, listener, look_alikes, invitation, ticket)
        config = uvicorn.Config(
            app, log_config=None, log_level="error", access_log=False, lifespan="off", ws="none", proxy_headers=False,
            timeout_graceful_shutdown=5,
        )  # fmt: skip
        server = uvicorn.Server(config)
        stack.callback(_started(threading.Thread(target=server.run, args=([door],), name="page")).join)
        stack.callback(setattr, server, "should_exit", True)
        yield Station(url, invitation, desk)


def _started(thread: threading.Thread) -> threading.Thread:
    thread.start()
    return thread


def _listen(host: str, port: int) -> socket.socket:
    try:
        door = socket.create_server((host, port))
    except OSError as error:
        cause = "another program is using it" if error.errno == errno.EADDRINUSE else "it cannot be opened"
        raise InputError(f"port {port}", cause, "choose another with --port") from error
    door.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # Or a small answer waits 40 ms behind its headers.
    return door
