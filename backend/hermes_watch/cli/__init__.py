"""The `hermes-watch` command."""

from typing import Annotated

import typer

from hermes_watch import __version__
from hermes_watch.cli import report
from hermes_watch.cli.check import check
from hermes_watch.cli.get import get
from hermes_watch.cli.options import (
    ConfigOption,
    HomeOption,
    InkDirOption,
    StateDirOption,
    refusing_bad_settings,
)
from hermes_watch.cli.profile import profile
from hermes_watch.cli.record import record
from hermes_watch.settings import load_settings

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
app.command()(check)
app.command()(get)
app.add_typer(report.app, name="report")
# Options after the first word of a command are that command's own.
app.command(context_settings={"allow_interspersed_args": False})(record)
app.command(context_settings={"allow_interspersed_args": False})(profile)


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"hermes-watch {__version__}")
        raise typer.Exit


@app.callback(
    invoke_without_command=True,
    epilog="Each option is also a variable: --state-dir is HERMES_WATCH_STATE_DIR.",
)
def dashboard(
    context: typer.Context,
    home: HomeOption = None,
    host: Annotated[
        str | None,
        typer.Option(
            help="The address. Beyond loopback, it needs a token.", show_default="127.0.0.1"
        ),
    ] = None,
    port: Annotated[
        int | None, typer.Option(help="The port; 0 takes a free one.", show_default="9330")
    ] = None,
    state_dir: StateDirOption = None,
    config: ConfigOption = None,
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
    token: Annotated[
        str | None,
        typer.Option(help="Ask every client for this.", show_default="a new one, beyond loopback"),
    ] = None,
    ink_dir: InkDirOption = None,
    _version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """A live, read-only dashboard and JSON API over a Hermes Agent home."""
    if command := context.invoked_subcommand:
        if any(context.params.values()):
            context.fail(f"Options go after the command's name: hermes-watch {command} --help")
        return
    # Here, so that --help does not wait for the web stack to load.
    from hermes_watch.cli.serve import serve

    with refusing_bad_settings():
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
                token=token,
                ink_dir=ink_dir or None,
            )
        )


def main() -> None:
    app(prog_name="hermes-watch")
