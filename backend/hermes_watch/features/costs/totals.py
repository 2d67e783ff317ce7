"""Sums of cost entries. Every figure of cost that we show or alert on is asked for here."""

import json
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, tzinfo
from functools import cached_property
from operator import itemgetter
from typing import Any, Literal, NamedTuple
from zoneinfo import ZoneInfo

from hermes_watch.core.collector import Result
from hermes_watch.core.index import IN_LIST, Tables, as_json
from hermes_watch.core.paging import Paging, Slice
from hermes_watch.features.costs.collector import Costs, Scan
from hermes_watch.features.costs.prices import USUAL_RATES, Route
from hermes_watch.features.costs.rates import RatedUsage, fitted_rates, rates_paid
from hermes_watch.features.costs.records import CacheUse, PriceSource
from hermes_watch.features.costs.tables import (
    CHAIN_DAYS,
    DAILY_SUMS,
    ENTRIES,
    OWNER,
    RANK,
    SUMMED,
    TOTALS,
    UNKNOWN_KEY,
    day_around,
)
from hermes_watch.features.projects import ProjectFinder, Workspace
from hermes_watch.features.sessions import Usage, tally
from hermes_watch.hermes.catalogues import Rates
from hermes_watch.hermes.clock import SLOT_S
from hermes_watch.hermes.sessions.usage import Counters, Pricing
from hermes_watch.units import DAY_S

Dimension = Literal[
    "day", "model", "provider", "source", "task", "profile", "project", "cron_job", "conversation",
    "hour",
]  # fmt: skip
Priced = tuple[Counters, Pricing]

_COLUMN_OF: dict[Dimension, str] = {"day": "at", "hour": "at", "project": "place"}
# No entry is later than this, and Python's dates reach beyond it.
_LATEST_S = 10**11
_ESTIMATES_TO_FIT = 24
_BY_CHAIN = {ENTRIES: "cost_entries_by_chain", CHAIN_DAYS: "cost_days_of_chain"}


class UsedChain(NamedTuple):
    owner: tuple[str, str, str]
    """This holds its source, its cron job and its place."""
    id: str
    conversation_id: str
    """This differs from `id` for a subagent."""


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
class CostTotals:
    """The usage of some profiles in one period."""

    tables: Tables
    profiles: Sequence[Result[Costs]]
    zone: ZoneInfo
    since: float | None = None
    until: float | None = None
    where: Mapping[Dimension, str] = field(default_factory=dict)
    projects: Mapping[str, ProjectFinder] = field(default_factory=dict)
    """By profile. They are needed only to group or filter by project."""
    conversations: Sequence[str] | None = None
    """If given, only these count."""
    chains: Sequence[str] | None = None
    """If given, only these count. Unlike a conversation, a chain holds no subagent."""
    owner: tuple[str, str, str] | None = None
    """If given, only this source, cron job and place count."""
    allows_partial: bool = False
    """Unless this is set, sums are unknown during a scan. Set it only to show them as partial."""

    @property
    def scans(self) -> list[Scan]:
        return [p.value.scan for p in self.profiles if p.value.scan]

    @property
    def tables_are_readable(self) -> bool:
        tables = [p.value.table for p in self.profiles if p.value.table]
        return any(table.session_count for table in tables) or 0 < len(tables) == len(self.profiles)

    @property
    def is_known(self) -> bool:
        has_usage = any(p.value.has_usage for p in self.profiles)
        if self.scans:
            return self.allows_partial and has_usage
        return self.tables_are_readable or has_usage

    @cached_property
    def missing_counters(self) -> frozenset[str]:
        missing = [p.value.table.missing_counters for p in self.profiles if p.value.table]
        return frozenset.intersection(*missing or [frozenset()])

    def tally(self, usage: Iterable[Priced]) -> dict[str, Any]:
        return tally(usage, self.missing_counters)

    def usage(self, priced: Iterable[Priced]) -> Usage:
        """Every figure is unknown, and never zero, where nothing could be read."""
        return Usage(**self.tally(priced)) if self.is_known else Usage()

    def total(self) -> Usage:
        return self.usage((counters, pricing) for (pricing,), counters in self.sums(["pricing"]))

    def during(self, since: float | None, until: float | None = None) -> "CostTotals":
        return replace(self, since=since, until=until)

    def sums(
        self, columns: Sequence[str], by_hour: bool = False
    ) -> Iterator[tuple[tuple[Any, ...], Counters]]:
        """The sum for each value of `columns`. `at` gives a time in each day, or in each hour."""
        keys = [f"CAST(at / {SLOT_S} AS INTEGER) * {SLOT_S}" if c == "at" else c for c in columns]
        source, arguments = self._source(columns, from_entries=by_hour)
        sql = f"SELECT {', '.join(keys)}, {TOTALS} {source} GROUP BY {', '.join(keys)}"
        for row in self.tables.rows(sql, *arguments):
            yield row[: len(keys)], counters_of(row[len(keys) :])

    def overridden_usd(self) -> float:
        """What Hermes estimated for the usage in its tables to which we gave another cost."""
        source, arguments = self._source(["origin", "stored", "replaced_usd"])
        where = "origin = 'recorded' AND stored = 'overridden'"
        return float(
            self.tables.value(f"SELECT total(replaced_usd) {source} WHERE {where}", *arguments)
        )

    def rated(self) -> list[RatedUsage]:
        """The sums for each kind of work and each model, with the rates that they paid."""
        return self._rated("NULL", "1")

    def rated_excess(self) -> list[RatedUsage]:
        """The same by conversation, for the sums that early compaction would have cut most."""
        excess = "total(excess_read_tokens / 10 + excess_uncached_tokens)"
        most = f"ORDER BY {excess} * (total(cost_usd) + 1e-9) / total(logged_tokens) DESC LIMIT 40"
        return self._rated("conversation", "excess_read_tokens OR excess_uncached_tokens", most)

    def costs_of(self, profile: str) -> Costs:
        return next(each.value for each in self.profiles if each.profile.name == profile)

    def proportions(self, profile: str, route: Route, source: PriceSource | None) -> Rates:
        """Returns the rates by which to divide a known cost between the kinds of token."""
        if (key := (profile, route, source)) not in self._proportions:
            rates = self.costs_of(profile).prices.rates(route, source == "genai_prices")
            if not rates and source == "hermes":
                rates = fitted_rates(self._estimates(profile, route))
            self._proportions[key] = rates if rates and rates.input else USUAL_RATES
        return self._proportions[key]

    def has_cache(self, profile: str, route: Route) -> bool:
        """Tells whether a model has a cache to miss: one that it has read, or has a price for."""
        sql = "SELECT 1 FROM cost_days_by_model WHERE profile = ? AND model IS ? AND provider = ?"
        rates = self.costs_of(profile).prices.rates(route)
        return bool(
            (rates and rates.cache_read and rates.cache_read < (rates.input or 0))
            or self.tables.value(f"{sql} AND cache_read_tokens LIMIT 1", profile, *route)
        )

    def used_chains(self) -> list[UsedChain]:
        """Those with usage, by the day of their last use and then by id, the latest first."""
        source, arguments = self._source(["at", "chain", "conversation", *OWNER])
        rows = self.tables.rows(
            f"SELECT {', '.join(OWNER)}, chain, conversation, max(at) {source} "
            "GROUP BY chain ORDER BY max(at) DESC, chain DESC",
            *arguments,
        )
        return [UsedChain(row[:3], row[3], row[4]) for row in rows]

    def spend_in_steps(self, step_s: int) -> dict[float, float]:
        """Dollars, by the start of each step that has any."""
        source, arguments = self._source(["at"], from_entries=True)
        step = f"CAST(at / {step_s} AS INTEGER) * {step_s}"
        sql = f"SELECT {step}, total(cost_usd) {source} WHERE cost_usd GROUP BY 1"
        return dict(self.tables.rows(sql, *arguments))

    def groups(self, by: Dimension, split: Dimension | None = None) -> dict[str, Group]:
        columns = [_COLUMN_OF.get(each, each) for each in (by, split or by)]
        columns += ["is_subagent"] if by == "conversation" else []
        groups: dict[str, Group] = {}
        for (profile, pricing, row, part, *is_subagent), counters in self.sums(
            ["profile", "pricing", *columns], by_hour="hour" in (by, split)
        ):
            key = self._key(profile, by, row)
            group = groups.get(key) or groups.setdefault(key, Group(key))
            part = self._key(profile, split, part) if split else ""
            group.add(profile, part, any(is_subagent), (counters, pricing))
        return groups

    def of_conversations(
        self, ids: Iterable[str], split: Dimension | None = None
    ) -> dict[str, Group]:
        return replace(self, conversations=list(ids)).groups("conversation", split)

    def costliest_conversations(self, paging: Paging) -> Slice[str]:
        """There are too many conversations to bring them all out of the index for each page."""
        # One conversation can have usage in several profiles, whose rankings would not add up.
        if self._is_all_usage and len(self.profiles) == 1:
            source, name = "FROM cost_ranking WHERE profile = ?", self.profiles[0].profile.name
            keys = paging.keys_from(self.tables, [*RANK, "conversation"], source, [name])
            total = self.tables.value(f"SELECT count(*) {source}", name)
        else:
            source, arguments = self._source(["conversation"])
            key = *RANK.values(), "conversation"
            keys = paging.keys_from(self.tables, key, f"{source} GROUP BY conversation", arguments)
            total = self.tables.value(f"SELECT count(DISTINCT conversation) {source}", *arguments)
        return replace(paging.cut(keys, tuple).map(itemgetter(2)), total=total)

    def other_than(self, groups: Iterable[Group]) -> Usage:
        """The usage that is in none of `groups`."""
        left: dict[Pricing, Counters] = defaultdict(Counters)
        left.update((pricing, counters) for (pricing,), counters in self.sums(["pricing"]))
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

    def latencies_s(self) -> dict[str, Counter[float]]:
        """By model, how many logged calls took each time."""
        if self._is_all_usage:
            sql = "SELECT model, latency_s, calls FROM cost_latencies WHERE calls AND profile "
            sql += IN_LIST
            arguments: list[object] = [as_json([each.profile.name for each in self.profiles])]
        else:
            source, arguments = self._source(["model", "latencies_s"], from_entries=True)
            sql = f"SELECT model, value, count(*) {source}, json_each(latencies_s) GROUP BY 1, 2"
        found: dict[str, Counter[float]] = defaultdict(Counter)
        for model, latency_s, calls in self.tables.rows(sql, *arguments):
            found[model or UNKNOWN_KEY][latency_s] += calls
        return found

    def first_use(self) -> float | None:
        sql = f"SELECT min(at) FROM {ENTRIES} WHERE profile = ? AND at > 0"
        firsts = (self.tables.value(sql, each.profile.name) for each in self.profiles)
        return min(filter(None, firsts), default=None)

    def projects_in_use(self, profile: str) -> dict[str, Workspace]:
        """By the value of the column `place`."""
        sql = "SELECT DISTINCT place FROM cost_days_by_owner WHERE profile = ?"
        places = [as_json((None, None)), *self.tables.column(sql, profile)]
        return {place: self._project(profile, place) for place in places}

    @property
    def _is_all_usage(self) -> bool:
        return (self.since, self.until, self.conversations) == (None, None, None) and not self.where

    @cached_property
    def _proportions(self) -> dict[object, Rates]:
        return {}

    def _estimates(self, profile: str, route: Route) -> tuple[Counters, ...]:
        """Returns Hermes's latest sums for a model. Only a whole chain's is its own figure."""
        own = "profile = ?1 AND model = ?2 AND provider = ?3 AND price_source = 'hermes'"
        latest = f"SELECT chain FROM {CHAIN_DAYS} INDEXED BY hermes_estimates WHERE {own}"
        rows = self.tables.rows(
            f"SELECT {TOTALS} FROM {CHAIN_DAYS} INDEXED BY cost_days_of_chain WHERE {own} "
            f"AND chain IN ({latest} ORDER BY at DESC LIMIT {_ESTIMATES_TO_FIT}) "
            "GROUP BY chain HAVING min(pricing = 'priced') AND total(cost_usd) > 1e-9",
            *(profile, *route),
        )
        return tuple(map(counters_of, rows))

    def _rated(self, conversation: str, condition: str, ending: str = "") -> list[RatedUsage]:
        """`conversation` is the SQL for that field."""
        labels = ["profile", *OWNER, "model", "provider", "task", "pricing"]
        needed = [*labels, "price_source", *["conversation"] * (conversation != "NULL")]
        source, arguments = self._source([*needed, *CacheUse._fields])
        cache = ", ".join(f"total({name})" for name in CacheUse._fields)
        sql = (
            f"SELECT price_source, {', '.join(labels)}, {conversation}, {TOTALS}, {cache} "
            f"{source} WHERE {condition} GROUP BY {', '.join(needed)} {ending}"
        )
        found, start, stop = [], len(labels) + 1, -len(CacheUse._fields)
        for price_source, *row in self.tables.rows(sql, *arguments):
            usage, (profile, *_, model, provider, _, _) = (
                counters_of(row[start:stop]),
                row[: start - 1],
            )
            rates = rates_paid(usage, self.proportions(profile, (model, provider), price_source))
            found.append(RatedUsage._make([*row[:start], usage, CacheUse._make(row[stop:]), rates]))
        return found

    def _project(self, profile: str, place: str) -> Workspace:
        return self.projects[profile].locate(tuple(json.loads(place)))

    def _key(self, profile: str, by: Dimension, value: Any) -> str:
        if value and by == "day":
            return datetime.fromtimestamp(value, self.zone).date().isoformat()
        if value and by == "hour":
            start = datetime.fromtimestamp(value, self.zone).replace(minute=0)
            return start.isoformat(timespec="minutes")
        return self._project(profile, value).id if by == "project" else value or UNKNOWN_KEY

    def _source(
        self, columns: Sequence[str], from_entries: bool = False
    ) -> tuple[str, list[object]]:
        """A FROM clause with the chosen usage: whole days from sums, and the rest from entries."""
        filtered = [_COLUMN_OF.get(by, by) for by in self.where]
        filtered += ["conversation"] if self.conversations is not None else []
        filtered += ["is_subagent"] if self.chains is not None else []
        filtered += OWNER if self.owner else ()
        needed = {*columns, *filtered} - {"profile", "at", "chain", *SUMMED}
        daily = next((t for t, labels in DAILY_SUMS.items() if needed <= set(labels)), ENTRIES)
        selected = ", ".join(dict.fromkeys([*columns, *Counters._fields]))
        parts, arguments = [f"SELECT {selected} FROM {daily} WHERE 0"] * (not self.profiles), []
        for each in self.profiles:
            zone, tests = each.value.summed_in, self._tests(each.profile.name)
            has_other_days = "at" in columns and str(zone) != str(self.zone)
            whole_days = ENTRIES if from_entries or has_other_days else daily
            for table, start, end in self._stretches(whole_days, zone):
                if self.chains is not None:
                    table += f" INDEXED BY {_BY_CHAIN[table]}"
                elif table == CHAIN_DAYS and "conversation" in filtered:
                    table += " INDEXED BY cost_days_of_conversation"
                where = " AND ".join(["profile = ? AND at >= ? AND at < ?", *tests])
                parts.append(f"SELECT {selected} FROM {table} WHERE {where}")
                arguments += [each.profile.name, start, end, *tests.values()]
        return f"FROM ({' UNION ALL '.join(parts)})", arguments

    def _stretches(self, whole_days: str, zone: tzinfo) -> list[tuple[str, float, float]]:
        if self.since is None and self.until is None:
            return [(whole_days, 0, math.inf)]
        # Usage that has no time is at 0, and belongs only to all time.
        since = min(max(self.since or 0, DAY_S), _LATEST_S)
        until = min(max(_LATEST_S if self.until is None else self.until, DAY_S), _LATEST_S)
        first, following = day_around(since, zone)
        start, end = since if first == since else following, day_around(until, zone)[0]
        if whole_days == ENTRIES or start >= end:
            return [(ENTRIES, since, until)]
        stretches = (ENTRIES, since, start), (whole_days, start, end), (ENTRIES, end, until)
        return [each for each in stretches if each[1] < each[2]]

    def _tests(self, profile: str) -> dict[str, object]:
        tests: dict[str, object] = {}
        for by, key in self.where.items():
            if by == "project":
                places = [p for p, own in self.projects_in_use(profile).items() if own.id == key]
                tests[f"place {IN_LIST}"] = as_json(places)
            else:
                tests[f"coalesce(model, '{UNKNOWN_KEY}') = ?" if by == "model" else f"{by} = ?"] = (
                    key
                )
        if self.conversations is not None:
            tests[f"conversation {IN_LIST}"] = as_json(self.conversations)
        if self.chains is not None:
            tests[f"chain {IN_LIST}"] = as_json(self.chains)
        if self.owner:
            tests |= {f"{column} IS ?": key for column, key in zip(OWNER, self.owner, strict=True)}
        return tests


def counters_of(row: Sequence[float]) -> Counters:
    """The index holds counts as floats."""
    return Counters._make([*map(int, row[:-1]), row[-1]])


def quantile(values: Counter[float], share: float) -> float:
    """By nearest rank."""
    rank = share * values.total()
    for value in sorted(values):
        if (rank := rank - values[value]) < 1e-9:
            break
    return value
