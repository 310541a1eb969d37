"""Giving results folders to a station that is running: a restart would drop the link and lock the phones out.

Only someone who can read the ticket beside the store may name a folder. The page, and so the phones, may not.
"""

import os
import secrets
import sqlite3
import urllib.request
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote_from_bytes, unquote_to_bytes, urljoin

import msgspec
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response

from edge.errors import InputError
from ground.desk import Desk
from ground.survey.intake import results_folders
from ground.survey.store import sole_writer

ROUTE = "/api/results"
KEY_HEADER, FOLDER_HEADER = "handover-key", "handover-folder"
PATIENCE_S = 300.0


class Ticket(msgspec.Struct, frozen=True):
    url: str
    key: str


@contextmanager
def ticket_beside(store: Path, url: str) -> Iterator[Ticket]:
    """For the station that holds the store's lock."""
    ticket, path = Ticket(url, secrets.token_urlsafe(16)), _ticket_path(store)
    path.unlink(missing_ok=True)
    with open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(msgspec.json.encode(ticket))
    try:
        yield ticket
    finally:
        path.unlink(missing_ok=True)


def receiver(desk: Desk, ticket: Ticket) -> Callable[[Request], Awaitable[Response]]:
    """Answers null, or the source, cause and remedy of a refusal."""

    async def endpoint(request: Request) -> Response:
        if not secrets.compare_digest(request.headers.get(KEY_HEADER, "").encode(), ticket.key.encode()):
            return PlainTextResponse("Open a results folder with `grovewatch station FOLDER`.", 403)
        folder = Path(os.fsdecode(unquote_to_bytes(request.headers.get(FOLDER_HEADER, ""))))
        try:
            await run_in_threadpool(desk.open_results, folder)
        except InputError as error:
            return JSONResponse(error.args)
        except OSError as error:
            return JSONResponse((str(error.filename), str(error.strerror).lower(), "check the path and its rights"))
        except sqlite3.Error as error:
            return JSONResponse(("the survey store", str(error), "make room on its disk"))
        return JSONResponse(None)

    return endpoint


def hand_over(store: Path, results: Sequence[Path]) -> str | None:
    """The page of the station that took them, or None if no station is running on this store."""
    if not _is_served(store):
        return None
    ticket = msgspec.json.decode(_ticket_path(store).read_bytes(), type=Ticket)
    client = urllib.request.build_opener(urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor())
    for folder in [one for given in results for one in results_folders(given)]:
        headers = {"content-type": "application/json", KEY_HEADER: ticket.key}
        headers[FOLDER_HEADER] = quote_from_bytes(bytes(folder.resolve()))
        try:
            client.open(ticket.url, timeout=PATIENCE_S).close()  # As a browser does, to turn any token into a cookie.
            with client.open(urllib.request.Request(urljoin(ticket.url, ROUTE), b"", headers), None, PATIENCE_S) as got:
                refusal = msgspec.json.decode(got.read())
        except OSError as error:
            raise InputError(store, "the station that uses it does not answer", "stop it, and try again") from error
        if refusal:
            raise InputError(*refusal)
    return ticket.url


def _is_served(store: Path) -> bool:
    """A killed station leaves its ticket behind, and another program may have its port by now. The lock tells."""
    if not _ticket_path(store).exists():
        return False
    try:
        with sole_writer(store):
            return False
    except InputError:
        return True


def _ticket_path(store: Path) -> Path:
    return store.with_name(f"{store.name}-ticket")
