"""The sessions of one state.db. A re-read looks at what is in use, and parses what has changed."""

import json
import re
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from hermes_watch.hermes.database import CHUNK_ROWS, ColumnType, Database
from hermes_watch.hermes.files import stamp
from hermes_watch.hermes.messages import Messages, OpenTurn
from hermes_watch.hermes.session_row import (
    SessionRow,
    Values,
    session_expressions,
    session_row,
    usage_records,
)
from hermes_watch.hermes.usage import COUNTER_COLUMNS, USAGE_COLUMNS, UsagePart, split_usage
from hermes_watch.problems import SourceError

NEWEST_KNOWN_SCHEMA = 33
# A transcript silent for longer than this is not examined for a turn in progress.
OPEN_TURN_HORIZON_S = 15 * 60

Era = Literal["0.13", "0.19", "later"]
"""Whose rules a database was written under. 0.16 has those of 0.13."""

_LEASE_COLUMNS: dict[str, ColumnType] = {
    "conversation_id": "text",
    "holder": "text",
    "expires_at": "real",
}


@dataclass(frozen=True, slots=True)
class TurnLease:
    """Hermes after 0.19 holds one of these for the length of a turn."""

    pid: int | None
    expires_at: float


@dataclass(frozen=True)
class _Position:
    """How far the database had got when a read began."""

    layout: object
    """Differs once the file is replaced, altered or vacuumed."""
    last_session_rowid: int
    last_message_id: int


@dataclass(frozen=True)
class SessionTable:
    rows: dict[str, SessionRow] = field(default_factory=dict)
    open_turns: dict[str, OpenTurn] = field(default_factory=dict)
    leases: dict[str, TurnLease] = field(default_factory=dict)
    orphaned_usage: tuple[UsagePart, ...] = ()
    """Auxiliary calls whose session row is gone."""
    missing_counters: frozenset[str] = frozenset()
    schema_version: int | None = None
    messages_damaged: bool = False
    era: Era = "0.19"
    parsed_chunks: dict[str, list[Values]] = field(default_factory=dict, compare=False, repr=False)
    position: _Position | None = field(default=None, compare=False)


def read_sessions(
    path: Path, previous: SessionTable | None = None, thorough: bool = True
) -> SessionTable:
    """Unless `thorough`, a write to a session in use can hide one to an idle session.

    Hermes keeps no record of which rows changed, and a scan reads past every system prompt.
    """
    previous = previous or SessionTable()
    try:
        return _read_table(path, previous, thorough or previous.messages_damaged, False)
    except SourceError as error:
        if error.kind != "corrupt":
            raise
        return _read_table(path, previous, thorough=True, messages_damaged=True)


def _read_table(
    path: Path, previous: SessionTable, thorough: bool, messages_damaged: bool
) -> SessionTable:
    with Database(path) as database:
        columns = database.columns("sessions")
        if "id" not in columns:
            if not database.query("SELECT 1 FROM sqlite_master LIMIT 1"):
                raise SourceError("corrupt", "Is empty: it has no tables.")
            raise SourceError("unknown_version", "Has no sessions table in a known form.")
        reader = _Reader(database, Messages(database, messages_damaged), path, previous)
        table = (None if thorough else reader.sessions_in_use()) or reader.every_session()
        leases = _read_leases(database, table.rows)
        horizon = time.time() - OPEN_TURN_HORIZON_S
        versions = database.records("schema_version", {"version": "integer"})
        era: Era = "later" if columns & {"system_prompt_hash", "last_activity_at"} else "0.19"
        return replace(
            table,
            open_turns={
                row.id: turn
                for row in table.rows.values()
                if not row.ended
                and ((row.last_active_at or 0) > horizon or row.id in leases)
                and (turn := reader.messages.open_turn(row.id))
            },
            leases=leases,
            missing_counters=frozenset(
                name for name, column in COUNTER_COLUMNS.items() if column not in columns
            ),
            schema_version=versions[0]["version"] if versions else None,
            messages_damaged=messages_damaged,
            era="0.13" if reader.messages.written_after_turn else era,
            position=reader.position,
        )


class _Reader:
    def __init__(
        self, database: Database, messages: Messages, path: Path, previous: SessionTable
    ) -> None:
        self._database, self._previous = database, previous
        self.messages = messages
        file = stamp(path)
        self.position = _Position(
            layout=(file and file.inode, database.query("PRAGMA schema_version")[0]),
            last_session_rowid=database.query("SELECT max(rowid) FROM sessions")[0][0] or 0,
            last_message_id=self.messages.last_id(),
        )

    def every_session(self) -> SessionTable:
        known, chunks = self._previous.parsed_chunks, {}

        def scan(table: str, _: str, expressions: Sequence[str]) -> list[Values]:
            rows: list[Values] = []
            for text in self._database.json_chunks(table, expressions):
                chunks[text] = known.get(text) or list(map(tuple, json.loads(text)))
                rows += chunks[text]
            return rows

        rows, orphans = self._read(scan)
        parts = (part for usage in orphans for part in split_usage({}, usage_records(usage)))
        orphaned_usage = tuple(part for part in parts if any(part.counters))
        return SessionTable(rows, orphaned_usage=orphaned_usage, parsed_chunks=chunks)

    def sessions_in_use(self) -> SessionTable | None:
        """None where they do not explain the write, or a scan would cost no more."""
        previous, since = self._previous, self._previous.position
        if not since or since.layout != self.position.layout or len(previous.rows) <= CHUNK_ROWS:
            return None
        horizon = time.time() - OPEN_TURN_HORIZON_S
        added = self._database.query(
            "SELECT CAST(id AS TEXT) FROM sessions WHERE rowid > ?", since.last_session_rowid
        )
        ids = {row.id for row in previous.rows.values() if (row.last_active_at or 0) > horizon}
        ids.update(session_id for (session_id,) in added)
        ids.update(self.messages.sessions_written_after(since.last_message_id))
        if len(ids) > CHUNK_ROWS:
            return None

        def look_up(table: str, key: str, expressions: Sequence[str]) -> list[Values]:
            # Through JSON like a scan, so that the same row gives the same values.
            found = self._database.query(
                f"SELECT json_array({', '.join(expressions)}) FROM {table} "
                f"WHERE {key} IN (SELECT value FROM json_each(?)) ORDER BY rowid",
                json.dumps(list(ids)),
            )
            return [tuple(json.loads(text)) for (text,) in found]

        fresh, _ = self._read(look_up)
        rows = previous.rows | fresh
        explained = any(row is not previous.rows.get(row.id) for row in fresh.values())
        complete = self._database.query("SELECT count(*) FROM sessions") == [(len(rows),)]
        return replace(previous, rows=rows) if explained and complete else None

    def _read(
        self, fetch: Callable[[str, str, Sequence[str]], list[Values]]
    ) -> tuple[dict[str, SessionRow], list[list[Values]]]:
        """The sessions, and the usage rows that belong to none of them."""
        database = self._database
        # Usage first: a call recorded in between is then in the session's counters, which win.
        usage: dict[object, list[Values]] = defaultdict(list)
        if database.columns("session_model_usage"):
            expressions = database.select("session_model_usage", USAGE_COLUMNS)
            for values in fetch("session_model_usage", "session_id", expressions):
                usage[values[0]].append(values)
        expressions = session_expressions(database, self.messages)
        rows: dict[str, SessionRow] = {}
        for values in fetch("sessions", "id", expressions):
            session_id = str(values[0])
            read_from = values, usage.pop(session_id, [])
            row = self._previous.rows.get(session_id)
            unchanged = row is not None and row.read_from == read_from
            rows[session_id] = row if row and unchanged else session_row(read_from, self.messages)
        return rows, list(usage.values())


def _read_leases(database: Database, rows: dict[str, SessionRow]) -> dict[str, TurnLease]:
    """By session. A lease's key is a conversation's first id; its holder names the current one."""
    leases = {}
    for lease in database.records("session_turn_leases", _LEASE_COLUMNS):
        holder = dict(re.findall(r"(\w+)=([^:]+)", lease["holder"] or ""))
        session_id = holder["turn"] if holder.get("turn") in rows else lease["conversation_id"]
        pid = holder.get("pid", "")
        leases[session_id] = TurnLease(
            pid=int(pid) if re.fullmatch(r"[0-9]{1,10}", pid) else None,
            expires_at=lease["expires_at"] or 0,
        )
    return leases
