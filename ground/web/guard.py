"""Who may ask the station anything: its own page, under its own name, with the token if there is one."""

import ipaddress
import secrets
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ground.web.invitation import Invitation

HEADERS = {
    # Whatever a note holds, the page runs only its own scripts and speaks only to the station.
    "content-security-policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:;"
    " object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    "cross-origin-resource-policy": "same-origin",
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cache-control": "no-cache",
}
COOKIE_S = 7 * 86_400  # Outlasts a closed browser. The token itself ends with the station.


class Guard:
    def __init__(self, app: ASGIApp, invitation: Invitation | None) -> None:
        self._app, self._invitation = app, invitation

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        request = Request(scope)
        responder = _refuse_other_sites(request) or self._ask_for_token(request) or self._app
        await responder(scope, receive, send_with_headers)

    def _ask_for_token(self, request: Request) -> Response | None:
        if self._invitation is None:
            return None
        token = self._invitation.token
        cookie = f"grovewatch-{self._invitation.port}"  # Cookies know no ports, and two stations may share a computer.
        if _is_visit(request) and secrets.compare_digest(
            request.query_params.get("token", "").encode(), token.encode()
        ):
            response = RedirectResponse("/", 303)  # Takes the token out of the address bar.
            response.set_cookie(cookie, token, max_age=COOKIE_S, httponly=True, samesite="lax")
            return response
        if secrets.compare_digest(request.cookies.get(cookie, "").encode(), token.encode()):
            return None
        return PlainTextResponse("Scan the station's QR code to open this page.", 401)


def _refuse_other_sites(request: Request) -> Response | None:
    host = request.headers.get("host", "")
    if not _is_own_name(host):
        return PlainTextResponse("Open the station by the address that it printed.", 403)
    foreign = request.headers.get("origin", f"http://{host}") != f"http://{host}"
    if foreign or (
        request.headers.get("sec-fetch-site", "none") not in ("none", "same-origin") and not _is_visit(request)
    ):
        return PlainTextResponse("The station answers only its own page.", 403)
    # Another site's form cannot send this type, even from a browser too old to name its origin.
    if request.method == "POST" and request.headers.get("content-type") != "application/json":
        return PlainTextResponse("Send application/json.", 415)
    return None


def _is_own_name(host: str) -> bool:
    """Another site can point its own name at this computer, but cannot go by a number."""
    try:
        name = urlsplit(f"//{host}").hostname or ""
        return name == "localhost" or bool(ipaddress.ip_address(name))
    except ValueError:
        return False


def _is_visit(request: Request) -> bool:
    return request.method == "GET" and request.scope["path"] == "/"
