"""Serves the API reference, whose code is loaded when it is first asked for."""

from fastapi import Request, Response
from fastapi.responses import HTMLResponse

from hermes_watch.core.routing import CoreArg, new_router

router = new_router("/docs", include_in_schema=False)


@router.get("")
@router.get("/")
def get_reference(request: Request, core: CoreArg) -> HTMLResponse:
    from hermes_watch.web.reference import reference_page

    # A proxy that ends TLS may tell of it only by the port.
    host = request.url.netloc
    origin = f"{'https' if host.endswith(':443') else request.url.scheme}://{host}"
    document, has_token = request.app.openapi(), core.settings.token is not None
    return HTMLResponse(reference_page(document, origin, core.settings.base_path, has_token))


@router.get("/reference.css")
def get_style() -> Response:
    """Serves the style as a file, since the content security policy allows no inline style."""
    return _file("reference.css", "text/css")


@router.get("/icon.svg")
def get_icon() -> Response:
    return _file("icon.svg", "image/svg+xml")


def _file(name: str, media_type: str) -> Response:
    from hermes_watch.web.templates import render

    return Response(render(name), media_type=media_type)
