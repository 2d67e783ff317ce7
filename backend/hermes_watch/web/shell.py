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
    """This matches any path outside the API, whose unknown routes must stay errors."""

    regex = "(?!api(?:/|$)).*"


class _Assets(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        # An asset can be cached for good, since its name holds a hash of its content.
        response.headers["Cache-Control"] = "max-age=31536000, immutable"
        return response


class Pages(frozenset[str]):
    """This set holds the first part of each page's path."""

    def include(self, path: str) -> bool:
        return path.removeprefix("/").partition("/")[0] in self


def serve_ui(app: FastAPI, base_path: str, pages: Pages) -> None:
    built = Path(str(files("hermes_watch_ui") / "index.html"))
    shell = built.read_text(encoding="utf-8").replace("{{ base_path }}", escape(base_path))
    app.mount("/assets", GZipMiddleware(_Assets(directory=built.with_name("assets"))))
    register_url_convertor("page", _PagePath())

    @app.get("/{path:page}", include_in_schema=False)
    async def page(path: str) -> HTMLResponse:
        return HTMLResponse(shell, 200 if pages.include(f"/{path}") else 404)
