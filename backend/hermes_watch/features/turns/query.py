"""Presents one profile's turns as they are at the moment of a request."""

import math
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache, cached_property, partial
from typing import Any, NamedTuple

import msgspec

from hermes_watch.core.core import Core
from hermes_watch.core.model import Problem, time_of
from hermes_watch.features.activity import ActivityIndex, ActivityRow
from hermes_watch.features.conversations import (
    ProfileConversations,
    in_conversation,
    querying_conversations,
)
from hermes_watch.features.costs import ConversationCosts, Priced, PricedCall
from hermes_watch.features.sessions import tally
from hermes_watch.features.turns.collector import TURNS
from hermes_watch.features.turns.live import (
    awaited_step,
    live_state,
    silence_limit_s,
    with_current_step,
)
from hermes_watch.features.turns.models import Step, Turn, TurnState
from hermes_watch.features.turns.steps import (
    call_ending_at,
    timed_step,
    untimed_step,
    with_calls,
    with_usage,
)
from hermes_watch.features.turns.tables import OPEN, UNKNOWN, TurnIndex, TurnRow
from hermes_watch.features.turns.timing import TimedStep, TimeSplit, Timing, split_time
from hermes_watch.hermes.config import config_or_defaults
from hermes_watch.hermes.logs.owners import REPORTED_WITHIN_S, TURN_SILENCE_S

_USAGE = msgspec.json.Decoder(list[Priced])
DEEPEST_SUBAGENT = 5


class _LiveTurn(NamedTuple):
    state: TurnState
    steps: list[TimedStep]
    awaited: TimedStep
    now_s: float
    limit_s: float
    """It has stalled once it has been silent for this long."""


class ProfileTurns:
    def __init__(self, conversations: ProfileConversations, approval_timeout_s: int) -> None:
        self.conversations, self.approval_timeout_s = conversations, approval_timeout_s
        self.name, tables = conversations.profile.name, conversations.index.tables
        self.index, self._activity = TurnIndex(tables, self.name), ActivityIndex(tables, self.name)
        self._label = cache(partial(in_conversation, conversations.index))
        self._now = time.time()

    @cached_property
    def live(self) -> dict[str, _LiveTurn]:
        """This holds the open turns whose conversation is running. Any other was interrupted."""
        last = filter(None, map(self.index.last, self._running))
        recent = self.index.open_between(self._now - TURN_SILENCE_S, self._now)
        rows = {*last, *filter(self._is_half_read, recent)}
        return {row.id: self._live_turn(row) for row in rows if row.state == OPEN}

    def turn(self, row: TurnRow) -> Turn:
        return Turn(**self.fields(row))

    def fields(self, row: TurnRow) -> dict[str, Any]:
        timing, live = self.index.timing(row), self._live(row)
        calls = self._calls(row) if live or (timing and _has_tools(timing)) else []
        duration_s = None if row.duration_s == UNKNOWN else row.duration_s
        usage = row.usage and tally(
            _USAGE.decode(row.usage), self.conversations.table.missing_counters
        )
        awaited = None
        if live:
            duration_s = round(live.now_s, 3) if row.started_at else None
            call = next(
                call for step, call in with_calls(live.steps, calls) if step is live.awaited
            )
            awaited = timed_step(row.at, live.awaited, call, live.now_s)
        return {
            **self._label(row.conversation_id),
            **(usage or {}),
            **_time_split(row, timing, live, calls)._asdict(),
            "id": row.id,
            "message_id": row.message_id,
            "position": row.next_position if row.position is None else row.position,
            "prompt": row.prompt,
            "label": row.label,
            "state": live.state if live else "interrupted" if row.state == OPEN else row.state,
            "reason": (timing and timing.outcome != "completed" and timing.reason) or row.reason,
            "started_at": time_of(row.started_at),
            "ended_at": time_of(row.ended_at),
            "duration_s": duration_s,
            "timed_by": timing and ("plugin" if timing.plugin_wall_s else "log"),
            "waiting_on": awaited,
        }

    def steps(self, row: TurnRow, depth: int = 0) -> list[Step]:
        timing, live, calls = self.index.timing(row), self._live(row), self._calls(row)
        if timing:
            timed, now_s = (live.steps, live.now_s) if live else (timing.steps, None)
            pairs = list(with_calls(timed, calls))
            steps = [timed_step(row.at, *pair, now_s) for pair in pairs]
            priced, missing = self._priced_calls(timing), self.conversations.table.missing_counters
            conversation = self.conversations.find(row.conversation_id)
            misses = conversation.cache_misses() if conversation else {}
            for place, step in enumerate(timed):
                if step.kind == "model" and step.end_s is not None and not step.has_failed:
                    own = call_ending_at(priced, timing.wall_s + step.end_s)
                    steps[place] = with_usage(steps[place], own, missing, misses)
            # Hermes logs no step for a call that it rejects, such as one to an unknown tool.
            logged = {call.id for _, call in pairs if call}
            for call in calls:
                if call.status == "error" and call.id not in logged:
                    _insert(steps, untimed_step(row, call, is_live=False), call.at)
        else:
            steps = [untimed_step(row, call, bool(live)) for call in calls]
        if depth < DEEPEST_SUBAGENT:
            for child in self.subagent_turns(row):
                _insert(steps, self._subagent_step(child, depth), child.at)
        return steps

    @cached_property
    def _running(self) -> list[str]:
        return self.conversations.running_conversations()

    def _is_half_read(self, row: TurnRow) -> bool:
        """A prompt can be read before its log line, and an end before its turn's row is redone."""
        if row.wall_s is None and self._now - row.at < REPORTED_WITHIN_S:
            return True
        ended_at = self.conversations.last_turn_end(row.conversation_id)
        return ended_at > row.at and abs(self._now - ended_at) < REPORTED_WITHIN_S

    def _live(self, row: TurnRow) -> _LiveTurn | None:
        return self.live.get(row.id) if row.state == OPEN else None

    def _live_turn(self, row: TurnRow) -> _LiveTurn:
        timing, now_s = self.index.timing(row), max(self._now - row.at, 0)
        if timing:
            known, last_s = timing.steps, timing.last_s
        else:
            last = self._activity.exchanges(row.conversation_id, row.position or 0)[-1:]
            known, last_s = (
                [],
                max((each.last_at or row.at for each in last), default=row.at) - row.at,
            )
        calls = None if row.position is None else self._calls(row)
        steps = with_current_step(known, last_s, now_s, calls)
        awaited, children = (
            awaited_step(steps, now_s),
            self.conversations.index.children(row.conversation_id),
        )
        has_subagent = any(child.id in self._running for child in children)
        limit_s = silence_limit_s(awaited, config_or_defaults(self.conversations.profile))
        state = live_state(awaited, now_s - max(awaited.start_s, last_s) > limit_s, has_subagent)
        return _LiveTurn(state, steps, awaited, now_s, limit_s)

    def _calls(self, row: TurnRow) -> list[ActivityRow]:
        if row.position is None:
            return []
        return self._activity.calls(
            row.conversation_id, row.position, row.next_position or math.inf
        )

    def _priced_calls(self, timing: Timing) -> list[PricedCall]:
        conversation = self.conversations.index.conversation_of(timing.session_id)
        ids = conversation.session_ids if conversation else [timing.session_id]
        _, calls = ConversationCosts(self.index.tables, self.name, ids).calls_since(timing.wall_s)
        return [call for call in calls if not call.is_review]

    def subagent_turns(self, row: TurnRow) -> Iterator[TurnRow]:
        """A subagent can outlive the turn that started it, but it begins before the next one."""
        following, sessions = self.index.following(row), self.conversations.index
        # Where a turn's start is unknown, `at` is its end, and its subagents came before that.
        earlier = (
            None
            if row.started_at
            else self.index.of_conversation(row.conversation_id, row.number - 1)[0]
        )
        start = row.at if not earlier else earlier.at if earlier.number < row.number else 0
        stop = row.at if earlier else following.at if following else math.inf
        for child in sessions.children(row.conversation_id):
            first = sessions.row(child.id) if child.relation == "subagent" else None
            if first and start <= (first.started_at or 0) < stop:
                yield from self.index.of_conversation(child.id)

    def _subagent_step(self, row: TurnRow, depth: int) -> Step:
        turn = self.turn(row)
        return Step(
            kind="subagent",
            name=turn.prompt or turn.title,
            started_at=turn.started_at,
            duration_s=turn.duration_s,
            status="running" if turn.waiting_on else "ok" if turn.state == "completed" else "error",
            conversation_id=turn.conversation_id,
            cost_usd=turn.cost_usd,
            steps=self.steps(row, depth + 1),
        )


def _has_tools(timing: Timing) -> bool:
    return any(step.kind == "tool" for step in timing.steps)


def _time_split(
    row: TurnRow, timing: Timing | None, live: _LiveTurn | None, calls: Sequence[ActivityRow]
) -> TimeSplit:
    if not timing:
        return TimeSplit()
    split = split_time(live.steps, live.now_s) if live else split_time(timing.steps, timing.last_s)
    if timing.lacks_calls or row.reason:
        split = split._replace(model_s=None)
    if not timing.plugin_wall_s and any(call.approval == "approved" for call in calls):
        # The log gives one time for the wait and the command together.
        split = split._replace(tool_s=None, waiting_s=None)
    return split


class TurnQuery(NamedTuple):
    profiles: list[ProfileTurns]
    problems: list[Problem]


@contextmanager
def querying_turns(
    core: Core, profile: str | None, with_costs: bool = False
) -> Iterator[TurnQuery]:
    found = core.gather(TURNS, profile)
    timeouts = {each.profile: each.value for each in found.profiles}
    with querying_conversations(core, profile, waits_for=None, with_costs=with_costs) as query:
        readable = [each for each in query.profiles if each.profile in timeouts]
        yield TurnQuery(
            [ProfileTurns(each, timeouts[each.profile]) for each in readable], found.problems
        )


def _insert(steps: list[Step], step: Step, at: float) -> None:
    began = time_of(at)
    later = (i for i, s in enumerate(steps) if s.started_at and began and s.started_at > began)
    steps.insert(next(later, len(steps)), step)
