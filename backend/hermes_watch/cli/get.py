"""`hermes-watch get` prints a running server's answer."""

import json
import sys
from typing import Annotated, NoReturn

import typer

from hermes_watch.cli import options
from hermes_watch.cli.output import printable, say
from hermes_watch.cli.reading import load_settings, refusing_bad_settings
from hermes_watch.errors import SettingsError

PATIENCE_S = 60
_ROOT_ROUTES = ("api", "healthz", "metrics", "openapi.json")


def get(
    path: Annotated[str, typer.Argument(metavar="PATH", hidden=True)],
    url: Annotated[
        str | None,
        typer.Option(metavar="URL", help="The server; by default as the settings have it."),
    ] = None,
    host: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="The server's; 127.0.0.1 by default.")
    ] = None,
    port: Annotated[
        int | None, typer.Option(metavar="N", help="The server's; 9330 by default.")
    ] = None,
    base_path: Annotated[
        str | None, typer.Option(metavar="PATH", help="The server's sub-path.")
    ] = None,
    token: Annotated[
        str | None, typer.Option(metavar="TOKEN", help="Sent as a bearer token.")
    ] = None,
    home: options.Home = None,
    state_dir: options.StateDir = None,
    config: options.Config = None,
    as_json: options.Json = False,
) -> None:
    """Print a running server's answer.

    PATH is like /api/findings, or just findings. Exits 1 if it is refused or gets no answer.
    """
    import httpx

    with refusing_bad_settings():
        settings = load_settings(
            home=home,
            state_dir=state_dir,
            config=config,
            host=host,
            port=port,
            base_path=base_path,
            token=token,
        )
        server = (url or settings.url(settings.port)).rstrip("/")
        if not server.startswith(("http://", "https://")):
            raise SettingsError("--url: it must start with http:// or https://")
        if "://" in path.partition("?")[0]:
            raise SettingsError("give the path alone, and the server with --url")
    secret = settings.token and settings.token.get_secret_value()
    headers = {"Authorization": f"Bearer {secret}"} if secret else {}
    try:
        # A proxy in the environment is for other hosts than our own.
        response = httpx.get(
            server + _route(path), headers=headers, timeout=PATIENCE_S, trust_env=False
        )
    except httpx.InvalidURL as error:
        _fail(f"not a valid address: {error}")
    except httpx.HTTPError as error:
        _fail(f"no answer from {server} ({error}). Is hermes-watch running there?")
    kind = response.headers.get("content-type", "")
    is_json = kind.startswith("application/json")
    if not response.is_success:
        detail = response.json().get("detail") if is_json else None
        _fail(f"{response.status_code}: {detail or response.reason_phrase}")
    if kind.startswith("text/html"):
        _fail(f"{path} is a page. /docs lists the routes.")
    if not sys.stdout.isatty():
        typer.echo(response.content, nl=is_json)
        return
    text = response.text
    if is_json and not as_json:
        text = json.dumps(response.json(), indent=2, ensure_ascii=False)
    typer.echo("\n".join(map(printable, text.splitlines())))


def _route(path: str) -> str:
    path = path.lstrip("/")
    is_whole = path.partition("?")[0].partition("/")[0] in _ROOT_ROUTES
    return f"/{path}" if is_whole else f"/api/{path}"


def _fail(message: str) -> NoReturn:
    say(message)
    raise typer.Exit(1)
