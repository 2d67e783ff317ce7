"""Gathers what the rules in `rules.py` need to know of the conversations that may go on."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, islice, takewhile

from hermes_watch.core.checks import Check, CheckContext, Finding, Kind
from hermes_watch.features.conversations import rules
from hermes_watch.features.conversations.base import Conversation
from hermes_watch.features.conversations.collector import CONVERSATIONS
from hermes_watch.features.conversations.query import ConversationQuery, querying_conversations
from hermes_watch.features.conversations.rules import ConversationLimits, OpenConversation
from hermes_watch.hermes.sessions.reader import OPEN_TURN_HORIZON_S
from hermes_watch.hermes.transcript import Call, Entry
from hermes_watch.units import HOUR_S

# Hermes appends this to a repeated call's result, with a count that makes each one differ.
_LOOP_NOTE = "\n\n[Tool loop "
# Sessions from these sources often get no end time, and the same goes for subagents.
_ONE_TURN_SOURCES = ("cron", "webhook")
# A loop is counted this many messages back.
_MOST_LOOP_ENTRIES = 600


def open_conversations(
    query: ConversationQuery, limits: ConversationLimits, now: float
) -> list[OpenConversation]:
    """Returns the conversations that were active lately, and may go on."""
    chats = [_chat(each, limits, now) for each in query.ink]
    for own in query.profiles:
        active = own.index.open_since(now - limits.active_hours * HOUR_S)
        conversations = {each.id: each for each in map(own.find, [*active, *own.running]) if each}
        with query.reading(own.profile.name):
            for each in conversations.values():
                chats.append(each.remembered("chat", partial(_chat, each, limits, now)))
    return [chat for chat in chats if chat and now < chat.open_until]


def _chat(
    conversation: Conversation, limits: ConversationLimits, now: float
) -> OpenConversation | None:
    facts = conversation.facts()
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
    calls, are_calls_cut = _looping_calls(conversation, in_turn, limits)
    high_tokens = window.tokens * limits.context_percent / 100 if window else math.inf
    is_high = size is not None and size.tokens >= high_tokens
    return OpenConversation(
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
        calls=calls,
        are_calls_cut=are_calls_cut,
        high_since=conversation.large_since(high_tokens) if is_high else None,
        large_since=conversation.large_since(limits.never_compacted_tokens) if is_large else None,
    )


def _check(context: CheckContext[ConversationLimits]) -> Iterator[Finding]:
    limits, now = context.limits, context.now.timestamp()
    with querying_conversations(context.core, None, waits_for=None) as query:
        for chat in open_conversations(query, limits, now):
            yield from rules.tool_loop(chat, limits, now)
            about_its_size = chain(
                rules.compaction_loop(chat, limits, now),
                rules.context_high(chat, limits),
                rules.never_compacted(chat, limits),
            )
            yield from islice(about_its_size, 1)
        context.problems += query.problems


def _looping_calls(
    conversation: Conversation, history: Sequence[Entry], limits: ConversationLimits
) -> tuple[list[rules.AnsweredCall], bool]:
    """Returns the turn's last calls, and whether it has earlier ones that were not read."""
    # Each call has two entries, and twice as many calls are read as would prove a loop.
    enough = 4 * max(limits.tool_repeats * rules.LONGEST_CYCLE, limits.tool_failures)
    most = max(enough, _MOST_LOOP_ENTRIES)
    newest = reversed(history[-most - 1 :])
    turn = [
        *takewhile(lambda e: e.state != "rewound" and (e.role == "tool" or e.calls_tools), newest)
    ]
    if len(turn) < min(limits.tool_repeats, limits.tool_failures):
        return [], False
    calls = _finished_calls(conversation, turn[:enough])
    if len(turn) > enough and rules.find_loop(calls, limits):
        return _finished_calls(conversation, turn[:most]), len(turn) > most
    return calls, len(turn) > enough


def _finished_calls(conversation: Conversation, turn: Sequence[Entry]) -> list[rules.AnsweredCall]:
    """Takes the entries newest first, and returns the calls in order."""
    bodies = conversation.bodies(entry.id for entry in turn)
    calls = []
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
            calls.append(rules.AnsweredCall(call.name or "unknown", entry.at, digest, body.failure))
    return calls


CHECK_CONVERSATIONS = Check(
    "conversations",
    _check,
    [
        Kind("tool_loop", rules.ToolLoopFacts, rank=50),
        Kind("compaction_loop", rules.CompactionLoopFacts, rank=60),
        Kind("context_high", rules.ContextFacts, rank=140),
        Kind("never_compacted", rules.ContextFacts, rank=150),
    ],
    uses=[CONVERSATIONS],
    limits=ConversationLimits,
    least_gap_s=2,
    every_s=30,
)
