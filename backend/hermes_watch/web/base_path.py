"""Serves under a reverse proxy's sub-path, whether the proxy strips it or passes it on."""

from starlette.types import ASGIApp, Receive, Scope, Send


class BasePath:
    def __init__(self, app: ASGIApp, prefix: str) -> None:
        self._app, self._prefix = app, prefix

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if self._prefix and scope["type"] != "lifespan":
            path = scope["path"]
            is_stripped = not f"{path}/".startswith(f"{self._prefix}/")
            scope = {**scope, "root_path": self._prefix, "path": self._prefix * is_stripped + path}
        await self._app(scope, receive, send)
