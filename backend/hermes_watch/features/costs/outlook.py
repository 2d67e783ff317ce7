"""What is being spent now, where the month is heading, and how that compares with budgets."""

import math
from collections.abc import Iterable, Iterator
from datetime import date, datetime, time, timedelta, tzinfo
from typing import Literal, NamedTuple

from pydantic import Field

from hermes_watch.core.core import Core
from hermes_watch.core.model import Model
from hermes_watch.features.costs.tables import day_around
from hermes_watch.features.costs.totals import CostTotals
from hermes_watch.features.machines import Machine, machines_of
from hermes_watch.features.sessions import Usage
from hermes_watch.units import DAY_S, HOUR_S

PACE_DAYS, MONTH_DAYS = 7, 30
_ROUNDING_USD = 1e-9

BudgetState = Literal["ok", "on_course_to_exceed", "near", "exceeded", "unknown"]


class Outlook(Model):
    last_hour: Usage
    today: Usage
    month: Usage = Field(description="The calendar month so far.")
    burn_usd_per_hour: float | None = Field(description="The cost of the last 60 minutes.")
    pace_usd_per_day: float | None = Field(
        description="The mean of the last 7 days, or of fewer where usage began later."
    )
    projected_today_usd: float | None
    projected_month_usd: float | None = Field(
        description="The month so far, and the rest of it at that pace."
    )
    leaves_out_unpriced: bool = Field(
        description="Whether the projections rest on usage of which some has no price."
    )


class Budget(Model):
    """It is a warning, over all profiles. Nothing here can stop Hermes from spending."""

    period: Literal["day", "month"]
    limit_usd: float
    spent_usd: float | None
    projected_usd: float | None
    state: BudgetState
    leaves_out_unpriced: bool = Field(
        description="Whether some usage has no price, so that more may be spent."
    )
    machines: list[str] = Field(
        default_factory=list, description="The other machines whose spend it covers too."
    )
    missing_machines: list[str] = Field(
        default_factory=list,
        description="Those of them whose spend is not wholly known. The state is then never `ok`.",
    )


class SpendSum(Model):
    today_usd: float | None = None
    month_usd: float | None = Field(None, description="The calendar month so far.")
    own_today_usd: float | None = Field(None, description="This machine's part of `today_usd`.")
    own_month_usd: float | None = None
    pace_usd_per_day: float | None = None
    leaves_out_unpriced: bool = Field(False, description="Whether some usage has no price.")
    partial: bool = Field(False, description="Whether some usage is unknown, so more may be spent.")
    missing_machines: list[str] = Field(
        default_factory=list,
        description="Those that make it partial. Each adds its spend as of its last answer.",
    )


def outlook(totals: CostTotals, now: float) -> Outlook:
    def since(start: float, end: float) -> Usage:
        return totals.during(start, end).total()

    day, month = day_and_month(now, totals.zone)
    days = _pace_days(totals.first_use(), now)
    # A writer's clock can be a little ahead of ours.
    soon = now + 60
    last_hour, recent = since(now - HOUR_S, soon), since(now - PACE_DAYS * DAY_S, soon)
    today, this_month = since(*day), since(*month)
    pace = None if recent.cost_usd is None else round(recent.cost_usd / days, 10)
    return Outlook(
        last_hour=last_hour,
        today=today,
        month=this_month,
        burn_usd_per_hour=last_hour.cost_usd,
        pace_usd_per_day=pace,
        projected_today_usd=_project(today.cost_usd, pace, now, day.end),
        projected_month_usd=_project(this_month.cost_usd, pace, now, month.end),
        leaves_out_unpriced=_has_unpriced(recent) or _has_unpriced(this_month),
    )


def typical_month(totals: CostTotals, now: float) -> tuple[CostTotals, float]:
    """Returns the period's usage, or else the last 30 days', and the days that it stands for.

    Those are fewer where usage began later, and at least one unless the period itself is shorter.
    """
    until = min(now + 60, math.inf if totals.until is None else totals.until)
    since = min(until - MONTH_DAYS * DAY_S if totals.since is None else totals.since, until)
    first_day = day_around(totals.first_use() or now, totals.zone)[0]
    span_s = max(until - max(since, first_day), min(until - since, DAY_S), 1)
    return totals.during(since, until), span_s / DAY_S


def spend_with(machines: Iterable[Machine], totals: CostTotals, now: float) -> SpendSum:
    return _sum_spend(outlook(totals, now), machines)


def _sum_spend(own: Outlook, machines: Iterable[Machine]) -> SpendSum:
    others = [each for each in machines if each.is_counted]
    today = (usd for each in others for usd in (each.today_usd, each.last_seen_today_usd))
    month = (usd for each in others for usd in (each.month_usd, each.last_seen_month_usd))
    missing = [each.name for each in others if each.partial]
    return SpendSum(
        own_today_usd=own.today.cost_usd,
        own_month_usd=own.month.cost_usd,
        today_usd=_known_sum(own.today.cost_usd, *today),
        month_usd=_known_sum(own.month.cost_usd, *month),
        pace_usd_per_day=_known_sum(own.pace_usd_per_day, *(m.pace_usd_per_day for m in others)),
        leaves_out_unpriced=_has_unpriced(own.month) or any(m.leaves_out_unpriced for m in others),
        partial=bool(missing),
        missing_machines=missing,
    )


def _known_sum(*figures: float | None) -> float | None:
    known = [usd for usd in figures if usd is not None]
    return round(sum(known), 10) if known else None


def check_budgets(core: Core, own: Outlook, now: float) -> Iterator[Budget]:
    limits = core.settings.budgets
    machines = machines_of(core) if limits.all_machines else []
    others = [each for each in machines if each.is_counted]
    total, (day, month) = _sum_spend(own, others), day_and_month(now, core.zone(None))
    periods: list[tuple[Literal["day", "month"], float | None, Usage, float | None, Span]] = [
        ("day", limits.daily_usd, own.today, total.today_usd, day),
        ("month", limits.monthly_usd, own.month, total.month_usd, month),
    ]
    for period, limit, usage, spent, span in periods:
        if limit:
            projected = _project(spent, total.pace_usd_per_day, now, span.end)
            state = _budget_state(limit, limits.warn_at_percent, spent, projected)
            yield Budget(
                period=period,
                limit_usd=limit,
                spent_usd=spent,
                projected_usd=projected,
                state="unknown" if state == "ok" and total.partial else state,
                leaves_out_unpriced=_has_unpriced(usage)
                or any(each.leaves_out_unpriced for each in others),
                machines=[each.name for each in others],
                missing_machines=total.missing_machines,
            )


def reached_at(
    budget: Budget, warn_at_percent: float, totals: CostTotals, now: float
) -> float | None:
    """Returns the end of the minute in which this home's own spend crossed the threshold."""
    if budget.state not in ("near", "exceeded"):
        return None
    left = budget.limit_usd * (warn_at_percent / 100 if budget.state == "near" else 1)
    # Spend that only equals the limit has not exceeded it.
    left += _ROUNDING_USD if budget.state == "exceeded" else -_ROUNDING_USD
    day, month = day_and_month(now, totals.zone)
    days = totals.during(*(day if budget.period == "day" else month)).groups("day")
    # Whole days come from sums, so that only one day's entries are read.
    for key, group in sorted(days.items()):
        if group.cost_usd >= left:
            start = datetime.combine(date.fromisoformat(key), time(), totals.zone).timestamp()
            minutes = totals.during(*day_around(start, totals.zone)).spend_in_steps(60)
            for at, usd in sorted(minutes.items()):
                if (left := left - usd) <= 0:
                    return min(at + 60, now)
            break
        left -= group.cost_usd
    return None


def _has_unpriced(usage: Usage) -> bool:
    return bool(usage.unpriced_tokens or usage.partly_priced_tokens)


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


def _pace_days(first_use: float | None, now: float) -> float:
    """Returns the days that the pace is a mean of: fewer for a new home, and at least one."""
    return min(max((now - (first_use or now)) / DAY_S, 1), PACE_DAYS)


def _project(spent: float | None, per_day: float | None, now: float, end: float) -> float | None:
    if spent is None or per_day is None:
        return None
    return round(spent + per_day * (end - now) / DAY_S, 10)


def _budget_state(
    limit: float, warn_at_percent: float, spent: float | None, projected: float | None
) -> BudgetState:
    if spent is None:
        return "unknown"
    if spent > limit:
        return "exceeded"
    if spent * 100 >= limit * warn_at_percent:
        return "near"
    return "on_course_to_exceed" if (projected or 0) > limit else "ok"
