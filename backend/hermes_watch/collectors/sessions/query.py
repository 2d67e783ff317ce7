"""Filtering and ordering sessions."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from hermes_watch.analysis.conversations.running import Evidence, Sighting, running_evidence
from hermes_watch.collectors.logs.activity import Activity
from hermes_watch.collectors.sessions.table import SessionRef
from hermes_watch.hermes.home import Profile
from hermes_watch.hermes.sessions.row import SessionRow
from hermes_watch.hermes.sessions.table import SessionTable

SessionSort = Literal[
    "last_active_at", "started_at", "title", "source", "model", "message_count", "total_tokens",
    "cost_usd",
]  # fmt: skip


@dataclass(frozen=True)
class SessionFilter:
    """A field that is None lets everything through."""

    text: str | None = None
    source: str | None = None
    model: str | None = None
    parent_id: str | None = None
    running: bool | None = None
    archived: bool | None = None
    since: float | None = None
    until: float | None = None
    among: frozenset[tuple[str, str]] | None = None
    """Pairs of profile and session id."""

    @cached_property
    def accepts(self) -> Callable[[SessionRef], bool]:
        tests = list(self._tests())
        return lambda session: all(test(session) for test in tests)

    def _tests(self) -> Iterator[Callable[[SessionRef], bool]]:
        if self.running is not None:
            yield lambda s: (s.evidence is not None) == self.running
        if self.archived is not None:
            yield lambda s: s.row.archived == self.archived
        if self.source:
            yield lambda s: s.row.source == self.source
        if self.parent_id:
            yield lambda s: s.row.parent_id == self.parent_id
        if self.model:
            yield lambda s: self.model in (s.row.model, *(part.model for part in s.row.usage))
        if (since := self.since) is not None:
            yield lambda s: (s.row.last_active_at or 0) >= since
        if (until := self.until) is not None:
            yield lambda s: (s.row.started_at or until) < until
        if (among := self.among) is not None:
            yield lambda s: (s.profile, s.row.id) in among
        if words := (self.text or "").casefold().split():
            yield lambda s: all(word in _searchable(s.row) for word in words)


def running_sessions(
    profile: Profile, table: SessionTable, sightings: Sequence[Sighting], activity: Activity
) -> dict[str, Evidence]:
    # One gateway can serve several profiles.
    seen = [s for s in sightings if s.profile == profile.name or s.role == "gateway"]
    candidates = [i for i in (*table.open_turns, *table.leases) if i in table.rows]
    return {
        session_id: evidence
        for session_id in candidates
        if (evidence := running_evidence(table.rows[session_id], table, seen, time.time()))
        and (evidence == "lease" or not activity.turn_is_over(session_id))
    }


def sort_value(row: SessionRow, sort: SessionSort) -> float | str | None:
    match sort:
        case "total_tokens" | "cost_usd" if row.usage_is_unknown:
            return None
        case "title":
            return (row.title or row.preview or "").casefold() or None
        case "total_tokens":
            return sum(part.counters.total_tokens for part in row.own_usage)
        case "cost_usd":
            own = row.own_usage
            unknown = own and all(part.pricing == "unpriced" for part in own)
            return None if unknown else sum(part.counters.cost_usd for part in own)
    value: float | str | None = getattr(row, sort)
    return value


def _searchable(row: SessionRow) -> str:
    return "\n".join(filter(None, (row.id, row.title, row.preview, row.cwd))).casefold()
