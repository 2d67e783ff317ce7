"""Works out the rows of one conversation's turns. After a write, only its last turns are redone."""

import hashlib
import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import tzinfo
from itertools import accumulate, zip_longest
from operator import attrgetter
from typing import NamedTuple

from hermes_watch.core.index import Tables, as_json
from hermes_watch.features.activity import ActivityIndex
from hermes_watch.features.conversations import logs_of
from hermes_watch.features.costs import ConversationCosts, Priced, PricedCall
from hermes_watch.features.sessions import ConversationRow, SessionIndex, add_up, tally
from hermes_watch.features.turns.joining import JoinedTurn, join
from hermes_watch.features.turns.tables import OPEN, UNKNOWN, TurnIndex, TurnRow
from hermes_watch.features.turns.timing import Timing, timings_of
from hermes_watch.hermes.clock import real_time
from hermes_watch.hermes.logs.owners import REPORTED_WITHIN_S

_ROUNDING_USD, _ROUNDING_S = 1e-9, 0.001
_MOST_TURNS_BEHIND = 2


class LastTurns(NamedTuple):
    from_number: int
    rows: list[TurnRow]
    new_timings: list[Timing]


class _Start(NamedTuple):
    number: int = 0
    position: int = 0
    wall_s: float = 0


@dataclass
class _Calls:
    """These are a conversation's logged calls from some time on."""

    usd_before: float
    calls: Sequence[PricedCall]
    offset_before_s: float | None

    def __post_init__(self) -> None:
        self._usd = list(
            accumulate((call.cost_usd for call in self.calls), initial=self.usd_before)
        )

    def usd_until(self, wall_s: float) -> float:
        return self._usd[bisect_left(self.calls, wall_s, key=attrgetter("wall_s"))]

    def between(self, clock: str, start: float, stop: float) -> list[PricedCall]:
        first, last = (
            bisect_left(self.calls, each, key=attrgetter(clock)) for each in (start, stop)
        )
        return [call for call in self.calls[first:last] if not call.is_review]

    def real_time(self, wall_s: float, zone: tzinfo) -> float:
        """The ledger has found the log's zone for each call, and the nearest call lends it."""
        if not self.calls:
            if self.offset_before_s is None:
                return real_time(zone, wall_s)
            return round(wall_s + round(self.offset_before_s), 3)
        place = bisect_left(self.calls, wall_s, key=attrgetter("wall_s"))
        nearest = min(
            self.calls[max(place - 1, 0) : place + 1], key=lambda c: abs(c.wall_s - wall_s)
        )
        return round(wall_s - round(nearest.wall_s - nearest.at), 3)


class ConversationTurns:
    def __init__(
        self, tables: Tables, profile: str, conversation: ConversationRow, zone: tzinfo,
        approval_timeout_s: float,
    ) -> None:  # fmt: skip
        self._conversation, self._profile = conversation, profile
        self._zone, self._approval_timeout_s = zone, approval_timeout_s
        self._turns, self._activity = TurnIndex(tables, profile), ActivityIndex(tables, profile)
        self._logs = logs_of(SessionIndex(tables, profile))
        self._costs = ConversationCosts(tables, profile, conversation.session_ids)
        self._logged_prompts: dict[float, str | None] = {}

    def work_out(self) -> LastTurns:
        start, calls = self._start()
        timings, new = self._timings(start.wall_s)
        timed = [JoinedTurn(each, calls.real_time(each.wall_s, self._zone)) for each in timings]
        turns = join(timed, self._activity.exchanges(self._conversation.id, start.position))
        rows, from_wall_s = [], start.wall_s
        for number, (turn, following) in enumerate(zip_longest(turns, turns[1:]), start.number):
            timing = turn.timing
            from_wall_s = timing.wall_s - _ROUNDING_S if timing else from_wall_s
            rows.append(self._row(number, turn, following, calls, from_wall_s))
            from_wall_s = timing.wall_s + timing.last_s + _ROUNDING_S if timing else from_wall_s
        return LastTurns(start.number, _with_next_positions(rows), new)

    def _start(self) -> tuple[_Start, _Calls]:
        """Begins near the end, unless the messages or the costs before that have changed.

        The sources are read one after another, so one can tell of a turn before another has told
        all about the turn before it.
        """
        last = self._turns.last(self._conversation.id, with_prompt=True)
        last = last and self._turns.earlier(last, REPORTED_WITHIN_S, _MOST_TURNS_BEHIND)
        if last and last.number and last.position is not None:
            exchanges = self._activity.exchanges(self._conversation.id, last.position)[:1]
            calls = self._calls(last.from_wall_s)
            is_same = [(e.position, e.message_id) for e in exchanges] == [
                (last.position, last.message_id)
            ]
            if (
                is_same
                and abs(calls.usd_until(last.from_wall_s) - last.earlier_usd) < _ROUNDING_USD
            ):
                return _Start(last.number, last.position, last.from_wall_s), calls
        return _Start(), self._calls(0)

    def _calls(self, wall_s: float) -> _Calls:
        usd_before, calls = self._costs.calls_since(wall_s)
        return _Calls(usd_before, calls, None if calls else self._costs.clock_offset_before(wall_s))

    def _timings(self, wall_s: float) -> tuple[list[Timing], list[Timing]]:
        """Returns all timings from that time on, and those of them that are new or have grown."""
        ids = self._conversation.session_ids
        known = {each.wall_s: each for each in self._turns.timings(ids, wall_s)}
        events = next(filter(None, (log.since(ids, wall_s) for log in self._logs)), [])
        new = []
        for timing, prompt in timings_of(events, self._approval_timeout_s):
            self._logged_prompts[timing.wall_s], kept = prompt, known.get(timing.wall_s)
            is_poorer = kept and kept.plugin_wall_s and not timing.plugin_wall_s
            if timing != kept and not is_poorer:
                new.append(timing)
                known[timing.wall_s] = timing
        # The plugin's file can be read before the log, and can outlast it. A timing that was made
        # from it alone then repeats one that was made from both, which is the better.
        repeats = {t.plugin_wall_s for t in known.values() if t.plugin_wall_s != t.wall_s}
        return (
            [known[wall_s] for wall_s in sorted(known.keys() - repeats)],
            [timing for timing in new if timing.wall_s not in repeats],
        )

    def _row(
        self,
        number: int,
        turn: JoinedTurn,
        following: JoinedTurn | None,
        calls: _Calls,
        from_wall_s: float,
    ) -> TurnRow:
        timing, first = turn.timing, next(iter(turn.exchanges), None)
        state, started_at, ended_at = _course(turn, is_last=following is None)
        usage = self._usage(turn, following, calls, is_only=not number and not following)
        identity = timing.wall_s if timing else first and first.message_id
        cost_usd = tally(usage, frozenset())["cost_usd"] if usage is not None else None
        return TurnRow(
            id=hashlib.blake2b(
                ascii((self._profile, self._conversation.id, identity)).encode(), digest_size=8
            ).hexdigest(),
            conversation_id=self._conversation.id,
            number=number,
            state=state,
            reason="finish_reason=length" if state == "failed" and _is_cut_off(turn) else None,
            is_subagent=self._conversation.relation == "subagent",
            at=started_at or ended_at or (first and first.at) or 0,
            duration_s=round(ended_at - started_at, 3) if started_at and ended_at else UNKNOWN,
            cost_usd=UNKNOWN if cost_usd is None else cost_usd,
            started_at=started_at,
            ended_at=ended_at,
            prompt=first.prompt
            if first
            else self._logged_prompts.get(timing.wall_s if timing else 0),
            label=first.label if first else None,
            message_id=first.message_id if first else None,
            position=first.position if first else None,
            next_position=None,
            session_id=timing.session_id if timing else None,
            wall_s=timing.wall_s if timing else None,
            usage=None if usage is None else as_json(_summed(usage)),
            from_wall_s=from_wall_s,
            earlier_usd=calls.usd_until(from_wall_s),
        )

    def _usage(
        self, turn: JoinedTurn, following: JoinedTurn | None, calls: _Calls, is_only: bool
    ) -> list[Priced] | None:
        """Returns None unless the turn's calls are known. Hermes itself keeps only running sums."""
        if timing := turn.timing:
            stop = timing.wall_s + timing.last_s + _ROUNDING_S
            own = calls.between(
                "wall_s", timing.wall_s, stop if timing.outcome or following else math.inf
            )
            has_called = own or timing.lacks_calls or any(s.kind == "model" for s in timing.steps)
            is_known = any(
                counters.total_tokens for call in own for counters, _ in call.usage
            ) or not (has_called or _is_cut_off(turn))
        else:
            first, last = turn.exchanges[0], turn.exchanges[-1]
            own = (
                calls.between("at", first.at or 0, (last.last_at or 0) + 1)
                if first.has_times
                else []
            )
            is_known = bool(own) and len(own) == sum(each.replies for each in turn.exchanges)
        if is_known:
            return [priced for call in own for priced in call.usage]
        return (is_only and self._costs.main_usage()) or None


def _course(turn: JoinedTurn, is_last: bool) -> tuple[str, float | None, float | None]:
    """Returns a turn's state, its start and its end."""
    timing, exchanges = turn.timing, turn.exchanges
    is_answered = bool(exchanges) and exchanges[-1].is_answered
    if timing and (outcome := timing.outcome):
        # Through the Codex app server, even a turn that succeeds has no last line.
        if outcome == "failed" and timing.is_outcome_inferred and is_answered:
            outcome = "completed"
        return outcome, turn.started_at, round(turn.started_at + timing.last_s, 3)
    started_at = turn.started_at if timing else exchanges[0].at if exchanges[0].has_times else None
    if is_answered or _is_cut_off(turn):
        ended_at = exchanges[-1].last_at
        is_in_order = not (started_at and ended_at) or started_at <= ended_at
        # When it is stopped between two attempts, Hermes writes a reply of its own.
        is_stopped = timing and timing.steps and timing.steps[-1].kind == "retry"
        return (
            "failed" if not is_answered else "interrupted" if is_stopped else "completed",
            started_at if is_in_order else None,
            ended_at,
        )
    return OPEN if is_last else "interrupted", started_at, None


def _is_cut_off(turn: JoinedTurn) -> bool:
    """Hermes asks the model to go on, so a turn ends in such a reply only once it has given up."""
    return bool(turn.exchanges) and turn.exchanges[-1].is_cut_off


def _summed(usage: Sequence[Priced]) -> list[Priced]:
    pricings = sorted({pricing for _, pricing in usage})
    return [(add_up([counters for counters, p in usage if p == each]), each) for each in pricings]


def _with_next_positions(rows: Sequence[TurnRow]) -> list[TurnRow]:
    found, following = [], None
    for row in reversed(rows):
        found.append(row._replace(next_position=following))
        following = following if row.position is None else row.position
    return found[::-1]
