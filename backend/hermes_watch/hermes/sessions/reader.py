"""Reading `sessions`. A re-read looks at what is in use, and parses only what has changed.

Hermes keeps no record of which rows changed, and a scan reads past every system prompt.
"""

import json
import re
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from hermes_watch.hermes.database import ColumnType, Database, Spare, database_files
from hermes_watch.hermes.files import stamp
from hermes_watch.hermes.messages.overview import MessageOverview
from hermes_watch.hermes.sessions.row import (
    SessionRow,
    digest_of,
    id_in,
    session_rows,
    session_sql,
    usage_records,
    usage_sql,
)
from hermes_watch.hermes.sessions.table import (
    OPEN_TURN_HORIZON_S,
    Era,
    Position,
    SessionTable,
    TurnLease,
)
from hermes_watch.hermes.sessions.usage import COUNTER_COLUMNS, UsagePart, split_usage
from hermes_watch.hermes.values import batches
from hermes_watch.problems import SourceError

# Sessions in one query, which then holds no lock for long.
CHUNK_ROWS = 256
# Above this a scan is too slow for a request to wait for.
MANY_SESSIONS = 4096
# At the first read, this many messages take about as long as one session.
_MESSAGES_LIKE_A_SESSION = 32
_NEWEST_SESSIONS, _NEWEST_MESSAGES = 128, 2500
_AMID_WRITES_S = 0.25

_LEASE_COLUMNS: dict[str, ColumnType] = {
    "conversation_id": "text",
    "holder": "text",
    "expires_at": "real",
}

Progress = Callable[[float], None]


def read_sessions(
    path: Path,
    previous: SessionTable | None = None,
    thorough: bool = True,
    progress: Progress = lambda share: None,
) -> SessionTable:
    """Unless `thorough`, a write to an idle session can be missed. `has_missed` then tells."""

    def read(thorough: bool, messages_damaged: bool) -> SessionTable:
        with Database(path) as database:
            reader = _Reader(database, path, previous or SessionTable(), messages_damaged)
            table = None if thorough else reader.sessions_in_use()
            return table or reader.every_session(progress)

    try:
        return read(thorough or bool(previous and previous.messages_damaged), False)
    except SourceError as error:
        if error.kind != "corrupt":
            raise
        return read(True, True)


def read_newest_sessions(path: Path) -> SessionTable | None:
    """For a first look at a large database. None where reading all of it is quick."""
    with Database(path) as database:
        reader = _Reader(database, path, SessionTable(), messages_damaged=False)
        sessions, messages = reader.position.sessions, reader.position.last_message_id
        work = sessions + messages // _MESSAGES_LIKE_A_SESSION
        is_slow = work > MANY_SESSIONS and sessions > 4 * CHUNK_ROWS
        return reader.newest_sessions() if is_slow else None


def has_missed(path: Path, table: SessionTable) -> bool:
    """Scans for a change that looking at the sessions in use would not find."""
    with Database(path) as database:
        return _Reader(database, path, table, table.messages_damaged).has_missed()


class _Reader:
    def __init__(
        self, database: Database, path: Path, previous: SessionTable, messages_damaged: bool
    ) -> None:
        self._path = path
        self._stamps = [stamp(file) for file in database_files(path)]
        if "id" not in database.columns("sessions"):
            if not database.query("SELECT 1 FROM sqlite_master LIMIT 1"):
                raise SourceError("corrupt", "Is empty: it has no tables.")
            raise SourceError("unknown_version", "Has no sessions table in a known form.")
        self._database, self._previous, self._damaged = database, previous, messages_damaged
        self._messages = MessageOverview(database, messages_damaged)
        self._line_sql = session_sql(database, self._messages)
        [(schema, last_rowid, count)] = database.query(
            "SELECT schema_version, (SELECT max(rowid) FROM sessions), "
            "(SELECT count(*) FROM sessions) FROM pragma_schema_version"
        )
        layout = self._stamps[0] and self._stamps[0].inode, schema
        self.position = Position(layout, last_rowid or 0, self._messages.last_id(), count)

    def every_session(self, progress: Progress) -> SessionTable:
        unseen = {row.digest: row.id for row in self._previous.rows.values()}
        fresh: dict[str, SessionRow] = {}
        for number, lines in enumerate(self._scan(), 1):
            changed = [line for line in lines if unseen.pop(digest_of(line), None) is None]
            fresh |= {row.id: row for row in session_rows(changed, self._messages)}
            progress(min(number * CHUNK_ROWS / max(self.position.sessions, 1), 1))
        table = self._previous.updated(fresh.values(), set(unseen.values()) - fresh.keys())
        return self._finish(replace(table, orphaned_usage=self._orphaned_usage()), table.rows)

    def sessions_in_use(self) -> SessionTable | None:
        """None where a scan is needed, or would cost no more."""
        previous, since = self._previous, self._previous.position
        if not since or since.layout != self.position.layout or len(previous.rows) <= CHUNK_ROWS:
            return None
        table = self._look_up(ids := self._in_use(since))
        if len(table.rows) != self.position.sessions:
            return None
        if table is not previous or since.explained == self._stamps:
            self.position = replace(self.position, explained=self._stamps)
        elif len(table.rows) <= MANY_SESSIONS and not self._is_amid_writes(table):
            return None
        return self._finish(table, ids)

    def _is_amid_writes(self, table: SessionTable) -> bool:
        """Files are then often ahead of their commit, and under a lease an audit will follow."""
        latest = max((table.rows[each].last_active_at or 0 for each in table.recent), default=0)
        return abs(time.time() - latest) < _AMID_WRITES_S and Spare.is_open_on(self._path)

    def newest_sessions(self) -> SessionTable:
        last_rowid, last_id = self.position.last_session_rowid, self.position.last_message_id
        ids = self._in_use(
            Position(None, last_rowid - _NEWEST_SESSIONS, last_id - _NEWEST_MESSAGES, 0)
        )
        return self._finish(self._look_up(ids), ids)

    def has_missed(self) -> bool:
        table = self._previous
        unseen = {row.digest: row.id for row in table.rows.values()}
        lines = (line for chunk in self._scan() for line in chunk)
        differing = {id_in(line) for line in lines if unseen.pop(digest_of(line), None) is None}
        differing.update(unseen.values())
        in_use = self._in_use(table.position) if table.position else set()
        return not differing <= in_use or self._orphaned_usage() != table.orphaned_usage

    def _in_use(self, since: Position) -> set[str]:
        # The last rowid is given out again if its row is deleted.
        sql = "SELECT CAST(id AS TEXT) FROM sessions WHERE rowid >= ?"
        added = {str(each) for (each,) in self._database.query(sql, since.last_session_rowid)}
        written = self._messages.sessions_written_after(since.last_message_id)
        return added | written | self._previous.recent

    def _look_up(self, ids: set[str]) -> SessionTable:
        known, fresh = self._previous.rows, []
        for batch in batches(ids, CHUNK_ROWS):
            unseen = {known[each].digest: each for each in batch if each in known}
            lines = self._lines("id IN (SELECT value FROM json_each(?))", json.dumps(batch))
            changed = [line for line in lines if digest_of(line) not in unseen]
            fresh += session_rows(changed, self._messages)
        return self._previous.updated(fresh, ())

    def _scan(self) -> Iterator[list[bytes]]:
        following = (
            "SELECT min(rowid), max(rowid) FROM "
            f"(SELECT rowid FROM sessions WHERE rowid > ? ORDER BY rowid LIMIT {CHUNK_ROWS})"
        )
        last = -(2**63)
        while (span := self._database.query(following, last)[0])[0] is not None:
            yield self._lines("rowid BETWEEN ? AND ?", *span)
            last = span[1]

    def _lines(self, where: str, *arguments: object) -> list[bytes]:
        """Built in one step, so that no lock is held while Python waits for the GIL."""
        [(text,)] = self._database.query(
            f"SELECT CAST(group_concat({self._line_sql}, char(10)) AS BLOB) "
            f"FROM sessions WHERE {where}",
            *arguments,
        )
        return text.split(b"\n") if text else []

    def _orphaned_usage(self) -> tuple[UsagePart, ...]:
        if not self._database.columns("session_model_usage"):
            return ()
        [(text,)] = self._database.query(
            f"{usage_sql(self._database)} "
            "WHERE NOT EXISTS (SELECT 1 FROM sessions WHERE id = session_id)"
        )
        parts = split_usage({}, usage_records(json.loads(text)))
        return tuple(part for part in parts if any(part.counters))

    def _finish(self, table: SessionTable, looked_at: Iterable[str]) -> SessionTable:
        database, rows, horizon = self._database, table.rows, time.time() - OPEN_TURN_HORIZON_S
        columns, leases = database.columns("sessions"), _read_leases(database, rows)
        recent = {i for i in looked_at if i in rows and (rows[i].last_active_at or 0) > horizon}
        recent |= {session_id for session_id in leases if session_id in rows}
        versions = database.records("schema_version", {"version": "integer"})
        era: Era = "later" if columns & {"system_prompt_hash", "last_activity_at"} else "0.19"
        return replace(
            table,
            recent=frozenset(recent),
            open_turns={
                session_id: turn
                for session_id in recent
                if not rows[session_id].ended and (turn := self._messages.open_turn(session_id))
            },
            leases=leases,
            missing_counters=frozenset(
                name for name, column in COUNTER_COLUMNS.items() if column not in columns
            ),
            schema_version=versions[0]["version"] if versions else None,
            messages_damaged=self._damaged,
            era="0.13" if self._messages.written_after_turn else era,
            position=self.position,
        )


def _read_leases(database: Database, rows: Mapping[str, SessionRow]) -> dict[str, TurnLease]:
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
