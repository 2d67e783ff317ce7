"""Works out when usage happened that the log does not show."""

from collections import Counter
from collections.abc import Iterator, Sequence

from hermes_watch.features.costs.records import MINUTE_S, Dating, KeptSession, UsagePoint
from hermes_watch.features.costs.shares import divide
from hermes_watch.hermes.clock import SLOT_S
from hermes_watch.hermes.sessions.usage import Counters, UsagePart

# Each call leaves a reply, and the prompt or tool result that led to it.
_MESSAGES_PER_CALL = 2

Dated = tuple[float | None, Counters, Dating]


def date_unlogged(
    session: KeptSession,
    part: UsagePart,
    unlogged: Counters,
    logged: Sequence[tuple[float, Counters]],
    marks: Sequence[UsagePoint],
) -> Iterator[Dated]:
    """Yields dated shares of `unlogged`. `logged`, the part's rest, and `marks` are in order."""
    logged_messages: Counter[float] = Counter()
    for at, counters in logged:
        logged_messages[at // SLOT_S] += counters.api_calls * _MESSAGES_PER_CALL
    given, in_log, passed = Counters(), Counters(), 0
    after: float | None = None
    for mark in marks:
        while passed < len(logged) and logged[passed][0] <= mark.at:
            in_log, passed = in_log.plus(logged[passed][1]), passed + 1
        reached = mark.counters.minus(in_log)
        if reached.total_tokens > given.total_tokens:
            due = Counters._make(map(min, map(max, reached, given), unlogged))
            share, given = due.minus(given), due
            if any(share) and mark.watched:
                yield mark.at, share, "timed"
            elif any(share):
                yield from _spread(session, part, share, after, mark.at, logged_messages)
        after = mark.at
    if any(share := unlogged.minus(given)):
        yield from _spread(session, part, share, after, last_use(session, part), logged_messages)


def last_use(session: KeptSession, part: UsagePart) -> float | None:
    # Rows made by Hermes's upgrade to 0.19 give an open session's start as their last use.
    return part.last_seen if part.last_seen != session.started_at else None


def _spread(
    session: KeptSession,
    part: UsagePart,
    share: Counters,
    after: float | None,
    last: float | None,
    logged_messages: Counter[float],
) -> Iterator[Dated]:
    if last and part.first_seen and 0 <= last - part.first_seen < MINUTE_S:
        yield last, share, "timed"
        return
    # A branch holds copies of its parent's messages, from before its own start.
    first = part.first_seen or session.started_at or 0
    slots = [
        (min(at, last or at), count)
        for at, count in session.activity
        if first // SLOT_S <= at // SLOT_S <= (last or at) // SLOT_S
    ]
    if after:
        # The messages of a turn trail its last call.
        slots = [slot for slot in slots if slot[0] > after + MINUTE_S]
    unexplained = [(at, count - logged_messages[at // SLOT_S]) for at, count in slots]
    slots = [slot for slot in unexplained if slot[1] > 0] or slots
    if len(slots) < 2:
        otherwise = last or (after and max(after, session.last_active_at or 0))
        yield slots[0][0] if slots else otherwise or session.started_at, share, "spread"
        return
    for (at, _), counters in zip(slots, divide(share, [n for _, n in slots]), strict=True):
        yield at, counters, "spread"
