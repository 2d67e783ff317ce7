"""What is being spent now, and where the month is heading."""

from collections.abc import Iterator
from typing import Literal

from pydantic import Field

from hermes_watch.core.model import Model
from hermes_watch.features.costs import budgets
from hermes_watch.features.costs.settings import Budgets
from hermes_watch.features.costs.totals import CostTotals
from hermes_watch.features.sessions import Usage
from hermes_watch.units import DAY_S, HOUR_S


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
    state: budgets.BudgetState
    leaves_out_unpriced: bool = Field(
        description="Whether some usage has no price, so that more may be spent."
    )


def outlook(totals: CostTotals, now: float) -> Outlook:
    def since(start: float, end: float) -> Usage:
        return totals.during(start, end).total()

    day, month = budgets.day_and_month(now, totals.zone)
    pace_days = budgets.pace_days(totals.first_use(), now)
    # A writer's clock can be a little ahead of ours.
    soon = now + 60
    last_hour, recent = since(now - HOUR_S, soon), since(now - budgets.PACE_DAYS * DAY_S, soon)
    today, this_month = since(*day), since(*month)
    pace = None if recent.cost_usd is None else round(recent.cost_usd / pace_days, 10)
    return Outlook(
        last_hour=last_hour,
        today=today,
        month=this_month,
        burn_usd_per_hour=last_hour.cost_usd,
        pace_usd_per_day=pace,
        projected_today_usd=budgets.project(today.cost_usd, pace, now, day.end),
        projected_month_usd=budgets.project(this_month.cost_usd, pace, now, month.end),
        leaves_out_unpriced=_has_unpriced(recent) or _has_unpriced(this_month),
    )


def check_budgets(limits: Budgets, whole: Outlook) -> Iterator[Budget]:
    periods: list[tuple[Literal["day", "month"], float | None, Usage, float | None]] = [
        ("day", limits.daily_usd, whole.today, whole.projected_today_usd),
        ("month", limits.monthly_usd, whole.month, whole.projected_month_usd),
    ]
    for period, limit, spent, projected in periods:
        if limit:
            yield Budget(
                period=period,
                limit_usd=limit,
                spent_usd=spent.cost_usd,
                projected_usd=projected,
                state=budgets.budget_state(
                    limit, limits.warn_at_percent, spent.cost_usd, projected
                ),
                leaves_out_unpriced=_has_unpriced(spent),
            )


def _has_unpriced(usage: Usage) -> bool:
    return bool(usage.unpriced_tokens or usage.partly_priced_tokens)
