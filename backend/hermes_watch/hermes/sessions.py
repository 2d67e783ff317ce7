"""The sessions of one state.db, with their usage. A re-read parses only what has changed."""

import json
import re
import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from hermes_watch.hermes.database import ColumnType, Database
from hermes_watch.hermes.messages import Messages, OpenTurn
from hermes_watch.hermes.usage import (
    BILLING_COLUMNS,
    COUNTER_COLUMNS,
    USAGE_COLUMNS,
    UsagePart,
    split_usage,
)
from hermes_watch.hermes.values import as_epoch
from hermes_watch.problems import SourceError

NEWEST_KNOWN_SCHEMA = 33
# A transcript silent for longer than this is not examined for a turn in progress.
OPEN_TURN_HORIZON_S = 15 * 60

_SESSION_COLUMNS: dict[str, ColumnType] = {
    "id": "text",
    "title": "text",
    "source": "text",
    "created_source": "text",
    "parent_session_id": "text",
    "started_at": "real",
    "ended_at": "real",
    "end_reason": "text",
    "last_activity_at": "real",
    "message_count": "integer",
    "tool_call_count": "integer",
    "archived": "integer",
    "cwd": "text",
    "git_repo_root": "text",
    "git_branch": "text",
    **BILLING_COLUMNS,
}
_LEASE_COLUMNS: dict[str, ColumnType] = {
    "conversation_id": "text",
    "holder": "text",
    "expires_at": "real",
}

_Values = tuple[object, ...]


@dataclass(frozen=True, slots=True)
class SessionRow:
    id: str
    title: str | None
    preview: str | None
    source: str | None
    model: str | None
    parent_id: str | None
    started_at: float | None
    last_active_at: float | None
    ended: bool
    ended_at: float | None
    end_reason: str | None
    message_count: int | None
    tool_call_count: int | None
    archived: bool
    cwd: str | None
    git_repo_root: str | None
    git_branch: str | None
    usage: tuple[UsagePart, ...]
    activity: tuple[tuple[float, int], ...]
    """When messages were written: (time, count) for each quarter of an hour that has any."""
    read_from: tuple[_Values, list[_Values]] = field(repr=False)


@dataclass(frozen=True, slots=True)
class TurnLease:
    """Hermes after 0.19 holds one of these for the length of a turn."""

    pid: int | None
    expires_at: float


@dataclass(frozen=True)
class SessionTable:
    rows: dict[str, SessionRow] = field(default_factory=dict)
    open_turns: dict[str, OpenTurn] = field(default_factory=dict)
    leases: dict[str, TurnLease] = field(default_factory=dict)
    orphaned_usage: tuple[UsagePart, ...] = ()
    """Auxiliary calls whose session row is gone."""
    missing_counters: frozenset[str] = frozenset()
    schema_version: int | None = None
    parsed_chunks: dict[str, list[_Values]] = field(default_factory=dict, compare=False, repr=False)


def read_sessions(path: Path, previous: SessionTable | None = None) -> SessionTable:
    previous = previous or SessionTable()
    chunks: dict[str, list[_Values]] = {}

    def scan(table: str, expressions: Sequence[str]) -> list[_Values]:
        rows: list[_Values] = []
        for text in database.json_chunks(table, expressions):
            chunks[text] = previous.parsed_chunks.get(text) or list(map(tuple, json.loads(text)))
            rows += chunks[text]
        return rows

    with Database(path) as database:
        columns = database.columns("sessions")
        if "id" not in columns:
            if not database.query("SELECT 1 FROM sqlite_master LIMIT 1"):
                raise SourceError("corrupt", "Is empty: it has no tables.")
            raise SourceError("unknown_version", "Has no sessions table in a known form.")
        # Usage first: a call recorded in between is then in the session's counters, which win.
        usage: dict[object, list[_Values]] = defaultdict(list)
        if database.columns("session_model_usage"):
            expressions = database.select("session_model_usage", USAGE_COLUMNS)
            for values in scan("session_model_usage", expressions):
                usage[values[0]].append(values)
        messages = Messages(database)
        expressions = [*database.select("sessions", _SESSION_COLUMNS), messages.newest_time_sql]
        rows: dict[str, SessionRow] = {}
        for values in scan("sessions", expressions):
            session_id = str(values[0])
            read_from = values, usage.pop(session_id, [])
            row = previous.rows.get(session_id)
            unchanged = row is not None and row.read_from == read_from
            rows[session_id] = row if row and unchanged else _session_row(read_from, messages)
        leases = _read_leases(database, rows)
        horizon = time.time() - OPEN_TURN_HORIZON_S
        versions = database.records("schema_version", {"version": "integer"})
        return SessionTable(
            rows=rows,
            open_turns={
                row.id: turn
                for row in rows.values()
                if not row.ended
                and ((row.last_active_at or 0) > horizon or row.id in leases)
                and (turn := messages.open_turn(row.id))
            },
            leases=leases,
            orphaned_usage=tuple(
                part
                for orphans in usage.values()
                for part in split_usage({}, _usage_records(orphans))
                if any(part.counters)
            ),
            missing_counters=frozenset(
                name for name, column in COUNTER_COLUMNS.items() if column not in columns
            ),
            schema_version=versions[0]["version"] if versions else None,
            parsed_chunks=chunks,
        )


def _usage_records(rows: list[_Values]) -> list[dict[str, object]]:
    return [dict(zip(USAGE_COLUMNS, values, strict=True)) for values in rows]


def _session_row(read_from: tuple[_Values, list[_Values]], messages: Messages) -> SessionRow:
    values, usage = read_from
    row: dict[str, Any] = dict(zip([*_SESSION_COLUMNS, "newest_message_at"], values, strict=True))
    session_id = str(row["id"])
    times = [
        as_epoch(row[name]) for name in ("started_at", "newest_message_at", "last_activity_at")
    ]
    parts = tuple(split_usage(row, _usage_records(usage)))
    return SessionRow(
        id=session_id,
        title=row["title"] or None,
        preview=None if row["title"] else messages.preview(session_id),
        # A gateway-run local session has its real surface in created_source.
        source=(row["source"] == "local" and row["created_source"]) or row["source"],
        model=row["model"] or None,
        parent_id=row["parent_session_id"],
        started_at=times[0],
        last_active_at=max(filter(None, times), default=None),
        ended=row["ended_at"] is not None,
        ended_at=as_epoch(row["ended_at"]),
        end_reason=row["end_reason"],
        message_count=row["message_count"],
        tool_call_count=row["tool_call_count"],
        archived=bool(row["archived"]),
        cwd=row["cwd"] or None,
        git_repo_root=row["git_repo_root"] or None,
        git_branch=row["git_branch"] or None,
        usage=parts,
        activity=messages.activity(session_id) if parts else (),
        read_from=read_from,
    )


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
