"""Decides which scenarios `hermes-watch profile` runs, and with what settings."""

import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from hermes_watch.cli.profiling import fixtures
from hermes_watch.errors import SettingsError
from hermes_watch.features.benchmarks.scenario import Scenario, ScenarioName


@dataclass(frozen=True)
class ScenarioPlan:
    name: str
    scenario: Scenario
    make_home: Callable[[Path], None] = fixtures.small_home
    built_in: bool = False


def _built_in(name: str, metric: str, make_home: Callable[[Path], None]) -> ScenarioPlan:
    command = [sys.executable, "-P", "-m", "hermes_watch.cli.profiling.workloads", name]
    return ScenarioPlan(
        name, Scenario(command=command, metric=metric, timeout_s=120), make_home, True
    )


BUILT_IN = (
    _built_in("startup", "ready_ms", fixtures.small_home),
    _built_in("trace_parsing", "samples_per_s", fixtures.home_with_traces),
    _built_in("heavy_transcript", "messages_per_s", fixtures.home_with_heavy_transcript),
    _built_in("write_stream", "write_to_client_ms", fixtures.small_home),
    _built_in("timeout_cleanup", "cleanup_ms", fixtures.small_home),
)


def choose_plans(
    command: list[str] | None, name: str | None, run_all: bool, configured: dict[str, Scenario]
) -> list[ScenarioPlan]:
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


def with_options(plan: ScenarioPlan, given: Mapping[str, object]) -> ScenarioPlan:
    fields = dict(plan.scenario) | {key: value for key, value in given.items() if value is not None}
    try:
        return replace(plan, scenario=Scenario.model_validate(fields))
    except ValidationError as error:
        first = error.errors()[0]
        raise SettingsError(f"{str(first['loc'][0]).removesuffix('_s')}: {first['msg']}") from None
