"""The little that the session list needs from `messages`, always through an index."""

import json
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from hermes_watch.hermes.clock import SLOT_S
from hermes_watch.hermes.database import Database
from hermes_watch.hermes.messages.text import (
    injected_label,
    plain_text,
    preview_of,
    split_summary,
    without_channel_context,
)
from hermes_watch.hermes.messages.tool_messages import tool_requests
from hermes_watch.hermes.values import encodable

# This condition leaves out timestamps that are text or absurd.
_IS_TIMED = "timestamp > 1e8 AND timestamp < 1e10"


@dataclass(frozen=True, slots=True)
class OpenTurn:
    """A turn is open if the transcript stops where the agent has more to do."""

    tool: str | None


class MessageOverview:
    def __init__(self, database: Database, damaged: bool = False) -> None:
        self._database = database
        columns = set() if damaged else database.columns("messages")
        # Before 0.19 a session has no messages until its first turn is over.
        self.written_after_turn = bool(columns) and "compacted" not in columns
        self.readable = {"id", "session_id", "role", "content", "timestamp"} <= columns
        self._active = "active IS NOT 0" if "active" in columns else "1"
        self._tool_calls = "tool_calls" if "tool_calls" in columns else "NULL"
        self._shown = "display_kind IS NOT 'hidden'" if "display_kind" in columns else "1"

    @property
    def newest_time_and_tally_sql(self) -> tuple[str, str]:
        """Returns subqueries for `sessions`. The tally changes if messages go or are replaced."""
        if not self.readable:
            return "NULL", "NULL"
        own = "FROM messages WHERE session_id = sessions.id"
        tally = "count(*) || ' ' || total(id)"
        return f"(SELECT max(timestamp) {own} AND {_IS_TIMED})", f"(SELECT {tally} {own})"

    def last_id(self) -> int:
        rows = self._query("SELECT max(id) FROM messages")
        return int(rows[0][0] or 0) if rows else 0

    def sessions_written_after(self, message_id: int) -> set[str]:
        sql = "SELECT DISTINCT CAST(session_id AS TEXT) FROM messages NOT INDEXED WHERE id > ?"
        return {session_id for (session_id,) in self._query(sql, message_id) if session_id}

    def activity(self, session_ids: list[str]) -> dict[str, list[tuple[float, int]]]:
        """Returns, for each quarter hour with messages, the last one's time and their number."""
        found = self._query(
            "SELECT json_group_array(json_array(id, at, count)) FROM ("
            "SELECT CAST(session_id AS TEXT) AS id, max(timestamp) AS at, count(*) AS count "
            f"FROM messages WHERE session_id IN (SELECT value FROM json_each(?)) AND {_IS_TIMED} "
            f"GROUP BY session_id, CAST(timestamp / {SLOT_S} AS INTEGER))",
            json.dumps(session_ids),
        )
        slots = defaultdict(list)
        for session_id, at, count in json.loads(found[0][0]) if found else ():
            slots[session_id].append((at, count))
        return slots

    def has_reply(self, session_id: str) -> bool:
        sql = "SELECT 1 FROM messages WHERE session_id = ? AND role = 'assistant' LIMIT 1"
        return bool(self._query(sql, session_id))

    def preview(self, session_id: str) -> str | None:
        """Returns the start of the user's first message."""
        # Structured content starts with a NUL, and is JSON that parses only whole.
        rows = self._query(
            "SELECT CASE WHEN substr(bytes, 1, 1) = x'00' THEN bytes "
            "ELSE substr(bytes, 1, 8000) END "
            "FROM (SELECT CAST(content AS BLOB) AS bytes FROM messages "
            f"WHERE session_id = ? AND role = 'user' AND {self._shown} ORDER BY timestamp LIMIT 1)",
            session_id,
        )
        text = plain_text(rows[0][0].decode(errors="ignore")) if rows and rows[0][0] else ""
        text = without_channel_context(text)
        return None if injected_label(text) else preview_of(split_summary(text)[0])

    def open_turn(self, session_id: str) -> OpenTurn | None:
        rows = self._query(
            f"SELECT role, {self._tool_calls} FROM messages WHERE id IN "
            "(SELECT id FROM messages WHERE session_id = ? ORDER BY id DESC LIMIT 20) "
            f"AND role IN ('user', 'assistant', 'tool') AND {self._active} "
            "ORDER BY id DESC LIMIT 1",
            session_id,
        )
        if not rows:
            return OpenTurn(tool=None) if self.written_after_turn else None
        if rows[0][0] != "assistant":
            return OpenTurn(tool=None)
        calls = tool_requests(rows[0][1])
        return OpenTurn(tool=encodable(calls[0].name)) if calls else None

    def _query(self, sql: str, *arguments: object) -> list[Any]:
        return self._database.query(sql, *arguments) if self.readable else []
