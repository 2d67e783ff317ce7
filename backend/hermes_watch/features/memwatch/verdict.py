"""Judges whether a trace leaks by its floor, which is the memory that is never given back."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import fmean, stdev
from typing import Literal

from hermes_watch.features.memwatch.floor import LEAST_MB, Buckets, Floor, buckets_of, floor_of
from hermes_watch.features.memwatch.trace import Trace

SHORTEST_S = 600
FEWEST_SAMPLES = 10
# Growth that is slower than the first number counts only once it adds up to the second.
LEAST_MB_PER_HOUR, ADDS_UP_MB = 5, 50
# From one quarter of a trace to the next, a leak's growth may fall to the first share once, or to
# the second share twice.
KEEPS_PACE, LEVELS_OFF = 0.6, 0.75
DRIFT_MB = 20
HEAP_SHARE = 0.3
SHORTEST_RECENT_S = 1800
_WARM_UP = 0.12
# The rate is the mean of this many parts; Student's t for them gives a 95% interval.
_PARTS, _STUDENT_T = 6, 2.571

Verdict = Literal["too_short", "stable", "heap_leak", "native_leak", "leak"]
LEAKS: frozenset[Verdict] = frozenset({"heap_leak", "native_leak", "leak"})


@dataclass(frozen=True)
class Rate:
    mb_per_hour: float
    low: float
    high: float


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict
    reason: str
    rate: Rate | None = None
    growing_since: float | None = None
    """The rate is measured from this time on, so a leak is at least that old."""


@dataclass(frozen=True)
class _Growth:
    floor: Floor
    since: float
    """The growth is measured from this share of the floor's span onwards."""
    stairs: int = 0


def judge(trace: Trace) -> Judgement:
    if len(trace) < 2 or trace.t[-1] - trace.t[0] < SHORTEST_S:
        return Judgement("too_short", "Under ten minutes, a warm-up cannot be told from a leak.")
    if len(trace) < FEWEST_SAMPLES:
        return Judgement("too_short", f"{len(trace)} samples are too few to tell.")
    buckets = buckets_of(trace.t, 0)
    whole = floor_of(trace.rss, buckets)
    if whole is None or buckets.awake_s < SHORTEST_S:
        return Judgement("too_short", "Without its gaps, the trace is under ten minutes long.")
    if growth := _steady(whole) or _stairs(whole) or _straight(whole) or _interrupted(whole):
        return _leak(trace, buckets, growth)
    for recent, floor in _recent_stretches(trace):
        # The growth must be large here, since one GC cycle or spike can fill a short stretch.
        if (growth := _steady(floor)) and _outgrows(growth.floor, whole.given_back_mb):
            return _leak(trace, recent, growth)
    return Judgement("stable", _why_stable(whole), _rate(whole.without_largest_step(0.5), 0.5))


def _recent_stretches(trace: Trace) -> Iterator[tuple[Buckets, Floor]]:
    """Yields ever shorter endings, since after quiet days a leak of hours looks like one step."""
    samples = len(trace) // 3
    while samples >= 3 * FEWEST_SAMPLES:
        buckets = buckets_of(trace.t, len(trace) - samples)
        if buckets.awake_s < SHORTEST_RECENT_S:
            return
        if floor := floor_of(trace.rss, buckets):
            yield buckets, floor
        samples //= 3


def _outgrows(floor: Floor, given_back_mb: float) -> bool:
    return floor.rise(0.5, 1) > max(ADDS_UP_MB / 2, 1.5 * given_back_mb)


def _steady(floor: Floor) -> _Growth | None:
    """Finds growth in both of the last two quarters, which one step does not explain."""
    smooth = floor.without_largest_step(_WARM_UP)
    second, third, last = (smooth.rise(start, start + 0.25) for start in (0.25, 0.5, 0.75))
    least_mb = max(LEAST_MB, floor.noise_mb, _residue_mb(floor))
    if min(third, last) < least_mb or not _matters(smooth, 0.5):
        return None
    if last < LEVELS_OFF * third and third < LEVELS_OFF * second:
        return None
    # Memory also drifts, so a small rise counts only if it was under way before.
    if third + last < DRIFT_MB and second < (third + last) / 4:
        return None
    # Either comparison will do, as one quarter can be high by chance.
    keeps_pace = last >= KEEPS_PACE * third or last >= KEEPS_PACE * second
    return _Growth(smooth, 0.5) if keeps_pace else None


def _stairs(floor: Floor) -> _Growth | None:
    """Finds three or more steps of like size, the last of them no longer ago than is usual."""
    steps = floor.steps(_WARM_UP)
    if len(steps) < 3:
        return None
    least_mb = max(3 * LEAST_MB, 3 * floor.noise_mb, _residue_mb(floor) * 2, steps[1].mb / 3)
    alike = [step.share for step in steps if step.mb >= least_mb]
    if len(alike) < 3 or 1 - max(alike) > (max(alike) - min(alike)) * 1.5 / (len(alike) - 1) + 0.1:
        return None
    return _Growth(floor, _WARM_UP, len(alike)) if _matters(floor, _WARM_UP) else None


def _straight(floor: Floor) -> _Growth | None:
    """Finds like growth in each of the last three quarters, which a spike can turn into a step."""
    least, _, most = sorted(floor.rise(start, start + 0.25) for start in (0.25, 0.5, 0.75))
    is_even = least >= max(LEVELS_OFF * most, 5 * LEAST_MB, 2 * floor.noise_mb, _residue_mb(floor))
    return _Growth(floor, 0.25) if is_even and _matters(floor, 0.25) else None


def _interrupted(floor: Floor) -> _Growth | None:
    """Finds even growth through most of the trace and at its end, despite a release or a spike."""
    rises = [floor.rise(eighth / 8, (eighth + 1) / 8) for eighth in range(2, 8)]
    _, second, _, fourth, _, _ = sorted(rises, reverse=True)
    is_even = min(fourth, rises[-1]) >= max(second / 2, 4 * LEAST_MB, floor.noise_mb)
    return _Growth(floor, 0.25) if is_even and _matters(floor, 0.25) else None


def _residue_mb(floor: Floor) -> float:
    """Returns the rise to ignore, since a large warm-up or GC cycle leaves an uneven floor."""
    return min(max(floor.rise(0, 1) / 50, floor.given_back_mb / 10), 5 * LEAST_MB)


def _matters(floor: Floor, since: float) -> bool:
    mb = floor.rise(since, 1)
    return mb >= min(LEAST_MB_PER_HOUR * floor.span_h * (1 - since), ADDS_UP_MB)


def _rate(floor: Floor, since: float) -> Rate:
    part = (1 - since) / _PARTS
    starts = (since + n * part for n in range(_PARTS))
    rates = [floor.rise(start, start + part) / (part * floor.span_h) for start in starts]
    rate, margin = fmean(rates), _STUDENT_T * stdev(rates) / math.sqrt(_PARTS)
    return Rate(rate, max(rate - margin, 0), rate + margin)


def _leak(trace: Trace, buckets: Buckets, growth: _Growth) -> Judgement:
    rate = _rate(growth.floor, growth.since)
    hours = growth.floor.span_h * (1 - growth.since)
    manner = f"in {growth.stairs} steps" if growth.stairs else "steadily"
    rose = f"RSS rose {manner}, by {rate.mb_per_hour * hours:,.0f} MB in the last {_spell(hours)}"

    since = trace.t[-1] - hours * 3600

    def share_of(name: str) -> float | None:
        column = trace.optional.get(name)
        if column is None or (floor := floor_of(column, buckets)) is None:
            return None
        floor = floor if growth.stairs else floor.without_largest_step(_WARM_UP)
        return _rate(floor, max(growth.since, 0.25)).mb_per_hour / rate.mb_per_hour

    heap = share_of("heap_used_kb")
    if heap is None:
        return Judgement("leak", f"{rose}, and none of that was given back.", rate, since)
    if heap >= HEAP_SHARE:
        return Judgement("heap_leak", f"{rose}, and the heap rose with it.", rate, since)
    external = ", and external memory rose" if (share_of("external_kb") or 0) >= HEAP_SHARE else ""
    return Judgement(
        "native_leak", f"{rose}, while the heap did not keep up{external}.", rate, since
    )


def _why_stable(floor: Floor) -> str:
    notable_mb = max(5 * LEAST_MB, floor.mb[-1] / 25)
    steps = [step for step in floor.steps(_WARM_UP) if step.mb >= notable_mb]
    if steps:
        times = "once" if len(steps) == 1 else f"{len(steps)} times"
        return f"RSS stepped up {times}, by {sum(s.mb for s in steps):,.0f} MB, and then held."
    if floor.rise(0.5, 1) >= notable_mb:
        return f"RSS rose by {floor.rise(0, 1):,.0f} MB, but the growth is not keeping pace."
    if floor.given_back_mb >= max(notable_mb, floor.rise(0, 1) / 2):
        return f"RSS rose by up to {floor.given_back_mb:,.0f} MB for a time, and came down again."
    if floor.rise(0, 1) >= notable_mb:
        return f"RSS warmed up by {floor.rise(0, 1):,.0f} MB, and then levelled off."
    return f"RSS shows no sustained growth from about {floor.mb[-1]:,.0f} MB."


def _spell(hours: float) -> str:
    return f"{hours * 60:.0f} minutes" if hours < 1.5 else f"{hours:.1f} hours"
