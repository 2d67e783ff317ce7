"""`hermes-watch profile` measures commands and keeps their results."""

import os
import signal
import sys
import tempfile
from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from pydantic import TypeAdapter, ValidationError

from hermes_watch.cli.options import ConfigOption, HomeOption, JsonOption, StateDirOption
from hermes_watch.cli.output import print_table, printable
from hermes_watch.cli.progress import progress
from hermes_watch.cli.reading import open_core
from hermes_watch.errors import SettingsError, SourceError

if TYPE_CHECKING:
    from hermes_watch.cli.profiling.runner import ScenarioPlan
    from hermes_watch.cli.profiling.summary import ProfileRun
    from hermes_watch.features.benchmarks.scenario import Scenario
    from hermes_watch.features.benchmarks.store import BenchmarkHistory, ScenarioResult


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
    home: HomeOption = None,
    state_dir: StateDirOption = None,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Measure the elapsed time and peak RSS of a command.

    The results join the benchmark history. Exits 1 if a scenario fails.
    """
    from hermes_watch.cli.profiling import summary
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
        plans = [_adjusted(plan, given) for plan in _plans(command, name, run_all, configured)]
        history = BenchmarkHistory(core.store)
        try:
            run = _run(plans, history, output)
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


def _plans(
    command: list[str] | None, name: str | None, run_all: bool, configured: dict[str, "Scenario"]
) -> list["ScenarioPlan"]:
    from hermes_watch.cli.profiling.runner import BUILT_IN, ScenarioPlan
    from hermes_watch.features.benchmarks.scenario import Scenario, ScenarioName

    if command:
        try:
            name = TypeAdapter(ScenarioName).validate_python(name or Path(command[0]).name)
        except ValidationError:
            raise SettingsError("name: use up to 64 letters, digits, '_', '.' and '-'") from None
        return [ScenarioPlan(str(name), Scenario.model_construct(command=command))]
    known = {plan.name: plan for plan in BUILT_IN}
    known |= {key: ScenarioPlan(key, scenario) for key, scenario in configured.items()}
    if run_all:
        return list(known.values())
    if name not in known:
        raise SettingsError(
            f"give a command after --, or --all, or --name with: {', '.join(known)}"
        )
    return [known[name]]


def _adjusted(plan: "ScenarioPlan", given: Mapping[str, object]) -> "ScenarioPlan":
    from hermes_watch.features.benchmarks.scenario import Scenario

    fields = dict(plan.scenario) | {key: value for key, value in given.items() if value is not None}
    try:
        return replace(plan, scenario=Scenario.model_validate(fields))
    except ValidationError as error:
        first = error.errors()[0]
        raise SettingsError(f"{str(first['loc'][0]).removesuffix('_s')}: {first['msg']}") from None


def _run(
    plans: list["ScenarioPlan"], history: "BenchmarkHistory", output: Path | None
) -> "ProfileRun":
    from hermes_watch.cli.profiling import summary
    from hermes_watch.features.benchmarks.regressions import with_deltas

    # By default these signals would end us at once, and leave the scenario running.
    for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT):
        if signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, lambda received, _: sys.exit(128 + received))
    began = datetime.now(UTC)
    history.database.prepare()
    if output:
        is_new = not output.exists()
        output.mkdir(parents=True, exist_ok=True)
    else:
        history.folder.mkdir(mode=0o700, exist_ok=True)
        is_new = True
        output = Path(tempfile.mkdtemp(prefix=f"{began:%Y-%m-%dT%H%M%S}-", dir=history.folder))
    if is_new:
        (output / ".gitignore").write_text("*\n", encoding="utf-8")
    ids = set()
    for plan in plans:
        typer.echo(f"Running {plan.name}", err=True)
        ids.add(history.append(_measure(plan, output.absolute() / f"{plan.name}.log")))
    items = [each for each in with_deltas(history.results()) if each.id in ids]
    run = summary.ProfileRun(generated_at=began, folder=str(output.absolute()), items=items)
    summary.write_files(run)
    return run


def _measure(plan: "ScenarioPlan", log: Path) -> "ScenarioResult":
    from hermes_watch.cli.profiling import runner

    begun: list[int] = []

    def describe() -> str:
        return f"Iteration {begun[-1]} of {plan.scenario.iterations}" if begun else "Preparing"

    with progress(describe):
        return runner.run(plan, log, begun.append)
