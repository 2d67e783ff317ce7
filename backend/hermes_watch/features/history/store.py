"""Stores a profile's history: its tool calls counted by day, and the changes to its files.

A fact is a call that edited a file, or a snapshot of one, which has no `result_id`. Changes are
worked out from the facts, and are replaced when a fact arrives late.
"""

import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, Literal, NamedTuple, TypeVar

from hermes_watch.core.collector import Reading, Scope
from hermes_watch.core.core import Core
from hermes_watch.core.model import Problem
from hermes_watch.core.store import StoreError
from hermes_watch.errors import SourceError
from hermes_watch.features.history.replay import EditCall, Snapshot
from hermes_watch.hermes.home import Profile
from hermes_watch.hermes.messages.edits import Edit
from hermes_watch.units import DAY_S

T = TypeVar("T")


class TrackedFile(NamedTuple):
    skill: str
    """This is empty for memory."""
    name: str


class ToolCount(NamedTuple):
    tool: str
    calls: int
    failures: int
    last_at: float
    failed_at: float | None
    """This field and the following ones describe the last failure."""
    failure: str | None
    session_id: str | None
    message_id: int | None


class StoredChange(NamedTuple):
    at: float
    fact: int
    number: int
    skill: str
    file: str
    action: Any
    exact: bool
    lines: str
    session_id: str | None
    message_id: int | None


class ChangeFilter(NamedTuple):
    kind: Literal["memory", "skill"] | None = None
    skill: str | None = None
    since: float | None = None
    until: float | None = None


class HistoryStore:
    """Each instance is one transaction."""

    def __init__(self, connection: sqlite3.Connection, history_id: int) -> None:
        self._connection, self._id = connection, history_id

    def lock(self) -> None:
        """Takes the write lock ahead of a read, since another instance may share the store."""
        self._connection.execute("BEGIN IMMEDIATE")

    def place(self) -> tuple[int, str | None]:
        found = self._run("SELECT message_id, fingerprint FROM histories WHERE id = ?1").fetchone()
        return found[0], found[1]

    def move_to(self, message_id: int, fingerprint: str | None) -> None:
        sql = "UPDATE histories SET message_id = ?2, fingerprint = ?3 WHERE id = ?1"
        self._run(sql, message_id, fingerprint)

    def since(self) -> float | None:
        """Returns when the first snapshots were taken."""
        since: float | None = self._run("SELECT since FROM histories WHERE id = ?1").fetchone()[0]
        return since

    def began_empty(self) -> bool:
        sql = f"SELECT 1 FROM {_SNAPSHOTS} history = ?1 AND at <= ?2 AND new != '' LIMIT 1"
        return not self._run(sql, self.since()).fetchone()

    def begin_at(self, at: float) -> None:
        self._run("UPDATE histories SET since = ?2 WHERE id = ?1", at)

    def counted_as(self, key: int) -> int | None:
        """Returns the id of the result that a call with this key was last seen with."""
        sql = "SELECT result_id FROM counted_calls WHERE history = ?1 AND key = ?2"
        found = self._run(sql, key).fetchone()
        return found[0] if found else None

    def count_as(self, key: int, result_id: int) -> None:
        self._run("REPLACE INTO counted_calls VALUES (?1, ?2, ?3)", key, result_id)

    def add_to_day(self, count: ToolCount) -> None:
        is_newer = "excluded.failed_at >= coalesce(failed_at, 0)"
        last_failure = ", ".join(
            f"{column} = CASE WHEN {is_newer} THEN excluded.{column} ELSE {column} END"
            for column in ToolCount._fields[4:]
        )
        self._run(
            "INSERT INTO tool_days VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10) "
            "ON CONFLICT (history, day, tool) DO UPDATE SET calls = calls + excluded.calls, "
            "failures = failures + excluded.failures, last_at = max(last_at, excluded.last_at), "
            + last_failure,
            int(count.last_at // DAY_S),
            *count,
        )

    def tool_counts(self, since: float) -> list[ToolCount]:
        """Sums each tool's calls from the start of the UTC day that holds `since`."""
        days = "FROM tool_days WHERE history = ?1 AND day >= ?2 GROUP BY tool"
        # Beside a lone max(), SQLite takes the other columns from the row that has it.
        rows = self._run(
            "SELECT * FROM "
            f"(SELECT tool, sum(calls), sum(failures), max(last_at) {days}) JOIN "
            f"(SELECT tool, max(failed_at), failure, session_id, message_id {days}) USING (tool)",
            int(since // DAY_S),
        )
        return list(map(ToolCount._make, rows))

    def add_call(
        self, file: TrackedFile, at: float, edit: tuple[str, str, str], where: tuple[int, str, int]
    ) -> None:
        """`where` is the result's id, the session's, and that of the message that made the call."""
        self._run(
            "INSERT INTO file_facts "
            "(history, skill, file, at, verb, old, new, result_id, session_id, message_id) "
            "VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10)",
            *(*file, at, *edit, *where),
        )

    def move_call(self, result_id: int, where: tuple[int, str, int]) -> None:
        self._run(
            "UPDATE file_facts SET result_id = ?3, session_id = ?4, message_id = ?5 "
            "WHERE history = ?1 AND result_id = ?2",
            result_id,
            *where,
        )

    def add_snapshot(self, file: TrackedFile, at: float, text: str | None, is_first: bool) -> None:
        self._run(
            "INSERT INTO file_facts (history, skill, file, at, verb, new) "
            "VALUES (?1, ?2, ?3, ?4, ?5, ?6)",
            *(*file, at, "first" if is_first else "snapshot", text),
        )

    def withdraw_snapshot(self, file: TrackedFile, snapshot_id: int) -> None:
        """Removes a snapshot with its changes, unless it shows the work of a call."""
        shown = f"SELECT 1 FROM file_facts WHERE {_OF_FILE} AND result_id IS NOT NULL"
        if not self._run(f"{shown} AND seen_in = ?4", *file, snapshot_id).fetchone():
            self._connection.execute("DELETE FROM file_changes WHERE fact = ?", [snapshot_id])
            self._connection.execute("DELETE FROM file_facts WHERE id = ?", [snapshot_id])

    def snapshot_files(self) -> list[TrackedFile]:
        sql = f"SELECT DISTINCT skill, file FROM {_SNAPSHOTS} history = ?1"
        return list(map(TrackedFile._make, self._run(sql)))

    def last_snapshot(self, file: TrackedFile, before: float = 1e18) -> Snapshot | None:
        sql = f"{_SELECT_SNAPSHOTS} AND at < ?4 ORDER BY id DESC LIMIT 1"
        return next(map(Snapshot._make, self._run(sql, *file, before).fetchall()), None)

    def files_to_replay(self) -> dict[TrackedFile, float]:
        """Returns each file that has new facts, with the time of the oldest of them."""
        rows = self._run(
            "SELECT skill, file, min(at) FROM file_facts INDEXED BY file_facts_to_replay "
            "WHERE history = ?1 AND NOT replayed GROUP BY skill, file"
        )
        return {TrackedFile(skill, name): at for skill, name, at in rows}

    def calls_after(self, file: TrackedFile, snapshot_id: int) -> list[EditCall]:
        """Returns the calls whose edits that snapshot does not show."""
        calls = (
            "SELECT id, at, verb, old, new FROM file_facts INDEXED BY file_facts_by_snapshot "
            f"WHERE {_OF_FILE} AND result_id IS NOT NULL AND seen_in"
        )
        sql = f"{calls} IS NULL UNION ALL {calls} > ?4 ORDER BY at, id"
        rows = self._run(sql, *file, snapshot_id)
        return [EditCall(fact, at, Edit(*edit)) for fact, at, *edit in rows]

    def snapshots_after(self, file: TrackedFile, snapshot_id: int) -> list[Snapshot]:
        sql = f"{_SELECT_SNAPSHOTS} AND id > ?4 ORDER BY id"
        return list(map(Snapshot._make, self._run(sql, *file, snapshot_id)))

    def save_changes(
        self, fact: int, seen_in: int | None, changes: Iterable[tuple[str, float, str, bool, str]]
    ) -> None:
        """Replaces a fact's changes. Each is its skill, time, action, exactness and lines."""
        execute = self._connection.execute
        execute("UPDATE file_facts SET replayed = 1, seen_in = ? WHERE id = ?", (seen_in, fact))
        execute("DELETE FROM file_changes WHERE fact = ?", [fact])
        self._connection.executemany(
            "INSERT INTO file_changes VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            [(fact, number, self._id, *change) for number, change in enumerate(changes)],
        )

    def changes(
        self, wanted: ChangeFilter, before: tuple[float, int, int] | None, limit: int
    ) -> tuple[list[StoredChange], int]:
        """Returns the newest changes that are older than `before`, and the count on all pages."""
        kinds = {"memory": "c.skill = ''", "skill": "c.skill != ''", None: "1"}
        where = (
            f"c.history = ?1 AND {kinds[wanted.kind]} AND (?2 IS NULL OR c.skill = ?2) "
            "AND c.at >= coalesce(?3, 0) AND c.at < coalesce(?4, 1e18)"
        )
        count = f"SELECT count(*) FROM file_changes c WHERE {where}"
        rows = self._run(
            "SELECT c.at, fact, number, c.skill, file, action, exact, lines, session_id, "
            f"message_id FROM file_changes c CROSS JOIN file_facts f ON f.id = fact "
            f"WHERE {where} AND (c.at, fact, number) < (?5, ?6, ?7) "
            "ORDER BY c.at DESC, fact DESC, number DESC LIMIT ?8",
            *(*wanted[1:], *(before or (1e18, 0, 0)), limit),
        )
        return list(map(StoredChange._make, rows)), self._run(count, *wanted[1:]).fetchone()[0]

    def _run(self, sql: str, *arguments: object) -> sqlite3.Cursor:
        """Runs a statement in which ?1 stands for the history's id."""
        return self._connection.execute(sql, (self._id, *arguments))


_OF_FILE = "history = ?1 AND skill = ?2 AND file = ?3"
_SNAPSHOTS = "file_facts INDEXED BY file_snapshots WHERE result_id IS NULL AND"
_SELECT_SNAPSHOTS = f"SELECT id, at, new, verb = 'first' FROM {_SNAPSHOTS} {_OF_FILE}"


@contextmanager
def open_history(scope: Scope) -> Iterator[HistoryStore]:
    ledger, path = scope.core.identities.id_of(scope.profile), os.fsencode(scope.profile.path)
    find = "SELECT id FROM histories WHERE ledger = ?"
    with scope.core.store.transaction() as connection:
        if not (found := connection.execute(find, [ledger]).fetchone()):
            # An earlier release may have begun this history, under its path and with no ledger.
            for sql in (
                "UPDATE OR IGNORE histories SET ledger = ? "
                "WHERE profile_path = ? AND ledger IS NULL",
                "INSERT OR IGNORE INTO histories (ledger, profile_path) VALUES (?, ?)",
            ):
                connection.execute(sql, (ledger, path))
            found = connection.execute(find, [ledger]).fetchone()
            connection.commit()
        yield HistoryStore(connection, found[0])


@contextmanager
def reporting_failures(reading: Reading[Any]) -> Iterator[None]:
    """Turns a failure in the block into a problem that names the store or Hermes's database."""
    try:
        yield
    except SourceError as error:
        is_ours = isinstance(error, StoreError)
        path = reading.scope.core.store.path if is_ours else reading.profile.state_db
        reading.report(path, error.kind, str(error))


def ask_history(
    core: Core, profile: Profile, problems: list[Problem], question: Callable[[HistoryStore], T]
) -> T | None:
    """Where the store fails, this gives None and makes sure that `problems` names it."""
    try:
        with open_history(Scope(core, profile)) as store:
            return question(store)
    except StoreError as error:
        source, name = str(core.store.path), profile.name
        if not any((each.source, each.profile) == (source, name) for each in problems):
            problems.append(
                Problem(source=source, message=str(error), kind=error.kind, profile=name)
            )
        return None
