"""Reads the `sessions` table. Each session comes as one line, whose digest tells if it changed."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from hermes_watch.errors import SourceError
from hermes_watch.hermes.database import ColumnType, Database
from hermes_watch.hermes.files import stamp
from hermes_watch.hermes.messages.overview import MessageOverview
from hermes_watch.hermes.sessions.row import session_sql, usage_records, usage_sql
from hermes_watch.hermes.sessions.usage import COUNTER_COLUMNS, UsagePart, split_usage
from hermes_watch.hermes.values import as_id, batches

NEWEST_KNOWN_SCHEMA = 33
# A session that was active this lately counts as being in use.
OPEN_TURN_HORIZON_S = 15 * 60
Era = Literal["0.13", "0.19", "later"]
"""An era names the Hermes whose rules a database follows. 0.16 has those of 0.13."""
# A query takes this many sessions, so that it never holds a lock for long.
SESSIONS_PER_QUERY = 64
_LEASE_COLUMNS: dict[str, ColumnType] = {
    "conversation_id": "text",
    "holder": "text",
    "expires_at": "real",
}

RowRange = tuple[int, int]
"""A range holds the first and the last rowid of some sessions."""


@dataclass(frozen=True, slots=True)
class TurnLease:
    """Hermes after 0.19 holds one of these for the length of a turn."""

    pid: int | None
    expires_at: float


class Position(NamedTuple):
    """This records how far the database had got when a read began."""

    layout: tuple[int | None, int]
    """It differs once the file has been replaced, altered or vacuumed."""
    last_session_rowid: int
    last_message_id: int
    sessions: int


class SessionReader:
    def __init__(self, database: Database, path: Path, messages_damaged: bool) -> None:
        found = stamp(path)
        if "id" not in (columns := database.columns("sessions")):
            if not database.query("SELECT 1 FROM sqlite_master LIMIT 1"):
                raise SourceError("corrupt", "Is empty: it has no tables.")
            raise SourceError("unknown_version", "Has no sessions table in a known form.")
        self._database = database
        self.messages = MessageOverview(database, messages_damaged)
        self._line_sql = session_sql(database, self.messages)
        [(schema, last_rowid, count)] = database.query(
            "SELECT schema_version, (SELECT max(rowid) FROM sessions), "
            "(SELECT count(*) FROM sessions) FROM pragma_schema_version"
        )
        layout = found.inode if found else None, schema
        self.position = Position(layout, last_rowid or 0, self.messages.last_id(), count)
        self.missing_counters = frozenset(
            name for name, column in COUNTER_COLUMNS.items() if column not in columns
        )
        era: Era = "later" if columns & {"system_prompt_hash", "last_activity_at"} else "0.19"
        self.era: Era = "0.13" if self.messages.written_after_turn else era

    def ranges(self) -> list[RowRange]:
        """Returns ranges that cover the whole table, oldest first."""
        [(text,)] = self._database.query("SELECT json_group_array(rowid) FROM sessions")
        return [(ids[0], ids[-1]) for ids in batches(sorted(json.loads(text)), SESSIONS_PER_QUERY)]

    def ids(self, from_rowid: int | None = None) -> set[str]:
        sql = "SELECT json_group_array(CAST(id AS TEXT)) FROM sessions"
        if from_rowid is not None:
            sql += f" WHERE rowid >= {from_rowid}"
        return set(map(as_id, json.loads(self._database.query(sql)[0][0])))

    def ids_written_since(self, position: Position) -> set[str]:
        """Returns new sessions and those with new messages. Hermes records no other change."""
        # The last rowid is included, since it is given out again if its row is deleted.
        added = self.ids(position.last_session_rowid)
        return added | self.messages.sessions_written_after(position.last_message_id)

    def lines_of(self, ids: Sequence[str]) -> list[bytes]:
        return self._lines("id IN (SELECT value FROM json_each(?))", json.dumps(ids))

    def lines_in(self, rows: RowRange) -> list[bytes]:
        return self._lines("rowid BETWEEN ? AND ?", *rows)

    def orphaned_usage(self) -> tuple[UsagePart, ...]:
        """Returns the auxiliary calls whose session row is gone."""
        if not self._database.columns("session_model_usage"):
            return ()
        [(text,)] = self._database.query(
            f"{usage_sql(self._database)} "
            "WHERE NOT EXISTS (SELECT 1 FROM sessions WHERE id = session_id)"
        )
        parts = split_usage({}, usage_records(json.loads(text)))
        return tuple(part for part in parts if any(part.counters))

    def schema_version(self) -> int | None:
        versions = self._database.records("schema_version", {"version": "integer"})
        return versions[0]["version"] if versions else None

    def leases(self, exists: Callable[[str], bool]) -> dict[str, TurnLease]:
        """Returns leases by session. Only the holder names it, as the key is a conversation."""
        leases = {}
        for lease in self._database.records("session_turn_leases", _LEASE_COLUMNS):
            holder = dict(re.findall(r"(\w+)=([^:]+)", lease["holder"] or ""))
            named = filter(None, (holder.get("turn"), lease["conversation_id"]))
            pid = holder.get("pid", "")
            if session_id := next(filter(exists, named), None):
                leases[session_id] = TurnLease(
                    pid=int(pid) if re.fullmatch(r"[0-9]{1,10}", pid) else None,
                    expires_at=lease["expires_at"] or 0,
                )
        return leases

    def _lines(self, where: str, *arguments: object) -> list[bytes]:
        """Builds the lines in one step, so that no lock is held while Python waits for the GIL."""
        [(text,)] = self._database.query(
            f"SELECT CAST(group_concat({self._line_sql}, char(10)) AS BLOB) "
            f"FROM sessions WHERE {where}",
            *arguments,
        )
        return text.split(b"\n") if text else []
