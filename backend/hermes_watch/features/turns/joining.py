"""Finds each timed turn's messages. The log and the transcript share only times and words."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from hermes_watch.features.activity import Exchange
from hermes_watch.features.turns.timing import Timing
from hermes_watch.hermes.logs.events import prompt_key

# A prompt can be dated a little before its turn's first line, and a reply a little after its last.
_SLACK_S = 3


@dataclass(eq=False)
class JoinedTurn:
    timing: Timing | None
    started_at: float = 0
    """This is the real time at which its timing begins."""
    exchanges: list[Exchange] = field(default_factory=list)
    """There are several where Hermes, or the user, added a prompt in the middle of the turn."""

    def has_prompt_of(self, exchange: Exchange) -> bool:
        return bool(self.timing and self.timing.prompt_key == prompt_key(exchange.prompt or ""))

    def covers(self, at: float) -> bool:
        """A turn with no end may have gone on for any time after its last line."""
        timing = self.timing
        return not timing or not timing.outcome or at <= self.started_at + timing.last_s + _SLACK_S


def join(timed: Sequence[JoinedTurn], exchanges: Sequence[Exchange]) -> list[JoinedTurn]:
    """Gives each exchange to a timed turn, or makes a turn of it. All of them are in order."""
    starts = [turn.started_at for turn in timed]
    during: dict[int, list[Exchange]] = defaultdict(list)
    for exchange in exchanges:
        if (place := _place_by_time(timed, starts, exchange)) is not None:
            during[place].append(exchange)
    for place, own in during.items():
        turn = timed[place]
        # A retry or an import rewrites old messages with the present time.
        first = max((i for i, each in enumerate(own) if turn.has_prompt_of(each)), default=0)
        has_ended = turn.timing and turn.timing.outcome
        turn.exchanges = own[first:] if has_ended else own[first : first + 1]
    return _in_order(timed, exchanges)


def _place_by_time(
    timed: Sequence[JoinedTurn], starts: Sequence[float], exchange: Exchange
) -> int | None:
    """Every version of Hermes writes a turn's last message while the turn lasts."""
    at = exchange.last_at or 0
    place = bisect_right(starts, at) - 1
    if not exchange.replies and place + 1 < len(timed):
        # A prompt carries the time at which it was sent, and may then have waited for its turn.
        is_own = place >= 0 and timed[place].has_prompt_of(exchange) and timed[place].covers(at)
        if not is_own and (
            timed[place + 1].has_prompt_of(exchange) or starts[place + 1] - at < _SLACK_S
        ):
            return place + 1
    return place if place >= 0 and timed[place].covers(at) else None


def _in_order(timed: Sequence[JoinedTurn], exchanges: Sequence[Exchange]) -> list[JoinedTurn]:
    place_of = {each: place for place, turn in enumerate(timed) for each in turn.exchanges}
    turns: list[JoinedTurn] = []
    taken = 0
    for exchange in exchanges:
        place = place_of.get(exchange)
        if place is None:
            place = _place_by_prompt(timed, taken, exchange)
            if place is not None:
                timed[place].exchanges = [exchange]
        if place is not None:
            turns += timed[taken : place + 1]
            taken = max(taken, place + 1)
        elif turns and _continues(turns[-1], exchange):
            turns[-1].exchanges.append(exchange)
        else:
            while (
                taken < len(timed)
                and not timed[taken].exchanges
                and _is_before(timed[taken], exchange)
            ):
                turns.append(timed[taken])
                taken += 1
            turns.append(JoinedTurn(None, exchanges=[exchange]))
    return [*turns, *timed[taken:]]


def _place_by_prompt(timed: Sequence[JoinedTurn], start: int, exchange: Exchange) -> int | None:
    """A message can have been written again later, but never before its turn began."""
    for place in range(start, len(timed)):
        if timed[place].exchanges or timed[place].started_at > (exchange.last_at or 0) + _SLACK_S:
            break
        if timed[place].has_prompt_of(exchange):
            return place
    return None


def _is_before(turn: JoinedTurn, exchange: Exchange) -> bool:
    return exchange.has_times and turn.started_at < (exchange.at or 0)


def _continues(turn: JoinedTurn, exchange: Exchange) -> bool:
    """Hermes adds notes of its own in the middle of a turn, such as the task list."""
    return (
        exchange.label == "system" and bool(turn.exchanges) and not turn.exchanges[-1].is_answered
    )
