"""Joins a turn's timed steps to the calls in its transcript, which know what each one acted on."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence, Set
from operator import attrgetter

from hermes_watch.core.model import time_of
from hermes_watch.features.activity import ActivityRow
from hermes_watch.features.costs import CacheMiss, PricedCall
from hermes_watch.features.sessions import tally
from hermes_watch.features.turns.models import Step, StepStatus
from hermes_watch.features.turns.tables import TurnRow
from hermes_watch.features.turns.timing import TimedStep
from hermes_watch.hermes.messages.tool_targets import newest_name
from hermes_watch.masking import mask

# The log and the plugin report the end of one call within this time of each other.
_SAME_CALL_S = 0.5


def with_calls(
    steps: Sequence[TimedStep], calls: Sequence[ActivityRow]
) -> Iterator[tuple[TimedStep, ActivityRow | None]]:
    """Finds a tool's call by its id where the plugin gives that, and otherwise by its order."""
    left: dict[str | None, list[ActivityRow]] = defaultdict(list)
    for each in calls:
        left[newest_name(each.tool)].append(each)
    call = None
    for step in steps:
        if step.kind == "tool":
            same = left[newest_name(step.name)]
            place = next((i for i, each in enumerate(same) if each.call_id == step.call_id), 0)
            call = same.pop(place) if same else None
        is_of_call = step.kind == "approval" and call and step.call_id in (None, call.call_id)
        yield step, call if step.kind == "tool" or is_of_call else None


def timed_step(
    turn_at: float, step: TimedStep, call: ActivityRow | None, now_s: float | None
) -> Step:
    """`now_s` is None for a turn that is over, in which a step with no end was cut off."""
    is_running = now_s is not None and (step.end_s is None or step.end_s > now_s)
    end_s = now_s if is_running else step.end_s
    has_failed = step.has_failed or end_s is None
    # The log takes some results that succeeded for failures, so the transcript decides.
    if step.kind == "tool" and call and call.status != "unknown":
        has_failed = call.status == "error"
    status: StepStatus = "running" if is_running else "error" if has_failed else "ok"
    return Step(
        kind=step.kind,
        name=step.name,
        detail=step.detail or (call.target if call else None),
        error=call.error if call and step.kind == "tool" else None,
        started_at=time_of(turn_at + step.start_s),
        duration_s=None if end_s is None else round(max(end_s - step.start_s, 0), 3),
        status=status,
        message_id=call.message_id if call else None,
        call_index=call.number if call else None,
    )


def call_ending_at(calls: Sequence[PricedCall], wall_s: float) -> PricedCall | None:
    """Finds the ledger's call for a step of the model. The calls are in order."""
    place = bisect_left(calls, wall_s, key=attrgetter("wall_s"))
    near = [
        c for c in calls[max(place - 1, 0) : place + 1] if abs(c.wall_s - wall_s) < _SAME_CALL_S
    ]
    return min(near, key=lambda call: abs(call.wall_s - wall_s), default=None)


def with_usage(
    step: Step,
    call: PricedCall | None,
    missing_counters: Set[str],
    misses: Mapping[float, CacheMiss],
) -> Step:
    if not call or not (usage := tally(call.usage, missing_counters))["total_tokens"]:
        return step
    output_tokens = usage["output_tokens"]
    return step.model_copy(
        update={
            "cost_usd": None if usage["included_tokens"] else usage["cost_usd"],
            "prompt_tokens": usage["total_tokens"] - (output_tokens or 0),
            "output_tokens": output_tokens,
            "cache_read_tokens": usage["cache_read_tokens"],
            "cache_write_tokens": usage["cache_write_tokens"],
            "provider": call.provider and mask(call.provider),
            "cache_miss": misses.get(call.wall_s),
        }
    )


def untimed_step(row: TurnRow, call: ActivityRow, is_live: bool) -> Step:
    is_running = is_live and call.is_awaited
    return Step(
        kind="tool",
        name=call.tool,
        detail=call.target,
        error=call.error,
        started_at=time_of(call.at) if row.started_at and call.at else None,
        duration_s=None,
        status="running" if is_running else "ok" if call.status == "ok" else "error",
        message_id=call.message_id,
        call_index=call.number,
    )
