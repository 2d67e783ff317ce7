"""`hermes-watch report --html` and `--json` write a snapshot of the whole home."""

import json
import os
from pathlib import Path
from typing import Annotated

import typer

from hermes_watch.cli import options
from hermes_watch.cli.reading import ask, open_core
from hermes_watch.errors import SettingsError

DEFAULT_OUTPUT = "hermes-watch-report.html"


def whole(
    context: typer.Context,
    as_html: Annotated[
        bool, typer.Option("--html", help="Write one self-contained page for a bug report.")
    ] = False,
    output: Annotated[
        str | None,
        typer.Option(
            metavar="FILE",
            help=f"Where to write it: {DEFAULT_OUTPUT} by default, or - for standard output.",
        ),
    ] = None,
    profile: options.Profile = None,
    home: options.Home = None,
    state_dir: options.StateDir = None,
    config: options.Config = None,
    ink_dir: options.InkDir = None,
    as_json: options.Json = False,
) -> None:
    """Print one report, or write a page for a bug report.

    With no report named, --html or --json gives versions, findings, jobs, costs and processes.
    Secrets are masked, and transcripts, titles and memory are left out. No server is needed.
    """
    if report := context.invoked_subcommand:
        if as_html or output is not None:
            context.fail(f"--html and --output are for the whole report: leave out '{report}'.")
        # The other options mean the same before the report's name as after it.
        context.default_map = {report: {name: v for name, v in context.params.items() if v}}
        return
    if not any(context.params.values()):
        typer.echo(context.get_help())
        raise typer.Exit(2)
    if as_html == as_json:
        context.fail("Give either --html, or --json, or a report: context, costs or memwatch.")
    from hermes_watch.cli.report.snapshot.contents import take_snapshot
    from hermes_watch.cli.report.snapshot.page import snapshot_page

    with open_core(home, state_dir, config, ink_dir=ink_dir or None) as core:
        path = _destination(output or (DEFAULT_OUTPUT if as_html else "-"), core.home.root)
        snapshot = ask(core, lambda: take_snapshot(core, profile))
        text = snapshot_page(snapshot) if as_html else json.dumps(snapshot, indent=2)
        _write(f"{text}\n".encode(), path)


def _destination(name: str, home: Path) -> Path | None:
    """Checks the output path early, since reading the home can take minutes."""
    if name == "-":
        return None
    path = Path(os.path.expanduser(name)).absolute()
    if Path(os.path.realpath(path)).is_relative_to(home):
        raise SettingsError(f"{path} is inside the Hermes home. Give another file with --output.")
    if os.path.isdir(path) or not os.path.isdir(path.parent):
        raise SettingsError(f"--output: {path} must be a file in a folder that exists")
    return path


def _write(content: bytes, path: Path | None) -> None:
    if path is None:
        typer.echo(content, nl=False)
        return
    try:
        path.write_bytes(content)
    except OSError as error:
        raise SettingsError(f"{path}: {error.strerror}") from None
    typer.echo(f"Wrote {path}. It names your jobs, skills and files: read it before you share it.")
