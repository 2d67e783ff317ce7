"""Holds a memory trace as columns, and computes the figures of Hermes's own memwatch report."""

from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import compress, count
from operator import attrgetter, mul, sub
from statistics import median_low
from typing import Any, Literal

from hermes_watch.features.memwatch.column import ABSENT, Column
from hermes_watch.hermes.traces import Sample

SLOPE_FLAG_MB_PER_HOUR = 20
SLOPE_FLAG_AFTER_S = 600
PEAK_FLAG_MB = 450
MOUNTED_FLAG_ROWS = 200
SHORTEST_GAP_S = 10
_HELD_COLUMNS = ("threads", "descriptors")
OPTIONAL_COLUMNS = ("heap_used_kb", "external_kb", "mounted", *_HELD_COLUMNS)
# A process is still loading at first and may be busy after a minute, so its idle size is measured
# between these ages.
COLD_FROM_S, COLD_UNTIL_S = 10, 60
_PLATEAU_SAMPLES = 200

Flag = Literal["SLOPE", "PEAK", "MOUNTED"]


@dataclass(frozen=True)
class Figures:
    samples: int
    first_t: float
    last_t: float
    base_kb: int
    peak_kb: int
    last_kb: int
    peak_mounted: int | None
    slope_mb_per_hour: float | None
    cold_floor_kb: int | None
    late_median_kb: int
    """This is the median RSS over the last quarter of the samples."""
    columns: tuple[str, ...]
    """These are the optional columns that hold any value."""

    @property
    def duration_s(self) -> float:
        return self.last_t - self.first_t

    @property
    def flags(self) -> list[Flag]:
        steep = (self.slope_mb_per_hour or 0) > SLOPE_FLAG_MB_PER_HOUR
        raised: dict[Flag, bool] = {
            "SLOPE": steep and self.duration_s > SLOPE_FLAG_AFTER_S,
            "PEAK": self.peak_kb / 1024 > PEAK_FLAG_MB,
            "MOUNTED": (self.peak_mounted or 0) > MOUNTED_FLAG_ROWS,
        }
        return [flag for flag, is_raised in raised.items() if is_raised]


@dataclass
class _LeastSquares:
    """The sums are integers, so that taking points out again leaves no rounding error."""

    n: int = 0
    x: int = 0
    y: int = 0
    xx: int = 0
    xy: int = 0

    def add(self, xs: Sequence[int], ys: Sequence[int], sign: int) -> None:
        self.n += sign * len(xs)
        self.x += sign * sum(xs)
        self.y += sign * sum(ys)
        self.xx += sign * sum(map(mul, xs, xs))
        self.xy += sign * sum(map(mul, xs, ys))

    def slope(self) -> float | None:
        spread = self.n * self.xx - self.x**2
        return (self.n * self.xy - self.x * self.y) / spread if spread else None


@dataclass
class Totals:
    """These running totals are all that a trace holds beside its arrays."""

    peak_mounted: int | None = None
    out_of_order: int = 0
    """This counts the samples that were left out because the clock stepped back."""
    second_half: _LeastSquares = field(default_factory=_LeastSquares)


class Trace:
    """A trace's times never fall. Adding a sample costs the same however long the trace is."""

    def __init__(self, totals: Totals | None = None, columns: Sequence[str] = ()) -> None:
        self.totals = totals or Totals()
        self.t = array("d")
        self.rss = Column()
        self.optional = {name: Column() for name in columns}
        self.pauses = array("i")
        """This holds the index of each sample that follows a pause."""
        self._behind: list[Sample] = []

    def __len__(self) -> int:
        return len(self.t)

    def arrays(self) -> "list[array[Any]]":
        columns = (self.rss, *self.optional.values())
        return [self.t, self.pauses, *(each for column in columns for each in column.arrays())]

    def extend(self, samples: Sequence[Sample]) -> None:
        times = [*self.t[-1:], *map(attrgetter("t"), samples)]
        if times == sorted(times):
            self._append(samples)
            return
        in_order: list[Sample] = []
        for sample in samples:
            if sample.t >= (in_order[-1].t if in_order else self.t[-1] if self.t else 0):
                in_order.append(sample)
            else:
                self._append(in_order)
                in_order = []
                self._skip(sample)
        self._append(in_order)

    def figures(self) -> Figures | None:
        """Returns None for fewer than two samples, since Hermes's report skips such a trace too."""
        if len(self) < 2:
            return None
        kb_per_ms, rss_kb = self.totals.second_half.slope(), self.rss.values
        cold = (
            bisect_left(self.t, self.t[0] + COLD_FROM_S),
            bisect_right(self.t, self.t[0] + COLD_UNTIL_S),
        )
        late = len(self) * 3 // 4
        return Figures(
            samples=len(self),
            first_t=self.t[0],
            last_t=self.t[-1],
            base_kb=rss_kb[0],
            peak_kb=self.rss.highest(0, len(self)),
            last_kb=rss_kb[-1],
            peak_mounted=self.totals.peak_mounted,
            slope_mb_per_hour=None if kb_per_ms is None else kb_per_ms * 3_600_000 / 1024,
            cold_floor_kb=self.rss.lowest(*cold) if cold[0] < cold[1] else None,
            late_median_kb=median_low(rss_kb[late :: 1 + (len(self) - late) // _PLATEAU_SAMPLES]),
            columns=tuple(self.optional),
        )

    def tail(self, samples: int) -> "Trace":
        """Returns a trace of the last samples alone."""
        start, tail = max(len(self) - samples, 0), Trace(columns=list(self.optional))
        tail.t = self.t[start:]
        tail.pauses.extend(i - start for i in self.pauses[bisect_right(self.pauses, start) :])
        for name, column in self.optional.items():
            tail.optional[name].write(0, column.values[start:].tolist())
        tail.rss.write(0, self.rss.values[start:].tolist())
        tail.totals.peak_mounted = self.totals.peak_mounted
        tail._update_fit(len(tail) // 2, len(tail), +1)
        return tail

    def _skip(self, sample: Sample) -> None:
        """Leaves out a sample from the past. If the clock never catches up, drops those ahead."""
        self.totals.out_of_order += 1
        if self._behind and sample.t < self._behind[-1].t:
            self._behind = []
        self._behind.append(sample)
        kept = bisect_right(self.t, self._behind[0].t)
        ahead, behind = len(self) - kept, self._behind
        if len(behind) > 2 * ahead:
            self.totals.out_of_order += ahead - len(behind)
            self._truncate(kept)
            self._append(behind)

    def _truncate(self, length: int) -> None:
        self._update_fit(length // 2, len(self) // 2, +1)
        self._update_fit(length, len(self), -1)
        del self.t[length:], self.pauses[bisect_left(self.pauses, length) :]
        for column in (self.rss, *self.optional.values()):
            column.write(length, [])

    def _append(self, samples: Sequence[Sample]) -> None:
        if not samples:
            return
        before, self._behind = len(self), []
        self.t.extend([sample.t for sample in samples])
        self.rss.write(before, [int(sample.rss_kb) for sample in samples])
        for name in OPTIONAL_COLUMNS:
            values = list(map(attrgetter(name), samples))
            if name in self.optional or values.count(None) < len(values):
                column = self.optional[name] = self.optional.get(name) or Column()
                if name in _HELD_COLUMNS:
                    last = column.values[-1] if column.values else ABSENT
                    values = [(last := last if value is None else value) for value in values]
                column.write(before, [ABSENT if v is None else int(v) for v in values])
        if peaks := [s.peak_mounted for s in samples if s.peak_mounted is not None]:
            self.totals.peak_mounted = max(self.totals.peak_mounted or 0, int(max(peaks)))
        first = max(before, 1)
        waits = map(sub, self.t[first:], self.t[first - 1 :])
        self.pauses.extend(compress(count(first), [wait > SHORTEST_GAP_S for wait in waits]))
        # The second half loses samples at its start, and gains those of the new that fall in it.
        self._update_fit(before // 2, min(before, len(self) // 2), -1)
        self._update_fit(max(before, len(self) // 2), len(self), +1)

    def _update_fit(self, start: int, stop: int, sign: int) -> None:
        milliseconds = [round(t * 1000) for t in self.t[start:stop]]
        self.totals.second_half.add(milliseconds, self.rss.values[start:stop], sign)
