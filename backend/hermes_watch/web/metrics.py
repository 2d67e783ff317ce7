"""Serves Prometheus metrics. An unknown figure has no series, and no label grows with use."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, cast

from fastapi.responses import PlainTextResponse

from hermes_watch import __version__
from hermes_watch.core.checks import SEVERITIES
from hermes_watch.core.core import Core
from hermes_watch.core.routing import CoreArg, new_router
from hermes_watch.features.conversations.checks import open_conversations
from hermes_watch.features.conversations.query import querying_conversations
from hermes_watch.features.conversations.rules import ConversationLimits
from hermes_watch.features.costs.outlook import day_and_month
from hermes_watch.features.costs.report import querying_costs
from hermes_watch.features.costs.totals import CostTotals, Priced
from hermes_watch.features.cron.checks import has_failed
from hermes_watch.features.cron.jobs import CRON
from hermes_watch.features.memory.collector import MEMORY
from hermes_watch.features.memwatch.sampler import Sampler
from hermes_watch.features.sessions.usage import Usage
from hermes_watch.features.system.gateway import GATEWAY
from hermes_watch.findings.kinds import CHECKS, KINDS, awake
from hermes_watch.findings.runner import CheckRunner
from hermes_watch.hermes.database import database_files
from hermes_watch.hermes.files import stamp
from hermes_watch.hermes.values import encodable
from hermes_watch.masking import mask
from hermes_watch.units import HOUR_S

if TYPE_CHECKING:
    from prometheus_client.core import Metric

router = new_router()

MOST_MODELS, MOST_JOBS = 20, 50
OTHER_MODELS = "other"
_CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"
_TOKEN_TYPES = ("input", "output", "cache_read", "cache_write")
_IS_UP = {
    "running": 1, "unresponsive": 0, "stopped": 0, "down": 0, "stalled": 0, "failing": 0,
}  # fmt: skip

# All are gauges: a new price or a corrected sum can lower a total, which would read as a reset.
METRICS = {
    "hermes_watch_info": "The version of hermes-watch.",
    "hermes_watch_check_stalled": "Whether a check has not finished for over a minute.",
    "hermes_watch_check_failing": "Whether a check's last run raised an error.",
    "hermes_watch_check_last_run_timestamp_seconds": "When a check last finished.",
    "hermes_findings": "Open findings, without the snoozed ones.",
    "hermes_findings_snoozed": "Snoozed findings.",
    "hermes_spend_usd": "All spend that has a price.",
    "hermes_period_spend_usd": "Spend in the last hour, or so far this day or month.",
    "hermes_budget_usd": "The budget for a day or a month.",
    "hermes_tokens": "All tokens.",
    "hermes_unpriced_tokens": "The tokens that have no price.",
    "hermes_api_calls": "All model calls.",
    "hermes_turns_running": "Conversations with a turn in progress.",
    "hermes_context_max_tokens": "The largest prompt of a recent, open conversation.",
    "hermes_context_max_ratio": "The fullest context window of a recent, open conversation.",
    "hermes_gateway_up": "Whether the gateway is running.",
    "hermes_scheduler_up": "Whether the cron scheduler is ticking.",
    "hermes_cron_jobs": "Cron jobs that are enabled, failing or overdue.",
    "hermes_cron_job_failed": "Whether an enabled job's last run failed.",
    "hermes_cron_job_last_run_timestamp_seconds": "When an enabled job's last run ended.",
    "hermes_cron_job_next_run_timestamp_seconds": "When an enabled job is next due.",
    "hermes_process_rss_bytes": "The resident memory of the processes with this role.",
    "hermes_processes": "Processes with this role.",
    "hermes_memory_fill_ratio": "How much of a memory store's limit is used.",
    "hermes_database_bytes": "The size of state.db with its write-ahead log.",
}

_Sample = tuple[str, float | None, dict[str, str]]


@router.get("/metrics", response_class=PlainTextResponse)
def get_metrics(core: CoreArg) -> PlainTextResponse:
    """Spend, tokens, context, cron, RSS and findings, in Prometheus's text format."""
    from prometheus_client import generate_latest

    return PlainTextResponse(generate_latest(_Scrape(core)), media_type=_CONTENT_TYPE)


class _Scrape:
    def __init__(self, core: Core) -> None:
        self._core = core

    def collect(self) -> list["Metric"]:
        from prometheus_client.core import Metric

        core = self._core
        metrics = {name: Metric(name, text, "gauge") for name, text in METRICS.items()}
        # What a stalled check waits for would hold up the scrape too, and so hide the stall.
        stalled = {c.name for c in core.service(CheckRunner).statuses() if c.state == "stalled"}
        stuck = {each.topic for check in CHECKS if check.name in stalled for each in check.uses}
        for part, topic in _PARTS.items():
            for name, value, labels in () if topic and topic in stuck else part(core):
                if value is not None:
                    metrics[name].add_sample(name, {k: mask(v) for k, v in labels.items()}, value)
        return [metric for metric in metrics.values() if metric.samples]


def _findings(core: Core) -> Iterator[_Sample]:
    runner = core.service(CheckRunner)
    findings, unchecked = runner.check_now().findings, set[str]()
    for check in runner.statuses():
        labels, ran_at = {"check": check.name}, check.last_run_at
        yield "hermes_watch_check_stalled", check.state == "stalled", labels
        yield "hermes_watch_check_failing", check.state == "failing", labels
        yield (
            "hermes_watch_check_last_run_timestamp_seconds",
            ran_at.timestamp() if ran_at else None,
            labels,
        )
        unchecked.update(check.kinds if check.state != "ok" else ())
    counts = Counter((finding.kind, finding.severity) for finding in awake(findings))
    for kind in KINDS:
        for severity in SEVERITIES:
            if (count := counts[kind, severity]) or kind not in unchecked:
                yield "hermes_findings", count, {"kind": kind, "severity": severity}
    yield "hermes_findings_snoozed", len(findings) - counts.total(), {}


def _spend(core: Core) -> Iterator[_Sample]:
    budgets, now = core.settings.budgets, time.time()
    yield "hermes_budget_usd", budgets.daily_usd, {"period": "day"}
    yield "hermes_budget_usd", budgets.monthly_usd, {"period": "month"}
    with querying_costs(core, None) as query:
        day, month = day_and_month(now, query.totals.zone)
        for each in query.totals.profiles:
            totals, profile = replace(query.totals, profiles=[each]), {"profile": each.profile.name}
            for period, since in ("hour", now - HOUR_S), ("day", day.start), ("month", month.start):
                spent = totals.during(since).total().cost_usd
                yield "hermes_period_spend_usd", spent, profile | {"period": period}
            for model, usage in _by_model(totals).items():
                labels = profile | {"model": model}
                yield "hermes_spend_usd", usage.cost_usd, labels
                yield "hermes_unpriced_tokens", usage.unpriced_tokens, labels
                yield "hermes_api_calls", usage.api_calls, labels
                for kind in _TOKEN_TYPES:
                    yield "hermes_tokens", getattr(usage, f"{kind}_tokens"), labels | {"type": kind}


def _by_model(totals: CostTotals) -> dict[str, Usage]:
    groups = sorted(
        totals.groups("model").values(), key=lambda g: (-g.cost_usd, -g.total_tokens, g.key)
    )
    parts: dict[str, list[Priced]] = defaultdict(list)
    for place, group in enumerate(groups):
        parts[encodable(group.key) if place < MOST_MODELS else OTHER_MODELS] += group.usage()
    return {model: totals.usage(usage) for model, usage in parts.items()}


def _context(core: Core) -> Iterator[_Sample]:
    with querying_conversations(core, None, waits_for=None) as query:
        chats = open_conversations(
            query, cast(ConversationLimits, core.settings.findings), time.time()
        )
    scanning = {problem.profile for problem in query.problems if problem.kind == "partial"}
    for own in (each for each in query.profiles if each.profile.name not in scanning):
        labels = {"profile": own.profile.name}
        sizes = [
            (chat.context_tokens, chat.window_tokens)
            for chat in chats
            if chat.profile == own.profile.name and chat.context_tokens
        ]
        ratios = (tokens / window for tokens, window in sizes if window)
        yield "hermes_context_max_tokens", max((t for t, _ in sizes), default=None), labels
        yield "hermes_context_max_ratio", max(ratios, default=None), labels
        yield "hermes_turns_running", len(own.running), labels


def _cron(core: Core) -> Iterator[_Sample]:
    for each in core.gather(CRON, None, whole=True).profiles:
        profile = {"profile": each.profile.name}
        yield "hermes_scheduler_up", _IS_UP.get(each.value.scheduler.state), profile
        if not each.value.jobs and any(p.source.endswith("jobs.json") for p in each.problems):
            continue
        jobs = [job for job in each.value.jobs if job.enabled]
        yield "hermes_cron_jobs", len(jobs), profile | {"state": "enabled"}
        yield "hermes_cron_jobs", sum(map(has_failed, jobs)), profile | {"state": "failing"}
        yield "hermes_cron_jobs", sum(j.overdue for j in jobs), profile | {"state": "overdue"}
        # One-off jobs are left out, since they come and go and each would leave series behind.
        recurring = {job.id: job for job in jobs if job.id and job.runs_allowed != 1}
        for job_id, job in list(recurring.items())[:MOST_JOBS]:
            labels = profile | {"cron_job_id": job_id, "cron_job": job.name}
            yield "hermes_cron_job_failed", has_failed(job) if job.last_status else None, labels
            for which, at in ("last", job.last_run_at), ("next", job.next_run_at):
                seconds = at.timestamp() if at else None
                yield f"hermes_cron_job_{which}_run_timestamp_seconds", seconds, labels


def _gateways(core: Core) -> Iterator[_Sample]:
    for gateway in (reading.gateway for reading in core.gather(GATEWAY, None).values):
        yield "hermes_gateway_up", _IS_UP.get(gateway.state), {"profile": gateway.profile}


def _processes(core: Core) -> Iterator[_Sample]:
    yield "hermes_watch_info", 1, {"version": __version__}
    by_role: dict[tuple[str, str], list[int]] = defaultdict(list)
    for process, rss_kb, _ in core.service(Sampler).running():
        by_role[process.profile or "", process.role].append(rss_kb)
    for (profile, role), sizes in by_role.items():
        yield "hermes_process_rss_bytes", sum(sizes) * 1024, {"profile": profile, "role": role}
        yield "hermes_processes", len(sizes), {"profile": profile, "role": role}


def _files(core: Core) -> Iterator[_Sample]:
    for each in core.gather(MEMORY, None).profiles:
        labels = {"profile": each.profile.name}
        for store in each.value.stores:
            if store.enabled and store.chars is not None and store.limit:
                fill = store.chars / store.limit
                yield "hermes_memory_fill_ratio", fill, labels | {"store": store.store}
        files = [found for found in map(stamp, database_files(each.profile.state_db)) if found]
        yield "hermes_database_bytes", sum(f.size for f in files) if files else None, labels


# Each part has the topic that it reads.
_PARTS = {
    _findings: None,
    _spend: "costs",
    _context: "conversations",
    _cron: "cron",
    _gateways: "system",
    _processes: None,
    _files: "memory",
}
