"""A memory trace as columns, with the fleet figures of Hermes's own memwatch report."""

from array import array
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from operator import mul
from typing import Literal

from hermes_watch.hermes.traces import Sample

SLOPE_FLAG_MB_PER_HOUR = 20
SLOPE_FLAG_AFTER_S = 600
PEAK_FLAG_MB = 450
MOUNTED_FLAG_ROWS = 200
SHORTEST_GAP_S = 10
OPTIONAL_COLUMNS = ("heap_used_kb", "external_kb", "mounted")
ABSENT = -1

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


class Trace:
    """Adding a sample costs the same however long the trace is."""

    def __init__(self) -> None:
        self.t = array("d")
        self.rss_kb = array("i")
        self.optional: dict[str, array[int]] = {}
        self.pauses: list[tuple[float, float]] = []
        self.in_order = True
        self._peak_kb = 0
        self._peak_mounted: int | None = None
        self._second_half = _LeastSquares()

    def __len__(self) -> int:
        return len(self.t)

    def extend(self, samples: Sequence[Sample]) -> None:
        if not samples:
            return
        before = len(self)
        self.t.extend([sample.t for sample in samples])
        self.rss_kb.extend([int(sample.rss_kb) for sample in samples])
        self._peak_kb = max(self._peak_kb, max(self.rss_kb[before:]))
        for name in OPTIONAL_COLUMNS:
            self._extend_optional(name, [getattr(sample, name) for sample in samples], before)
        if peaks := [s.peak_mounted for s in samples if s.peak_mounted is not None]:
            self._peak_mounted = max(self._peak_mounted or 0, int(max(peaks)))
        for earlier, later in pairwise(self.t[max(before - 1, 0) :]):
            if later - earlier > SHORTEST_GAP_S:
                self.pauses.append((earlier, later))
            elif later < earlier:
                self.in_order = False
        self._weigh(before, len(self), +1)
        self._weigh(before // 2, len(self) // 2, -1)

    def figures(self) -> Figures | None:
        """None under two samples, which Hermes's report skips too."""
        if len(self) < 2:
            return None
        kb_per_ms = self._second_half.slope()
        return Figures(
            samples=len(self),
            first_t=self.t[0],
            last_t=self.t[-1],
            base_kb=self.rss_kb[0],
            peak_kb=self._peak_kb,
            last_kb=self.rss_kb[-1],
            peak_mounted=self._peak_mounted,
            slope_mb_per_hour=None if kb_per_ms is None else kb_per_ms * 3_600_000 / 1024,
        )

    def _extend_optional(self, name: str, values: list[float | None], before: int) -> None:
        if name not in self.optional:
            if values.count(None) == len(values):
                return
            self.optional[name] = array("i", [ABSENT]) * before
        self.optional[name].extend([ABSENT if value is None else int(value) for value in values])

    def _weigh(self, start: int, stop: int, sign: int) -> None:
        origin = self.t[0]
        milliseconds = [round((t - origin) * 1000) for t in self.t[start:stop]]
        self._second_half.add(milliseconds, self.rss_kb[start:stop], sign)


class _LeastSquares:
    """Sums in integers, so that taking points out again leaves no rounding error."""

    def __init__(self) -> None:
        self._n = self._x = self._y = self._xx = self._xy = 0

    def add(self, xs: Sequence[int], ys: Sequence[int], sign: int) -> None:
        self._n += sign * len(xs)
        self._x += sign * sum(xs)
        self._y += sign * sum(ys)
        self._xx += sign * sum(map(mul, xs, xs))
        self._xy += sign * sum(map(mul, xs, ys))

    def slope(self) -> float | None:
        spread = self._n * self._xx - self._x**2
        return (self._n * self._xy - self._x * self._y) / spread if spread else None
