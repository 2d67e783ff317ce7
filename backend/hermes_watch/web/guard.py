"""Keeps other sites out. Loopback alone does not: a page can rebind its name to 127.0.0.1."""

import ipaddress
import re
from collections.abc import Collection

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hermes_watch.settings import host_name, is_loopback

_DEFAULT_PORTS = {"http": 80, "https": 443}
_RESPONSE_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'self'; form-action 'none'; "
    "object-src 'none'; frame-src 'none'; worker-src 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class RequestGuard:
    def __init__(self, app: ASGIApp, allowed_hosts: Collection[str], bound_to: str) -> None:
        self._app, self._bound_to = app, bound_to.lower()
        self._allowed = set(filter(None, map(host_name, allowed_hosts)))
        self._allowed_sites = {(host_name(h), _port(h)) for h in allowed_hosts if _port(h)}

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
        # A load balancer's check may name no host. A browser always does.
        host = headers.get("host", "localhost")
        if (name := host_name(host)) is None or not self._is_ours(name):
            return "This host name is not served. To serve it, start with --allowed-host NAME."
        if (origin := headers.get("origin")) is None or self._is_our_site(origin, host):
            return None
        return (
            "Requests from other sites are not served. Behind a proxy, start with "
            "--allowed-host NAME:PORT, as the browser has them."
        )

    def _is_our_site(self, origin: str, host: str) -> bool:
        """Another port of the same name is another site, but a proxy can rewrite Host."""
        scheme, _, authority = origin.lower().partition("://")
        name, port = host_name(authority), _port(authority) or _DEFAULT_PORTS.get(scheme)
        if (name, port) in self._allowed_sites:
            return True
        if name != host_name(host):
            return name in self._allowed
        if _port(host):
            return port == _port(host)
        # The port was the default one, or a proxy has dropped it.
        return port in _DEFAULT_PORTS.values() or name in self._allowed

    def _is_ours(self, name: str) -> bool:
        if is_loopback(name) or name == self._bound_to or name in self._allowed:
            return True
        # Only a name can be rebound. Which addresses lead here, we cannot know from a container.
        return not is_loopback(self._bound_to) and _is_address(name)


def _port(authority: str) -> int | None:
    found = re.search(r":([0-9]{1,5})$", authority)
    return int(found[1]) if found else None


def _is_address(name: str) -> bool:
    try:
        return bool(ipaddress.ip_address(name))
    except ValueError:
        return False
