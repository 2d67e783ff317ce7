"""Reduces a stretch of a trace to what a chart can show, without losing its peaks."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median
from typing import Any, Self

from hermes_watch.features.memwatch.column import ABSENT, Extremes, aligned
from hermes_watch.features.memwatch.trace import OPTIONAL_COLUMNS, Trace

MIN_POINTS = 6
# A pause is a gap when it is this many times the trace's usual interval.
GAP_INTERVALS = 5
_CLOSE_S = 30

_Stretch = tuple[int, int]
_Column = Extremes[Sequence[int]]


@dataclass(frozen=True)
class Columns:
    """A chart reads only these parts of a Trace, which can come from a mapped file."""

    t: Sequence[float]
    pauses: Sequence[int]
    rss: _Column
    optional: Mapping[str, _Column]

    @classmethod
    def of(cls, arrays: Sequence[Sequence[Any]], optional: Sequence[str]) -> Self:
        """Takes the arrays in the order of `Trace.arrays()`."""
        rest = iter(arrays[2:])
        return cls(
            arrays[0], arrays[1], Extremes(rest), {name: Extremes(rest) for name in optional}
        )


@dataclass(frozen=True)
class Series:
    t: list[float]
    rss_kb: list[int]
    optional: dict[str, list[int | None]]
    gaps: list[tuple[float, float]]
    samples: int


def downsample(trace: Trace | Columns, since: float, until: float, points: int) -> Series:
    """Keeps at most `points` samples: the first, the last, and each bucket's extremes of RSS.

    The other columns give their bucket's peak at the point of highest RSS.
    """
    start, stop = bisect_left(trace.t, since), bisect_right(trace.t, until)
    chosen, rss_kb = _choose(trace.rss, start, stop, points), trace.rss.values
    # Two samples can share a second, and a chart needs each time once: the higher one stays.
    by_time = {trace.t[i]: i for i in sorted(chosen, key=rss_kb.__getitem__)}
    indexes = sorted(by_time.values())
    return Series(
        t=[trace.t[i] for i in indexes],
        rss_kb=[rss_kb[i] for i in indexes],
        optional={
            name: _peaks(trace.optional.get(name), indexes, chosen) for name in OPTIONAL_COLUMNS
        },
        gaps=_gaps(trace, start, stop, most=points),
        samples=max(stop - start, 0),
    )


def growth_kb(trace: Trace | Columns, start: float, end: float | None) -> int | None:
    """Compares the samples on either side of a stretch, if both are close to it."""
    if end is None:
        return None
    before, after = bisect_right(trace.t, start) - 1, bisect_left(trace.t, end)
    if before < 0 or after == len(trace.t):
        return None
    is_close = max(start - trace.t[before], trace.t[after] - end) <= _CLOSE_S
    return trace.rss.values[after] - trace.rss.values[before] if is_close else None


def _choose(rss: _Column, start: int, stop: int, points: int) -> dict[int, _Stretch | None]:
    """Returns the index of each sample to keep, with the stretch that it stands for."""
    if stop - start <= points:
        return dict.fromkeys(range(start, stop))
    # Buckets start at multiples of their size, so a live chart does not shimmer as it grows.
    size = aligned(math.ceil((stop - start) / ((points - 2) // 2 - 1)))
    chosen: dict[int, _Stretch | None] = {start: None, stop - 1: None}
    for edge in range(start - start % size, stop, size):
        bucket = max(edge, start), min(edge + size, stop)
        lowest, highest = rss.places_of_extremes(*bucket)
        chosen[lowest] = None
        chosen[highest] = bucket
    return chosen


def _peaks(
    column: _Column | None, indexes: list[int], chosen: dict[int, _Stretch | None]
) -> list[int | None]:
    if column is None:
        return [None] * len(indexes)
    peaks = (column.highest(*b) if (b := chosen[i]) else column.values[i] for i in indexes)
    return [None if peak == ABSENT else peak for peak in peaks]


def _gaps(trace: Trace | Columns, start: int, stop: int, most: int) -> list[tuple[float, float]]:
    t = trace.t
    pauses = trace.pauses[bisect_left(trace.pauses, start) : bisect_right(trace.pauses, stop)]
    if not pauses:
        return []
    least_s = GAP_INTERVALS * median(later - earlier for earlier, later in pairwise(t[:100]))
    gaps = [(t[i - 1], t[i]) for i in pauses if t[i] - t[i - 1] > least_s]
    return sorted(sorted(gaps, key=lambda gap: gap[0] - gap[1])[:most])
