"""A stretch of a trace, reduced to what a chart can show without losing its peaks."""

import math
from array import array
from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from itertools import pairwise
from statistics import median

from hermes_watch.analysis.trace import ABSENT, OPTIONAL_COLUMNS, Trace
from hermes_watch.hermes.traces import Sample

MIN_POINTS = 6
# A pause is a gap when it is this many times the trace's usual interval.
GAP_INTERVALS = 5


@dataclass(frozen=True)
class Series:
    t: list[float]
    rss_kb: list[int]
    optional: dict[str, list[int | None]]
    gaps: list[tuple[float, float]]
    samples: int


def reduce(trace: Trace, since: float, until: float, points: int) -> Series:
    """At most `points` samples: the first, the last, and each bucket's lowest and highest RSS.

    The other columns give their bucket's peak at the point of highest RSS.
    """
    trace = trace if trace.in_order else _in_time_order(trace)
    start, stop = bisect_left(trace.t, since), bisect_right(trace.t, until)
    chosen = _choose(trace.rss_kb, start, stop, points)
    # Two samples can share a second, and a chart needs each time once: the higher one stays.
    by_time = {trace.t[i]: i for i in sorted(chosen, key=trace.rss_kb.__getitem__)}
    indexes = sorted(by_time.values())
    return Series(
        t=[trace.t[i] for i in indexes],
        rss_kb=[trace.rss_kb[i] for i in indexes],
        optional={
            name: [_peak(trace.optional.get(name), chosen[i]) for i in indexes]
            for name in OPTIONAL_COLUMNS
        },
        gaps=_gaps(trace, since, until, most=points),
        samples=max(stop - start, 0),
    )


def _choose(rss_kb: "array[int]", start: int, stop: int, points: int) -> dict[int, slice]:
    """The index of each sample to keep, with the samples that it stands for."""
    if stop - start <= points:
        return {i: slice(i, i + 1) for i in range(start, stop)}
    # Buckets start at multiples of their size, so a live chart does not shimmer as it grows.
    size = math.ceil((stop - start) / ((points - 2) // 2 - 1))
    chosen = {start: slice(start, start + 1), stop - 1: slice(stop - 1, stop)}
    for edge in range(start - start % size, stop, size):
        bucket = slice(max(edge, start), min(edge + size, stop))
        values = rss_kb[bucket].tolist()
        lowest = bucket.start + values.index(min(values))
        chosen[lowest] = slice(lowest, lowest + 1)
        chosen[bucket.start + values.index(max(values))] = bucket
    return chosen


def _peak(column: "array[int] | None", samples: slice) -> int | None:
    value = ABSENT if column is None else max(column[samples])
    return None if value == ABSENT else value


def _gaps(trace: Trace, since: float, until: float, most: int) -> list[tuple[float, float]]:
    if not trace.pauses:
        return []
    usual_s = median(later - earlier for earlier, later in pairwise(trace.t[:100]))
    gaps = [
        (start, end)
        for start, end in trace.pauses
        if end > since and start < until and end - start > GAP_INTERVALS * usual_s
    ]
    return sorted(sorted(gaps, key=lambda gap: gap[0] - gap[1])[:most])


def _in_time_order(trace: Trace) -> Trace:
    """For the rare trace whose clock stepped back."""
    ordered = Trace()
    ordered.extend(
        [
            Sample(
                trace.t[i],
                trace.rss_kb[i],
                **{name: column[i] for name, column in trace.optional.items()},
            )
            for i in sorted(range(len(trace)), key=trace.t.__getitem__)
        ]
    )
    return ordered
