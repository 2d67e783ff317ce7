"""Asks for the token: as a bearer header, or as the cookie that signing in sets."""

import base64
import hashlib
import hmac
from importlib.resources import files
from urllib.parse import parse_qs, quote

from starlette.requests import HTTPConnection, Request
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from hermes_watch.units import DAY_S
from hermes_watch.web.shell import Pages

COOKIE_LIFE_S = 30 * DAY_S
_MOST_FORM_BYTES = 4096
_CHALLENGE = {"WWW-Authenticate": 'Bearer realm="hermes-watch"'}
_REFUSAL = "This needs the server's token, as in the header Authorization: Bearer TOKEN."
_WRONG_TOKEN = """<p role="alert">That is not this server's token.</p>"""


class TokenGuard:
    def __init__(self, app: ASGIApp, token: str, base_path: str, pages: Pages) -> None:
        self._pages = pages
        self._app, self._token, self._base_path = app, token.encode(), base_path
        # The cookie is derived from the token, so that the browser does not hold the token itself.
        self._cookie = hmac.new(self._token, b"cookie", hashlib.sha256).hexdigest()
        page = (files(__package__) / "sign_in.html").read_text(encoding="utf-8")
        self._page, self._page_headers = page, _page_headers(page)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        path = scope["path"].removeprefix(self._base_path)
        if scope.get("method") == "POST" and self._pages.include(path):
            response = await self._sign_in(Request(scope, receive))
        # A health check learns only that the server answers.
        elif path == "/healthz" or self._admits(HTTPConnection(scope)):
            return await self._app(scope, receive, send)
        elif scope["type"] == "websocket":
            return await send({"type": "websocket.close", "code": 1008})
        elif self._pages.include(path):
            response = self._sign_in_page(failed=False)
        else:
            response = JSONResponse({"detail": _REFUSAL}, 401, _CHALLENGE)
        return await response(scope, receive, send)

    def _admits(self, connection: HTTPConnection) -> bool:
        scheme, _, given = connection.headers.get("authorization", "").partition(" ")
        cookie = connection.cookies.get(_cookie_name(connection), "")
        return (scheme.lower() == "bearer" and self._is_token(given)) or hmac.compare_digest(
            cookie.encode(errors="replace"), self._cookie.encode()
        )

    def _is_token(self, given: str) -> bool:
        return hmac.compare_digest(given.strip().encode(), self._token)

    async def _sign_in(self, request: Request) -> Response:
        """The form is sent to the page that was asked for, which then loads."""
        form = b""
        async for chunk in request.stream():
            if len(form := form + chunk) > _MOST_FORM_BYTES:
                return self._sign_in_page(failed=True)
        if not self._is_token(parse_qs(form.decode(errors="replace")).get("token", [""])[0]):
            return self._sign_in_page(failed=True)
        # The redirect is relative, since a proxy may have changed the host and the path's start.
        page = request.scope["raw_path"].rpartition(b"/")[2]
        query = request.scope["query_string"]
        response = RedirectResponse(quote(b"./" + page + (query and b"?" + query), "/?&=%+"), 303)
        response.set_cookie(
            _cookie_name(request),
            self._cookie,
            max_age=COOKIE_LIFE_S,
            path=self._base_path or "/",
            secure=request.headers.get("origin", "").startswith("https:"),
            httponly=True,
            # With "strict", the link in an alert would lead to the sign-in page every time.
            samesite="lax",
        )
        return response

    def _sign_in_page(self, failed: bool) -> Response:
        page = self._page.replace("{{ alert }}", _WRONG_TOKEN if failed else "")
        return HTMLResponse(page, 401, self._page_headers)


def _page_headers(page: str) -> dict[str, str]:
    style = page.partition("<style>")[2].partition("</style>")[0]
    digest = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
    return _CHALLENGE | {
        "Content-Security-Policy": f"default-src 'none'; style-src 'sha256-{digest}'; "
        "img-src data:; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
        # Under no-referrer, a form is sent with the origin "null", which we refuse.
        "Referrer-Policy": "same-origin",
    }


def _cookie_name(connection: HTTPConnection) -> str:
    """Names the cookie by port, or two servers on one host would sign each other out."""
    port = connection.headers.get("host", "").rpartition(":")[2]
    return f"hermes_watch_{port}" if port.isdecimal() else "hermes_watch"
