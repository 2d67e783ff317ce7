"""What Hermes recorded of tokens and cost, dated, and summed along one dimension."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from typing import Any, Literal
from zoneinfo import ZoneInfo

from hermes_watch.analysis.dating import DatedUsage, date_usage
from hermes_watch.analysis.tally import Usage, tally
from hermes_watch.collectors.base import Collected, Collector, Reading, Scope
from hermes_watch.collectors.sessions import SESSIONS
from hermes_watch.collectors.sources import Source
from hermes_watch.hermes.messages import SLOT_S
from hermes_watch.hermes.session_row import SessionRow
from hermes_watch.hermes.sessions import SessionTable

Dimension = Literal["day", "model", "provider", "source", "task", "profile"]
UNKNOWN_KEY = "unknown"

_Entry = tuple[str, DatedUsage]


class CostPart(Usage):
    key: str


class CostRow(CostPart):
    parts: list[CostPart] | None
    """The row divided by `split`, when that is given."""


@dataclass(frozen=True)
class Spending:
    table: SessionTable | None
    by_session: dict[str, tuple[SessionRow, list[DatedUsage]]]

    def usage(self) -> Iterator[DatedUsage]:
        for _, dated in self.by_session.values():
            yield from dated
        for part in self.table.orphaned_usage if self.table else ():
            yield DatedUsage(part.last_seen, part.counters, part, source=None)


class Account:
    """The usage of some profiles in one period."""

    def __init__(
        self,
        profiles: Sequence[Collected[Spending]],
        zone: ZoneInfo,
        since: float | None,
        until: float | None,
    ) -> None:
        tables = [p.value.table for p in profiles if p.value.table]
        self._zone = zone
        self._readable = any(t.rows for t in tables) or 0 < len(tables) == len(profiles)
        self._missing = frozenset.intersection(
            *[t.missing_counters for t in tables] or [frozenset()]
        )
        entries = [(p.profile.name, usage) for p in profiles for usage in p.value.usage()]
        if since is not None:
            entries = [e for e in entries if (e[1].at or 0) >= since]
        if until is not None:
            entries = [e for e in entries if (e[1].at or until) < until]
        self._entries = entries

    def total(self) -> Usage:
        """All unknown, never zero, where no database could be read."""
        return Usage(**self._tally(self._entries)) if self._readable else Usage()

    def rows(self, by: Dimension, split: Dimension | None) -> list[CostRow]:
        def parts(entries: list[_Entry], split: Dimension) -> list[CostPart]:
            groups = sorted(self._group(entries, split).items())
            return [CostPart(key=key, **self._tally(group)) for key, group in groups]

        return [
            CostRow(key=key, parts=split and parts(group, split), **self._tally(group))
            for key, group in self._group(self._entries, by).items()
        ]

    def _tally(self, entries: list[_Entry]) -> dict[str, Any]:
        return tally(((usage.counters, usage.part.pricing) for _, usage in entries), self._missing)

    def _group(self, entries: list[_Entry], by: Dimension) -> dict[str, list[_Entry]]:
        @cache
        def day_of(slot: float) -> str:
            return datetime.fromtimestamp(slot * SLOT_S, self._zone).date().isoformat()

        keys: dict[Dimension, Callable[[str, DatedUsage], str | None]] = {
            "day": lambda _, usage: day_of(usage.at // SLOT_S) if usage.at else None,
            "model": lambda _, usage: usage.part.model,
            "provider": lambda _, usage: usage.part.provider,
            "source": lambda _, usage: usage.source,
            "task": lambda _, usage: usage.part.task,
            "profile": lambda profile, _: profile,
        }
        groups = defaultdict(list)
        for entry in entries:
            groups[keys[by](*entry) or UNKNOWN_KEY].append(entry)
        return groups


def _sources(scope: Scope) -> list[Source]:
    return [*SESSIONS.sources(scope), Source(scope.profile.config_file)]


def _read(reading: Reading[Spending]) -> Spending:
    table = reading.use(SESSIONS)
    known = reading.previous.by_session if reading.previous else {}
    by_session = {}
    for row in table.rows.values() if table else ():
        kept = known.get(row.id)
        by_session[row.id] = kept if kept and kept[0] is row else (row, list(date_usage(row)))
    # The time zone is set there, so a broken file is this topic's problem too.
    reading.config()
    return Spending(table, by_session)


COSTS = Collector("costs", _sources, _read, max_age_s=SESSIONS.max_age_s)
