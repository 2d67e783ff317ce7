"""The floor of a trace is, at each moment, the memory that was never given back afterwards.

Garbage collection and passing spikes leave no mark on it. It is drawn from a bounded number of
buckets, so its cost does not depend on the length of the trace.
"""

import math
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from statistics import median

from hermes_watch.features.memwatch.column import ABSENT, Column, aligned
from hermes_watch.features.memwatch.trace import SHORTEST_GAP_S
from hermes_watch.units import HOUR_S

BUCKETS = 160
# Any allocator moves memory by this much by itself, so a smaller change means nothing.
LEAST_MB = 1.0
_NEIGHBOURS = 12
_LONGEST_GC_CYCLE = 0.35
_STEP_WIDTH = 0.04


@dataclass(frozen=True)
class Buckets:
    edges: list[int]
    """These are sample indexes, and there is one more of them than there are buckets."""
    hours: list[float]
    """This is the middle of each bucket, on a clock that stops during gaps."""
    awake_s: float


def bucket_size(samples: int) -> int:
    return aligned(math.ceil(samples / BUCKETS))


def buckets_of(t: Sequence[float], start: int) -> Buckets:
    """Divides the samples into buckets, from about `start` to the last whole bucket."""
    size = bucket_size(len(t) - start)
    edges = list(range(start - start % size, len(t) + 1, size))
    spans = [t[min(stop, len(t) - 1)] - t[first] for first, stop in pairwise(edges)]
    # Uneven sampling evens out as buckets grow, so a smaller excess then shows a gap.
    stretch = 1 + 4 / math.sqrt(size)
    shortest = sorted(spans)[len(spans) // 10]
    awake = list(spans)
    for at, span in enumerate(spans):
        if span > shortest * stretch + SHORTEST_GAP_S:
            usual = median(_around(spans, at))
            awake[at] = usual if span > usual * stretch + SHORTEST_GAP_S else span
    ends = accumulate(awake)
    hours = [(end - span / 2) / HOUR_S for end, span in zip(ends, awake, strict=True)]
    return Buckets(edges, hours, t[-1] - t[edges[0]] - sum(spans) + sum(awake))


@dataclass(frozen=True)
class Jump:
    share: float
    """This is where the rise ends, from 0 at the floor's start to 1 at its end."""
    mb: float


@dataclass(frozen=True)
class Floor:
    hours: list[float]
    mb: list[float]
    """These levels never fall."""
    given_back_mb: float
    """This is the most memory that was taken and later released."""
    noise_mb: float
    """This is how far the level wanders above the floor, beyond the quick cycles of a GC."""

    @property
    def span_h(self) -> float:
        return self.hours[-1] - self.hours[0]

    def rise(self, start: float, stop: float) -> float:
        """Returns how many MB the floor gains between two shares of its span."""
        return self._at(stop) - self._at(start)

    def steps(self, after: float) -> list[Jump]:
        """Returns the sudden rises, largest first, each less what the floor was gaining anyway."""
        return [step for step, _, _ in self._steps(after)]

    def without_largest_step(self, after: float) -> "Floor":
        for step, start, stop in self._steps(after)[:1]:
            kept = 1 - step.mb / (self.mb[stop] - self.mb[start])
            within = [self.mb[start] + (mb - self.mb[start]) * kept for mb in self.mb[start:stop]]
            later = [mb - step.mb for mb in self.mb[stop:]]
            return replace(self, mb=self.mb[:start] + within + later)
        return self

    def _steps(self, after: float) -> list[tuple[Jump, int, int]]:
        count = len(self.mb)
        width, first = max(1, round(count * _STEP_WIDTH)), int(count * after)
        rises = [later - earlier for earlier, later in zip(self.mb, self.mb[width:], strict=False)]
        typical = median(rises[first:] or [0])
        found: list[tuple[Jump, int, int]] = []
        for at in sorted(range(first, len(rises)), key=rises.__getitem__, reverse=True):
            if rises[at] < 3 * typical + LEAST_MB:
                break
            # The slope of a warm-up is steep too, but so is what lies on both sides of it.
            beside = [rises[i] for i in (at - width, at + width) if 0 <= i < len(rises)]
            usual = max(typical, min(beside, default=0))
            is_new = all(abs(at - start) >= width for _, start, _ in found)
            if is_new and rises[at] >= 3 * usual + LEAST_MB:
                share = (self.hours[at + width] - self.hours[0]) / self.span_h
                found.append((Jump(share, rises[at] - usual), at, at + width))
        return found

    def _at(self, share: float) -> float:
        hour = self.hours[0] + share * self.span_h
        at = bisect_right(self.hours, hour)
        if at == len(self.hours):
            return self.mb[-1]
        part = (hour - self.hours[at - 1]) / (self.hours[at] - self.hours[at - 1])
        return self.mb[at - 1] + part * (self.mb[at] - self.mb[at - 1])


def floor_of(column: Column, buckets: Buckets) -> Floor | None:
    """Returns None where most of the column was not measured."""
    lowest = (column.lowest(start, stop) for start, stop in pairwise(buckets.edges))
    known = [(h, kb / 1024) for h, kb in zip(buckets.hours, lowest, strict=True) if kb != ABSENT]
    if len(known) * 2 < len(buckets.hours) or known[0][0] == known[-1][0]:
        return None
    hours, lows = [hour for hour, _ in known], _without_dips([mb for _, mb in known])
    floor = list(accumulate(reversed(lows), min))[::-1]
    above = [low - level for low, level in zip(lows, floor, strict=True)]
    # The last GC cycle has yet to be collected, so it would pass for growth.
    end = len(floor) - _gc_cycle_length(above)
    if hours[end - 1] == hours[0]:
        return None
    chunk = max(1, len(above) // 16)
    noise = median(min(above[at : at + chunk]) for at in range(len(above) // 4, end, chunk))
    return Floor(hours[:end], floor[:end], max(above), noise)


def _without_dips(lows: list[float]) -> list[float]:
    """Raises lone low readings, as from swapping, which would drag down the floor before them."""
    raised = list(lows)
    for at in range(2, len(lows)):
        if lows[at] < max(lows[at - 2 : at]) - LEAST_MB:
            raised[at] = max(lows[at], sorted(_around(lows, at))[2])
    return raised


def _gc_cycle_length(above: list[float]) -> int:
    """Returns how many buckets a GC cycle lasts, where the level leaves the floor repeatedly."""
    near = max(LEAST_MB, median(above) / 4)
    touches = [-1, *(at for at, mb in enumerate(above) if mb < near)]
    lengths = sorted(later - earlier - 1 for earlier, later in pairwise(touches))
    repeated = lengths[-2] if len(lengths) > 1 else 0
    return min(round(repeated * 1.25), int(len(above) * _LONGEST_GC_CYCLE))


def _around(values: list[float], at: int) -> list[float]:
    return values[max(at - _NEIGHBOURS, 0) : at + _NEIGHBOURS + 1]
