"""Runs each scenario in a temporary home, sums up its iterations and keeps the result."""

import math
import os
import platform
import re
import shutil
import signal
import sys
import tempfile
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from statistics import median
from typing import BinaryIO

import typer

from hermes_watch import __version__
from hermes_watch.cli.output import progress
from hermes_watch.cli.profiling import provenance
from hermes_watch.cli.profiling.credentials import masked, without_credentials
from hermes_watch.cli.profiling.measure import Measurement, measure
from hermes_watch.cli.profiling.plans import ScenarioPlan
from hermes_watch.cli.profiling.summary import ProfileRun, write_files
from hermes_watch.features.benchmarks.regressions import with_deltas
from hermes_watch.features.benchmarks.scenario import Scenario
from hermes_watch.features.benchmarks.store import BenchmarkHistory, Metric, ScenarioResult, Status

_METRIC_TAIL_BYTES = 2**20


def run_plans(
    plans: list[ScenarioPlan], history: BenchmarkHistory, output: Path | None
) -> ProfileRun:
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
    run = ProfileRun(generated_at=began, folder=str(output.absolute()), items=items)
    write_files(run)
    return run


def _measure(plan: ScenarioPlan, log: Path) -> ScenarioResult:
    begun: list[int] = []

    def describe() -> str:
        return f"Iteration {begun[-1]} of {plan.scenario.iterations}" if begun else "Preparing"

    with progress(describe):
        return _run(plan, log, begun.append)


def _run(plan: ScenarioPlan, log_path: Path, on_iteration: Callable[[int], None]) -> ScenarioResult:
    scenario, began = plan.scenario, datetime.now(UTC)
    environment = without_credentials(os.environ)
    commit, dirty = provenance.commit(Path(__file__) if plan.built_in else Path(), environment)
    runs: list[Measurement] = []
    values: list[float] = []
    status: Status = "ok"
    error = None
    with log_path.open("w+b", buffering=0) as log:
        if shutil.which(scenario.command[0]):
            runs, values = _iterate(plan, environment, log, on_iteration)
            status, error = _outcome(runs[-1], scenario)
        else:
            status, error = "failed", f"{scenario.command[0]} is not a program that can be run."
            log.write(os.fsencode(f"{error}\n"))
    value = median(values) if values else None
    return ScenarioResult(
        scenario=plan.name,
        generated_at=began,
        status=status,
        error=error,
        iterations=len(runs),
        elapsed_ms=round(median(r.elapsed_s for r in runs) * 1000, 1) if runs else None,
        max_rss_mb=round(max(r.peak_rss_kb for r in runs) / 1024, 3) if runs else None,
        metric=Metric(name=scenario.metric, value=value) if scenario.metric else None,
        # A built-in scenario is recorded by name, since its path changes with each install.
        command=f"built-in {plan.name}" if plan.built_in else masked(scenario.command),
        commit=commit,
        dirty=dirty,
        platform=platform.platform(),
        machine=provenance.machine(),
        runtime=provenance.runtime(scenario.command[0], environment),
        hermes_watch_version=__version__,
        log=str(log_path),
    )


def _iterate(
    plan: ScenarioPlan,
    environment: dict[str, str],
    log: BinaryIO,
    on_iteration: Callable[[int], None],
) -> tuple[list[Measurement], list[float]]:
    """Runs each iteration in a fresh home, and stops at the first that fails."""
    scenario = plan.scenario
    runs, values = [], []
    with _temporary_folder() as original:
        plan.make_home(Path(original))
        for number in range(1, scenario.iterations + 1):
            on_iteration(number)
            log.write(b"--- iteration %d of %d\n" % (number, scenario.iterations))
            start = log.tell()
            with _temporary_folder() as folder:
                home = shutil.copytree(original, os.path.join(folder, "hermes"))
                variables = environment | {"HERMES_HOME": home}
                runs.append(measure(scenario.command, variables, log, scenario.timeout_s))
            log.seek(max(start, log.seek(0, os.SEEK_END) - _METRIC_TAIL_BYTES))
            output = log.read().decode(errors="replace")
            if scenario.metric:
                values += _printed(scenario.metric, output)[-1:]
            if runs[-1].exit_code:
                break
    return runs, values


def _temporary_folder() -> "tempfile.TemporaryDirectory[str]":
    return tempfile.TemporaryDirectory(prefix="hermes-watch-profile-", ignore_cleanup_errors=True)


def _printed(metric: str, output: str) -> list[float]:
    """Finds the metric's values, printed as `name=1.5`, `name: 1.5` or a field of JSON."""
    pattern = rf'(?<![\w.-]){re.escape(metric)}"? *[=:] *(-?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?)'
    return list(filter(math.isfinite, map(float, re.findall(pattern, output))))


def _outcome(last: Measurement, scenario: Scenario) -> tuple[Status, str | None]:
    if last.exit_code == 0:
        return "ok", None
    if last.timed_out:
        return "timed_out", f"Was killed after {scenario.timeout_s:g} s."
    if last.exit_code < 0:
        return "failed", f"Was ended by signal {-last.exit_code}."
    return "failed", f"Exited with status {last.exit_code}."
