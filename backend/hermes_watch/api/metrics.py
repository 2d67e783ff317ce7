"""Prometheus's view. An unknown figure has no series, and no label grows with use."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from fastapi.responses import PlainTextResponse

from hermes_watch import __version__
from hermes_watch.analysis.costs.budgets import day_and_month
from hermes_watch.analysis.tally import Usage
from hermes_watch.api.dependencies import InspectorArg
from hermes_watch.api.routing import new_router
from hermes_watch.collectors.costs.account import Account, Priced
from hermes_watch.collectors.costs.spending import COSTS
from hermes_watch.collectors.cron.jobs import CRON
from hermes_watch.collectors.memory import MEMORY
from hermes_watch.collectors.sessions.table import SESSIONS
from hermes_watch.collectors.system.gateway import GATEWAY
from hermes_watch.findings.finding import KINDS, SEVERITIES, awake
from hermes_watch.findings.inspector import Inspector
from hermes_watch.findings.rules.jobs import has_failed
from hermes_watch.hermes.database import database_files
from hermes_watch.hermes.files import stamp
from hermes_watch.live.hub import Hub
from hermes_watch.masking import mask
from hermes_watch.model import encodable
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
def get_metrics(inspector: InspectorArg) -> PlainTextResponse:
    """Spend, tokens, context, cron, RSS and findings, in Prometheus's text format."""
    from prometheus_client import generate_latest

    return PlainTextResponse(generate_latest(_Scrape(inspector)), media_type=_CONTENT_TYPE)


class _Scrape:
    def __init__(self, inspector: Inspector) -> None:
        self._inspector = inspector

    def collect(self) -> list["Metric"]:
        from prometheus_client.core import Metric

        inspector, hub = self._inspector, self._inspector.hub
        metrics = {name: Metric(name, text, "gauge") for name, text in METRICS.items()}
        parts = _findings(inspector), _spend(inspector), _context(inspector), _cron(hub), _rest(hub)
        for part in parts:
            for name, value, labels in part:
                if value is not None:
                    metrics[name].add_sample(name, {k: mask(v) for k, v in labels.items()}, value)
        return [metric for metric in metrics.values() if metric.samples]


def _findings(inspector: Inspector) -> Iterator[_Sample]:
    findings = inspector.inspect().findings
    counts = Counter((finding.kind, finding.severity) for finding in awake(findings))
    for kind in KINDS:
        for severity in SEVERITIES:
            yield "hermes_findings", counts[kind, severity], {"kind": kind, "severity": severity}
    yield "hermes_findings_snoozed", len(findings) - counts.total(), {}


def _spend(inspector: Inspector) -> Iterator[_Sample]:
    hub, budgets, now = inspector.hub, inspector.settings.budgets, time.time()
    yield "hermes_budget_usd", budgets.daily_usd, {"period": "day"}
    yield "hermes_budget_usd", budgets.monthly_usd, {"period": "month"}
    zone = hub.zone(None)
    day, month = day_and_month(now, zone)
    for each in hub.gather(COSTS, None).profiles:
        account, profile = Account([each], zone), {"profile": each.profile.name}
        for period, since in ("hour", now - HOUR_S), ("day", day.start), ("month", month.start):
            spent = replace(account, since=since).total().cost_usd
            yield "hermes_period_spend_usd", spent, profile | {"period": period}
        for model, usage in _by_model(account).items():
            labels = profile | {"model": model}
            yield "hermes_spend_usd", usage.cost_usd, labels
            yield "hermes_unpriced_tokens", usage.unpriced_tokens, labels
            yield "hermes_api_calls", usage.api_calls, labels
            for kind in _TOKEN_TYPES:
                yield "hermes_tokens", getattr(usage, f"{kind}_tokens"), labels | {"type": kind}


def _by_model(account: Account) -> dict[str, Usage]:
    groups = sorted(account.groups("model"), key=lambda g: (-g.cost_usd, -g.total_tokens, g.key))
    parts: dict[str, list[Priced]] = defaultdict(list)
    for place, group in enumerate(groups):
        parts[encodable(group.key) if place < MOST_MODELS else OTHER_MODELS] += group.usage()
    return {model: Usage(**account.tally(usage)) for model, usage in parts.items()}


def _context(inspector: Inspector) -> Iterator[_Sample]:
    with inspector.hub.library(None) as library:
        chats = inspector.chats.of(library)
    for shelf in library.shelves:
        labels = {"profile": shelf.profile.name}
        sizes = [
            (chat.context_tokens, chat.window_tokens)
            for chat in chats
            if chat.profile == shelf.profile.name and chat.context_tokens
        ]
        ratios = (tokens / window for tokens, window in sizes if window)
        yield "hermes_context_max_tokens", max((t for t, _ in sizes), default=None), labels
        yield "hermes_context_max_ratio", max(ratios, default=None), labels
        is_known = inspector.hub.cache.get(SESSIONS, shelf.profile).value is not None
        yield "hermes_turns_running", len(shelf.running) if is_known else None, labels


def _cron(hub: Hub) -> Iterator[_Sample]:
    for each in hub.gather(CRON, None).profiles:
        profile = {"profile": each.profile.name}
        yield "hermes_scheduler_up", _IS_UP.get(each.value.scheduler.state), profile
        if not each.value.jobs and any(p.source.endswith("jobs.json") for p in each.problems):
            continue
        jobs = [job for job in each.value.jobs if job.enabled]
        yield "hermes_cron_jobs", len(jobs), profile | {"state": "enabled"}
        yield "hermes_cron_jobs", sum(map(has_failed, jobs)), profile | {"state": "failing"}
        yield "hermes_cron_jobs", sum(j.overdue for j in jobs), profile | {"state": "overdue"}
        # One-offs come and go, and each would leave series behind.
        recurring = {job.id: job for job in jobs if job.id and job.runs_allowed != 1}
        for job_id, job in list(recurring.items())[:MOST_JOBS]:
            labels = profile | {"cron_job_id": job_id, "cron_job": job.name}
            yield "hermes_cron_job_failed", has_failed(job) if job.last_status else None, labels
            for which, at in ("last", job.last_run_at), ("next", job.next_run_at):
                seconds = at.timestamp() if at else None
                yield f"hermes_cron_job_{which}_run_timestamp_seconds", seconds, labels


def _rest(hub: Hub) -> Iterator[_Sample]:
    yield "hermes_watch_info", 1, {"version": __version__}
    for gateway in (reading.gateway for reading in hub.gather(GATEWAY, None).values):
        yield "hermes_gateway_up", _IS_UP.get(gateway.state), {"profile": gateway.profile}
    by_role: dict[tuple[str, str], list[int]] = defaultdict(list)
    for process, rss_kb, _ in hub.sampler.running():
        by_role[process.profile or "", process.role].append(rss_kb)
    for (profile, role), sizes in by_role.items():
        yield "hermes_process_rss_bytes", sum(sizes) * 1024, {"profile": profile, "role": role}
        yield "hermes_processes", len(sizes), {"profile": profile, "role": role}
    for each in hub.gather(MEMORY, None).profiles:
        labels = {"profile": each.profile.name}
        for store in each.value.stores:
            if store.enabled and store.chars is not None and store.limit:
                fill = store.chars / store.limit
                yield "hermes_memory_fill_ratio", fill, labels | {"store": store.store}
        files = [found for found in map(stamp, database_files(each.profile.state_db)) if found]
        yield "hermes_database_bytes", sum(f.size for f in files) if files else None, labels
