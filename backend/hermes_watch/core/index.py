"""The index: a SQLite file of what we have worked out from the home and the store.

It holds nothing that cannot be worked out again, so a damaged or outdated one is thrown away.
Only one process writes to it. Any other works on a private copy, which goes when it exits.
"""

import logging
import os
import sqlite3
import threading
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, Literal, TypeVar

import msgspec

from hermes_watch import __version__
from hermes_watch.hermes.files import stamp
from hermes_watch.hermes.home import PROFILE_NAME, Home

# Raise this when the same tables would be filled differently, such as after a parser is corrected.
FORMAT = 7

_TABLES = """
CREATE TABLE states (profile, name, value, PRIMARY KEY (profile, name)) WITHOUT ROWID;
CREATE TABLE changes (
    revision INTEGER PRIMARY KEY AUTOINCREMENT, feed, profile, key, UNIQUE (feed, profile, key)
);
CREATE INDEX changes_in_order ON changes (feed, profile, revision);
CREATE TABLE due (queue, profile, key, priority, PRIMARY KEY (queue, profile, key)) WITHOUT ROWID;
CREATE INDEX due_in_order ON due (queue, profile, priority);
"""
TABLES_BY_PROFILE = (
    "SELECT t.name FROM sqlite_master t, pragma_table_info(t.name) c "
    "WHERE t.type = 'table' AND c.name = 'profile'"
)
_WRITER_CACHE_KB, _READER_CACHE_KB = 4000, 1000
_MOST_IDLE_READERS = 2
# A write leads to more different statements than the 128 that Python keeps compiled by default.
_MOST_STATEMENTS = 512
_DAMAGE = {sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB}
_NO_ROOM = {
    sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY,
    sqlite3.SQLITE_PERM,
}  # fmt: skip

T = TypeVar("T")
Location = Literal["state folder", "temporary file", "memory"]
log = logging.getLogger(__name__)


class IndexLostError(Exception):
    """The index has been thrown away. Whatever was using it must start again."""


class Tables:
    """The index, within one transaction."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def rows(self, sql: str, *arguments: object) -> list[Any]:
        return self._connection.execute(sql, arguments).fetchall()

    def column(self, sql: str, *arguments: object) -> list[Any]:
        return [row[0] for row in self.rows(sql, *arguments)]

    def value(self, sql: str, *arguments: object) -> Any:
        """The first value of the first row, or None where there is no row."""
        return next(iter(self.column(sql, *arguments)), None)

    def run(self, sql: str, *arguments: object) -> int:
        """Returns the number of rows that were changed."""
        return self._connection.execute(sql, arguments).rowcount

    def run_for_each(self, sql: str, rows: Iterable[Sequence[object]]) -> int:
        return self._connection.executemany(sql, rows).rowcount

    def state(self, profile: str, name: str, kind: type[T]) -> T | None:
        """A small value that a collector keeps with its tables, such as how far it has read."""
        text = self.value("SELECT value FROM states WHERE profile = ? AND name = ?", profile, name)
        return None if text is None else msgspec.json.decode(text, type=kind)

    def set_state(self, profile: str, name: str, value: object) -> None:
        self.run("REPLACE INTO states VALUES (?, ?, ?)", profile, name, as_json(value))

    def note_changes(self, feed: str, profile: str, keys: Iterable[str]) -> None:
        """Gives each key a new revision, so that other collectors can redo only what changed."""
        sql = "REPLACE INTO changes (feed, profile, key) VALUES (?, ?, ?)"
        self.run_for_each(sql, ((feed, profile, key) for key in keys))

    def changes(self, feed: str, profile: str, after: int, most: int) -> dict[str, int]:
        """The keys whose revision is past `after`, each with its revision, the oldest first."""
        where = "feed = ? AND profile = ? AND revision > ?"
        sql = f"SELECT key, revision FROM changes WHERE {where} ORDER BY revision LIMIT ?"
        return dict(self.rows(sql, feed, profile, after, most))

    def revision(self, feed: str, profile: str) -> int:
        sql = "SELECT max(revision) FROM changes WHERE feed = ? AND profile = ?"
        return self.value(sql, feed, profile) or 0

    def mark_due(self, queue: str, profile: str, priorities: Mapping[str, float]) -> None:
        """A queue lets a collector take the changes of a feed in another order, such as by time."""
        rows = ((queue, profile, *each) for each in priorities.items())
        self.run_for_each("REPLACE INTO due VALUES (?, ?, ?, ?)", rows)

    def due(self, queue: str, profile: str, most: int) -> dict[str, float]:
        """Returns the keys with the highest priority, each with its priority."""
        sql = "SELECT key, priority FROM due WHERE queue = ? AND profile = ? ORDER BY priority DESC"
        return dict(self.rows(f"{sql} LIMIT ?", queue, profile, most))

    def count_due(self, queue: str, profile: str) -> int:
        sql = "SELECT count(*) FROM due WHERE queue = ? AND profile = ?"
        return int(self.value(sql, queue, profile))

    def mark_done(self, queue: str, profile: str, keys: Iterable[str]) -> None:
        sql = "DELETE FROM due WHERE queue = ? AND profile = ? AND key = ?"
        self.run_for_each(sql, ((queue, profile, key) for key in keys))


# In SQL, this tests a value against a list that is given as one argument, made with `as_json`.
IN_LIST = "IN (SELECT value FROM json_each(?))"


def as_json(value: object) -> str:
    return msgspec.json.encode(value).decode()


def placeholders(values: Sized) -> str:
    return ", ".join("?" * len(values))


class Index:
    """It is opened on first use. Nothing slow, such as a read of the home, may run in a write."""

    def __init__(
        self, state_dir: Path, home: Home, tables: str, location: Location = "state folder"
    ) -> None:
        self.is_lost = False
        self._path, self._home, self._tables = state_dir / "index.db", home, tables
        self._location = location
        self._next_location, self._may_copy = location, True
        self._format = zlib.crc32(ascii((__version__, FORMAT, home.root, tables)).encode()) >> 1
        self._lock = threading.RLock()
        self._claim: sqlite3.Connection | None = None
        self._writer: sqlite3.Connection | None = None
        self._inode: int | None = None
        self._is_ready = False
        self._idle_readers: list[sqlite3.Connection] = []

    @contextmanager
    def writing(self) -> Iterator[Tables]:
        with self._lock, self._noticing_loss(), self._open() as connection:
            yield Tables(connection)

    @contextmanager
    def reading(self) -> Iterator[Tables]:
        """All queries in the block see the same state. It must not ask a collector for data."""
        if not self._is_ready or self._location != "state folder":
            # A private copy has only the one connection.
            with self.writing() as tables:
                yield tables
            return
        with self._noticing_loss():
            try:
                reader = self._idle_readers.pop()
            except IndexError:
                reader = self._connect_reader()
            try:
                reader.execute("BEGIN")
                yield Tables(reader)
            finally:
                reader.rollback()
                if self.is_lost or len(self._idle_readers) >= _MOST_IDLE_READERS:
                    reader.close()
                else:
                    self._idle_readers.append(reader)

    def replacement(self) -> "Index":
        """An empty index to go on with, once this one is lost."""
        following = Index(self._path.parent, self._home, self._tables, self._next_location)
        following._may_copy = False
        return following

    def close(self, delete: bool = False) -> None:
        with self._lock:
            self.is_lost = True
            for connection in filter(None, (*self._idle_readers, self._writer)):
                connection.close()
            if self._claim:
                if delete:
                    self._delete_files()
                self._claim.close()
            self._idle_readers, self._writer, self._claim = [], None, None

    @contextmanager
    def _noticing_loss(self) -> Iterator[None]:
        if self.is_lost:
            raise IndexLostError
        try:
            yield
        except (sqlite3.DatabaseError, msgspec.DecodeError) as error:
            # An error with no code is text that does not decode, which is damage too.
            code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF
            if not self.is_lost:
                if isinstance(error, sqlite3.ProgrammingError) or code not in _DAMAGE | _NO_ROOM:
                    raise
                if code in _NO_ROOM:
                    is_shared = self._location == "state folder"
                    self._next_location = "temporary file" if is_shared else "memory"
                log.info("The index is being rebuilt: %s", error)
                self.close(delete=True)
            raise IndexLostError from error

    def _open(self) -> sqlite3.Connection:
        if not self._writer:
            if self._location == "state folder" and not self._try_to_claim():
                self._location = self._next_location = "temporary file"
            self._writer = self._connect_writer()
            if _format_of(self._writer) != self._format:
                self._writer.close()
                self._may_copy = False
                if self._claim:
                    self._delete_files()
                    _remove_earlier_caches(self._path.parent)
                self._writer = self._connect_writer()
                self._writer.executescript(
                    f"BEGIN; {_TABLES} {self._tables} PRAGMA user_version = {self._format}; COMMIT;"
                )
            self._forget_removed_profiles(self._writer)
            self._is_ready = True
        return self._writer

    def _try_to_claim(self) -> bool:
        """An open transaction on an empty database is a lock that works on every system."""
        path = self._path.with_suffix(".lock")
        try:
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._claim = sqlite3.connect(path, timeout=0, check_same_thread=False)
            path.chmod(0o600)
            self._claim.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE;")
        except (OSError, sqlite3.Error):
            if self._claim:
                self._claim.close()
            self._claim = None
        return self._claim is not None

    def _connect_reader(self) -> sqlite3.Connection:
        if _inode_of(self._path) != self._inode:
            # Somebody has deleted the file, which the writer would never notice.
            self.close()
            raise IndexLostError
        return _connect(f"{self._path.as_uri()}?mode=ro", _READER_CACHE_KB)

    def _connect_writer(self) -> sqlite3.Connection:
        if self._location == "state folder":
            with suppress(OSError):
                self._path.touch(mode=0o600)
            self._writer = _connect(self._path.as_uri(), _WRITER_CACHE_KB)
            self._inode = _inode_of(self._path)
            self._writer.executescript(
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; "
                "PRAGMA journal_size_limit = 8000000;"
            )
            return self._writer
        writer = _connect(":memory:" if self._location == "memory" else "", _WRITER_CACHE_KB)
        if self._may_copy:
            shared = f"{self._path.as_uri()}?mode=ro"
            with suppress(sqlite3.Error), closing(_connect(shared, _READER_CACHE_KB)) as source:
                source.backup(writer)
        return writer

    def _forget_removed_profiles(self, connection: sqlite3.Connection) -> None:
        tables = Tables(connection)
        named = set(tables.column("SELECT DISTINCT profile FROM states"))
        # What stands for a deleted profile has a name that no real one can have, and is kept.
        removed = set(filter(PROFILE_NAME.fullmatch, named))
        removed -= {profile.name for profile in self._home.profiles()}
        if removed and self._home.exists:
            with connection:
                for table in tables.column(TABLES_BY_PROFILE):
                    tables.run(f"DELETE FROM {table} WHERE profile {IN_LIST}", as_json([*removed]))

    def _delete_files(self) -> None:
        for ending in "", "-wal", "-shm":
            with suppress(OSError):
                os.unlink(f"{self._path}{ending}")


def _connect(uri: str, cache_kb: int) -> sqlite3.Connection:
    connection = sqlite3.connect(
        uri, uri=True, check_same_thread=False, cached_statements=_MOST_STATEMENTS
    )
    try:
        connection.execute(f"PRAGMA cache_size = -{cache_kb}")
    except sqlite3.Error:
        connection.close()
        raise
    return connection


def _format_of(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


def _inode_of(path: Path) -> int | None:
    return found.inode if (found := stamp(path)) else None


def _remove_earlier_caches(state_dir: Path) -> None:
    """Earlier releases kept these. Only their own files, named by a hash, are removed."""
    for folder in state_dir / "sessions", state_dir / "books":
        with suppress(OSError):
            for file in folder.glob("[0-9a-f]" * 32):
                file.unlink()
            folder.rmdir()
