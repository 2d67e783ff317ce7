"""Serves the built UI: its assets, and one HTML shell for every page."""

from html import escape
from importlib.resources import files
from pathlib import Path

from fastapi import FastAPI
from fastapi.responses import HTMLResponse
from fastapi.staticfiles import StaticFiles
from starlette.convertors import PathConvertor, register_url_convertor
from starlette.middleware.gzip import GZipMiddleware
from starlette.responses import Response
from starlette.types import Scope


class _PagePath(PathConvertor):
    """Anything but the API, whose unknown routes must stay errors."""

    regex = "(?!api(?:/|$)).*"


class _Assets(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        # Each name holds a hash of its content.
        response.headers["Cache-Control"] = "max-age=31536000, immutable"
        return response


PAGES = {
    "", "conversations", "costs", "cron", "memory", "skills", "projects", "processes", "system",
    "search", "logs",
}  # fmt: skip


def is_page(path: str) -> bool:
    return path.removeprefix("/").partition("/")[0] in PAGES


def serve_ui(app: FastAPI, base_path: str) -> None:
    built = Path(str(files("hermes_watch_ui") / "index.html"))
    shell = built.read_text(encoding="utf-8").replace("{{ base_path }}", escape(base_path))
    app.mount("/assets", GZipMiddleware(_Assets(directory=built.with_name("assets"))))
    register_url_convertor("page", _PagePath())

    @app.api_route("/{path:page}", methods=["GET", "HEAD"], include_in_schema=False)
    async def page(path: str) -> HTMLResponse:
        return HTMLResponse(shell, 200 if is_page(f"/{path}") else 404)
