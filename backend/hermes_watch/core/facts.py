"""Copies facts between the index and the store. Any copy can be repeated safely.

Facts outlive Hermes's own records, so their home is the store. Features work on a copy in the
index, which also serves while the store cannot be written.
"""

import sqlite3
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from hermes_watch.core.index import Index, Tables, placeholders
from hermes_watch.core.scheduler import Job
from hermes_watch.errors import SourceError
from hermes_watch.hermes.files import Stamp, stamp
from hermes_watch.hermes.home import Profile

if TYPE_CHECKING:
    from hermes_watch.core.core import Core

_ROWS_PER_LOAD, _ROWS_PER_SAVE = 500, 1000


@dataclass(frozen=True)
class FactTable:
    """A table of this name is in the store, with `id` and `ledger`, and also in the index.

    In the index it has `profile` and `is_saved`, and an index `unsaved_NAME` of the unsaved rows.
    """

    name: str
    columns: Sequence[str]
    """These columns are in both."""
    identity: Sequence[str]
    """These columns find a row in the index, and no longer do so once it has changed."""
    on_conflict: Literal["IGNORE", "REPLACE"]
    take: Callable[[Tables, str, Sequence[Any]], bool]
    """This merges stored rows into a profile's part of the index, and is false for damaged ones."""


class _Copied(NamedTuple):
    """This says how much of a table in the store is in the index."""

    ledger: int
    """A ledger's id is random, so a store that was deleted and made again has another."""
    row: int = 0
    has_damage: bool = False

    def is_within(self, end: "_Copied") -> bool:
        """This is false for a store that has been replaced, even by an older copy of itself."""
        return self.ledger == end.ledger and self.row <= end.row


class FactStore:
    """This holds one profile's facts. In the store they go by its lasting id."""

    def __init__(self, core: "Core", profile: Profile) -> None:
        self.load_failure: SourceError | None = None
        self.save_failure: SourceError | None = None
        self._store, self._profile = core.store, profile
        self._identities = core.identities
        self._tables = [table for feature in core.features for table in feature.facts]
        self._lock = threading.Lock()
        self._loaded: tuple[Index, Stamp | None] | None = None

    @property
    def failure(self) -> SourceError | None:
        return self.load_failure or self.save_failure

    def load(self, index: Index, has_time: Callable[[], bool]) -> bool:
        """Takes in what an earlier run or another instance saved. It is false if more is left."""
        current = index, stamp(self._store.path)
        is_first = not self._loaded or self._loaded[0] is not index
        if current == self._loaded and not self.load_failure:
            return True
        try:
            ledger = self._identities.id_of(self._profile)
        except SourceError as error:
            self.load_failure = error
            return True
        # A request does not wait for a save. What it would load can wait for the next one.
        if not self._lock.acquire(blocking=is_first):
            return True
        try:
            while self._load_some(index, ledger):
                if not has_time():
                    return False
            self._loaded, self.load_failure = current, None
        except SourceError as error:
            self.load_failure = error
        finally:
            self._lock.release()
        return True

    def save(self, index: Index, ledger: int) -> bool:
        """Saves some of what is unsaved, and tells whether there was any."""
        with self._lock:
            try:
                was_any, self.save_failure = self._save_some(index, ledger), None
            except SourceError as error:
                was_any, self.save_failure = False, error
        return was_any

    def has_damage(self, index: Index) -> bool:
        return any(copied.has_damage for copied in self._copied(index).values())

    def _copied(self, index: Index) -> dict[str, _Copied]:
        with index.reading() as tables:
            return tables.state(self._profile.name, "stored facts", dict[str, _Copied]) or {}

    def _load_some(self, index: Index, ledger: int) -> bool:
        before, name = self._copied(index), self._profile.name
        after, read, replaced = {}, {}, []
        with self._store.transaction() as connection:
            for table in self._tables:
                end, start = _end(connection, table, ledger), before.get(table.name)
                if not start or not start.is_within(end):
                    start = _Copied(end.ledger)
                    replaced.append(table)
                rows = read[table.name] = connection.execute(
                    f"SELECT id, {', '.join(table.columns)} FROM {table.name} "
                    f"WHERE id > ? AND +ledger = ? ORDER BY id LIMIT {_ROWS_PER_LOAD}",
                    (start.row, end.ledger),
                ).fetchall()
                last = rows[-1][0] if rows else 0
                reached = last if len(rows) == _ROWS_PER_LOAD else max(last, end.row)
                after[table.name] = start._replace(row=reached)
        with index.writing() as tables:
            for table in replaced:
                tables.run(f"UPDATE {table.name} SET is_saved = 0 WHERE profile = ?", name)
            for table in self._tables:
                if not table.take(tables, name, [row[1:] for row in read[table.name]]):
                    after[table.name] = after[table.name]._replace(has_damage=True)
            if after != before:
                tables.set_state(name, "stored facts", after)
        return any(len(rows) == _ROWS_PER_LOAD for rows in read.values())

    def _save_some(self, index: Index, ledger: int) -> bool:
        name, copied = self._profile.name, self._copied(index)
        with index.reading() as tables:
            unsaved = [
                (table, rows) for table in self._tables if (rows := _unsaved(tables, name, table))
            ]
        if not unsaved:
            return False
        with self._store.transaction() as connection:
            connection.execute("BEGIN IMMEDIATE")
            for table, rows in unsaved:
                start, known = _end(connection, table, ledger), copied.get(table.name)
                newer = f"SELECT 1 FROM {table.name} WHERE id > ? AND +ledger = ? LIMIT 1"
                is_behind = (
                    not known or connection.execute(newer, (known.row, known.ledger)).fetchall()
                )
                connection.executemany(
                    f"INSERT OR {table.on_conflict} INTO {table.name} "
                    f"(ledger, {', '.join(table.columns)}) "
                    f"VALUES ({start.ledger}, {placeholders(table.columns)})",
                    [row[: len(table.columns)] for row in rows],
                )
                # Our own rows need not be loaded, unless another writer's come before them.
                if known and known.is_within(start) and not is_behind:
                    copied[table.name] = known._replace(row=_end(connection, table, ledger).row)
        with index.writing() as tables:
            for table, rows in unsaved:
                same = " AND ".join(f"{column} = ?" for column in ("profile", *table.identity))
                tables.run_for_each(
                    f"UPDATE {table.name} SET is_saved = 1 WHERE {same}",
                    [(name, *row[len(table.columns) :]) for row in rows],
                )
            tables.set_state(name, "stored facts", copied)
        return True


def _end(connection: sqlite3.Connection, table: FactTable, ledger: int) -> _Copied:
    return _Copied(
        ledger, connection.execute(f"SELECT max(id) FROM {table.name}").fetchone()[0] or 0
    )


def _unsaved(tables: Tables, profile: str, table: FactTable) -> list[Any]:
    return tables.rows(
        f"SELECT {', '.join([*table.columns, *table.identity])} FROM {table.name} "
        f"INDEXED BY unsaved_{table.name} WHERE profile = ? AND NOT is_saved LIMIT ?",
        *(profile, _ROWS_PER_SAVE),
    )


def _fact_stores(core: "Core") -> Callable[[Profile], FactStore]:
    return cache(partial(FactStore, core))


def fact_store(core: "Core", profile: Profile) -> FactStore:
    return core.service(_fact_stores)(profile)


def _save(core: "Core") -> None:
    for profile in core.identities.ranked():
        # The index is taken first, since it is thrown away when a name passes to another profile.
        store, index = fact_store(core, profile), core.index
        had_failed = bool(store.failure)
        if store.load_failure:
            store.load(index, has_time=lambda: True)
        try:
            while store.save(index, core.identities.id_of(profile)):
                core.scheduler.give_way()
        except SourceError as error:
            store.load_failure = error
        if had_failed != bool(store.failure):
            # The collectors that keep facts name the failure among their problems.
            for collector in (c for f in core.features if f.facts for c in f.collectors if c.topic):
                core.cache.expire(collector, profile)
                core.topics.announce({collector.topic or ""})


SAVE_FACTS = Job("save_facts", _save, every_s=30, least_gap_s=1, runs_at_exit=True)
