"""Tells what a profile has spent in a session from what Hermes's sums merely show.

A restore sets the sums back, and a copy of a profile brings in sums that are counted already. So
growth counts in full, and a jump to other sums counts only beyond what the whole home has spent.
"""

from collections import defaultdict
from collections.abc import Container, Mapping, Sequence
from dataclasses import replace

from hermes_watch.features.costs.records import MINUTE_S, KeptSession
from hermes_watch.hermes.clock import SLOT_S
from hermes_watch.hermes.sessions.usage import Counters, UsagePart

Parts = Mapping[str, UsagePart]
_ROUNDING_USD = 1e-9


def carried_on(
    old: KeptSession | None,
    new: KeptSession,
    elsewhere: Sequence[KeptSession],
    used_elsewhere_at: Container[float],
) -> KeptSession:
    """Returns the note that follows `old`, now that Hermes's row says `new`.

    `elsewhere` is the same session in other profiles. The time of a session's last use tells its
    states apart, so one that was seen before is known again.
    """
    if old is None and not elsewhere:
        return new
    is_jump = old is None or goes_back(old, new)
    if old and new.used_at != old.used_at:
        is_jump |= new.used_at in used_elsewhere_at or new.used_at <= old.newest_use_at
    if old and not is_jump and old.recorded is None:
        return new
    spent = dict(old.parts) if old else {}
    if old and not is_jump:
        added = beyond(new.parts, old.recorded_parts)
    else:
        added = beyond(new.parts, spent, *(each.parts for each in elsewhere))
    since = old.used_at if old else max(each.used_at for each in elsewhere)
    for key, part in added.items():
        if before := spent.get(key):
            counters = before.counters.plus(part.counters)
            spent[key] = replace(part, counters=counters, first_seen=before.first_seen)
        else:
            spent[key] = _begun_after(since, part, new)
    # Messages that a restore has erased still date the usage that went with them.
    slots = sorted([*(old.activity if old else ()), *new.activity], key=lambda slot: slot[::-1])
    return replace(
        new,
        parts=spent,
        recorded=new.parts,
        is_copy=old.is_copy if old else True,
        newest_use_at=max(new.used_at, *((old.used_at, old.newest_use_at) if old else (0,))),
        activity=tuple(sorted({at // SLOT_S: (at, count) for at, count in slots}.values())),
    )


def as_copy(session: KeptSession, elsewhere: Sequence[KeptSession]) -> KeptSession:
    """Returns a note that was taken for the original, without what other profiles count."""
    own = beyond(session.parts, *(each.parts for each in elsewhere))
    return replace(session, parts=own, recorded=session.recorded_parts, is_copy=True)


def goes_back(old: KeptSession, new: KeptSession) -> bool:
    """A cost alone can fall without a restore, when a bill replaces an estimate."""
    lost = beyond(old.recorded_parts, new.parts).values()
    return any(part.counters.api_calls or part.counters.total_tokens for part in lost)


def beyond(parts: Parts, *others: Parts) -> dict[str, UsagePart]:
    """Returns what `parts` hold beyond the others together.

    An upgrade of Hermes moves usage between a session's parts, so each task is compared as a whole.
    """
    left: dict[str, Counters] = defaultdict(Counters)
    for part in parts.values():
        left[part.task] = left[part.task].plus(part.counters)
    for part in (part for other in others for part in other.values()):
        left[part.task] = left[part.task].minus(part.counters)
    found = {}
    for key, part in parts.items():
        own = part.counters
        for other in others:
            own = own.minus(other[key].counters) if key in other else own
        share = Counters._make(max(min(pair), 0) for pair in zip(own, left[part.task], strict=True))
        left[part.task] = left[part.task].minus(share)
        if any(share[:-1]) or share.cost_usd > _ROUNDING_USD:
            found[key] = replace(part, counters=share)
    return found


def _begun_after(since: float, part: UsagePart, session: KeptSession) -> UsagePart:
    """A copy's own usage must not be spread over the messages that it inherited."""
    if (part.first_seen or 0) > since:
        return part
    later = [at for at, _ in session.activity if at > since + MINUTE_S]
    return replace(part, first_seen=min(filter(None, [*later, part.last_seen]), default=None))
