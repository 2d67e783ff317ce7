"""Where spend is heading, and how that stands against a budget."""

from datetime import date, datetime, time, timedelta, tzinfo
from typing import Literal, NamedTuple

from hermes_watch.units import DAY_S

PACE_DAYS = 7

BudgetState = Literal["ok", "on_course_to_exceed", "near", "exceeded", "unknown"]


class Span(NamedTuple):
    start: float
    end: float


def day_and_month(now: float, zone: tzinfo) -> tuple[Span, Span]:
    def midnight(day: date) -> float:
        return datetime.combine(day, time(), zone).timestamp()

    today = datetime.fromtimestamp(now, zone).date()
    first = today.replace(day=1)
    following = (first + timedelta(32)).replace(day=1)
    return (
        Span(midnight(today), midnight(today + timedelta(1))),
        Span(midnight(first), midnight(following)),
    )


def pace_days(first_use: float | None, now: float) -> float:
    """Returns the days that the pace is a mean of: fewer for a new home, and at least one."""
    return min(max((now - (first_use or now)) / DAY_S, 1), PACE_DAYS)


def project(spent: float | None, per_day: float | None, now: float, end: float) -> float | None:
    if spent is None or per_day is None:
        return None
    return round(spent + per_day * (end - now) / DAY_S, 10)


def budget_state(
    limit: float, warn_at_percent: float, spent: float | None, projected: float | None
) -> BudgetState:
    if spent is None:
        return "unknown"
    if spent > limit:
        return "exceeded"
    if spent * 100 >= limit * warn_at_percent:
        return "near"
    return "on_course_to_exceed" if (projected or 0) > limit else "ok"
