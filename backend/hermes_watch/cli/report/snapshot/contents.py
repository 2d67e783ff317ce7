"""Gathers the snapshot. Fields are listed by name, so a new one stays out until it is added."""

import os
import platform
import re
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from fastapi import HTTPException

from hermes_watch import __version__
from hermes_watch.core.core import Core
from hermes_watch.core.model import Model
from hermes_watch.core.paging import MAX_LIMIT, Paging
from hermes_watch.core.periods import Period
from hermes_watch.features.conversations.routes import list_conversations
from hermes_watch.features.costs.routes import list_costs
from hermes_watch.features.cron.routes import list_cron_jobs
from hermes_watch.features.memwatch.process_routes import list_processes
from hermes_watch.features.memwatch.routes import get_trace_series, list_traces
from hermes_watch.features.memwatch.summary import TraceSummary
from hermes_watch.features.memwatch.verdict import LEAKS
from hermes_watch.features.sessions.usage import Usage
from hermes_watch.features.system.routes import list_systems
from hermes_watch.findings.runner import CheckRunner
from hermes_watch.hermes.database import SQLITE_VERSION
from hermes_watch.hermes.values import encodable
from hermes_watch.masking import mask

COST_DAYS, CONTEXT_DAYS = 30, 7
_MOST_CONVERSATIONS, _MOST_TRACES, _CHART_POINTS = 10, 12, 240
_ALL = Paging(MAX_LIMIT, None)

# `detail` and `facts` are left out, since they can hold a title or what a tool printed.
_FINDING = "kind severity profile message fix since snoozed_until"
_PROBLEM = "source kind profile message last_good_at"
_SYSTEM = "profile model provider gateway database"
# `last_error` is left out, since it can hold the agent's answer or a script's output.
_JOB = (
    "id profile name state schedule next_run_at last_run_at last_status delivery_failed overdue "
    "cannot_fire_reason"
)
_CONVERSATION = (
    "id profile source model last_active_at context_tokens context_source window_tokens "
    "threshold_tokens compactions"
)
_PROCESS = "pid depth role name profile hermes_version started_at own orphaned"
_TRACE = (
    "id role name profile hermes_version live first_sample_at last_sample_at duration_s base_kb "
    "peak_kb last_kb slope_mb_per_hour verdict verdict_reason"
)
_USAGE = " ".join(Usage.model_fields)


def take_snapshot(core: Core, profile: str | None) -> dict[str, Any]:
    """Returns masked JSON values, with the user's own folder written as ~."""
    findings = core.service(CheckRunner).check_now(profile)
    systems, jobs = list_systems(core, profile, _ALL), list_cron_jobs(core, profile, _ALL)
    by_day, by_model = (
        list_costs(core, profile, _ALL, _last(COST_DAYS, core, profile), {}, by)
        for by in ("day", "model")
    )
    conversations = list_conversations(
        core,
        profile,
        Paging(_MOST_CONVERSATIONS, None),
        _last(CONTEXT_DAYS, core, profile),
        sort="risk",
    )
    processes, traces = list_processes(core, profile, _ALL), list_traces(core, profile, _ALL)
    leaks_first = sorted(traces.items, key=lambda trace: trace.verdict not in LEAKS)
    answers = findings, systems, jobs, by_day, conversations, processes, traces
    problems = {(p.source, p.message): p for answer in answers for p in answer.problems}
    snapshot = {
        "generated_at": datetime.now(UTC).isoformat(timespec="seconds"),
        "home": str(core.home.root),
        "profile": profile,
        "versions": {
            "hermes_watch": __version__,
            "python": platform.python_version(),
            "sqlite": SQLITE_VERSION,
            "platform": platform.platform(),
        },
        "findings": _rows(findings.findings, _FINDING),
        "unchecked": _rows(findings.unchecked, "reason message"),
        "problems": _rows(problems.values(), _PROBLEM),
        "systems": _rows(systems.items, _SYSTEM),
        "schedulers": _rows(jobs.schedulers, "profile state heartbeat_at"),
        "jobs": _rows(jobs.items, _JOB),
        "costs": {
            "since": _last(COST_DAYS, core, profile).since,
            "days": COST_DAYS,
            "timezone": by_day.timezone,
            "overall": _row(by_day.overall, _USAGE),
            "by_day": _rows(by_day.items, f"key {_USAGE}"),
            "by_model": _rows(by_model.items, f"key {_USAGE}"),
        },
        "context": {
            "days": CONTEXT_DAYS,
            "total": conversations.total,
            "items": _rows(conversations.items, _CONVERSATION),
        },
        "processes": _rows((each for each in processes.items if each.pid != os.getpid()), _PROCESS),
        "traces": {
            "total": traces.total,
            "items": [_trace(core, trace) for trace in leaks_first[:_MOST_TRACES]],
        },
    }
    return {name: _scrubbed(part) for name, part in snapshot.items()}


def _last(days: int, core: Core, profile: str | None) -> Period:
    today = datetime.now(core.zone(profile)).date()
    return Period(str(today - timedelta(days - 1)), str(today), None)


def _trace(core: Core, trace: TraceSummary) -> dict[str, Any]:
    try:
        series = _row(get_trace_series(core, None, trace.id, points=_CHART_POINTS), "t rss_kb gaps")
    except HTTPException:  # Its file has gone since it was listed.
        series = None
    return _row(trace, _TRACE) | {"series": series}


def _row(model: Model, names: str) -> dict[str, Any]:
    return model.model_dump(mode="json", include=set(names.split()))


def _rows(models: Iterable[Model], names: str) -> list[dict[str, Any]]:
    return [_row(model, names) for model in models]


def _scrubbed(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _scrubbed(item) for name, item in value.items()}
    if isinstance(value, list):
        return [_scrubbed(item) for item in value]
    if isinstance(value, str):
        own_folder = rf"(?<![\w/.~-]){re.escape(str(Path.home().resolve()))}(?![\w-])"
        return mask(encodable(re.sub(own_folder, "~", value)))
    return value
