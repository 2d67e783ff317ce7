"""The log's clock. Its lines name no zone, so they are held against their sessions' times."""

from bisect import bisect
from collections import Counter
from collections.abc import Callable, Sequence
from datetime import UTC, datetime, tzinfo
from functools import lru_cache
from typing import NamedTuple
from zoneinfo import ZoneInfo

from hermes_watch.analysis.costs.dating import last_use
from hermes_watch.analysis.costs.records import Batch, KeptSession
from hermes_watch.hermes.clock import SLOT_S, WIDEST_OFFSET_S, zone_named
from hermes_watch.hermes.sessions.usage import MAIN_TASK
from hermes_watch.units import HOUR_S

# A usage row is stamped just after its log line. A session's start and messages are further off.
_ROW_TOLERANCE_S, _SESSION_TOLERANCE_S = 5, 300
_NEIGHBOURS = 4
_SAMPLED_BATCHES = 50
_ZONES_OFF_THE_HOUR = (
    "Asia/Kolkata", "Asia/Kathmandu", "Asia/Tehran", "Asia/Kabul", "Asia/Yangon",
    "Australia/Adelaide", "Australia/Darwin", "Australia/Eucla", "Australia/Lord_Howe",
    "America/St_Johns", "Pacific/Chatham", "Pacific/Marquesas",
)  # fmt: skip

Offsets = Callable[[float], int]
"""From a wall time to the seconds that the clock was then ahead of UTC."""


class Sighting(NamedTuple):
    wall_s: float
    offset_s: int
    certain: bool


def sightings(
    sessions: Sequence[KeptSession], batches: Sequence[Batch], own_zone: tzinfo
) -> list[Sighting]:
    """What a chain's first and last logged calls say of the clock."""
    calls = [batch for batch in batches if not batch.is_review]
    if not calls or not sessions:
        return []
    parts = [(s, p) for s in sessions for p in s.parts.values() if p.task == MAIN_TASK]
    firsts = [p.first_seen for s, p in parts if p.first_seen and p.first_seen != s.started_at]
    lasts = [at for s, p in parts if (at := last_use(s, p))]
    starts = [s.started_at for s in sessions if s.started_at]
    ends = [s.last_active_at for s in sessions if s.last_active_at]
    first_wall, last_wall = calls[0].first_wall_s, max(batch.last_wall_s for batch in calls)
    by_rows = _sight(first_wall, min(firsts, default=None), last_wall, max(lasts, default=None))
    by_session = _sight(
        first_wall, min(starts, default=None), last_wall, max(ends, default=None), loosely=True
    )
    whole = sum(b.counters.api_calls for b in calls) == sum(p.counters.api_calls for _, p in parts)
    for found in by_rows, by_session:
        agree = len(found) == 2 and found[0].offset_s == found[1].offset_s
        if (agree and (whole or first_wall != last_wall)) or (found and found is by_rows and whole):
            return [sighting._replace(certain=True) for sighting in found]
    # One match can be chance, so it must also put the calls nearer their messages than ours does.
    times = [*starts, *firsts, *lasts, *(at for s in sessions for at, _ in s.activity)]
    active = {at // SLOT_S + step for at in times for step in (-1, 0, 1)}

    def hits(offset_s: int) -> int:
        sample = calls[-_SAMPLED_BATCHES:]
        return sum((batch.first_wall_s - offset_s) // SLOT_S in active for batch in sample)

    return [
        sighting
        for sighting in by_rows or by_session
        if sighting.offset_s == (ours := offset_in(own_zone, sighting.wall_s))
        or hits(sighting.offset_s) > hits(ours)
    ]


def _sight(
    first_wall: float,
    first: float | None,
    last_wall: float,
    last: float | None,
    loosely: bool = False,
) -> list[Sighting]:
    tolerance_s = _SESSION_TOLERANCE_S if loosely else _ROW_TOLERANCE_S
    found = []
    for wall_s, at in (first_wall, first), (last_wall, last):
        offset_s = round((wall_s - (at or 0)) / SLOT_S) * SLOT_S
        if at and abs(offset_s) <= WIDEST_OFFSET_S and abs(wall_s - offset_s - at) <= tolerance_s:
            found.append(Sighting(wall_s, offset_s, certain=False))
    return found


class Clock:
    """A profile's log clock. `zones` are the likely ones, ours first; `seen` is in order."""

    def __init__(self, zones: Sequence[tzinfo], seen: Sequence[Sighting]) -> None:
        self._zones = zones
        self._seen = seen

    def offsets(self, own: Sequence[Sighting]) -> Offsets:
        """Writers can differ in their zones, so a chain's own certain sightings come first."""
        certain = [sighting for sighting in own if sighting.certain]

        @lru_cache(maxsize=1)
        def in_slot(slot: float) -> int:
            wall_s = slot * SLOT_S
            witnesses = certain or self._majority_near(wall_s)
            # A zone that fits also knows when summer time began.
            for zone in self._zones:
                if all(offset_in(zone, w.wall_s) == w.offset_s for w in witnesses):
                    return offset_in(zone, wall_s)
            return min(witnesses, key=lambda witness: abs(witness.wall_s - wall_s)).offset_s

        return lambda wall_s: in_slot(wall_s // SLOT_S)

    def _majority_near(self, wall_s: float) -> list[Sighting]:
        middle = bisect(self._seen, (wall_s,))
        around = self._seen[max(middle - _NEIGHBOURS, 0) : middle + _NEIGHBOURS]
        near = sorted(around, key=lambda sighting: abs(sighting.wall_s - wall_s))
        near = [sighting for sighting in near if sighting.certain] or near
        votes = Counter(sighting.offset_s for sighting in near[: _NEIGHBOURS + 1])
        return [s for s in near if s.offset_s == votes.most_common(1)[0][0]][:1]


def zone_with(offset_s: int, wall_s: float) -> ZoneInfo | None:
    """A named zone that had this offset then."""
    hours, rest = divmod(offset_s, HOUR_S)
    # These names have their signs the other way round.
    names = _ZONES_OFF_THE_HOUR if rest else [f"Etc/GMT{-hours:+}" if hours else "UTC"]
    zones = filter(None, map(zone_named, names))
    return next((zone for zone in zones if offset_in(zone, wall_s) == offset_s), None)


def offset_in(zone: tzinfo, wall_s: float) -> int:
    offset = zone.utcoffset(datetime.fromtimestamp(wall_s, UTC).replace(tzinfo=None))
    return int(offset.total_seconds()) if offset else 0
