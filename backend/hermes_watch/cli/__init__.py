"""The `hermes-watch` command."""

from pathlib import Path
from typing import Annotated

import typer

from hermes_watch import __version__
from hermes_watch.settings import SettingsError, load_settings

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"hermes-watch {__version__}")
        raise typer.Exit


@app.command(epilog="Each option is also a variable: --state-dir is HERMES_WATCH_STATE_DIR.")
def dashboard(
    home: Annotated[
        Path | None, typer.Option(help="The Hermes home.", show_default="as Hermes finds it")
    ] = None,
    host: Annotated[
        str | None, typer.Option(help="A loopback address to serve on.", show_default="127.0.0.1")
    ] = None,
    port: Annotated[
        int | None, typer.Option(help="The port; 0 takes a free one.", show_default="9330")
    ] = None,
    state_dir: Annotated[
        Path | None,
        typer.Option(help="Where sampled traces are kept.", show_default="your state folder"),
    ] = None,
    config: Annotated[Path | None, typer.Option(help="A TOML file of these options.")] = None,
    open_browser: Annotated[
        bool | None, typer.Option("--open", help="Open the page in a browser.")
    ] = None,
    demo: Annotated[
        bool | None, typer.Option("--demo", help="Show an invented home that keeps changing.")
    ] = None,
    poll: Annotated[
        bool | None, typer.Option("--poll", help="Poll, for a mount that gives no file events.")
    ] = None,
    allowed_host: Annotated[
        list[str] | None, typer.Option(help="Also answer to this host name. May be repeated.")
    ] = None,
    base_path: Annotated[
        str | None, typer.Option(help="The sub-path of a reverse proxy, such as /hermes.")
    ] = None,
    _version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """A live, read-only dashboard and JSON API over a Hermes Agent home."""
    # Here, so that --help does not wait for the web stack to load.
    from hermes_watch.cli.serve import serve

    try:
        serve(
            load_settings(
                home=home,
                host=host,
                port=port,
                state_dir=state_dir,
                config=config,
                open=open_browser,
                demo=demo,
                poll=poll,
                allowed_host=allowed_host or None,
                base_path=base_path,
            )
        )
    except SettingsError as error:
        typer.echo(f"hermes-watch: {error}", err=True)
        raise typer.Exit(2) from None


def main() -> None:
    app(prog_name="hermes-watch")
