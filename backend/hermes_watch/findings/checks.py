"""Each check gathers the evidence for some kinds of finding, and hands it to their rules."""

import shutil
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, tzinfo
from itertools import chain, islice, takewhile
from typing import TypeVar

from hermes_watch.analysis.costs.days import summarise
from hermes_watch.analysis.costs.records import Entry
from hermes_watch.analysis.memwatch.verdict import LEAKS
from hermes_watch.collectors.base import Collected, Collector
from hermes_watch.collectors.costs.account import Account
from hermes_watch.collectors.costs.outlook import check_budgets, outlook
from hermes_watch.collectors.costs.spending import COSTS
from hermes_watch.collectors.cron.jobs import CRON
from hermes_watch.collectors.logs.activity import ACTIVITY, Activity
from hermes_watch.collectors.logs.query import LogView, as_records
from hermes_watch.collectors.memory import MEMORY
from hermes_watch.collectors.memwatch.fleet import MEMWATCH
from hermes_watch.collectors.memwatch.process_tree import process_tree
from hermes_watch.collectors.projects.workspaces import DECLARED_PROJECTS
from hermes_watch.collectors.skills import SKILLS
from hermes_watch.collectors.system.gateway import GATEWAY
from hermes_watch.findings.chats import OpenChats
from hermes_watch.findings.finding import Finding
from hermes_watch.findings.rules import (
    conversations,
    files,
    jobs,
    processes,
    providers,
    services,
    spend,
)
from hermes_watch.hermes.database import database_files
from hermes_watch.hermes.files import stamp
from hermes_watch.hermes.logs.events import ApiCall
from hermes_watch.hermes.logs.index import LogFilter
from hermes_watch.hermes.logs.provider_errors import (
    FAILED_ATTEMPT,
    ProviderError,
    parse_failed_attempt,
)
from hermes_watch.hermes.logs.records import LEVELS
from hermes_watch.live.hub import Hub
from hermes_watch.problems import Problem
from hermes_watch.settings import FindingKind, Settings, Thresholds
from hermes_watch.units import DAY_S

_MOST_ERRORS_READ = 500
_FAILED_ATTEMPTS = LogFilter(LEVELS["WARNING"], (FAILED_ATTEMPT,))

T = TypeVar("T")
OpenLogs = Callable[
    [Hub, None, LogFilter], AbstractContextManager[tuple[list[LogView], list[Problem]]]
]


@dataclass
class Survey:
    """One run of a check."""

    hub: Hub
    settings: Settings
    open_logs: OpenLogs
    chats: OpenChats
    earlier_sizes: Callable[[str, int], list[tuple[float, int]]]
    """Takes a profile and the size of its database now."""
    now: datetime = field(default_factory=lambda: datetime.now(UTC))
    problems: list[Problem] = field(default_factory=list)

    @property
    def limits(self) -> Thresholds:
        return self.settings.findings

    def gather(self, collector: Collector[T]) -> list[Collected[T]]:
        found = self.hub.gather(collector, None)
        self.problems += found.problems
        return found.profiles


@dataclass(frozen=True)
class Check:
    run: Callable[[Survey], Iterable[Finding]]
    kinds: tuple[FindingKind, ...]
    topics: tuple[str, ...]
    """A change in one of these may change its findings."""
    rest_s: float = 0.1
    """The least pause between two runs that nobody asked for."""
    scans: bool = False
    """Its first run waits for the first scan of the databases or the traces."""


def _cron(survey: Survey) -> Iterator[Finding]:
    gateways = {each.profile: each.value.gateway for each in survey.gather(GATEWAY)}
    for each in survey.gather(CRON):
        if not (gateway := gateways.get(each.profile)):
            continue
        outage = list(services.scheduler_down(each.value.scheduler, each.value.jobs, gateway))
        yield from outage or services.gateway_down(gateway, survey.limits, survey.now)
        yield from services.platform_failed(gateway)
        for job in each.value.jobs:
            yield from jobs.cron_never_fires(job)
            yield from jobs.cron_failing(job)
            yield from jobs.cron_undelivered(job)
            if not outage:
                yield from jobs.cron_overdue(job, survey.limits, survey.now)


def _conversations(survey: Survey) -> Iterator[Finding]:
    limits, now = survey.limits, survey.now.timestamp()
    with survey.hub.library(None) as library:
        for chat in survey.chats.of(library):
            yield from conversations.tool_loop(chat, limits, now)
            about_its_size = chain(
                conversations.compaction_loop(chat, limits, now),
                conversations.context_high(chat, limits),
                conversations.never_compacted(chat, limits),
            )
            yield from islice(about_its_size, 1)
        survey.problems += library.problems


def _providers(survey: Survey) -> Iterator[Finding]:
    start = survey.now.timestamp() - survey.limits.provider_minutes * 60
    errors: dict[tuple[str, tzinfo, str], list[ProviderError]] = defaultdict(list)
    with survey.open_logs(survey.hub, None, _FAILED_ATTEMPTS) as (views, problems):
        survey.problems += problems
        for view in views:
            recent = takewhile(lambda found: found.seconds >= start, view.newest_first())
            for record in reversed(as_records(list(islice(recent, _MOST_ERRORS_READ)))):
                if error := record.at and parse_failed_attempt(
                    record.message, record.at.timestamp()
                ):
                    errors[view.profile, view.zone, error.provider].append(error)
    for (profile, zone, provider), own in errors.items():
        [activity] = survey.hub.gather(ACTIVITY, profile).values
        answered_at = _last_answer(activity, provider, zone)
        yield from providers.provider_errors(profile, own, answered_at, survey.limits)


def _last_answer(activity: Activity, provider: str, zone: tzinfo) -> float | None:
    def last_of(events: Iterable[object]) -> Iterator[datetime]:
        calls = (e for e in events if isinstance(e, ApiCall) and e.provider == provider)
        return (call.wall_time for call in islice(calls, 1))

    times = [at for events in list(activity.events.values()) for at in last_of(reversed(events))]
    return max(times).replace(tzinfo=zone).timestamp() if times else None


def _spend(survey: Survey) -> Iterator[Finding]:
    now, budgets = survey.now.timestamp(), survey.settings.budgets
    ledgers, has_budget = survey.gather(COSTS), bool(budgets.daily_usd or budgets.monthly_usd)
    # Whole days, since each remembers its sums.
    today = now - now % DAY_S
    unpriced: Counter[str] = Counter()
    for each in ledgers:
        days, steps = each.value.days, {}
        for part in summarise(days, today - spend.HISTORY_DAYS * DAY_S, None, "steps", _by_step):
            steps.update(part)
        yield from spend.spend_spike(each.profile.name, steps, survey.limits, now)
        week = today - (spend.UNPRICED_DAYS - 1) * DAY_S
        for tokens in summarise(days, week, None, "unpriced", _unpriced_by_model):
            unpriced.update(tokens)
    for model, total in unpriced.items():
        yield from spend.unpriced_usage(model, total, has_budget, survey.limits)
    if has_budget:
        for budget in check_budgets(budgets, outlook(Account(ledgers, survey.hub.zone(None)), now)):
            yield from spend.over_budget(budget)


def _by_step(entries: Iterable[Entry]) -> dict[float, float]:
    steps: dict[float, float] = defaultdict(float)
    for entry in entries:
        if entry.at:
            steps[entry.at - entry.at % spend.STEP_S] += entry.counters.cost_usd
    return steps


def _unpriced_by_model(entries: Iterable[Entry]) -> Counter[str]:
    tokens: Counter[str] = Counter()
    for entry in entries:
        if entry.model and entry.basis.pricing == "unpriced":
            tokens[entry.model] += entry.counters.total_tokens
    return tokens


def _processes(survey: Survey) -> Iterator[Finding]:
    [fleet], now = survey.gather(MEMWATCH), survey.now.timestamp()
    survey.problems += survey.hub.sampler.problems()
    for trace in fleet.value.traces:
        if trace.judgement.verdict in LEAKS and trace.file.is_live(now):
            yield from processes.memory_leak(trace.summary(now), survey.limits)
    tree = process_tree(survey.hub.sampler.running(), ())
    for profile in {process.profile for process in tree if process.profile}:
        own = [process for process in tree if process.profile == profile]
        yield from processes.orphan_processes(profile, own, survey.limits, survey.now)


def _memory(survey: Survey) -> Iterator[Finding]:
    for each in survey.gather(MEMORY):
        for store in each.value.stores:
            yield from files.memory_full(store, survey.limits)


def _skills(survey: Survey) -> Iterator[Finding]:
    for each in survey.gather(SKILLS):
        for skill in each.value:
            yield from files.skill_broken(skill)


def _databases(survey: Survey) -> Iterator[Finding]:
    # No rule needs projects.db, but it can be damaged too.
    survey.gather(DECLARED_PROJECTS)
    for profile in survey.hub.home.profiles():
        main, wal, _ = map(stamp, database_files(profile.state_db))
        if main is None:
            continue
        free_bytes = None
        with suppress(OSError):
            free_bytes = shutil.disk_usage(profile.state_db).free
        earlier = survey.earlier_sizes(profile.name, main.size)
        size = files.DatabaseSize(
            profile.name, main.size, wal.size if wal else 0, free_bytes, earlier
        )
        yield from files.database_growth(size, survey.limits)


CHECKS = (
    Check(
        _cron,
        (
            "gateway_down", "scheduler_down", "cron_failing", "cron_undelivered", "cron_overdue",
            "cron_never_fires",
        ),
        ("cron", "system"),
    ),
    Check(_memory, ("memory_full",), ("memory",)),
    Check(_skills, ("skill_broken",), ("skills",)),
    Check(
        _conversations,
        ("tool_loop", "compaction_loop", "context_high", "never_compacted"),
        ("conversations",),
        rest_s=2,
        scans=True,
    ),
    Check(_spend, ("spend_spike", "over_budget", "unpriced_usage"), ("costs",), 5, scans=True),
    Check(_providers, ("provider_errors",), ("logs",), 2, scans=True),
    Check(_processes, ("memory_leak", "orphan_processes"), ("memwatch",), 10, scans=True),
    Check(_databases, ("database_growth",), ("projects",), rest_s=10),
)  # fmt: skip
