"""Groups traces, to compare one engine or one version with another."""

import re
from collections import defaultdict
from collections.abc import Iterable
from statistics import median
from typing import Literal

from pydantic import Field

from hermes_watch.core.model import Model
from hermes_watch.features.memwatch.summary import ListedTrace
from hermes_watch.features.memwatch.verdict import LEAKS
from hermes_watch.hermes.processes.commands import HERMES_ROLES

GroupBy = Literal["engine", "version"]


class Spread(Model):
    median: float
    lowest: float
    highest: float
    traces: int = Field(description="How many of the group's traces have this figure.")


class TraceGroup(Model):
    key: str | None = Field(description="The engine or the version; null where it is unknown.")
    role: str = Field(description="A gateway is never grouped with a TUI.")
    trace_ids: list[str] = Field(description="The most recently started first.")
    leaks: int
    cold_floor_kb: Spread | None
    peak_kb: Spread | None
    plateau_kb: Spread | None
    slope_mb_per_hour: Spread | None = Field(
        description="Without the traces that are too short for a verdict."
    )


def group_traces(traces: Iterable[ListedTrace], by: GroupBy) -> list[TraceGroup]:
    groups: dict[tuple[str, str | None], list[ListedTrace]] = defaultdict(list)
    for trace in traces:
        if trace.role and trace.role in ({"tui"} if by == "engine" else HERMES_ROLES):
            key = trace.engine if by == "engine" else trace.hermes_version
            groups[trace.role, key].append(trace)
    return [
        TraceGroup(
            key=key,
            role=role,
            trace_ids=[t.id for t in members],
            leaks=sum(t.judgement.verdict in LEAKS for t in members),
            cold_floor_kb=_spread(t.cold_floor_kb for t in members),
            peak_kb=_spread(t.figures.peak_kb for t in members),
            plateau_kb=_spread(t.plateau_kb for t in members),
            slope_mb_per_hour=_spread(
                t.slope_mb_per_hour for t in members if t.judgement.verdict != "too_short"
            ),
        )
        for (role, key), members in groups.items()
    ]


def group_order(group: TraceGroup) -> tuple[str, bool, str]:
    """Returns a sort key that puts 0.9 before 0.10, and an unknown version last."""
    padded = re.sub(r"\d+", lambda number: number[0].zfill(10), group.key or "")
    return group.role, group.key is None, padded


def _spread(values: Iterable[float | None]) -> Spread | None:
    known = [value for value in values if value is not None]
    if not known:
        return None
    middle = round(median(known), 1)
    return Spread(median=middle, lowest=min(known), highest=max(known), traces=len(known))
