"""A command that waits for the user's approval, and a turn that has stalled."""

from collections.abc import Iterator, Mapping
from datetime import datetime, timedelta
from typing import Literal

from pydantic import Field

from hermes_watch.core.checks import Amount, Check, CheckContext, Finding, Kind, identify
from hermes_watch.core.core import Core
from hermes_watch.core.model import Model, Section, Time
from hermes_watch.core.wording import duration, hermes, link
from hermes_watch.features.turns.collector import TURNS
from hermes_watch.features.turns.models import Step, Turn
from hermes_watch.features.turns.query import querying_turns


class ApprovalFacts(Model):
    conversation_id: str
    turn_id: str
    title: str | None
    source: str | None
    command: str | None
    expires_at: Time


class StallFacts(Model):
    conversation_id: str
    turn_id: str
    title: str | None
    source: str | None
    waits_on: Literal["model", "tool"]
    name: str | None = Field(description="That of the model or the tool.")
    target: str | None = Field(description="The tool's command, path or URL.")
    limit_s: float = Field(description="Hermes should have given up within this time.")


class TurnLimits(Section):
    approval_seconds: Amount = 30


def _check(context: CheckContext[TurnLimits]) -> Iterator[Finding]:
    with querying_turns(context.core, None) as (profiles, _):
        live = [(own, own.turn(row)) for own in profiles for row in own.index.rows(own.live)]
    _announce_changes(context.core, {turn.id: turn.state for _, turn in live})
    waits_s: list[float] = []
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
        elif step and turn.state == "stalled":
            yield _turn_stalled(turn, step, own.live[turn.id].limit_s)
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


def _turn_stalled(turn: Turn, step: Step, limit_s: float) -> Finding:
    is_tool, is_in_terminal = step.kind == "tool", turn.source in ("cli", "tui")
    awaited = "the model" if not is_tool else f"the tool {step.name}" if step.name else "a tool"
    return Finding(
        id=identify("turn_stalled", turn.profile, turn.id),
        kind="turn_stalled",
        severity="warning",
        profile=turn.profile,
        subject=turn.conversation_id,
        message=f"The conversation {turn.conversation_id} has stalled: it has waited over "
        f"{duration(limit_s)} for {awaited}, which is past Hermes's own time limit.",
        detail=step.detail or turn.title,
        facts=StallFacts(
            conversation_id=turn.conversation_id,
            turn_id=turn.id,
            title=turn.title,
            source=turn.source,
            waits_on="tool" if is_tool else "model",
            name=step.name,
            target=step.detail,
            limit_s=limit_s,
        ),
        since=step.started_at,
        link=link("conversations", turn.conversation_id, of=turn.profile, turn=turn.id),
        fix="Press Ctrl+C in its terminal."
        if is_in_terminal
        else "Send /stop in its chat. If that does nothing, restart the gateway.",
        command=None if is_in_terminal else hermes(turn.profile, "gateway", "restart"),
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
    [
        Kind("approval_waiting", ApprovalFacts, rank=5, is_urgent=True),
        Kind("turn_stalled", StallFacts, rank=45),
    ],
    uses=[TURNS],
    limits=TurnLimits,
    least_gap_s=2,
    # The clock, or a process that dies unseen, can change a live turn with no write to the home.
    # A check also rests for up to this long, and an approval can expire in a minute.
    every_s=10,
    accepts_partial=True,
)
