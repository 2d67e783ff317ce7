"""Caches the outlines of recent conversations. A new message costs the reading of one row."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from operator import attrgetter

from hermes_watch.core.recent import Recent
from hermes_watch.features.conversations.folding import SessionRows, extend, fold
from hermes_watch.hermes.messages.transcripts import (
    MessageRow,
    RowCounts,
    Transcripts,
    active_tokens,
)
from hermes_watch.hermes.sessions.row import SessionRow
from hermes_watch.hermes.transcript import Outline

MAX_ROWS = 20_000


@dataclass(frozen=True)
class SessionChain:
    """A chain holds the sessions of one conversation, and the way to their messages."""

    layout: object
    members: Sequence[SessionRow]
    label: str | None
    """This labels its user turns, if no person wrote them."""
    transcripts: Callable[[], Transcripts]


@dataclass(frozen=True)
class _CachedSession:
    identity: object
    """This changes whenever old rows may have been edited."""
    tally: RowCounts
    rows: list[MessageRow]


@dataclass(frozen=True)
class _Cached:
    sessions: list[_CachedSession]
    outline: Outline

    @property
    def size(self) -> int:
        return sum(len(session.rows) + 1 for session in self.sessions)


class OutlineCache:
    def __init__(self) -> None:
        self._cached: Recent[str, _Cached] = Recent(MAX_ROWS, attrgetter("size"))

    def get(self, chain: SessionChain) -> Outline:
        return self._current(chain).outline

    def estimate(self, chain: SessionChain) -> int | None:
        """Estimates the prompt's tokens. It needs no outline, so a list can sort by it."""
        row = chain.members[-1]
        if self._cached.get(chain.members[0].id):
            # The query would read the whole session again after each message.
            tokens = active_tokens(self._current(chain).sessions[-1].rows)
        else:
            tokens = chain.transcripts().active_tokens(row.id)
        if tokens is not None:
            tokens += chain.transcripts().system_prompt_tokens(row.id) or 0
        return tokens

    def _current(self, chain: SessionChain) -> _Cached:
        members, layout = chain.members, chain.layout
        cached = self._cached.get(members[0].id)
        known = {session.identity: session for session in cached.sessions} if cached else {}
        sessions = [_refresh(row, layout, known, chain.transcripts()) for row in members]
        if cached and sessions == cached.sessions:
            outline = cached.outline
        else:
            pairs = zip(members, sessions, strict=True)
            rows = [SessionRows(r.id, r.started_at, s.rows, chain.label) for r, s in pairs]
            outline = (cached and _extended(cached, sessions, rows[-1])) or fold(rows)
        return self._cached.keep(members[0].id, _Cached(sessions, outline))


def _extended(cached: _Cached, sessions: list[_CachedSession], last: SessionRows) -> Outline | None:
    known = cached.sessions[-1].rows
    # Rows compare by identity, and a session that was read afresh has new ones.
    has_only_grown = sessions[:-1] == cached.sessions[:-1] and last.rows[:1] == known[:1]
    return extend(cached.outline, last, len(known)) if has_only_grown else None


def _refresh(
    row: SessionRow, layout: object, known: dict[object, _CachedSession], transcripts: Transcripts
) -> _CachedSession:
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


def _session(identity: object, rows: list[MessageRow]) -> _CachedSession:
    """Counts the rows that were read, since the database may have changed meanwhile."""
    active = sum(row.state == "active" for row in rows)
    return _CachedSession(identity, RowCounts(len(rows), active, rows[-1].id if rows else 0), rows)
