"""A cron job's schedule: whether Hermes can work out a run from it, and what it says in words."""

import math
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo
from functools import lru_cache
from importlib import import_module
from types import ModuleType

from cronsim import CronSim, CronSimError

from hermes_watch.hermes.values import as_map, as_number, as_text, as_time

MONTH_DAYS = 30
MOST_DUE_TIMES = 100
_MACROS = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}


@dataclass(frozen=True)
class Schedule:
    kind: str | None
    words: str | None = None
    recurs: bool = False
    """This tells whether Hermes can compute the next run from it."""
    run_at: datetime | None = None
    minutes: float | None = None
    expression: str | None = None

    @property
    def text(self) -> str | None:
        """Returns a recurring schedule as one would give it to Hermes."""
        return self.expression if self.minutes is None else f"every {self.minutes:.10g}m"

    def contradicts(self, display: str) -> bool:
        """An edit by hand leaves the text that Hermes displays as it was."""
        if not self.text or display.split() == self.text.split():
            return False
        return bool(re.fullmatch(r"every \d+m|once .*", display)) or _hermes_accepts(display)

    def runs_per_month(self) -> float | None:
        """Returns a year's mean for 30 days, or None if the schedule does not recur."""
        if self.minutes is not None:
            # The scheduler looks once a minute.
            return MONTH_DAYS * 1440 / max(self.minutes, 1)
        return _runs_per_day(self.expression) * MONTH_DAYS if self.expression else None

    def due_times(self, after: float, until: float, zone: tzinfo) -> tuple[float, ...]:
        """Returns up to MOST_DUE_TIMES due times for a job that last finished at `after`."""
        if self.minutes is not None:
            period_s = max(self.minutes, 1) * 60
            count = min(int((until - after) // period_s), MOST_DUE_TIMES)
            return tuple(after + period_s * number for number in range(1, count + 1))
        return _cron_times(self.expression, after, until // 60, zone) if self.expression else ()

    def next_due(self, finished_at: float, after: float, zone: tzinfo) -> float:
        """Returns the first due time past `after`, or infinity where there is none."""
        if self.minutes is not None:
            period_s = max(self.minutes, 1) * 60
            return after + period_s - (after - finished_at) % period_s
        times = _cron_times(self.expression, after, math.inf, zone, 1) if self.expression else ()
        return min(times, default=math.inf)


@contextmanager
def _cron_library() -> Iterator[ModuleType]:
    """Clears the cache of croniter 6.0, which keeps every time for good and never reuses one."""
    library = import_module("croniter.croniter")
    try:
        yield library
    finally:
        library.TIMESTAMP_TO_DT_CACHE.clear()


@lru_cache(maxsize=4096)
def _cron_times(
    expression: str, after: float, last_minute: float, zone: tzinfo, most: int = MOST_DUE_TIMES
) -> tuple[float, ...]:
    times: list[float] = []
    with suppress(ValueError, LookupError, OverflowError), _cron_library() as library:
        upcoming = library.croniter(expression, datetime.fromtimestamp(after, zone))
        while len(times) < most and (due := upcoming.get_next(float)) // 60 <= last_minute:
            times.append(due)
    return tuple(times)


def parse_schedule(value: object) -> Schedule:
    fields = as_map(value)
    match kind := as_text(fields.get("kind")):
        case "once":
            return Schedule(kind, "Once", run_at=as_time(fields.get("run_at")))
        case "interval" if (minutes := as_number(fields.get("minutes"))) is not None:
            return Schedule(kind, _interval_in_words(minutes), recurs=True, minutes=minutes)
        case "cron" if expression := as_text(fields.get("expr")):
            if _hermes_accepts(expression):
                return Schedule(
                    kind, _cron_in_words(expression), recurs=True, expression=expression
                )
    return Schedule(kind)


def _interval_in_words(minutes: float) -> str:
    units = (("day", 1440), ("hour", 60))
    unit, size = next((u for u in units if minutes and minutes % u[1] == 0), ("minute", 1))
    return f"Every {unit}" if minutes == size else f"Every {minutes / size:g} {unit}s"


@lru_cache(maxsize=1024)
def _cron_in_words(expression: str) -> str | None:
    fields = _MACROS.get(expression.lower(), expression).split()
    if len(fields) == 6:
        # Hermes has the seconds last, and cronsim first.
        fields.insert(0, fields.pop())
    try:
        words = CronSim(" ".join(fields), datetime.now(UTC)).explain()
    except (CronSimError, ValueError):
        return None
    # Hermes fires when either day field matches, even one such as */2.
    return words.replace(" if it's on ", " and on ")


@lru_cache(maxsize=1024)
def _runs_per_day(expression: str) -> float:
    # Fields count apart, as jobs share them and a year of "* * * * *" is half a million runs.
    minute, hour, *rest = _MACROS.get(expression.lower(), expression).split()
    per_hour = _count_runs(f"{minute} * * * *", timedelta(hours=1))
    hours = _count_runs(f"0 {hour} * * *", timedelta(days=1))
    # A field of seconds must stay, since only beside one does croniter take 0 for a day.
    days = " ".join(["0 0", *rest[:3], *("0" for _ in rest[3:4])])
    return per_hour * hours * _count_runs(days, timedelta(days=365)) / 365


@lru_cache(maxsize=4096)
def _count_runs(expression: str, span: timedelta) -> int:
    start = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
    end = start + span - timedelta(seconds=1)
    with _cron_library() as library:
        return sum(1 for _ in library.croniter_range(start, end, expression))


@lru_cache(maxsize=1024)
def _hermes_accepts(expression: str) -> bool:
    """Asks Hermes's own cron library, which unlike cronsim takes 22-2 and refuses 5L."""
    try:
        with _cron_library() as library:
            library.croniter(expression, datetime.now(UTC)).get_next()
    except (ValueError, LookupError):
        return False
    return True
