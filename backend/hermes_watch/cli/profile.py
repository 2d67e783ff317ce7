"""`hermes-watch profile` measures commands and keeps their results."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from hermes_watch.cli import options
from hermes_watch.cli.output import print_table, printable
from hermes_watch.cli.reading import open_core
from hermes_watch.errors import SettingsError, SourceError


def profile(
    command: Annotated[list[str] | None, typer.Argument(metavar="COMMAND", hidden=True)] = None,
    name: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="The scenario. With no command, a configured or built-in one."
        ),
    ] = None,
    run_all: Annotated[
        bool, typer.Option("--all", help="Run the built-in and the configured scenarios.")
    ] = False,
    iterations: Annotated[
        int | None, typer.Option(metavar="N", help="How often to run each; 3 by default.")
    ] = None,
    timeout: Annotated[
        float | None,
        typer.Option(metavar="SECONDS", help="The limit for each iteration; 300 by default."),
    ] = None,
    metric: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="A figure that the command prints as NAME=NUMBER."),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="For this run's files; in the state folder by default."),
    ] = None,
    gate: Annotated[
        bool, typer.Option("--gate", help="Exit with 1 if peak RSS rose by more than 5%.")
    ] = False,
    home: options.Home = None,
    state_dir: options.StateDir = None,
    config: options.Config = None,
    as_json: options.Json = False,
) -> None:
    """Measure the elapsed time and peak RSS of a command.

    The results join the benchmark history. Exits 1 if a scenario fails.
    """
    from hermes_watch.cli.profiling import summary
    from hermes_watch.cli.profiling.plans import choose_plans, with_options
    from hermes_watch.cli.profiling.runner import run_plans
    from hermes_watch.features.benchmarks.store import BenchmarkHistory

    with open_core(home, state_dir, config) as core:
        if sys.platform == "win32":
            raise SettingsError("profile needs Linux or macOS")
        if output and Path(os.path.realpath(output)).is_relative_to(core.home.root):
            raise SettingsError(f"output: {output} is inside the Hermes home")
        if run_all and (command or name or metric):
            raise SettingsError("--all takes no command, --name or --metric")
        configured = core.settings.scenarios
        given = {"iterations": iterations, "timeout_s": timeout, "metric": metric}
        plans = [with_options(p, given) for p in choose_plans(command, name, run_all, configured)]
        history = BenchmarkHistory(core.store)
        try:
            run = run_plans(plans, history, output)
        except SourceError as error:
            raise SettingsError(f"{history.database.path}: {error}") from None
        except OSError as error:
            raise SettingsError(f"{error.filename or 'profile'}: {error.strerror}") from None
    if as_json:
        typer.echo(run.model_dump_json(indent=2))
    else:
        print_table(summary.HEADINGS, map(summary.cells, run.items), summary.NUMERIC)
        for each in run.items:
            if note := summary.note(each):
                typer.echo(printable(f"{each.scenario}: {note}"))
        typer.echo(f"Results are in {run.folder}")
    if any(each.status != "ok" or (gate and each.investigate) for each in run.items):
        raise typer.Exit(1)
