"""A command that waits for the user's approval."""

from collections.abc import Iterator, Mapping
from datetime import datetime, timedelta

from hermes_watch.core.checks import Amount, Check, CheckContext, Finding, Kind, identify
from hermes_watch.core.core import Core
from hermes_watch.core.model import Model, Section, Time
from hermes_watch.core.wording import link
from hermes_watch.features.turns.collector import TURNS
from hermes_watch.features.turns.models import Turn
from hermes_watch.features.turns.query import querying_turns

# The clock, or a process that dies unseen, can change a live turn with no write to the home.
_LIVE_TURNS_EVERY_S = 5


class ApprovalFacts(Model):
    conversation_id: str
    turn_id: str
    title: str | None
    source: str | None
    command: str | None
    expires_at: Time


class TurnLimits(Section):
    approval_seconds: Amount = 30


def _check(context: CheckContext[TurnLimits]) -> Iterator[Finding]:
    with querying_turns(context.core, None) as (profiles, _):
        live = [(own, own.turn(row)) for own in profiles for row in own.index.rows(own.live)]
    _announce_changes(context.core, {turn.id: turn.state for _, turn in live})
    waits_s: list[float] = [_LIVE_TURNS_EVERY_S] if live else []
    for own, turn in live:
        if (step := turn.waiting_on) and step.kind == "approval":
            # An alert is of no use unless there is still time to answer.
            timeout_s = own.live[turn.id].awaited.limit_s or own.approval_timeout_s
            limit_s = min(context.limits.approval_seconds, timeout_s / 2)
            if (left_s := limit_s - (step.duration_s or 0)) > 0:
                waits_s.append(left_s)
            elif step.started_at:
                expires_at = step.started_at + timedelta(seconds=timeout_s)
                yield _approval_waiting(turn, step.detail, step.started_at, expires_at)
    context.again_in_s = min(waits_s, default=None)


def _approval_waiting(
    turn: Turn, command: str | None, since: datetime, expires_at: datetime
) -> Finding:
    where = f" on {turn.source}" if turn.source else ""
    is_in_terminal = turn.source in ("cli", "tui")
    return Finding(
        id=identify("approval_waiting", turn.profile, f"{turn.id} {since.timestamp()}"),
        kind="approval_waiting",
        severity="warning",
        profile=turn.profile,
        subject=turn.conversation_id,
        message=f"A command in the conversation {turn.conversation_id}{where} waits for your "
        f"approval, and is refused after {(expires_at - since).total_seconds():.0f} seconds.",
        detail=command,
        facts=ApprovalFacts(
            conversation_id=turn.conversation_id,
            turn_id=turn.id,
            title=turn.title,
            source=turn.source,
            command=command,
            expires_at=expires_at,
        ),
        since=since,
        link=link("conversations", turn.conversation_id, of=turn.profile, turn=turn.id),
        fix="Answer in its terminal." if is_in_terminal else "Send /approve or /deny in its chat.",
    )


def _announced_states(core: Core) -> dict[str, str]:
    return {}


def _announce_changes(core: Core, states: Mapping[str, str]) -> None:
    if (before := core.service(_announced_states)) != states:
        # A turn that has just begun came with a write, which has been announced already.
        if any(states.get(each) != state for each, state in before.items()):
            core.topics.announce({"turns", "activity", "conversations"})
        before.clear()
        before.update(states)


CHECK_TURNS = Check(
    "turns",
    _check,
    [Kind("approval_waiting", ApprovalFacts, rank=5, is_urgent=True)],
    uses=[TURNS],
    limits=TurnLimits,
    least_gap_s=2,
    # After a costly run a check rests for up to this long, and an approval can expire in a minute.
    every_s=10,
    accepts_partial=True,
)
