"""What we have seen of a profile's usage: its logged calls, and notes on its sessions."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter
from typing import Any, NamedTuple

import msgspec

from hermes_watch.core.facts import FactTable
from hermes_watch.core.identity import ranked_names
from hermes_watch.core.index import IN_LIST, Tables, as_json, placeholders
from hermes_watch.features.costs.copies import Holder, calls_of
from hermes_watch.features.costs.records import MINUTE_S, KeptSession, LoggedCall, UsagePoint
from hermes_watch.features.sessions import SESSION_CHANGES
from hermes_watch.hermes.logs.owners import REPORTED_WITHIN_S, once_each
from hermes_watch.hermes.values import as_id

CALL_COLUMNS = ", ".join(LoggedCall._fields)
FACT_TABLES = f"""
CREATE TABLE ledger_calls (
    profile, is_saved, {CALL_COLUMNS}, PRIMARY KEY (profile, session_id, digest)
) WITHOUT ROWID;
CREATE INDEX unsaved_ledger_calls ON ledger_calls (profile) WHERE NOT is_saved;
CREATE TABLE ledger_notes (
    profile, is_saved, session_id, is_mark, key, note, UNIQUE (profile, session_id, is_mark, key)
);
CREATE INDEX unsaved_ledger_notes ON ledger_notes (profile) WHERE NOT is_saved;
"""
# The feed of changes that names each session whose entries must be worked out again.
USAGE_CHANGES = "usage"


class Note(msgspec.Struct, omit_defaults=True):
    """The JSON that the store holds for a session or for a mark."""

    session: KeptSession | None = None
    mark: UsagePoint | None = None


NOTES = msgspec.json.Decoder(Note)


class Reports(NamedTuple):
    """This counts the lines in which the log and the plugin report some sessions' calls."""

    total: int
    last_wall_s: float
    settled: int | None
    """This many came up to some time. It is None if a later one may report the same call."""


@dataclass(frozen=True)
class UsageFacts:
    tables: Tables
    profile: str

    def touch(self, session_ids: Iterable[str]) -> None:
        """What one profile counts of a session depends on what the others hold of it."""
        self.tables.note_changes(USAGE_CHANGES, self.profile, ids := [*session_ids])
        for profile, session_id in self._held_elsewhere(ids):
            self.tables.note_changes(USAGE_CHANGES, profile, [session_id])

    def elsewhere(self, session: KeptSession) -> list[tuple["UsageFacts", KeptSession]]:
        """Returns the same session as each other profile has it, the oldest profile first."""
        others = (UsageFacts(self.tables, name) for name, _ in self._held_elsewhere([session.id]))
        return [
            (facts, each)
            for facts in others
            for each in facts.sessions(session.id)
            if each.started_at == session.started_at or not (each.started_at and session.started_at)
        ]

    def times_of_use(self, session: KeptSession) -> set[float]:
        """Returns each `used_at` that we know this profile's session to have had."""
        marks = (note.mark.at for note in self._notes(session.id, True) if note.mark)
        parts = (part.last_seen or 0 for part in session.parts.values())
        return {session.used_at, session.newest_use_at, *marks, *parts}

    def sessions(self, session_id: str) -> list[KeptSession]:
        """One for each start, since an id can be used again after a deletion."""
        return [note.session for note in self._notes(session_id, False) if note.session]

    def session(self, session_id: str, started_at: float | None) -> KeptSession | None:
        return next((s for s in self.sessions(session_id) if s.started_at == started_at), None)

    def knows(self, session_id: str) -> bool:
        sql = "SELECT 1 FROM ledger_notes WHERE profile = ? AND session_id = ? LIMIT 1"
        return bool(self.tables.value(sql, self.profile, session_id))

    def keep(self, session: KeptSession, is_saved: bool = False) -> None:
        self._write(Note(session=session), is_saved, session.id, session.started_at)

    def marks(self, session: KeptSession, part: str) -> list[UsagePoint]:
        marks = (note.mark for note in self._notes(session.id, True) if note.mark)
        own = (m for m in marks if (m.started_at, m.part) == (session.started_at, part))
        return sorted(own, key=lambda mark: (mark.at, mark.counters))

    def add_mark(self, mark: UsagePoint, is_saved: bool = False) -> None:
        """The highest mark of a minute stands for the others."""
        key = mark.session_id, mark.started_at, mark.part, int(mark.at // MINUTE_S), mark.watched
        known = self.tables.value(
            "SELECT note FROM ledger_notes "
            "WHERE profile = ? AND session_id = ? AND is_mark = 1 AND key = ?",
            *(self.profile, mark.session_id, json.dumps(key)),
        )
        earlier = NOTES.decode(known).mark if known else None
        if earlier is None or earlier.counters < mark.counters:
            self._write(Note(mark=mark), is_saved, *key)

    def add_calls(self, calls: Sequence[LoggedCall], is_saved: bool = False) -> None:
        """A call that is known already stays as it is."""
        sql = (
            f"INSERT OR IGNORE INTO ledger_calls VALUES (?, ?, {placeholders(LoggedCall._fields)})"
        )
        if self.tables.run_for_each(sql, [(self.profile, is_saved, *call) for call in calls]):
            self.touch(dict.fromkeys(call.session_id for call in calls))

    def calls(self, session_id: str, since_wall_s: float = 0) -> Sequence[LoggedCall]:
        """Returns, by time, the calls that count in this profile."""
        if not (others := [name for name, _ in self._held_elsewhere([session_id])]):
            return self._held_calls(session_id, since_wall_s)
        names = [name for name in self._ranked if name in (self.profile, *others)]
        holders = [
            Holder(facts.profile, facts.sessions(session_id), facts._held_calls(session_id))
            for facts in (UsageFacts(self.tables, name) for name in names)
        ]
        own = [call for call in calls_of(self.profile, holders) if call.wall_s >= since_wall_s]
        return once_each(own, attrgetter("model"), _with_writes)

    def calls_of_chain(self, ids: Iterable[str], since_wall_s: float = 0) -> list[LoggedCall]:
        calls = (call for each in ids for call in self.calls(each, since_wall_s))
        return sorted(calls, key=attrgetter("wall_s"))

    def reports(self, session_ids: Sequence[str], until_wall_s: float) -> Reports | None:
        """Returns None where the calls that count here also depend on another profile's."""
        if self._held_elsewhere(session_ids):
            return None
        [(total, last_wall_s, earlier, next_wall_s, has_plugin)] = self.tables.rows(
            "SELECT count(*), max(wall_s), count(*) FILTER (WHERE wall_s <= ?1), "
            "min(wall_s) FILTER (WHERE wall_s > ?1), max(from_plugin) "
            f"FROM ledger_calls WHERE profile = ?2 AND session_id {IN_LIST}",
            *(until_wall_s, self.profile, as_json(session_ids)),
        )
        may_pair = has_plugin and next_wall_s and next_wall_s - until_wall_s < REPORTED_WITHIN_S
        return Reports(total, last_wall_s or 0, None if may_pair else earlier)

    @cached_property
    def _ranked(self) -> list[str]:
        return ranked_names(self.tables)

    def _held_elsewhere(self, session_ids: Sequence[str]) -> list[tuple[str, str]]:
        """Returns each pair of another profile and one of these sessions that it has facts of."""
        if not (others := [name for name in self._ranked if name != self.profile]):
            return []
        held = "EXISTS (SELECT 1 FROM {} WHERE profile = p.value AND session_id = s.value)"
        return self.tables.rows(
            "SELECT p.value, s.value FROM json_each(?) p CROSS JOIN json_each(?) s "
            f"WHERE {held.format('ledger_notes')} OR {held.format('ledger_calls')}",
            *(as_json(others), as_json(session_ids)),
        )

    def _held_calls(self, session_id: str, since_wall_s: float = 0) -> Sequence[LoggedCall]:
        """A call that both the log and the plugin report is there once."""
        sql = f"SELECT {CALL_COLUMNS} FROM ledger_calls WHERE profile = ? AND session_id = ?"
        rows = self.tables.rows(
            f"{sql} AND wall_s >= ? ORDER BY wall_s", self.profile, session_id, since_wall_s
        )
        return once_each(list(map(LoggedCall._make, rows)), attrgetter("model"), _with_writes)

    def _notes(self, session_id: str, is_mark: bool) -> list[Note]:
        sql = "SELECT note FROM ledger_notes WHERE profile = ? AND session_id = ? AND is_mark = ?"
        return list(map(NOTES.decode, self.tables.column(sql, self.profile, session_id, is_mark)))

    def _write(self, note: Note, is_saved: bool, session_id: str, *rest_of_key: object) -> None:
        self.tables.run(
            "REPLACE INTO ledger_notes VALUES (?, ?, ?, ?, ?, ?)",
            *(self.profile, is_saved, session_id, note.mark is not None),
            *(json.dumps([session_id, *rest_of_key]), as_json(note)),
        )
        self.touch([session_id])


def _with_writes(logged: LoggedCall, plugins: LoggedCall) -> LoggedCall:
    """Hermes 0.19 tells the plugin what was written to the cache, and leaves it out of the log."""
    is_known = logged.cache_write_tokens is not None
    return logged if is_known else logged._replace(cache_write_tokens=plugins.cache_write_tokens)


def _take_calls(tables: Tables, profile: str, rows: Sequence[Any]) -> bool:
    calls = (
        call._replace(session_id=as_id(call.session_id)) for call in map(LoggedCall._make, rows)
    )
    UsageFacts(tables, profile).add_calls(list(calls), is_saved=True)
    return True


def _take_notes(tables: Tables, profile: str, rows: Sequence[Any]) -> bool:
    facts, is_sound = UsageFacts(tables, profile), True
    for _, text in rows:
        try:
            note = NOTES.decode(str(text).replace("\\u0000", "\\ufffd"))
        except msgspec.DecodeError:
            is_sound = False
            continue
        if note.mark:
            facts.add_mark(note.mark, is_saved=True)
        if session := note.session:
            ours = facts.session(session.id, session.started_at)
            if ours is None or _supersedes(session, ours):
                facts.keep(session, is_saved=True)
                if ours:
                    # Hermes's own row, if it still has one, has the last word.
                    tables.note_changes(SESSION_CHANGES, profile, [session.id])
    return is_sound


def _supersedes(stored: KeptSession, ours: KeptSession) -> bool:
    """What was spent only grows, but for a note that turns out to be of a copy."""
    theirs, own = ((each.is_copy, each.total_tokens) for each in (stored, ours))
    return theirs > own or (theirs == own and stored.recorded is not None and stored != ours)


USAGE_FACTS = [
    FactTable("ledger_calls", LoggedCall._fields, ["session_id", "digest"], "IGNORE", _take_calls),
    FactTable("ledger_notes", ["key", "note"], ["rowid", "key", "note"], "REPLACE", _take_notes),
]
