"""Finds the log's UTC offset, which it does not state, by comparing it with sessions' times."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from datetime import tzinfo
from functools import lru_cache
from typing import NamedTuple

from hermes_watch.features.costs.dating import last_use
from hermes_watch.features.costs.records import Batch, KeptSession
from hermes_watch.hermes.clock import SLOT_S, WIDEST_OFFSET_S, offset_in, offsets_in
from hermes_watch.hermes.sessions.usage import MAIN_TASK
from hermes_watch.units import HOUR_S

# A usage row is stamped just after its log line. A session's start and messages are further off.
_ROW_TOLERANCE_S, _SESSION_TOLERANCE_S = 5, 300
NEIGHBOURS = 4
_SAMPLED_BATCHES = 50

Offsets = Callable[[float], int]
"""This maps from a wall time to the seconds that the clock was then ahead of UTC."""


class OffsetSample(NamedTuple):
    wall_s: float
    offset_s: int
    certain: bool


def offset_samples(
    sessions: Sequence[KeptSession], batches: Sequence[Batch], own_zone: tzinfo
) -> list[OffsetSample]:
    """Returns the UTC offsets that a compaction chain's first and last logged calls imply."""
    calls = [batch for batch in batches if not batch.is_review]
    if not calls or not sessions:
        return []
    parts = [(s, p) for s in sessions for p in s.parts.values() if p.task == MAIN_TASK]
    firsts = [p.first_seen for s, p in parts if p.first_seen and p.first_seen != s.started_at]
    lasts = [at for s, p in parts if (at := last_use(s, p))]
    starts = [s.started_at for s in sessions if s.started_at]
    ends = [s.last_active_at for s in sessions if s.last_active_at]
    first_wall, last_wall = calls[0].first_wall_s, max(batch.last_wall_s for batch in calls)
    by_rows = _compare(first_wall, min(firsts, default=None), last_wall, max(lasts, default=None))
    by_session = _compare(
        first_wall, min(starts, default=None), last_wall, max(ends, default=None), loosely=True
    )
    whole = sum(b.counters.api_calls for b in calls) == sum(p.counters.api_calls for _, p in parts)
    for found in by_rows, by_session:
        agree = len(found) == 2 and found[0].offset_s == found[1].offset_s
        if (agree and (whole or first_wall != last_wall)) or (found and found is by_rows and whole):
            return [sample._replace(certain=True) for sample in found]
    # One match can be chance, so it must also put the calls nearer their messages than our zone.
    times = [*starts, *firsts, *lasts, *(at for s in sessions for at, _ in s.activity)]
    active = {at // SLOT_S + step for at in times for step in (-1, 0, 1)}

    def hits(offset_s: int) -> int:
        latest = calls[-_SAMPLED_BATCHES:]
        return sum((batch.first_wall_s - offset_s) // SLOT_S in active for batch in latest)

    return [
        sample
        for sample in by_rows or by_session
        if sample.offset_s == (ours := offset_in(own_zone, sample.wall_s))
        or hits(sample.offset_s) > hits(ours)
    ]


def _compare(
    first_wall: float,
    first: float | None,
    last_wall: float,
    last: float | None,
    loosely: bool = False,
) -> list[OffsetSample]:
    tolerance_s = _SESSION_TOLERANCE_S if loosely else _ROW_TOLERANCE_S
    found = []
    for wall_s, at in (first_wall, first), (last_wall, last):
        offset_s = round((wall_s - (at or 0)) / SLOT_S) * SLOT_S
        if at and abs(offset_s) <= WIDEST_OFFSET_S and abs(wall_s - offset_s - at) <= tolerance_s:
            found.append(OffsetSample(wall_s, offset_s, certain=False))
    return found


def is_repeated(zones: Sequence[tzinfo], wall_s: float) -> bool:
    """Tells whether a clock shows this time twice, as when summer time ends."""
    return any(len(offsets_in(zone, wall_s)) > 1 for zone in zones)


def batch_times(
    sessions: Sequence[KeptSession],
    batches: Sequence[Batch],
    offsets: Offsets,
    zones: Sequence[tzinfo],
) -> Callable[[Batch], float]:
    """Dates a chain's batches. Those of a time that came twice go where its messages are."""
    repeated: dict[tuple[float, tuple[int, ...]], list[Batch]] = defaultdict(list)
    for batch in batches:
        wall_s = batch.first_wall_s
        for both in (offsets_in(zone, wall_s) for zone in zones):
            if len(both) > 1 and offsets(wall_s) in both:
                repeated[wall_s // SLOT_S * SLOT_S, both].append(batch)
                break
    chosen: dict[int, int] = {}
    for (slot_s, both), group in repeated.items():
        first, second = _signs_of_use(sessions, [slot_s - offset_s for offset_s in both])
        if first or second:
            # A conversation's prompt grows, so its smaller prompts came first.
            group.sort(key=lambda batch: (batch.counters.prompt_tokens, batch.first_wall_s))
            early = round(len(group) * first / (first + second))
            chosen |= {id(batch): both[place >= early] for place, batch in enumerate(group)}
    return lambda batch: batch.first_wall_s - chosen.get(id(batch), offsets(batch.first_wall_s))


def _signs_of_use(sessions: Sequence[KeptSession], slots_s: Sequence[float]) -> list[int]:
    """Counts the messages in each slot, or else in the next, since a reply follows its call."""
    uses = [
        (at, 1) for s in sessions for p in s.parts.values() for at in (p.first_seen, p.last_seen)
    ]
    messages = [each for session in sessions for each in session.activity]
    for signs, after_s in (messages, 0), (uses, 0), (messages, SLOT_S):
        counts = [
            sum(count for at, count in signs if at and 0 <= at - after_s - slot_s < SLOT_S)
            for slot_s in slots_s
        ]
        if any(counts):
            break
    return counts


class OffsetFinder:
    """This works out the UTC offset of the times in a profile's log."""

    def __init__(
        self, zones: Sequence[tzinfo], around: Callable[[float], Sequence[OffsetSample]]
    ) -> None:
        """`zones` are the likely ones, ours first. `around` gives the samples nearest a time."""
        self._zones, self._around = zones, around

    def offsets(self, own: Sequence[OffsetSample]) -> Offsets:
        """Writers can differ in their zones, so a chain's own certain samples come first."""
        certain = [sample for sample in own if sample.certain]

        @lru_cache(maxsize=1)
        def in_slot(slot: float) -> int:
            wall_s = slot * SLOT_S
            samples = certain or self._majority_near(wall_s)
            # A zone that fits also knows when summer time began.
            for zone in self._zones:
                if all(s.offset_s in offsets_in(zone, s.wall_s) for s in samples):
                    near = (s.offset_s for s in samples if abs(s.wall_s - wall_s) <= HOUR_S)
                    possible = offsets_in(zone, wall_s)
                    return next((each for each in near if each in possible), possible[0])
            return min(samples, key=lambda sample: abs(sample.wall_s - wall_s)).offset_s

        return lambda wall_s: in_slot(wall_s // SLOT_S)

    def _majority_near(self, wall_s: float) -> list[OffsetSample]:
        near = sorted(self._around(wall_s), key=lambda sample: abs(sample.wall_s - wall_s))
        near = [sample for sample in near if sample.certain] or near
        votes = Counter(sample.offset_s for sample in near[: NEIGHBOURS + 1])
        return [s for s in near if s.offset_s == votes.most_common(1)[0][0]][:1]
