"""What a turn that has no end is doing now, and whether it has waited too long."""

from collections.abc import Sequence
from typing import Literal

from hermes_watch.features.activity import ActivityRow
from hermes_watch.features.turns.timing import ASKING_TOOL, TimedStep
from hermes_watch.hermes.config import Config

LiveState = Literal["running", "waiting_for_user", "stalled"]

# Stopping a command takes Hermes a moment.
_STOPPING_S = 30
DELEGATING_TOOL = "delegate_task"


def with_current_step(
    steps: Sequence[TimedStep], last_s: float, now_s: float, calls: Sequence[ActivityRow] | None
) -> list[TimedStep]:
    """Adds the step that is under way, since Hermes logs a step only as it ends.

    `calls` are the turn's in the transcript, or None while the transcript lacks the turn.
    """
    if any(step.end_s is None or step.end_s > now_s for step in steps):
        return list(steps)
    since_s = max([last_s, *(step.end_s or 0 for step in steps)])
    last_model = max((i for i, step in enumerate(steps) if step.kind == "model"), default=-1)
    done = [step.name for step in steps[last_model + 1 :] if step.kind == "tool"]
    newest = [call for call in calls if call.position == calls[-1].position] if calls else []
    for call in newest if any(call.is_awaited for call in newest) else ():
        # The results of parallel tools are written together, after the log has told of each.
        if call.tool in done:
            done.remove(call.tool)
        elif call.is_awaited:
            return [*steps, TimedStep("tool", call.tool, since_s, None, call_id=call.call_id)]
    # A reply that does not end its turn asks for tools, whose names Hermes 0.13 writes only later.
    is_in_tool = calls is None and bool(steps) and steps[-1].kind == "model"
    model = steps[last_model].name if last_model >= 0 else None
    current = TimedStep("tool", None, since_s, None) if is_in_tool else None
    return [*steps, current or TimedStep("model", model, since_s, None)]


def awaited_step(steps: Sequence[TimedStep], now_s: float) -> TimedStep:
    """Of the steps that are under way, an approval holds up the tool that it is part of."""
    under_way = [step for step in steps if step.end_s is None or step.end_s > now_s]
    return min(under_way, key=lambda step: (step.kind != "approval", step.start_s))


def silence_limit_s(step: TimedStep, config: Config) -> float:
    """Returns the time by which Hermes should have given up on the step."""
    if step.kind != "tool":
        return config.timeouts.model_s
    if step.name == "terminal":
        # The log does not tell a command from the wait for its approval.
        return config.timeouts.command_s + config.approval_timeout_s + _STOPPING_S
    return config.timeouts.tool_s


def live_state(step: TimedStep, is_overdue: bool, has_running_subagent: bool) -> LiveState:
    if step.kind == "approval" or (step.kind, step.name) == ("tool", ASKING_TOOL):
        return "waiting_for_user"
    if step.kind == "retry" or (step.name == DELEGATING_TOOL and has_running_subagent):
        return "running"
    return "stalled" if is_overdue else "running"
