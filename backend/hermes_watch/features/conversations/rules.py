"""Conversations that are too large, or that go round in circles."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import NamedTuple

from pydantic import Field

from hermes_watch.core.checks import (
    Amount,
    Finding,
    Percent,
    RepeatCount,
    Severity,
    TokenCount,
    identify,
    unbroken,
)
from hermes_watch.core.model import Model, Section, time_of
from hermes_watch.core.wording import counted, hermes, link, listed
from hermes_watch.hermes.messages.tool_messages import was_skipped
from hermes_watch.hermes.messages.tool_targets import newest_name
from hermes_watch.hermes.sessions.reader import OPEN_TURN_HORIZON_S

LONGEST_CYCLE = 3
# Asking again and again how a background process is doing is what this tool is for.
_POLLING_TOOL = "process_manage"


class ConversationFacts(Model):
    conversation_id: str
    title: str | None


class ContextFacts(ConversationFacts):
    context_tokens: int
    estimated: bool
    window_tokens: int | None
    threshold_tokens: int | None


class CompactionLoopFacts(ConversationFacts):
    compactions: int
    minutes: float


class ToolLoopFacts(ConversationFacts):
    tools: list[str]
    repeats: int
    at_least: bool = Field(description="Counting stopped before the start of the loop.")
    identical: bool = Field(
        description="The calls and their results are the same. Otherwise they differ, and all fail."
    )
    error: str | None


class ConversationLimits(Section):
    active_hours: Amount = 48
    context_percent: Percent = 80
    context_critical_percent: Percent = 95
    never_compacted_tokens: TokenCount = 200_000
    compactions: RepeatCount = 4
    compaction_minutes: Amount = 60
    tool_repeats: RepeatCount = 5
    tool_failures: RepeatCount = 8


class AnsweredCall(NamedTuple):
    tool: str
    at: float | None
    digest: int
    """The digest covers the tool, its arguments and its result."""
    failure: str | None


@dataclass(frozen=True)
class OpenConversation:
    """This is what the rules know of a conversation. Fields that no rule needs are left empty."""

    id: str
    profile: str | None
    title: str | None
    last_active_at: float
    open_until: float
    """The rules ignore it after this time, unless it is active again."""
    context_tokens: int | None = None
    estimated: bool = False
    window_tokens: int | None = None
    threshold_tokens: int | None = None
    compacted_at: Sequence[float | None] = ()
    calls: Sequence[AnsweredCall] = ()
    """These are the last tool calls of the turn in progress."""
    are_calls_cut: bool = False
    high_since: float | None = None
    large_since: float | None = None
    """These are the times of the first calls that passed the two limits on a prompt's size."""


def context_high(chat: OpenConversation, limits: ConversationLimits) -> Iterator[Finding]:
    """Compares with the window, since it is normal to near the size at which Hermes compacts."""
    tokens, window = chat.context_tokens, chat.window_tokens
    if not tokens or not window or tokens * 100 < window * limits.context_percent:
        return
    is_critical = not chat.estimated and tokens * 100 >= window * limits.context_critical_percent
    yield _finding(
        "context_high",
        "critical" if is_critical else "warning",
        chat,
        f"fills {'about ' * chat.estimated}{tokens * 100 // window}% of its context window",
        _context_facts(chat, tokens),
        "Send /compress in it, or /new to start afresh.",
        chat.high_since,
    )


def never_compacted(chat: OpenConversation, limits: ConversationLimits) -> Iterator[Finding]:
    tokens = chat.context_tokens
    if not tokens or tokens < limits.never_compacted_tokens or chat.compacted_at:
        return
    yield _finding(
        "never_compacted",
        "info" if tokens < (chat.threshold_tokens or 0) else "warning",
        chat,
        f"holds {'about ' * chat.estimated}{tokens:,} tokens and has never been compacted",
        _context_facts(chat, tokens),
        "Every call sends all of it. Compact it, or start a new one.",
        chat.large_since,
    )


def compaction_loop(
    chat: OpenConversation, limits: ConversationLimits, now: float
) -> Iterator[Finding]:
    minutes = limits.compaction_minutes
    recent = [at for at in chat.compacted_at if at and now - at <= minutes * 60]
    if len(recent) >= limits.compactions:
        yield _finding(
            "compaction_loop",
            "warning",
            chat,
            f"was compacted {len(recent)} times in {minutes:g} minutes",
            CompactionLoopFacts(
                conversation_id=chat.id, title=chat.title, compactions=len(recent), minutes=minutes
            ),
            "Compaction is freeing too little. Send /new, or choose a model with a larger window.",
            min(*recent, *unbroken(sorted(filter(None, chat.compacted_at)), minutes * 30)),
        )


class Loop(NamedTuple):
    calls: Sequence[AnsweredCall]
    repeats: int
    identical: bool


def find_loop(calls: Sequence[AnsweredCall], limits: ConversationLimits) -> Loop | None:
    cycles = (_cycling(calls, length) for length in range(1, LONGEST_CYCLE + 1))
    run, repeats = max(cycles, key=lambda cycle: cycle[1])
    if repeats >= limits.tool_repeats:
        return Loop(run, repeats, identical=True)
    run = _failing(calls)
    return Loop(run, len(run), identical=False) if len(run) >= limits.tool_failures else None


def tool_loop(chat: OpenConversation, limits: ConversationLimits, now: float) -> Iterator[Finding]:
    is_in_turn = now - chat.last_active_at <= OPEN_TURN_HORIZON_S
    if not (loop := is_in_turn and find_loop(chat.calls, limits)):
        return
    run, repeats, identical = loop
    is_cut = chat.are_calls_cut and run[0] is chat.calls[0]
    tools, error = sorted({call.tool for call in run}), run[-1].failure
    if {*map(newest_name, tools)} == {_POLLING_TOOL} and not error:
        return
    outcome = "with the same arguments and result" if identical else "and failed each time"
    yield _finding(
        "tool_loop",
        "warning",
        chat,
        f"has called {listed(tools)} {counted(repeats, is_cut, 'time')} in a row {outcome}",
        ToolLoopFacts(
            conversation_id=chat.id,
            title=chat.title,
            tools=tools,
            repeats=repeats,
            at_least=is_cut,
            identical=identical,
            error=error,
        ),
        "Interrupt it. To have Hermes do so, turn on its hard stop.",
        run[0].at,
        hermes(chat.profile, "config", "set", "tool_loop_guardrails.hard_stop_enabled", "true"),
    )


def _cycling(calls: Sequence[AnsweredCall], length: int) -> tuple[Sequence[AnsweredCall], int]:
    """Returns the last calls that repeat with this period, and how many times they do."""
    start = max(len(calls) - length, 0)
    while start and calls[start - 1].digest == calls[start - 1 + length].digest:
        start -= 1
    return calls[start:], (len(calls) - start) // length


def _failing(calls: Sequence[AnsweredCall]) -> Sequence[AnsweredCall]:
    calls = [call for call in calls if not was_skipped(call.failure or "")]
    return [*takewhile(lambda s: s.failure and s.tool == calls[-1].tool, reversed(calls))][::-1]


def _context_facts(chat: OpenConversation, tokens: int) -> ContextFacts:
    return ContextFacts(
        conversation_id=chat.id,
        title=chat.title,
        context_tokens=tokens,
        estimated=chat.estimated,
        window_tokens=chat.window_tokens,
        threshold_tokens=chat.threshold_tokens,
    )


def _finding(
    kind: str,
    severity: Severity,
    chat: OpenConversation,
    predicate: str,
    facts: ContextFacts | CompactionLoopFacts | ToolLoopFacts,
    fix: str,
    since: float | None = None,
    command: str | None = None,
) -> Finding:
    return Finding(
        id=identify(kind, chat.profile, chat.id),
        kind=kind,
        severity=severity,
        profile=chat.profile,
        subject=chat.id,
        message=f"The conversation {chat.id} {predicate}.",
        detail=chat.title,
        facts=facts,
        since=time_of(since or chat.last_active_at),
        link=link("conversations", chat.id, of=chat.profile),
        fix=fix,
        command=command,
    )
