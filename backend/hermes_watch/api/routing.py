"""The routers. Each is loaded when it is first asked for, which shortens a start by a fifth."""

import threading
from collections.abc import Iterable
from importlib import import_module
from typing import Any

from fastapi import APIRouter, FastAPI
from starlette.routing import BaseRoute
from starlette.types import Receive, Scope, Send

from hermes_watch.api.errors import Error

# Each module, with the paths that its own begin with. A route that comes first here wins.
ROUTERS = {
    "status": ("/healthz", "/api/status"),
    "findings": ("/api/findings",),
    "metrics": ("/metrics",),
    "memory": ("/api/memory",),
    "skills": ("/api/skills",),
    "changes": ("/api/changes",),
    "sessions": ("/api/sessions",),
    # First, since a conversation's id can hold a slash.
    "transcripts": ("/api/conversations/",),
    "conversations": ("/api/conversations",),
    "search": ("/api/search",),
    "cron": ("/api/cron",),
    "cron_runs": ("/api/cron/",),
    "costs": ("/api/costs",),
    "projects": ("/api/projects",),
    "memwatch": ("/api/memwatch",),
    "processes": ("/api/processes",),
    "benchmarks": ("/api/benchmarks",),
    "logs": ("/api/logs",),
    "system": ("/api/system",),
    "socket": ("/ws",),
    "docs": ("/docs",),
}


def new_router(prefix: str = "", include_in_schema: bool = True) -> APIRouter:
    """Its routes are complete. `include_router` would analyse each of them a second time."""
    return APIRouter(
        prefix=prefix,
        include_in_schema=include_in_schema,
        responses={"4XX": {"model": Error, "description": "The request cannot be served."}},
        generate_unique_id_function=lambda route: route.name,
    )


def router_in(module: str) -> APIRouter:
    router: APIRouter = import_module(f"{__package__}.{module}").router
    return router


class LazyApp(FastAPI):
    """Its routes are those of `ROUTERS`, and after them any that it is given."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._loaded: dict[str, list[BaseRoute]] = {}
        self._loading = threading.Lock()
        self._own_routes = len(self.routes)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # Anywhere in the path, which can begin with a proxy's.
        path = scope.get("path", "")
        self._load(name for name, starts in ROUTERS.items() if any(s in path for s in starts))
        await super().__call__(scope, receive, send)

    def openapi(self) -> dict[str, Any]:
        self._load(ROUTERS)
        return super().openapi()

    def _load(self, modules: Iterable[str]) -> None:
        if missing := [name for name in modules if name not in self._loaded]:
            with self._loading:
                first, count = self._own_routes, sum(map(len, self._loaded.values()))
                loaded = self._loaded | {name: router_in(name).routes for name in missing}
                routes = [route for name in ROUTERS for route in loaded.get(name, ())]
                # A new list, since a request may be going through the old one.
                self.router.routes = [*self.routes[:first], *routes, *self.routes[first + count :]]
                self._loaded = loaded
