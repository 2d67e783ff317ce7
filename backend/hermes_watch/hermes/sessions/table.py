"""The sessions of one state.db, as they stood at one read."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Literal

from hermes_watch.hermes.change_log import ChangeLog
from hermes_watch.hermes.messages.overview import OpenTurn
from hermes_watch.hermes.patched import Patched
from hermes_watch.hermes.sessions.row import SessionRow
from hermes_watch.hermes.sessions.usage import UsagePart

NEWEST_KNOWN_SCHEMA = 33
# A transcript silent for longer than this is not examined for a turn in progress.
OPEN_TURN_HORIZON_S = 15 * 60

Era = Literal["0.13", "0.19", "later"]
"""Whose rules a database was written under. 0.16 has those of 0.13."""


@dataclass(frozen=True, slots=True)
class TurnLease:
    """Hermes after 0.19 holds one of these for the length of a turn."""

    pid: int | None
    expires_at: float


@dataclass(frozen=True)
class Position:
    """How far the database had got when a read began."""

    layout: object
    """Differs once the file is replaced, altered or vacuumed."""
    last_session_rowid: int
    last_message_id: int
    sessions: int
    explained: object = None
    """The files' stamps, where the sessions in use accounted for them."""


@dataclass(frozen=True)
class SessionTable:
    rows: Patched[SessionRow] = field(default_factory=Patched)
    recent: frozenset[str] = frozenset()
    """Those active within the horizon of an open turn, or leased for one."""
    open_turns: dict[str, OpenTurn] = field(default_factory=dict)
    leases: dict[str, TurnLease] = field(default_factory=dict)
    orphaned_usage: tuple[UsagePart, ...] = ()
    """Auxiliary calls whose session row is gone."""
    sources: Counter[str] = field(default_factory=Counter)
    models: Counter[str] = field(default_factory=Counter)
    missing_counters: frozenset[str] = frozenset()
    schema_version: int | None = None
    messages_damaged: bool = False
    era: Era = "0.19"
    position: Position | None = field(default=None, compare=False)
    changes: ChangeLog = field(default_factory=ChangeLog, compare=False)
    revision: int = field(default=0, compare=False)

    def changed_since(self, earlier: "SessionTable") -> set[str]:
        """At least every session that was added, changed or removed."""
        if earlier.changes is not self.changes:
            return self.rows.keys() | earlier.rows.keys()
        return self.changes.since(min(earlier.revision, self.revision))

    def updated(self, fresh: Collection[SessionRow], gone: Collection[str]) -> "SessionTable":
        if not (fresh or gone):
            return self
        ids = [*(row.id for row in fresh), *gone]
        stale = [self.rows[each] for each in ids if each in self.rows]
        changes = self.changes if self.rows else ChangeLog()
        return replace(
            self,
            rows=self.rows.edited({row.id: row for row in fresh}, gone),
            sources=self.sources + Counter(_sources(fresh)) - Counter(_sources(stale)),
            models=self.models + Counter(_models(fresh)) - Counter(_models(stale)),
            changes=changes,
            revision=changes.note(ids if self.rows else ()),
        )


def _sources(rows: Iterable[SessionRow]) -> Iterator[str]:
    return (row.source for row in rows if row.source)


def _models(rows: Iterable[SessionRow]) -> Iterator[str]:
    for row in rows:
        yield from filter(None, [row.model, *(part.model for part in row.usage)])
