"""The usage of some profiles in one period, summed along any dimension."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache, cached_property
from typing import Any, Literal, TypeVar
from zoneinfo import ZoneInfo

from hermes_watch.analysis.costs.days import sum_by, summarise
from hermes_watch.analysis.costs.records import Basis, Entry, Place
from hermes_watch.analysis.tally import Usage, add_up, tally
from hermes_watch.collectors.base import Collected
from hermes_watch.collectors.costs import Spending
from hermes_watch.collectors.ledger.scan import Scan
from hermes_watch.hermes.messages import SLOT_S
from hermes_watch.hermes.usage import Counters, Pricing

Dimension = Literal[
    "day", "model", "provider", "source", "task", "profile", "project", "cron_job", "conversation"
]
UNKNOWN_KEY = "unknown"
NO_JOB_KEY = "none"

T = TypeVar("T")
Priced = tuple[Counters, Pricing]


@dataclass(slots=True)
class Group:
    key: str
    profiles: set[str] = field(default_factory=set)
    parts: dict[str, list[Priced]] = field(default_factory=lambda: defaultdict(list))
    """By the key of the split."""
    subagents: list[Priced] = field(default_factory=list)
    cost_usd: float = 0
    total_tokens: int = 0

    def usage(self) -> Iterator[Priced]:
        return (priced for part in self.parts.values() for priced in part)


@dataclass(frozen=True)
class Account:
    profiles: Sequence[Collected[Spending]]
    zone: ZoneInfo
    since: float | None = None
    until: float | None = None
    where: Mapping[Dimension, str] = field(default_factory=dict)
    project_ids: Mapping[str, Mapping[Place, str]] = field(default_factory=dict)
    """By profile. Needed only to group or filter by project."""
    allows_partial: bool = False
    """For an answer that shows `scans`. In any other, sums are unknown while there is a scan."""

    @property
    def scans(self) -> list[Scan]:
        return [p.value.scan for p in self.profiles if p.value.scan]

    @cached_property
    def tables_are_readable(self) -> bool:
        tables = [p.value.table for p in self.profiles if p.value.table]
        return any(table.rows for table in tables) or 0 < len(tables) == len(self.profiles)

    @property
    def is_known(self) -> bool:
        has_usage = any(p.value.days for p in self.profiles)
        if self.scans:
            return self.allows_partial and has_usage
        return self.tables_are_readable or has_usage

    def tally(self, usage: Iterable[Priced]) -> dict[str, Any]:
        return tally(usage, self._missing_counters)

    def total(self) -> Usage:
        """All unknown, never zero, where nothing could be read."""
        usage = ((counters, basis.pricing) for (_, basis), counters in self.by_basis.items())
        return Usage(**self.tally(usage)) if self.is_known else Usage()

    @cached_property
    def by_basis(self) -> dict[tuple[str | None, Basis], Counters]:
        """By model too."""
        found = defaultdict(list)
        for profile in self.profiles:
            for sums in self._summaries(profile, "basis", (), _sum_by_basis):
                for key, counters in sums.items():
                    found[key].append(counters)
        return {key: add_up(group) for key, group in found.items()}

    def groups(self, by: Dimension, split: Dimension | None = None) -> list[Group]:
        groups: dict[str, Group] = {}
        for profile in self.profiles:
            dimensions = (by, split) if split else (by,)
            summary = self._grouper(profile.profile.name, by, split)
            for sums in self._summaries(profile, "groups", dimensions, summary):
                for (key, part, pricing, is_subagent), counters in sums.items():
                    group = groups.get(key) or groups.setdefault(key, Group(key))
                    group.profiles.add(profile.profile.name)
                    group.parts[part].append((counters, pricing))
                    group.cost_usd += counters.cost_usd
                    group.total_tokens += counters.total_tokens
                    if is_subagent:
                        group.subagents.append((counters, pricing))
        return list(groups.values())

    def latencies_s(self) -> dict[str, Counter[float]]:
        """By model, how many logged calls took each time."""
        found: dict[str, Counter[float]] = defaultdict(Counter)
        for profile in self.profiles:
            for counts in self._summaries(profile, "latency", (), _count_latencies):
                for (model, latency_s), calls in counts.items():
                    found[model or UNKNOWN_KEY][latency_s] += calls
        return found

    @cached_property
    def _missing_counters(self) -> frozenset[str]:
        missing = [p.value.table.missing_counters for p in self.profiles if p.value.table]
        return frozenset.intersection(*missing or [frozenset()])

    def _grouper(
        self, profile: str, by: Dimension, split: Dimension | None
    ) -> Callable[[Iterable[Entry]], dict[tuple[str, str, Pricing, bool], Counters]]:
        row, part = self._key(profile, by), split and self._key(profile, split)
        return lambda entries: sum_by(
            entries,
            lambda entry: (
                row(entry),
                part(entry) if part else "",
                entry.basis.pricing,
                by == "conversation" and entry.owner.is_subagent,
            ),
        )

    def _summaries(
        self,
        profile: Collected[Spending],
        name: str,
        dimensions: tuple[Dimension, ...],
        summary: Callable[[Iterable[Entry]], T],
    ) -> Iterator[T]:
        tests = [(self._key(profile.profile.name, by), key) for by, key in self.where.items()]
        used = {*dimensions, *self.where}
        query: Hashable = (
            name,
            dimensions,
            frozenset(self.where.items()),
            "day" in used and self.zone,
            "project" in used and frozenset(self.project_ids[profile.profile.name].items()),
        )

        def of_chosen(entries: Iterable[Entry]) -> T:
            return summary(e for e in entries if all(key(e) == wanted for key, wanted in tests))

        chosen = of_chosen if tests else summary
        return summarise(profile.value.days, self.since, self.until, query, chosen)

    def _key(self, profile: str, by: Dimension) -> Callable[[Entry], str]:
        @cache
        def day_of(slot: float) -> str:
            return datetime.fromtimestamp(slot * SLOT_S, self.zone).date().isoformat()

        def job_of(entry: Entry) -> str | None:
            return entry.owner.cron_job or (None if entry.owner.source == "cron" else NO_JOB_KEY)

        keys: dict[Dimension, Callable[[Entry], str | None]] = {
            "day": lambda entry: day_of(entry.at // SLOT_S) if entry.at else None,
            "model": lambda entry: entry.model,
            "provider": lambda entry: entry.provider,
            "source": lambda entry: entry.owner.source,
            "task": lambda entry: entry.task,
            "profile": lambda _: profile,
            "project": lambda entry: self.project_ids[profile][entry.owner.place],
            "cron_job": job_of,
            "conversation": lambda entry: entry.owner.conversation_id,
        }
        key = keys[by]
        return lambda entry: key(entry) or UNKNOWN_KEY


def _sum_by_basis(entries: Iterable[Entry]) -> dict[tuple[str | None, Basis], Counters]:
    return sum_by(entries, lambda entry: (entry.model, entry.basis))


def _count_latencies(entries: Iterable[Entry]) -> Counter[tuple[str | None, float]]:
    return Counter((entry.model, latency) for entry in entries for latency in entry.latencies_s)
