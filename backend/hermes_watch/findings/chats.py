"""Keeps what the conversation rules need. A write costs the reading of what it changed."""

import threading
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import takewhile

from hermes_watch.collectors.conversations.base import Conversation
from hermes_watch.collectors.conversations.from_hermes import Shelf
from hermes_watch.collectors.conversations.library import Library
from hermes_watch.findings.rules.conversations import LONGEST_CYCLE, Chat, Step
from hermes_watch.hermes.change_log import ChangeLog
from hermes_watch.hermes.sessions.table import OPEN_TURN_HORIZON_S
from hermes_watch.settings import Thresholds
from hermes_watch.transcript import Call, Entry
from hermes_watch.units import HOUR_S

# Hermes appends this to a repeated call's result, with a count that makes each one differ.
_LOOP_NOTE = "\n\n[Tool loop "
# These often get no end time, and neither do subagents.
_ONE_TURN_SOURCES = ("cron", "webhook")
# The gateway notes a prompt's size apart from its session, so no change names the session.
_REREAD_RECENT_S = 10


@dataclass
class _Known:
    """One profile's, as of a revision of its index."""

    changes: ChangeLog
    revision: int = 0
    running: set[str] = field(default_factory=set)
    reread_at: float = 0
    chats: dict[str, Chat] = field(default_factory=dict)


class OpenChats:
    """The conversations that were active lately, and may go on."""

    def __init__(self, limits: Thresholds) -> None:
        self._limits = limits
        self._lock = threading.Lock()
        self._known: dict[str, _Known] = {}

    def of(self, library: Library) -> list[Chat]:
        now = time.time()
        with self._lock:
            before, self._known = self._known, {}
            for shelf in library.shelves:
                name = shelf.profile.name
                with library.reading(name):
                    self._known[name] = self._catch_up(shelf, before.get(name), now)
            chats = [chat for known in self._known.values() for chat in known.chats.values()]
        chats += filter(None, (self._read(each, now) for each in library.ink))
        return [chat for chat in chats if now < chat.open_until]

    def _catch_up(self, shelf: Shelf, known: _Known | None, now: float) -> _Known:
        table, rankings = shelf.index.table, shelf.index.rankings
        if known is None or known.changes is not rankings.changes:
            known, start = _Known(rankings.changes), now - self._limits.active_hours * HOUR_S
            stale = {i for i, row in table.rows.items() if (row.last_active_at or 0) >= start}
        else:
            stale = rankings.changes.since(min(known.revision, rankings.revision))
        stale |= known.running.symmetric_difference(shelf.running)
        if time.monotonic() >= known.reread_at:
            known.reread_at = time.monotonic() + _REREAD_RECENT_S
            known.chats = {i: chat for i, chat in known.chats.items() if now < chat.open_until}
            stale |= table.recent | known.running
        for session_id in stale:
            known.chats.pop(session_id, None)
        for conversation in _conversations(shelf, stale):
            known.chats.pop(conversation.id, None)
            if chat := self._read(conversation, now):
                known.chats[chat.id] = chat
        known.revision, known.running = rankings.revision, set(shelf.running)
        return known

    def _read(self, conversation: Conversation, now: float) -> Chat | None:
        limits, facts = self._limits, conversation.facts()
        active_at = conversation.last_active_at() or 0
        open_until = active_at + limits.active_hours * HOUR_S
        if not facts.evidence:
            if facts.ended_at or facts.archived:
                return None
            if conversation.relation == "subagent" or facts.source in _ONE_TURN_SOURCES:
                open_until = min(open_until, active_at + OPEN_TURN_HORIZON_S)
        if now >= open_until:
            return None
        size, window = conversation.prompt_size(), conversation.window()
        is_large = size is not None and size.tokens >= limits.never_compacted_tokens
        is_fresh = now - active_at <= max(limits.compaction_minutes * 60, OPEN_TURN_HORIZON_S)
        outline = conversation.outline() if is_large or is_fresh else None
        in_turn = outline.history if outline and now - active_at <= OPEN_TURN_HORIZON_S else []
        return Chat(
            conversation.id,
            conversation.profile,
            facts.title or facts.preview,
            active_at,
            open_until,
            context_tokens=size.tokens if size else None,
            estimated=size is not None and size.certainty == "estimated",
            window_tokens=window.tokens if window else None,
            threshold_tokens=conversation.threshold(),
            compacted_at=[cut.at for cut in outline.cuts] if outline else (),
            steps=_steps(conversation, in_turn, limits),
        )


def _conversations(shelf: Shelf, session_ids: Iterable[str]) -> Iterable[Conversation]:
    return {found.id: found for found in map(shelf.find, session_ids) if found}.values()


def _steps(conversation: Conversation, history: Sequence[Entry], limits: Thresholds) -> list[Step]:
    # Two entries for each call, and twice as many as prove a loop.
    most = 4 * max(limits.tool_repeats * LONGEST_CYCLE, limits.tool_failures)
    newest = reversed(history[-most:])
    turn = [
        *takewhile(lambda e: e.state != "rewound" and (e.role == "tool" or e.calls_tools), newest)
    ]
    if len(turn) < min(limits.tool_repeats, limits.tool_failures):
        return []
    bodies = conversation.bodies(entry.id for entry in turn)
    steps = []
    waiting: list[Call] = []
    for entry in reversed(turn):
        if not (body := bodies.get(entry.id)):
            continue
        if body.calls:
            waiting = list(body.calls)
        elif waiting:
            call = next(
                (c for c in waiting if body.answers and c.id == body.answers.id), waiting[0]
            )
            waiting.remove(call)
            digest = hash((call.name, call.arguments, body.content.partition(_LOOP_NOTE)[0]))
            steps.append(Step(call.name or "unknown", entry.at, digest, body.failure))
    return steps
