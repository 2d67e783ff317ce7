"""Turns that keep failing, and approvals that nobody answered in time."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence

from pydantic import Field

from hermes_watch.core.checks import (
    Amount,
    Check,
    CheckContext,
    Finding,
    Kind,
    RepeatCount,
    identify,
)
from hermes_watch.core.model import Model, time_of
from hermes_watch.core.wording import link, plural
from hermes_watch.features.activity import ActivityIndex
from hermes_watch.features.logs import FailureLimits, LogHealth
from hermes_watch.features.turns.collector import TURNS
from hermes_watch.features.turns.models import Turn
from hermes_watch.features.turns.query import ProfileTurns, querying_turns
from hermes_watch.features.turns.tables import TurnRow
from hermes_watch.units import DAY_S, HOUR_S


class FailedTurnsFacts(Model):
    turns: int
    conversation_id: str | None = Field(description="Null where no turn of the profile completes.")
    title: str | None
    error: str | None = Field(description="Why the last one failed.")


class ExpiredApprovalFacts(Model):
    conversation_id: str
    turn_id: str
    title: str | None
    approvals: int
    command: str | None = Field(description="The last of them.")


class OutcomeLimits(FailureLimits):
    failed_turns: RepeatCount = 3
    approval_expired_hours: Amount = 24


def _turns_failing(
    own: ProfileTurns, log: LogHealth, limits: OutcomeLimits, now: float
) -> Iterator[Finding]:
    """Where no turn completes, one finding stands for every conversation."""
    oldest = now - limits.failure_days * DAY_S
    by_conversation = _failed_turns(own, oldest)
    if not by_conversation and not log.failures("turn_start", "", oldest):
        return
    answered_at = own.index.last_completed_at(oldest) or oldest
    rows = (row for each in by_conversation.values() for row in each if row.at > answered_at)
    failed = sorted(rows, key=lambda row: row.at)
    # A gateway can also fail before the turn has begun, and then it only logs an error.
    crashes = log.failures("turn_start", "", answered_at)
    if len(failed) >= limits.failed_turns:
        yield _failing(own.name, len(failed), failed[0].at, own.turn(failed[-1]).reason)
    elif crashes and crashes.total >= limits.failed_turns:
        yield _failing(own.name, crashes.total, crashes.first_at, crashes.error)
    else:
        for each in by_conversation.values():
            if len(each) >= limits.failed_turns and _goes_on(own, each[-1], now):
                last = own.turn(each[-1])
                yield _failing(own.name, len(each), each[0].at, last.reason, last)


def _failed_turns(own: ProfileTurns, oldest: float) -> dict[str, list[TurnRow]]:
    """Leaves out cron runs, whose jobs have findings of their own."""
    found = defaultdict(list)
    for row in own.index.failed_since_last_answer(oldest):
        found[row.conversation_id].append(row)
    sessions = own.conversations.index
    return {
        each: rows
        for each, rows in found.items()
        if not ((first := sessions.row(each)) and first.source == "cron")
    }


def _goes_on(own: ProfileTurns, last: TurnRow, now: float) -> bool:
    session = own.conversations.index.row(last.session_id or last.conversation_id)
    return now - last.at < DAY_S and not (session and session.ended)


def _failing(
    profile: str, turns: int, since: float, error: str | None, turn: Turn | None = None
) -> Finding:
    """`turn` is the last of them, where they are all of one conversation and others work."""
    conversation_id = turn.conversation_id if turn else None
    return Finding(
        id=identify("turns_failing", profile, conversation_id or ""),
        kind="turns_failing",
        severity="warning" if turn else "critical",
        profile=profile,
        subject=conversation_id or "turns",
        message=f"The last {turns:,} turns of the conversation {conversation_id} failed."
        if turn
        else f"The last {turns:,} turns failed, so the agent is not answering.",
        detail=error,
        facts=FailedTurnsFacts(
            turns=turns,
            conversation_id=conversation_id,
            title=turn.title if turn else None,
            error=error,
        ),
        since=time_of(since),
        link=_link(turn) if turn else link("logs", level="warning", profile=profile),
        fix="Other conversations work. Send /undo in this one, or /new to start afresh."
        if turn
        else "Fix the cause that the log gives, then send a message to try it.",
    )


def _approvals_expired(own: ProfileTurns, limits: OutcomeLimits, now: float) -> Iterator[Finding]:
    """Only a conversation's last turn counts, since a later prompt shows that the user is back."""
    activity = ActivityIndex(own.index.tables, own.name)
    oldest = now - limits.approval_expired_hours * HOUR_S
    for each in activity.conversations_with_refusals(oldest):
        if not (row := own.index.last(each, with_prompt=True)):
            continue
        calls = activity.calls(each, row.position or 0, math.inf)
        expired = [(call.at, call.target) for call in calls if call.approval == "timed_out"]
        # In a terminal Hermes calls it denied, and only the plugin's times tell the difference.
        expired = expired or [
            (step.started_at.timestamp(), step.detail)
            for step in own.steps(row)
            if (step.kind, step.name) == ("approval", "timed_out") and step.started_at
        ]
        approved = {call.target: call.at for call in calls if call.approval == "approved"}
        if left := [(at, text) for at, text in expired if at >= max(approved.get(text, 0), oldest)]:
            yield _expired(own.turn(row), left)


def _expired(turn: Turn, commands: Sequence[tuple[float, str | None]]) -> Finding:
    where = f" on {turn.source}" if turn.source else ""
    return Finding(
        id=identify("approval_expired", turn.profile, turn.id),
        kind="approval_expired",
        severity="warning",
        profile=turn.profile,
        subject=turn.conversation_id,
        message=f"{plural(len(commands), 'command')} in the conversation {turn.conversation_id}"
        f"{where} did not run, because no approval came in time.",
        detail=commands[-1][1],
        facts=ExpiredApprovalFacts(
            conversation_id=turn.conversation_id,
            turn_id=turn.id,
            title=turn.title,
            approvals=len(commands),
            command=commands[-1][1],
        ),
        since=time_of(commands[0][0]),
        link=_link(turn),
        fix="Ask the agent to try again. To have more time, raise approvals.timeout.",
    )


def _link(turn: Turn) -> str:
    return link("conversations", turn.conversation_id, of=turn.profile, turn=turn.id)


def _check(context: CheckContext[OutcomeLimits]) -> Iterator[Finding]:
    core, limits, now = context.core, context.limits, context.now.timestamp()
    logs = {each.profile.name: LogHealth.of(core, each.profile) for each in context.use(TURNS)}
    with querying_turns(core, None) as (profiles, _):
        for own in profiles:
            if log := logs.get(own.name):
                yield from _turns_failing(own, log, limits, now)
                yield from _approvals_expired(own, limits, now)


CHECK_OUTCOMES = Check(
    "turn_outcomes",
    _check,
    [
        Kind(
            "turns_failing",
            FailedTurnsFacts,
            rank=42,
            explained_by=(
                "credentials_unusable",
                "provider_errors",
                "messages_unsaved",
                "resource_exhausted",
            ),
        ),
        Kind("approval_expired", ExpiredApprovalFacts, rank=95),
    ],
    uses=[TURNS],
    limits=OutcomeLimits,
    least_gap_s=10,
)
