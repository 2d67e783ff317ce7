"""Every finished tool call in a state.db, read forward from a remembered message."""

import json
from dataclasses import dataclass
from functools import cache
from hashlib import blake2b
from typing import Any, NamedTuple

from hermes_watch.hermes.database import Database
from hermes_watch.hermes.messages.text import plain_text
from hermes_watch.hermes.messages.tool_messages import ToolRequest, failure_of, tool_requests
from hermes_watch.hermes.messages.transcripts import Transcripts
from hermes_watch.hermes.values import as_epoch, as_map

# A result can have 100,000 characters.
ROWS_PER_QUERY = 128
# A compaction's copy keeps the first 200 characters of each argument.
_IDENTIFYING_CHARS = 150
_MOST_ANCESTORS = 1000


class MessagePlace(NamedTuple):
    message_id: int = 0
    fingerprint: str | None = None
    """This tells this message from one with the same id in another database."""


class _Request(NamedTuple):
    message_id: int
    call: ToolRequest


@dataclass(frozen=True, slots=True)
class FinishedCall:
    key: int
    """A call shares its key with the copies that compactions, branches and retries make."""
    session_id: str
    message_id: int
    result_id: int
    at: float
    tool: str
    arguments: dict[str, Any]
    result: str
    failure: str | None


class ToolCalls:
    def __init__(self, database: Database) -> None:
        self._messages = Transcripts(database)
        self._unanswered: dict[str, list[_Request]] = {}
        self._origin = cache(self._find_origin)
        self._session_columns = database.select(
            "sessions", {"parent_session_id": "text", "end_reason": "text", "source": "text"}
        )

    def id_range(self) -> tuple[int, int]:
        sql = "SELECT (SELECT min(id) FROM messages), (SELECT max(id) FROM messages)"
        first, last = self._messages.query(sql)[0]
        return first or 0, last or 0

    def still_holds(self, place: MessagePlace) -> bool:
        """Returns False once the database has been replaced, or restored from a backup."""
        sql = "SELECT CAST(session_id AS TEXT), timestamp FROM messages WHERE id = ?"
        if found := self._messages.query(sql, place.message_id):
            return _fingerprint(*found[0]) == place.fingerprint
        highest = self.id_range()[1]
        if self._messages.database.columns("sqlite_sequence"):
            sql = "SELECT max(seq) FROM sqlite_sequence WHERE name = 'messages'"
            highest = max(highest, self._messages.query(sql)[0][0] or 0)
        return highest >= place.message_id

    def after(self, place: MessagePlace) -> tuple[list[FinishedCall], MessagePlace]:
        """Returns the calls in the next few messages, and the new place, if there are any."""
        rows = self._messages.query(
            "SELECT id, CAST(session_id AS TEXT), timestamp, role, {tool_calls}, "
            "CAST({tool_call_id} AS TEXT), CAST({tool_name} AS TEXT), "
            "CASE role WHEN 'tool' THEN CAST(content AS TEXT) END "
            "FROM messages WHERE id > ? ORDER BY id LIMIT ?",
            place.message_id,
            ROWS_PER_QUERY,
        )
        calls = []
        for row_id, session_id, at, role, requests, call_id, tool, content in rows:
            if requests:
                self._unanswered[session_id] = _requests(row_id, requests)
            elif role == "tool" and session_id and as_epoch(at):
                request = self._request(session_id, row_id, call_id)
                request = request or _Request(row_id, ToolRequest(call_id, None, None))
                calls.append(self._finish(session_id, request, row_id, at, tool, content))
        return calls, MessagePlace(rows[-1][0], _fingerprint(*rows[-1][1:3])) if rows else place

    def is_in_context(self, message_id: int, session_id: str) -> bool:
        sql = "SELECT 1 FROM messages WHERE id = ? AND session_id = ? AND {active} IS NOT 0"
        return bool(self._messages.query(sql, message_id, session_id))

    def exists(self, message_id: int) -> bool:
        return bool(self._messages.query("SELECT 1 FROM messages WHERE id = ?", message_id))

    def _request(self, session_id: str, result_id: int, call_id: str | None) -> _Request | None:
        if session_id not in self._unanswered:
            self._recall(session_id, result_id)
        return self._take(session_id, call_id)

    def _take(self, session_id: str, call_id: str | None) -> _Request | None:
        waiting = self._unanswered[session_id]
        for index, request in enumerate(waiting):
            if not call_id or request.call.call_id in (None, call_id):
                return waiting.pop(index)
        return None

    def _recall(self, session_id: str, result_id: int) -> None:
        """Reloads the unanswered calls of an exchange that began before reading resumed."""
        rows = self._messages.query(
            "SELECT id, {tool_calls}, CAST({tool_call_id} AS TEXT) FROM messages WHERE id IN "
            "(SELECT id FROM messages WHERE session_id = ? AND +id < ? ORDER BY +id DESC LIMIT 64) "
            "ORDER BY id",
            session_id,
            result_id,
        )
        self._unanswered[session_id] = []
        start = max((index for index, row in enumerate(rows) if row[1]), default=len(rows))
        for row_id, requests, call_id in rows[start:]:
            if requests:
                self._unanswered[session_id] = _requests(row_id, requests)
            else:
                self._take(session_id, call_id)

    def _finish(
        self, session_id: str, request: _Request, result_id: int, at: float, tool: str | None,
        content: str | None,
    ) -> FinishedCall:  # fmt: skip
        tool, result = request.call.tool or tool or "unknown", plain_text(content)
        arguments = as_map(request.call.arguments)
        identity = f"{request.call.call_id}\0{tool}\0{str(arguments)[:_IDENTIFYING_CHARS]}"
        # A conversation's keys lie together, so that storing them touches few pages.
        key = int.from_bytes(self._origin(session_id) + _digest(identity, 5), signed=True)
        failure = failure_of(tool, result)
        return FinishedCall(
            key, session_id, request.message_id, result_id, at, tool, arguments, result, failure
        )

    def _find_origin(self, session_id: str) -> bytes:
        """Returns a digest of the first session whose messages this one may repeat."""
        sql = f"SELECT {', '.join(self._session_columns)} FROM sessions WHERE id = ?"
        query = self._messages.database.query
        [(parent, _, source)] = query(sql, session_id) or [(None, None, None)]
        for _ in range(_MOST_ANCESTORS):
            found = query(sql, parent) if parent and source != "subagent" else None
            if not found or found[0][1] not in ("compression", "branched"):
                break
            session_id, (parent, _, source) = parent, found[0]
        return _digest(session_id, 3)


def _requests(message_id: int, tool_calls: object) -> list[_Request]:
    return [_Request(message_id, call.unwrapped()) for call in tool_requests(tool_calls)]


def _digest(text: str, size: int) -> bytes:
    return blake2b(text.encode(errors="replace"), digest_size=size).digest()


def _fingerprint(session_id: str | None, at: object) -> str:
    return json.dumps([session_id, repr(at)])
