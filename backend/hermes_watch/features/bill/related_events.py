"""Finds the events that may explain a change in cost."""

import re
from collections import defaultdict
from collections.abc import Sequence

from hermes_watch.features.costs import (
    Cause,
    ChangePart,
    Comparison,
    CostChange,
    CostTotals,
    Workload,
    measure_of,
)
from hermes_watch.features.events import Event, EventKind
from hermes_watch.hermes.sessions.usage import Counters

EVENT_KINDS: tuple[EventKind, ...] = "config_changed", "hermes_upgraded", "action"
# Each event that is tried costs two sums over the periods.
_MOST_TRIED = 5
# Across an event that caused it, a change is at least as sharp as between the two periods.
_LEAST_SHARPNESS = 0.9
# These match the keys in config.yaml that bear on each cause.
_SETTINGS: dict[Cause, str] = {
    "calls": r"agent\.max_turns|delegation|.*nudge_interval",
    "prompt_size": r"(platform_|agent\.disabled_)?toolsets|mcp_servers|skills|memory|compression"
    r"|context|session_reset|model\.context_length",
    "output_size": r"agent\.reasoning|model$|model\.(default|max_tokens)",
    "cache": r"prompt_caching|provider_routing|model$|model\.(default|provider|base_url|api_mode)",
    "price": r"model$|model\.(default|provider|base_url)|fallback_|(auxiliary|delegation)\..*model",
}

_Sums = dict[tuple[Workload, str], Counters]


class RelatedEvents:
    """An event is related if it bears on the cause, and the workload's usage turns at its time."""

    def __init__(self, comparison: Comparison, events: Sequence[Event]) -> None:
        self._comparison, self._events = comparison, events
        self._start, self._end = comparison.before.since or 0, comparison.after.until or 0
        self._around: dict[float, tuple[_Sums, _Sums]] = {}

    def of(self, part: ChangePart, change: CostChange) -> list[Event]:
        """Ask for the largest parts first, since only a few events are tried."""
        return [
            event
            for event in self._events
            if _bears_on(event, change) and self._turns_at(event.at.timestamp(), part, change)
        ]

    def _turns_at(self, at: float, part: ChangePart, change: CostChange) -> bool:
        totals, start, end = self._comparison.query.totals, self._start, self._end
        if at not in self._around and len(self._around) < _MOST_TRIED and start < at < end:
            sides = totals.during(start, at), totals.during(at, end)
            self._around[at] = self._sums(sides[0]), self._sums(sides[1])
        if at not in self._around or change.after == change.before:
            return False
        old, new = (sums[part.workload, part.task] for sums in self._around[at])
        was, now = measure_of(change.cause, old), measure_of(change.cause, new)
        if change.cause == "calls":
            period_s = (end - start) / 2
            was, now = was * period_s / (at - start), now * period_s / (end - at)
        elif not (old.api_calls and new.api_calls):
            return False
        return (now - was) / (change.after - change.before) >= _LEAST_SHARPNESS

    def _sums(self, totals: CostTotals) -> _Sums:
        sums: _Sums = defaultdict(Counters)
        for (*owner, task), usage in totals.sums(
            ["profile", "source", "cron_job", "place", "task"]
        ):
            key = self._comparison.query.workload(*owner), task
            sums[key] = sums[key].plus(usage)
        return sums


def _bears_on(event: Event, change: CostChange) -> bool:
    if event.profile not in (None, change.profile):
        return False
    if event.kind == "action":
        return change.cause == "calls" and event.subject in (change.workload, change.workload_key)
    if event.kind == "hermes_upgraded":
        return change.cause in ("prompt_size", "cache")
    # No setting makes a job run more often.
    keys = event.facts.get("keys", ()) if change.runs_after is None else ()
    return any(re.match(_SETTINGS[change.cause], key) for key in keys)
