"""The station's addresses. Handlers run in worker threads, and hold the desk only while they use the orchard."""

import sqlite3
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Annotated
from urllib.parse import quote

import cv2
import msgspec
from msgspec import Meta, Struct
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from edge.errors import InputError
from edge.formats import pests
from edge.formats.encoding import MalformedError, from_json, to_json
from ground.desk import Desk
from ground.exports.catalogue import EXPORTS, Order, as_one_file
from ground.exports.sheet import sheet
from ground.listener import Listener
from ground.survey import edits
from ground.survey.block import Block
from ground.survey.flight import Flight
from ground.survey.lookalikes import LookAlikes
from ground.survey.mosaic import block_mosaic
from ground.survey.orchard import Orchard
from ground.survey.records import Verdict
from ground.web import handover
from ground.web.guard import Guard
from ground.web.invitation import Invitation
from ground.web.question_view import question_view
from ground.web.state_view import Cursor, state_view
from ground.web.tree_view import tree_view

PAGE = Path(__file__).parents[1] / "page"
MAX_REQUEST_BYTES = pests.MAX_BYTES  # The largest thing that a page sends.
PATIENCE_S = 1.0  # A page waiting for news hears at least this often, so silence means a lost station.


class VerdictSent(Struct):
    verdict: Verdict
    age_s: Annotated[float, Meta(ge=0, le=1e8)] = 0.0


class Answer(Struct):
    choice: int | None


class Api:
    def __init__(self, desk: Desk, listener: Listener | None, look_alikes: LookAlikes, invitation: Invitation | None):
        self._desk, self._listener, self._look_alikes, self._invitation = desk, listener, look_alikes, invitation

    def state(self, request: Request) -> Response:
        cursor = msgspec.convert(dict(request.query_params), Cursor, strict=False)
        with self._desk.reading(cursor.revision, PATIENCE_S) as orchard:
            link = self._listener.status() if self._listener else None
            return _json({"revision": self._desk.revision, "link": link, **state_view(orchard, cursor)})

    def tree(self, request: Request) -> Response:
        with self._desk.reading() as orchard:
            found = orchard.tree_of(**request.path_params)
            if found is None:
                raise HTTPException(404, "The aircraft has withdrawn this tree.")
            return _json(tree_view(orchard, *found, self._look_alikes))

    def thumbnail(self, request: Request) -> Response:
        with self._desk.reading() as orchard:
            known = request.path_params["sighting"] in _flight(orchard, request).sightings
            preview = orchard.store.preview(**request.path_params) if known else None
        if preview is None:
            raise HTTPException(404)
        return Response(preview.thumbnail_jpeg, media_type="image/jpeg")

    def mosaic(self, request: Request) -> Response:
        with self._desk.reading() as orchard:
            mosaic = block_mosaic(orchard.store, _block(orchard, request))
        bounds = to_json([[mosaic.south, mosaic.west], [mosaic.north, mosaic.east]]).decode()
        png = cv2.imencode(".png", mosaic.image)[1].tobytes()
        return Response(png, headers={"bounds": bounds}, media_type="image/png")

    def question(self, request: Request) -> Response:
        with self._desk.reading() as orchard:
            return _json(question_view(orchard, _flight(orchard, request)))

    def pests(self, request: Request) -> Response:
        with self._desk.reading() as orchard:
            return _json(_block(orchard, request).record.pests)

    def sheet(self, request: Request) -> Response:
        with self._desk.reading() as orchard:
            return HTMLResponse(sheet(_block(orchard, request)))

    def export(self, request: Request) -> Response:
        export = EXPORTS.get(request.path_params["kind"])
        if export is None:
            raise HTTPException(404)
        with self._desk.reading() as orchard:
            block = _block(orchard, request)
            files = export.make(Order(orchard.store, list(orchard.blocks.values()) if export.all_blocks else [block]))
            name, content = as_one_file(files, "verdicts" if export.all_blocks else block.name, export.suffix)
        disposition = {"content-disposition": f"attachment; filename*=UTF-8''{quote(name, safe='')}"}
        return Response(content, headers=disposition, media_type="application/octet-stream")

    def phones(self, _: Request) -> Response:
        codes = self._invitation.codes() if self._invitation else []
        return _json([{"network": name, "image": code.svg_data_uri(scale=5, light="#fff")} for name, _, code in codes])

    def editor(self, edit: Callable[[Orchard, Request, bytes], None]) -> Callable[[Request], Awaitable[Response]]:
        def apply(request: Request, body: bytes) -> None:
            with self._desk.editing() as orchard:
                edit(orchard, request, body)

        async def endpoint(request: Request) -> Response:
            await run_in_threadpool(apply, request, await _body(request))
            return Response(status_code=204)

        return endpoint


def make_app(
    desk: Desk,
    listener: Listener | None,
    look_alikes: LookAlikes,
    invitation: Invitation | None,
    ticket: handover.Ticket,
) -> ASGIApp:
    api = Api(desk, listener, look_alikes, invitation)
    block, flight = "/api/blocks/{block:int}", "/api/flights/{flight}"
    routes = [
        Route("/api/state", api.state),
        Route("/api/phones", api.phones),
        Route("/api/verdicts", api.editor(_give_verdict), methods=["POST"]),
        Route(handover.ROUTE, handover.receiver(desk, ticket), methods=["POST"]),
        Route(block, api.editor(_edit_block), methods=["POST"]),
        Route(block + "/mosaic", api.mosaic),
        Route(block + "/pests", api.pests),
        Route(block + "/pests", api.editor(_add_pests), methods=["POST"]),
        Route(block + "/exports/{kind}", api.export),
        Route(flight + "/trees/{sighting:int}", api.tree),
        Route(flight + "/trees/{sighting:int}/thumbnail", api.thumbnail),
        Route(flight + "/question", api.question),
        Route(flight + "/question", api.editor(_ask_again), methods=["POST"]),
        Route(flight + "/answer", api.editor(_answer), methods=["POST"]),
        Route("/sheet/{block:int}", api.sheet),
        Mount("/", StaticFiles(directory=PAGE, html=True)),
    ]
    refusals = dict.fromkeys((InputError, MalformedError, msgspec.ValidationError, sqlite3.Error), _explain)
    return Guard(Starlette(routes=routes, exception_handlers=refusals), invitation)


def _give_verdict(orchard: Orchard, _: Request, body: bytes) -> None:
    sent = from_json(body, VerdictSent)
    edits.give_verdict(orchard, sent.verdict, sent.age_s)


def _edit_block(orchard: Orchard, request: Request, body: bytes) -> None:
    edits.edit_block(orchard, _block(orchard, request), from_json(body, edits.BlockEdit))


def _add_pests(orchard: Orchard, request: Request, body: bytes) -> None:
    edits.add_pests(orchard, _block(orchard, request), pests.decode_pest_report(body, "That file"))


def _ask_again(orchard: Orchard, request: Request, _: bytes) -> None:
    orchard.ask_again(_flight(orchard, request))


def _answer(orchard: Orchard, request: Request, body: bytes) -> None:
    orchard.answer(_flight(orchard, request), from_json(body, Answer).choice)


def _block(orchard: Orchard, request: Request) -> Block:
    if request.path_params["block"] not in orchard.blocks:
        raise HTTPException(404, "There is no such block; its flight may have been laid on another.")
    return orchard.blocks[request.path_params["block"]]


def _flight(orchard: Orchard, request: Request) -> Flight:
    if request.path_params["flight"] not in orchard.flights:
        raise HTTPException(404, "There is no such flight.")
    return orchard.flights[request.path_params["flight"]]


async def _body(request: Request) -> bytes:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_REQUEST_BYTES:
            raise HTTPException(413, f"That is larger than {MAX_REQUEST_BYTES >> 20} MB.")
    return bytes(body)


def _json(content: object) -> Response:
    return Response(to_json(content), media_type="application/json")


def _explain(_: Request, error: Exception) -> Response:
    if isinstance(error, sqlite3.Error):
        return PlainTextResponse(f"The survey store failed ({error}); make room on its disk.", 507)
    return PlainTextResponse(str(error), 400)
