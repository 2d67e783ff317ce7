"""Defines the `hermes-watch` command."""

from typing import Annotated

import typer

from hermes_watch import __version__
from hermes_watch.cli import options, plugin, report
from hermes_watch.cli.check import check
from hermes_watch.cli.forget import forget
from hermes_watch.cli.get import get
from hermes_watch.cli.mcp import mcp
from hermes_watch.cli.profile import profile
from hermes_watch.cli.reading import load_settings, refusing_bad_settings
from hermes_watch.cli.record import record
from hermes_watch.cli.setup import setup
from hermes_watch.cli.tuning import loading_code

app = typer.Typer(
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    subcommand_metavar="[COMMAND]",
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
app.command()(setup)
app.command()(check)
app.command()(get)
app.command()(forget)
app.command()(mcp)
app.add_typer(report.app, name="report")
app.add_typer(plugin.app, name="plugin")
# Options after the first word of the measured command belong to that command.
for _runner in (record, profile):
    app.command(
        options_metavar="[OPTIONS] --", context_settings={"allow_interspersed_args": False}
    )(_runner)


def _show_version(context: typer.Context, asked: bool) -> None:
    # Shell completion parses the line too, and must not print the version.
    if asked and not context.resilient_parsing:
        typer.echo(f"hermes-watch {__version__}")
        raise typer.Exit


@app.callback(
    invoke_without_command=True,
    epilog="Each option is also a variable: --state-dir is HERMES_WATCH_STATE_DIR.",
)
def dashboard(
    context: typer.Context,
    home: options.Home = None,
    host: Annotated[
        str | None,
        typer.Option(
            metavar="ADDRESS", help="127.0.0.1 by default. Beyond loopback, it needs a token."
        ),
    ] = None,
    port: Annotated[
        int | None, typer.Option(metavar="N", help="9330 by default; 0 takes a free one.")
    ] = None,
    state_dir: options.StateDir = None,
    config: options.Config = None,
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
        list[str] | None,
        typer.Option(metavar="NAME", help="Also answer to this host name. May be repeated."),
    ] = None,
    base_path: Annotated[
        str | None,
        typer.Option(metavar="PATH", help="The sub-path of a reverse proxy, such as /hermes."),
    ] = None,
    token: Annotated[
        str | None,
        typer.Option(
            metavar="TOKEN",
            help="Ask every client for it. Beyond loopback, one is made by default.",
        ),
    ] = None,
    allow_actions: Annotated[
        bool | None,
        typer.Option(
            "--allow-actions",
            help="Let the page run, pause and resume jobs, and restart the gateway. Needs a token.",
        ),
    ] = None,
    ink_dir: options.InkDir = None,
    keep_transcripts: Annotated[
        bool | None,
        typer.Option("--keep-transcripts", help="Keep masked copies of what Hermes will prune."),
    ] = None,
    _version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """A live, read-only dashboard and JSON API over a Hermes Agent home.

    With no command, it serves them until it is interrupted.
    """
    if command := context.invoked_subcommand:
        if any(context.params.values()):
            context.fail(f"Options go after the command's name: hermes-watch {command} --help")
        return
    # The import is here so that --help does not wait for the web stack to load.
    with loading_code():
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
                allow_actions=allow_actions,
                ink_dir=ink_dir or None,
                keep_transcripts=keep_transcripts,
            )
        )


def main() -> None:
    try:
        raise SystemExit(app(prog_name="hermes-watch", standalone_mode=False))
    except typer.TyperException as error:
        # A usage error is one line like every other refusal, where typer would draw a box.
        if message := " ".join(error.format_message().split()):
            typer.echo(f"hermes-watch: {message.rstrip('.')}. See --help.", err=True)
        raise SystemExit(error.exit_code) from None
