"""Compares each benchmark result against the last comparable one."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Literal

from pydantic import Field

from hermes_watch.core.model import Model
from hermes_watch.features.benchmarks.store import ScenarioResult

INVESTIGATE_ABOVE = 0.05

Condition = Literal["command", "machine", "runtime"]
_CONDITIONS: tuple[Condition, ...] = ("command", "machine", "runtime")


class Difference(Model):
    field: Condition
    previous: str | None
    current: str | None


class Benchmark(ScenarioResult):
    id: int
    delta: float | None = Field(
        description="(current - previous) / previous peak RSS: 0.1 is 10% more."
    )
    investigate: bool = Field(description="Whether peak RSS rose by more than 5%.")
    previous_id: int | None = Field(description="The result that it is compared with.")
    previous_max_rss_mb: float | None
    differences: list[Difference] = Field(
        description="With no comparable run, how this one differs from the scenario's last "
        "successful one."
    )


def with_deltas(results: Mapping[int, ScenarioResult]) -> list[Benchmark]:
    """Takes the results oldest first. A run that did not succeed is compared with nothing."""
    last_good: dict[str, dict[tuple[str | None, ...], int]] = defaultdict(dict)
    benchmarks = []
    for result_id, result in results.items():
        earlier = last_good[result.scenario]
        previous_id, previous_mb, delta, differences = None, None, None, []
        if result.status == "ok" and result.max_rss_mb:
            conditions = tuple(getattr(result, name) for name in _CONDITIONS)
            if (previous_id := earlier.get(conditions)) is not None:
                previous_mb = results[previous_id].max_rss_mb
            elif earlier:
                differences = _differences(results[max(earlier.values())], result)
            if previous_mb:
                delta = round((result.max_rss_mb - previous_mb) / previous_mb, 6)
            earlier[conditions] = result_id
        benchmarks.append(
            Benchmark(
                **dict(result),
                id=result_id,
                delta=delta,
                investigate=delta is not None and delta > INVESTIGATE_ABOVE,
                previous_id=previous_id,
                previous_max_rss_mb=previous_mb,
                differences=differences,
            )
        )
    return benchmarks


def _differences(previous: ScenarioResult, current: ScenarioResult) -> list[Difference]:
    return [
        Difference(field=name, previous=getattr(previous, name), current=getattr(current, name))
        for name in _CONDITIONS
        if getattr(previous, name) != getattr(current, name)
    ]
