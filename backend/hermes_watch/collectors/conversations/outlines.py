"""Outlines of the conversations looked at lately. A new message costs the reading of one row."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from hermes_watch.analysis.conversations.folding import SessionRows, extend, fold
from hermes_watch.hermes.messages.transcripts import MessageRow, Tally, Transcripts, active_tokens
from hermes_watch.hermes.sessions.row import SessionRow
from hermes_watch.hermes.sessions.table import SessionTable
from hermes_watch.transcript import Outline

MAX_ROWS = 20_000
MAX_ESTIMATES = 50_000


@dataclass(frozen=True)
class _Session:
    identity: object
    """Differs once old rows may have been edited."""
    tally: Tally
    rows: list[MessageRow]


@dataclass(frozen=True)
class _Cached:
    position: object
    sessions: list[_Session]
    outline: Outline

    @property
    def size(self) -> int:
        return sum(len(session.rows) + 1 for session in self.sessions)


class Outlines:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._cached: OrderedDict[str, _Cached] = OrderedDict()
        self._size = 0
        self._estimates: dict[str, tuple[SessionRow, int | None]] = {}

    def get(
        self,
        table: SessionTable,
        members: Sequence[SessionRow],
        label: str | None,
        transcripts: Callable[[], Transcripts],
    ) -> Outline:
        return self._current(table, members, label, transcripts).outline

    def _current(
        self,
        table: SessionTable,
        members: Sequence[SessionRow],
        label: str | None,
        transcripts: Callable[[], Transcripts],
    ) -> _Cached:
        cached = self._cached.get(members[0].id)
        if cached is None or cached.position is not table.position:
            layout = table.position and table.position.layout
            known = {session.identity: session for session in cached.sessions} if cached else {}
            sessions = [_refresh(row, layout, known, transcripts()) for row in members]
            if cached and sessions == cached.sessions:
                outline = cached.outline
            else:
                pairs = zip(members, sessions, strict=True)
                rows = [SessionRows(r.id, r.started_at, s.rows, label) for r, s in pairs]
                outline = (cached and _extended(cached, sessions, rows[-1])) or fold(rows)
            cached = _Cached(table.position, sessions, outline)
        self._keep(members[0].id, cached)
        return cached

    def estimate(
        self,
        table: SessionTable,
        members: Sequence[SessionRow],
        label: str | None,
        transcripts: Callable[[], Transcripts],
    ) -> int | None:
        """Of the system prompt and the active messages. It needs no outline, so a list can sort."""
        row = members[-1]
        known = self._estimates.get(row.id)
        if known is None or known[0] is not row:
            if len(self._estimates) > MAX_ESTIMATES:
                self._estimates = {}
            if members[0].id in self._cached:
                # The query would read the whole session again after each message.
                tokens = active_tokens(
                    self._current(table, members, label, transcripts).sessions[-1].rows
                )
            else:
                tokens = transcripts().active_tokens(row.id)
            if tokens is not None:
                tokens += transcripts().system_prompt_tokens(row.id) or 0
            known = self._estimates[row.id] = row, tokens
        return known[1]

    def _keep(self, key: str, cached: _Cached) -> None:
        with self._lock:
            replaced = self._cached.pop(key, None)
            self._size += cached.size - (replaced.size if replaced else 0)
            self._cached[key] = cached
            while self._size > MAX_ROWS and len(self._cached) > 1:
                self._size -= self._cached.popitem(last=False)[1].size


def _extended(cached: _Cached, sessions: list[_Session], last: SessionRows) -> Outline | None:
    known = cached.sessions[-1].rows
    # Rows compare by identity, and a session that was read afresh has new ones.
    has_only_grown = sessions[:-1] == cached.sessions[:-1] and last.rows[:1] == known[:1]
    return extend(cached.outline, last, len(known)) if has_only_grown else None


def _refresh(
    row: SessionRow, layout: object, known: dict[object, _Session], transcripts: Transcripts
) -> _Session:
    identity, tally = (row.id, row.transcript_revision, layout), transcripts.tally(row.id)
    if before := known.get(identity):
        if before.tally == tally:
            return before
        grown = _session(
            identity, before.rows + list(transcripts.rows(row.id, before.tally.last_id))
        )
        if grown.tally == tally:
            return grown
    return _session(identity, list(transcripts.rows(row.id)))


def _session(identity: object, rows: list[MessageRow]) -> _Session:
    """Tallied from the rows themselves, since the database may have moved on meanwhile."""
    active = sum(row.state == "active" for row in rows)
    return _Session(identity, Tally(len(rows), active, rows[-1].id if rows else 0), rows)
