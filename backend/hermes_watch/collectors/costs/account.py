"""The usage of some profiles in one period, summed along any dimension."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property, lru_cache
from typing import Any, Literal, TypeVar, cast
from zoneinfo import ZoneInfo

from hermes_watch.analysis.costs.days import sheets_in, sum_by, summarise
from hermes_watch.analysis.costs.records import Basis, Entry, Place
from hermes_watch.analysis.costs.standings import UNKNOWN_KEY, Standing, Standings, key_of
from hermes_watch.analysis.tally import Usage, add_up, tally
from hermes_watch.collectors.base import Collected
from hermes_watch.collectors.costs.scan import Scan
from hermes_watch.collectors.costs.spending import Spending
from hermes_watch.hermes.clock import SLOT_S
from hermes_watch.hermes.sessions.usage import Counters, Pricing

Dimension = Literal[
    "day", "model", "provider", "source", "task", "profile", "project", "cron_job", "conversation"
]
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

    def add(self, profile: str, part: str, is_subagent: bool, priced: Priced) -> None:
        self.profiles.add(profile)
        self.parts[part].append(priced)
        self.cost_usd += priced[0].cost_usd
        self.total_tokens += priced[0].total_tokens
        if is_subagent:
            self.subagents.append(priced)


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
        return tally(usage, self.missing_counters)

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
                    group.add(profile.profile.name, part, is_subagent, (counters, pricing))
        return list(groups.values())

    def other_than(self, groups: Iterable[Group]) -> Usage:
        """The usage that is in none of `groups`."""
        left: dict[Pricing, Counters] = defaultdict(Counters)
        for (_, basis), counters in self.by_basis.items():
            left[basis.pricing] = left[basis.pricing].plus(counters)
        for group in groups:
            for counters, pricing in group.usage():
                left[pricing] = left[pricing].minus(counters)
        # Subtracting floats leaves dust, which would pass for a cost that is known.
        return Usage(
            **self.tally(
                (counters._replace(cost_usd=max(0.0, round(counters.cost_usd, 10))), pricing)
                for pricing, counters in left.items()
            )
        )

    @contextmanager
    def standings(self) -> Iterator[Standings]:
        """The conversations by cost. There are too many of them to add up for each request."""
        if not self.profiles:
            yield Standings()
            return
        sheets = {
            sheet: (each.profile.name, window)
            for each in self.profiles
            for sheet, window in sheets_in(each.value.days, self.since, self.until)
        }
        query = self.since, self.until, *(self._query(p.profile.name, ()) for p in self.profiles)
        with self.profiles[0].value.ledger.standings(query) as standings:
            standings.update(sheets, self._chosen)
            yield standings

    def conversation(self, standing: Standing, split: Dimension | None = None) -> Group:
        if standing.summed and not split:
            return cast(Group, standing.summed)
        group = Group(standing.key)
        for profile, entries in standing.entries():
            own = (e for e in self._chosen(profile, entries) if key_of(e) == standing.key)
            sums = self._grouper(profile, "conversation", split)(own)
            for (_, part, pricing, is_subagent), counters in sums.items():
                group.add(profile, part, is_subagent, (counters, pricing))
        if not split:
            standing.summed = group
        return group

    def latencies_s(self) -> dict[str, Counter[float]]:
        """By model, how many logged calls took each time."""
        found: dict[str, Counter[float]] = defaultdict(Counter)
        for profile in self.profiles:
            for counts in self._summaries(profile, "latency", (), _count_latencies):
                for (model, latency_s), calls in counts.items():
                    found[model or UNKNOWN_KEY][latency_s] += calls
        return found

    @cached_property
    def missing_counters(self) -> frozenset[str]:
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
        def of_chosen(entries: Iterable[Entry]) -> T:
            return summary(self._chosen(profile.profile.name, entries))

        query = name, self._query(profile.profile.name, dimensions)
        return summarise(profile.value.days, self.since, self.until, query, of_chosen)

    def _query(self, profile: str, dimensions: tuple[Dimension, ...]) -> Hashable:
        """All that sums along `dimensions` depend on, besides the entries."""
        used = {*dimensions, *self.where}
        return (
            profile,
            dimensions,
            frozenset(self.where.items()),
            "day" in used and self.zone,
            "project" in used and frozenset(self.project_ids[profile].items()),
        )

    def _chosen(self, profile: str, entries: Iterable[Entry]) -> Iterable[Entry]:
        if not self.where:
            return entries
        tests = [(self._key(profile, by), key) for by, key in self.where.items()]
        return (e for e in entries if all(key(e) == wanted for key, wanted in tests))

    def _key(self, profile: str, by: Dimension) -> Callable[[Entry], str]:
        def job_of(entry: Entry) -> str | None:
            return entry.owner.cron_job or (None if entry.owner.source == "cron" else NO_JOB_KEY)

        keys: dict[Dimension, Callable[[Entry], str | None]] = {
            "day": lambda entry: _day_of(entry.at // SLOT_S, self.zone) if entry.at else None,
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


@lru_cache(maxsize=256)
def _day_of(slot: float, zone: ZoneInfo) -> str:
    return datetime.fromtimestamp(slot * SLOT_S, zone).date().isoformat()


def _sum_by_basis(entries: Iterable[Entry]) -> dict[tuple[str | None, Basis], Counters]:
    return sum_by(entries, lambda entry: (entry.model, entry.basis))


def _count_latencies(entries: Iterable[Entry]) -> Counter[tuple[str | None, float]]:
    return Counter((entry.model, latency) for entry in entries for latency in entry.latencies_s)
