"""When usage happened. Hermes keeps only running sums, so message times have to stand in."""

from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from hermes_watch.hermes.messages import SLOT_S
from hermes_watch.hermes.session_row import SessionRow
from hermes_watch.hermes.usage import Counters, UsagePart


class DatedUsage(NamedTuple):
    at: float | None
    counters: Counters
    part: UsagePart
    source: str | None


def date_usage(session: SessionRow) -> Iterator[DatedUsage]:
    """Shares out each part over the session's messages. The shares add up to the part."""
    for part in session.usage:
        slots = _slots(session, part)
        if len(slots) < 2:
            at = slots[0][0] if slots else part.last_seen or session.started_at
            yield DatedUsage(at, part.counters, part, session.source)
            continue
        reached = list(accumulate(count for _, count in slots))
        given = Counters()
        for (at, _), messages in zip(slots, reached, strict=True):
            due = _fraction(part.counters, messages, reached[-1])
            share = Counters._make(now - before for now, before in zip(due, given, strict=True))
            given = due
            yield DatedUsage(at, share, part, session.source)


def _slots(session: SessionRow, part: UsagePart) -> list[tuple[float, int]]:
    # A branch holds copies of its parent's messages, from before its own start.
    first = part.first_seen or session.started_at or 0
    # Rows made by Hermes's upgrade to 0.19 give an open session's start as their last use.
    last = part.last_seen if part.last_seen != session.started_at else None
    return [
        (min(at, last or at), count)
        for at, count in session.activity
        if at // SLOT_S >= first // SLOT_S and (last is None or at // SLOT_S <= last // SLOT_S)
    ]


def _fraction(counters: Counters, numerator: int, denominator: int) -> Counters:
    *counts, cost_usd = counters
    rounded = ((2 * count * numerator + denominator) // (2 * denominator) for count in counts)
    return Counters._make([*rounded, cost_usd * (numerator / denominator)])
