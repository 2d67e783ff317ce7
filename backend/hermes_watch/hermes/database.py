"""This is the only door to Hermes's databases. docs/internals.md gives the reason for each rule.

A database or side file is never opened as a plain file: closing it would cancel the locks of
every connection in this process.
"""

import json
import os
import sqlite3
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from operator import methodcaller
from pathlib import Path
from typing import Any, ClassVar, Literal, Self

from hermes_watch.errors import SourceError
from hermes_watch.hermes.files import Stamp, stamp, stat_file

SQLITE_VERSION = sqlite3.sqlite_version
BUSY_WAIT_S = 1.0
WAL_QUERY_LIMIT_S = 3.0
# With a rollback journal a reader blocks the writer, and Hermes waits one second per try.
LOCKING_QUERY_LIMIT_S = 0.75
_PAGE_CACHE_KB = 256

ColumnType = Literal["text", "integer", "real"]
# Casts keep blobs and infinities, which recovery can leave behind, from breaking the JSON.
_AS_JSON_VALUE: dict[ColumnType, str] = {
    "text": "CAST({} AS TEXT)",
    "integer": "CAST({} AS INTEGER)",
    "real": "max(min(CAST({} AS REAL), 1e18), 0)",
}


def database_files(path: Path) -> tuple[str, str, str]:
    """Returns the files that a commit changes, without -shm, which our own reads touch."""
    # SQLite follows a link, and keeps the side files beside its target.
    real = os.path.realpath(path) if os.path.islink(path) else str(path)
    return real, f"{real}-wal", f"{real}-journal"


@dataclass
class _Connection:
    sqlite: sqlite3.Connection
    files: object
    """This identifies its files. It is None, barring reuse, without a WAL or the default wait."""
    schema: object = None
    columns: dict[str, set[str]] = field(default_factory=dict)


class ReusedConnection:
    """While this is open, reads reuse one connection, since each new one parses the schema."""

    _of: ClassVar[dict[str, "ReusedConnection"]] = {}
    _lock: ClassVar = threading.Lock()

    def __init__(self, path: Path) -> None:
        self._file = database_files(path)[0]
        self._idle: _Connection | None = None
        with self._lock:
            self._of.setdefault(self._file, self)

    def close(self) -> None:
        with self._lock:
            if self._of.get(self._file) is self:
                del self._of[self._file]
            idle, self._idle = self._idle, None
        if idle:
            idle.sqlite.close()

    @classmethod
    def swap(cls, file: str, connection: _Connection | None) -> _Connection | None:
        """Keeps `connection` and returns the idle one, or returns it if none is being kept."""
        with cls._lock:
            if holder := cls._of.get(file):
                connection, holder._idle = holder._idle, connection
        return connection


class Database:
    """This is a read-only connection for one `with` block. Its queries share no transaction."""

    def __init__(self, path: Path, busy_wait_s: float = BUSY_WAIT_S) -> None:
        self._files = database_files(path)
        self._busy_wait_s = busy_wait_s
        self._connection: _Connection | None = None
        self._unlocked_at: list[Stamp | None] | None = None
        self._query_limit_s = WAL_QUERY_LIMIT_S
        self._has_failed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        connection, self._connection = self._connection, None
        # Holding on to a file that has been replaced would stop Hermes.
        is_sound = connection and connection.files and not self._has_failed
        if connection and is_sound and connection.files == _identity(self._stamps()):
            connection = ReusedConnection.swap(self._files[0], connection)
        if connection:
            connection.sqlite.close()

    def query(self, sql: str, *arguments: object) -> list[Any]:
        give_up_at = time.monotonic() + self._busy_wait_s
        while True:
            try:
                rows = self._fetch(sql, arguments)
                if not self._changed_meanwhile():
                    return rows
            except sqlite3.Error as error:
                self._has_failed = True
                if not self._changed_meanwhile():
                    raise _explain(error) from None
            self.close()
            if time.monotonic() > give_up_at:
                raise SourceError("busy", "Keeps changing while it is being read.")

    def columns(self, table: str) -> set[str]:
        """Returns the column names, or none where this version of Hermes has no such table."""
        if not self._connection:
            self.query("SELECT 1")
        assert self._connection
        if (names := self._connection.columns.get(table)) is None:
            [(text,)] = self.query("SELECT json_group_array(name) FROM pragma_table_info(?)", table)
            names = self._connection.columns[table] = set(json.loads(text))
        return names

    def select(self, table: str, wanted: dict[str, ColumnType]) -> list[str]:
        """Returns an SQL expression for each column, or NULL where Hermes's table lacks it."""
        present = self.columns(table)
        return [
            _AS_JSON_VALUE[kind].format(name) if name in present else "NULL"
            for name, kind in wanted.items()
        ]

    def records(self, table: str, wanted: dict[str, ColumnType], where: str = "1") -> list[Any]:
        """Returns the rows of a small table as dicts, or none where the table is absent."""
        if not self.columns(table):
            return []
        expressions = ", ".join(self.select(table, wanted))
        rows = self.query(f"SELECT {expressions} FROM {table} WHERE {where}")
        return [dict(zip(wanted, row, strict=True)) for row in rows]

    def _fetch(self, sql: str, arguments: Sequence[object]) -> list[Any]:
        self._connection = self._connection or self._connect()
        connection = self._connection.sqlite
        deadline = time.monotonic() + self._query_limit_s
        connection.set_progress_handler(lambda: time.monotonic() > deadline, 20_000)
        return connection.execute(sql, arguments).fetchall()

    def _connect(self) -> _Connection:
        path = Path(self._files[0])
        found = stat_file(path)
        if found is None:
            raise SourceError("missing", "Does not exist.")
        stamps = self._stamps()
        _, wal, journal = stamps
        is_other_user = not _may_create_files_of(found.st_uid)
        if is_other_user and wal and not os.path.exists(f"{path}-shm"):
            raise SourceError(
                "unreadable",
                "Reading it would leave a -shm file of another user. Run as its owner.",
            )
        # With no side files, mode=ro would create them; immutable=1 takes no locks, so such a
        # read counts only if the files are the same afterwards.
        self._unlocked_at = None if wal or journal else stamps
        self._query_limit_s = LOCKING_QUERY_LIMIT_S if journal else WAL_QUERY_LIMIT_S
        files = _identity(stamps) if self._busy_wait_s == BUSY_WAIT_S else None
        if files and (idle := self._idle_connection(files)):
            return idle
        options = "mode=ro&immutable=1" if self._unlocked_at else "mode=ro"
        if is_other_user:
            # Another user never writes the -shm file, even if allowed or if Hermes removes it now.
            options += "&readonly_shm=1"
        connection = sqlite3.connect(
            f"{path.as_uri()}?{options}",
            uri=True,
            timeout=self._busy_wait_s,
            check_same_thread=False,
        )
        try:
            # A write empties the page cache anyway, and by default each one grows to 2 MB.
            connection.execute(f"PRAGMA cache_size = -{_PAGE_CACHE_KB}")
        except sqlite3.Error:
            connection.close()
            raise
        connection.text_factory = methodcaller("decode", "utf-8", "replace")
        return _Connection(connection, files)

    def _idle_connection(self, files: object) -> _Connection | None:
        if not (idle := ReusedConnection.swap(self._files[0], None)):
            return None
        with suppress(sqlite3.Error):
            if idle.files == files:
                schema = idle.sqlite.execute("PRAGMA schema_version").fetchall()
                if schema != idle.schema:
                    idle.schema, idle.columns = schema, {}
                return idle
        idle.sqlite.close()
        return None

    def _stamps(self) -> list[Stamp | None]:
        return [stamp(file) for file in self._files]

    def _changed_meanwhile(self) -> bool:
        return self._unlocked_at is not None and self._unlocked_at != self._stamps()


def _identity(stamps: list[Stamp | None]) -> object:
    """Uses the main file's whole stamp, since SQLite would not notice an overwrite in place."""
    main, wal, _ = stamps
    return (main, wal.inode) if wal else None


def _may_create_files_of(owner: int) -> bool:
    """As root, SQLite gives the side files that it creates to the database's owner."""
    return not hasattr(os, "geteuid") or os.geteuid() in (0, owner)


def _explain(error: sqlite3.Error) -> SourceError:
    code = getattr(error, "sqlite_errorcode", 0)
    if code == sqlite3.SQLITE_READONLY_ROLLBACK:
        message = "Was left in the middle of a write, which Hermes undoes when it next opens it."
        return SourceError("unreadable", message)
    match code & 0xFF:
        case sqlite3.SQLITE_BUSY | sqlite3.SQLITE_LOCKED | sqlite3.SQLITE_PROTOCOL:
            return SourceError("busy", "Is locked by a writer.")
        case sqlite3.SQLITE_INTERRUPT:
            return SourceError("busy", "Took too long to answer, so the read was given up.")
        case sqlite3.SQLITE_CORRUPT | sqlite3.SQLITE_NOTADB:
            return SourceError("corrupt", f"Is corrupt: {error}.")
    return SourceError("unreadable", f"Cannot be read: {error}.")
