"""Copies usage facts between the index and the store. Any copy can be repeated safely."""

import os
import secrets
import sqlite3
import threading
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import NamedTuple

import msgspec

from hermes_watch.core.core import Core
from hermes_watch.core.index import Index, placeholders
from hermes_watch.core.store import Store
from hermes_watch.errors import SourceError
from hermes_watch.features.costs.facts import CALL_COLUMNS, NOTES, UsageFacts
from hermes_watch.features.costs.records import LoggedCall
from hermes_watch.features.sessions import SESSION_CHANGES
from hermes_watch.hermes.files import Stamp, stamp
from hermes_watch.hermes.home import Profile
from hermes_watch.hermes.values import as_id

_ROWS_PER_LOAD, _ROWS_PER_SAVE = 500, 5000


class _Copied(NamedTuple):
    """How much of the store is in the index."""

    ledger: int
    """A ledger's id is random, so a store that was deleted and made again has another."""
    call: int = 0
    note: int = 0
    has_damaged_notes: bool = False


class FactStore:
    """One profile's facts in the store. They go by its path, so two homes stay apart."""

    def __init__(self, store: Store, profile: Profile) -> None:
        self.load_failure: SourceError | None = None
        self.save_failure: SourceError | None = None
        self._store, self._profile = store, profile
        self._lock = threading.Lock()
        self._loaded: tuple[Index, Stamp | None] | None = None

    def load(self, index: Index, has_time: Callable[[], bool]) -> bool:
        """Takes in what an earlier run or another instance has saved. False if more is left."""
        current, is_first = (index, stamp(self._store.path)), not self._loaded
        # A request does not wait for a save. What it would load can wait for the next one.
        if current == self._loaded or not self._lock.acquire(blocking=is_first):
            return True
        try:
            while self._load_some(index):
                if not has_time():
                    return False
            self._loaded, self.load_failure = current, None
        except SourceError as error:
            self.load_failure = error
        finally:
            self._lock.release()
        return True

    def save(self, index: Index) -> bool:
        """Saves some of what is unsaved, and tells whether there was any."""
        with self._lock:
            try:
                was_any, self.save_failure = self._save_some(index), None
            except SourceError as error:
                was_any, self.save_failure = False, error
        return was_any

    def has_damaged_notes(self, index: Index) -> bool:
        return bool((copied := self._copied(index)) and copied.has_damaged_notes)

    def _copied(self, index: Index) -> _Copied | None:
        with index.reading() as tables:
            return tables.state(self._profile.name, "stored facts", _Copied)

    def _load_some(self, index: Index) -> bool:
        before = self._copied(index)
        with self._store.transaction() as connection:
            end = self._end(connection)
            is_same_store = before is not None and _is_within(before, end)
            copied = before if before and is_same_store else _Copied(end.ledger)
            limit = f"AND +ledger = {end.ledger} ORDER BY id LIMIT {_ROWS_PER_LOAD}"
            notes = connection.execute(
                f"SELECT id, note FROM ledger_notes WHERE id > ? {limit}", [copied.note]
            ).fetchall()
            calls = connection.execute(
                f"SELECT id, {CALL_COLUMNS} FROM ledger_calls WHERE id > ? {limit}", [copied.call]
            ).fetchall()
        has_more = _ROWS_PER_LOAD in (len(notes), len(calls))
        with index.writing() as tables:
            facts = UsageFacts(tables, self._profile.name)
            if not is_same_store:
                for table in "ledger_calls", "ledger_notes":
                    tables.run(f"UPDATE {table} SET is_saved = 0 WHERE profile = ?", facts.profile)
            loaded = [LoggedCall._make(row[1:]) for row in calls]
            facts.add_calls(
                [c._replace(session_id=as_id(c.session_id)) for c in loaded], is_saved=True
            )
            are_sound = [_take_note(facts, text) for _, text in notes]
            following = _Copied(
                end.ledger,
                _reached(calls, end.call),
                _reached(notes, end.note),
                copied.has_damaged_notes or not all(are_sound),
            )
            if following != before:
                tables.set_state(facts.profile, "stored facts", following)
        return has_more

    def _save_some(self, index: Index) -> bool:
        name, unsaved = self._profile.name, f"profile = ? AND NOT is_saved LIMIT {_ROWS_PER_SAVE}"
        with index.reading() as tables:
            calls = tables.rows(
                f"SELECT {CALL_COLUMNS} FROM ledger_calls INDEXED BY unsaved_calls WHERE {unsaved}",
                name,
            )
            notes = tables.rows(
                "SELECT rowid, key, note FROM ledger_notes INDEXED BY unsaved_notes "
                f"WHERE {unsaved}",
                name,
            )
        if not (calls or notes):
            return False
        copied = self._copied(index)
        with self._store.transaction() as connection:
            connection.execute("BEGIN IMMEDIATE")
            start = self._end(connection)
            is_up_to_date = copied is not None and self._has_nothing_after(
                connection, copied, start
            )
            connection.executemany(
                f"INSERT OR IGNORE INTO ledger_calls (ledger, {CALL_COLUMNS}) "
                f"VALUES ({start.ledger}, {placeholders(LoggedCall._fields)})",
                calls,
            )
            connection.executemany(
                f"REPLACE INTO ledger_notes (ledger, key, note) VALUES ({start.ledger}, ?, ?)",
                [note[1:] for note in notes],
            )
            end = self._end(connection)
        with index.writing() as tables:
            tables.run_for_each(
                "UPDATE ledger_calls SET is_saved = 1 "
                "WHERE profile = ? AND session_id = ? AND digest = ?",
                [(name, call.session_id, call.digest) for call in map(LoggedCall._make, calls)],
            )
            sql = "UPDATE ledger_notes SET is_saved = 1 WHERE rowid = ? AND key = ? AND note = ?"
            tables.run_for_each(sql, notes)
            # What we have just saved need not be loaded, unless another writer's rows come first.
            if copied and is_up_to_date:
                tables.set_state(
                    name, "stored facts", copied._replace(call=end.call, note=end.note)
                )
        return True

    def _has_nothing_after(
        self, connection: sqlite3.Connection, copied: _Copied, end: _Copied
    ) -> bool:
        newer = connection.execute(
            "SELECT 1 FROM ledger_calls WHERE id > :call AND +ledger = :ledger UNION ALL "
            "SELECT 1 FROM ledger_notes WHERE id > :note AND +ledger = :ledger LIMIT 1",
            copied._asdict(),
        )
        return _is_within(copied, end) and not newer.fetchall()

    def _end(self, connection: sqlite3.Connection) -> _Copied:
        path = os.fsencode(self._profile.path)
        find = (
            "SELECT id, (SELECT max(id) FROM ledger_calls), (SELECT max(id) FROM ledger_notes) "
            "FROM ledgers WHERE profile_path = ?"
        )
        while not (found := connection.execute(find, [path]).fetchone()):
            connection.execute(
                "INSERT OR IGNORE INTO ledgers (id, profile_path) VALUES (?, ?)",
                (secrets.randbits(31), path),
            )
        return _Copied(found[0], found[1] or 0, found[2] or 0)


def _is_within(copied: _Copied, end: _Copied) -> bool:
    """False for a store that has been replaced, even by an older copy of itself."""
    return copied.ledger == end.ledger and copied.call <= end.call and copied.note <= end.note


def _reached(rows: Sequence[Sequence[int]], end: int) -> int:
    last = rows[-1][0] if rows else 0
    return last if len(rows) == _ROWS_PER_LOAD else max(last, end)


def _take_note(facts: UsageFacts, text: str) -> bool:
    """False for a note that is damaged."""
    try:
        note = NOTES.decode(str(text).replace("\\u0000", "\\ufffd"))
    except msgspec.DecodeError:
        return False
    if note.mark:
        facts.add_mark(note.mark, is_saved=True)
    if session := note.session:
        ours = facts.session(session.id, session.started_at)
        if ours is None or session.total_tokens > ours.total_tokens:
            facts.keep(session, is_saved=True)
            if ours:
                # Hermes's own row, if it still has one, has the last word.
                facts.tables.note_changes(SESSION_CHANGES, facts.profile, [session.id])
    return True


def _fact_stores(core: Core) -> Callable[[Profile], FactStore]:
    return cache(partial(FactStore, core.store))


def fact_store(core: Core, profile: Profile) -> FactStore:
    return core.service(_fact_stores)(profile)
