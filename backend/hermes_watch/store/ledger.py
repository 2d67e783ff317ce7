"""Each profile's logged calls, and notes on its sessions. Any write can be repeated safely."""

import json
import os
import secrets
import sqlite3
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from hermes_watch.store.database import StateDatabase
from hermes_watch.store.disk_cache import DiskCache


class Call(NamedTuple):
    digest: int
    """Of its log line, so that a line that is read again is the same call."""
    wall_s: float
    """The writer's clock, read as if it were UTC."""
    session_id: str
    model: str | None
    provider: str | None
    prompt_tokens: int | None
    output_tokens: int | None
    cache_read_tokens: int
    cache_write_tokens: int | None
    latency_s: float | None
    is_review: bool


class Position(NamedTuple):
    """How much of the store an instance has loaded."""

    ledger: int
    """Random, so that a store that was deleted and made anew is known for another."""
    call: int = 0
    note: int = 0

    def has_reached(self, other: "Position") -> bool:
        return self.ledger == other.ledger and self.call >= other.call and self.note >= other.note


@dataclass
class Changes:
    calls: list[tuple[Path, Call]] = field(default_factory=list)
    """With the profile that each belongs to."""
    session_notes: dict[str, str] = field(default_factory=dict)
    """By a JSON array of the session's id and start."""
    mark_notes: dict[str, str] = field(default_factory=dict)
    """By a longer array that begins alike."""
    log_cursor: str | None = None

    def then(self, later: "Changes") -> "Changes":
        return Changes(
            self.calls + later.calls,
            self.session_notes | later.session_notes,
            self.mark_notes | later.mark_notes,
            later.log_cursor or self.log_cursor,
        )


class StoreReplacedError(Exception):
    """The store is not the one that was loaded from."""


class News(NamedTuple):
    position: Position
    session_ids: set[str]
    """Those with new calls or notes."""
    log_cursor: str | None


_CALL_COLUMNS = ", ".join(Call._fields)
_NOTES_AT_ONCE = 1000


class LedgerStore:
    """A ledger goes by its profile's path, so two homes on one state folder stay apart."""

    def __init__(self, database: StateDatabase, profile_path: Path) -> None:
        self._database = database
        self._profile_path = profile_path
        self._snapshots = DiskCache(database.path.with_name("books"))

    def news(self, after: Position | None) -> News:
        """Where this store never reached `after`, everything is new."""
        with self._database.transaction() as connection:
            # The cursor first: the calls before it are saved with it.
            ledger, cursor = _open(connection, self._profile_path)
            end = _end(connection, ledger)
            since = after if after and end.has_reached(after) else Position(ledger)
            called = connection.execute(
                "SELECT DISTINCT session_id FROM ledger_calls WHERE id > ? AND +ledger = ?",
                (since.call, ledger),
            ).fetchall()
            noted = connection.execute(
                "SELECT DISTINCT json_extract(key, '$[0]') FROM ledger_notes "
                "WHERE id > ? AND ledger = ? AND json_valid(key)",
                (since.note, ledger),
            ).fetchall()
        return News(end, {session_id for (session_id,) in called + noted}, cursor)

    def session_notes(self, after: Position) -> Iterator[str]:
        """A few at a time, so that neither a lock nor much memory is held."""
        rows = [(after.note, "")]
        while rows:
            with self._database.transaction() as connection:
                rows = connection.execute(
                    "SELECT id, note FROM ledger_notes WHERE id > ? AND ledger = ? "
                    "AND (NOT json_valid(key) OR json_array_length(key) = 2) ORDER BY id LIMIT ?",
                    (rows[-1][0], after.ledger, _NOTES_AT_ONCE),
                ).fetchall()
            yield from (note for _, note in rows)

    def history(self, ledger: int, session_ids: Iterable[str]) -> tuple[list[Call], list[str]]:
        """The sessions' calls, and the notes of their marks."""
        ids = list(session_ids)
        with self._database.transaction() as connection:
            if _open(connection, self._profile_path)[0] != ledger:
                raise StoreReplacedError
            calls = connection.execute(
                f"SELECT {_CALL_COLUMNS} FROM ledger_calls "
                "WHERE session_id IN (SELECT value FROM json_each(?)) AND ledger = ? ORDER BY id",
                (json.dumps(ids), ledger),
            ).fetchall()
            # A session's keys begin with its id and a comma, and the hyphen follows the comma.
            notes = connection.execute(
                "SELECT note FROM json_each(?) AS start CROSS JOIN ledger_notes AS notes "
                "WHERE notes.key BETWEEN start.value || ',' AND start.value || '-' "
                "AND ledger = ? AND json_valid(notes.key) AND json_array_length(notes.key) > 2",
                (json.dumps([f"[{json.dumps(each)}" for each in ids]), ledger),
            ).fetchall()
        return list(map(Call._make, calls)), [note for (note,) in notes]

    def save(self, position: Position, changes: Changes) -> Position:
        """The position moves past these changes, unless another writer's come before them."""
        ledger = position.ledger
        with self._database.transaction() as connection:
            connection.execute("BEGIN IMMEDIATE")
            behind = connection.execute(
                "SELECT 1 FROM ledger_calls WHERE id > :call AND +ledger = :ledger UNION ALL "
                "SELECT 1 FROM ledger_notes WHERE id > :note AND ledger = :ledger LIMIT 1",
                position._asdict(),
            ).fetchall()
            others = {path for path, _ in changes.calls} - {self._profile_path}
            ledgers = {path: _open(connection, path)[0] for path in others}
            connection.executemany(
                f"INSERT OR IGNORE INTO ledger_calls (ledger, {_CALL_COLUMNS}) "
                f"VALUES (?{', ?' * len(Call._fields)})",
                ((ledgers.get(path, ledger), *call) for path, call in changes.calls),
            )
            connection.executemany(
                "INSERT OR REPLACE INTO ledger_notes (ledger, key, note) VALUES (?, ?, ?)",
                ((ledger, *note) for note in (changes.session_notes | changes.mark_notes).items()),
            )
            connection.execute(
                "UPDATE ledgers SET log_cursor = coalesce(?, log_cursor) WHERE id = ?",
                (changes.log_cursor, ledger),
            )
            return position if behind else _end(connection, ledger)

    def snapshot(self) -> bytes | None:
        """None where it is absent or damaged. It only saves time, so it may be deleted."""
        with suppress(zlib.error):
            return zlib.decompress(self._snapshots.load(self._profile_path))
        return None

    def save_snapshot(self, content: bytes) -> None:
        self._snapshots.save(self._profile_path, zlib.compress(content, 1))


def _end(connection: sqlite3.Connection, ledger: int) -> Position:
    [(call, note)] = connection.execute(
        "SELECT (SELECT max(id) FROM ledger_calls), (SELECT max(id) FROM ledger_notes)"
    )
    return Position(ledger, call or 0, note or 0)


def _open(connection: sqlite3.Connection, profile_path: Path) -> tuple[int, str | None]:
    path = os.fsencode(profile_path)
    find = "SELECT id, log_cursor FROM ledgers WHERE profile_path = ?"
    while not (found := connection.execute(find, [path]).fetchall()):
        connection.execute(
            "INSERT OR IGNORE INTO ledgers (id, profile_path) VALUES (?, ?)",
            (secrets.randbits(31), path),
        )
    return found[0][0], found[0][1]
