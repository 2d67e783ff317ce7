"""Keeps other sites out. Loopback alone does not: a page can rebind its name to 127.0.0.1."""

import ipaddress
from collections.abc import Iterable

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hermes_watch.settings import host_name, is_loopback

_RESPONSE_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'self'; form-action 'none'; "
    "object-src 'none'; frame-src 'none'; worker-src 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class RequestGuard:
    def __init__(self, app: ASGIApp, allowed_hosts: Iterable[str], bound_to: str) -> None:
        self._app, self._bound_to = app, bound_to.lower()
        self._allowed = set(filter(None, map(host_name, allowed_hosts)))

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _RESPONSE_HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        refusal = None if scope["type"] == "lifespan" else self._refusal(Headers(scope=scope))
        if refusal is None:
            await self._app(scope, receive, send_with_headers)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close", "code": 1008})
        else:
            await JSONResponse({"detail": refusal}, 403)(scope, receive, send_with_headers)

    def _refusal(self, headers: Headers) -> str | None:
        host = headers.get("host", "").lower()
        name = host_name(host)
        if name is None or not self._is_ours(name):
            return "This host name is not served. To serve it, start with --allowed-host NAME."
        if (origin := headers.get("origin")) is None:
            return None
        # Another port of localhost is another site. A proxy may have replaced Host with ours.
        authority = origin.lower().partition("://")[2]
        theirs = host_name(authority)
        is_other_port = theirs == name and not host.endswith((name, "]"))
        if authority == host or (theirs in self._allowed and not is_other_port):
            return None
        return "Requests from other sites are not served."

    def _is_ours(self, name: str) -> bool:
        if is_loopback(name) or name == self._bound_to or name in self._allowed:
            return True
        # Only a name can be rebound. Which addresses lead here, we cannot know from a container.
        return not is_loopback(self._bound_to) and _is_address(name)


def _is_address(name: str) -> bool:
    try:
        return bool(ipaddress.ip_address(name))
    except ValueError:
        return False
