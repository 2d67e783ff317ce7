"""Each profile's logged calls, and notes on its sessions. Any write can be repeated safely."""

import os
import secrets
import sqlite3
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from hermes_watch.store.database import StateDatabase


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


@dataclass
class Changes:
    calls: list[tuple[Path, Call]] = field(default_factory=list)
    """With the profile that each belongs to."""
    notes: dict[str, str] = field(default_factory=dict)
    log_cursor: str | None = None

    def then(self, later: "Changes") -> "Changes":
        cursor = later.log_cursor or self.log_cursor
        return Changes(self.calls + later.calls, self.notes | later.notes, cursor)


class Loaded(NamedTuple):
    position: Position
    calls: list[Call]
    notes: list[str]
    log_cursor: str | None


_CALL_COLUMNS = ", ".join(Call._fields)


class LedgerStore:
    """A ledger goes by its profile's path, so two homes on one state folder stay apart."""

    def __init__(self, database: StateDatabase, profile_path: Path) -> None:
        self._database = database
        self._profile_path = profile_path

    def load(self, after: Position | None) -> Loaded:
        with self._database.transaction() as connection:
            # The cursor first: the calls before it are saved with it.
            ledger, cursor = _open(connection, self._profile_path)
            since = after if after and after.ledger == ledger else Position(ledger)
            calls = connection.execute(
                f"SELECT id, {_CALL_COLUMNS} FROM ledger_calls "
                "WHERE id > ? AND ledger = ? ORDER BY id",
                (since.call, ledger),
            ).fetchall()
            notes = connection.execute(
                "SELECT id, note FROM ledger_notes WHERE id > ? AND ledger = ? ORDER BY id",
                (since.note, ledger),
            ).fetchall()
        position = Position(
            ledger, calls[-1][0] if calls else since.call, notes[-1][0] if notes else since.note
        )
        return Loaded(position, [Call(*row[1:]) for row in calls], [n for _, n in notes], cursor)

    def save(self, ledger: int, changes: Changes) -> None:
        with self._database.transaction() as connection:
            connection.execute("BEGIN IMMEDIATE")
            others = {path for path, _ in changes.calls} - {self._profile_path}
            ledgers = {path: _open(connection, path)[0] for path in others}
            connection.executemany(
                f"INSERT OR IGNORE INTO ledger_calls (ledger, {_CALL_COLUMNS}) "
                f"VALUES (?{', ?' * len(Call._fields)})",
                ((ledgers.get(path, ledger), *call) for path, call in changes.calls),
            )
            connection.executemany(
                "INSERT OR REPLACE INTO ledger_notes (ledger, key, note) VALUES (?, ?, ?)",
                ((ledger, key, note) for key, note in changes.notes.items()),
            )
            connection.execute(
                "UPDATE ledgers SET log_cursor = coalesce(?, log_cursor) WHERE id = ?",
                (changes.log_cursor, ledger),
            )


def _open(connection: sqlite3.Connection, profile_path: Path) -> tuple[int, str | None]:
    path = os.fsencode(profile_path)
    find = "SELECT id, log_cursor FROM ledgers WHERE profile_path = ?"
    while not (found := connection.execute(find, [path]).fetchall()):
        connection.execute(
            "INSERT OR IGNORE INTO ledgers (id, profile_path) VALUES (?, ?)",
            (secrets.randbits(31), path),
        )
    return found[0][0], found[0][1]
