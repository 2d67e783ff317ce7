import time
from dataclasses import replace
from typing import Annotated

from fastapi import Depends, Query

from hermes_watch.analysis.costs.days import quantile
from hermes_watch.api.cost_query import CostPage, CostQuery, Scanned
from hermes_watch.api.dependencies import HubArg, ProfileArg, SettingsArg
from hermes_watch.api.paging import Page, PagingArg, profile_order
from hermes_watch.api.periods import Period, PeriodArg
from hermes_watch.api.routing import new_router
from hermes_watch.collectors.costs.account import Dimension
from hermes_watch.collectors.costs.outlook import (
    Budget,
    JobCost,
    Outlook,
    check_budgets,
    job_costs,
    outlook,
)
from hermes_watch.collectors.cron.jobs import CRON
from hermes_watch.model import Model

router = new_router("/api/costs")

_ALL_TIME = Period(None, None, None)
_Key = Annotated[str | None, Query(description="Only the usage with this `key`.")]


class ModelLatency(Model):
    model: str
    api_calls: int
    """Those whose time was logged."""
    median_s: float
    p95_s: float
    max_s: float


class LatencyPage(Scanned, Page[ModelLatency]):
    pass


class BudgetPage(Outlook, Scanned, Page[Budget]):
    timezone: str
    """Hermes's, in which the day and the month begin."""


class JobCostPage(Scanned, Page[JobCost]):
    pass


async def _where(
    model: _Key = None,
    provider: _Key = None,
    source: _Key = None,
    task: _Key = None,
    project: _Key = None,
    cron_job: _Key = None,
    conversation: _Key = None,
) -> dict[Dimension, str]:
    given: dict[Dimension, str | None] = {
        "model": model,
        "provider": provider,
        "source": source,
        "task": task,
        "project": project,
        "cron_job": cron_job,
        "conversation": conversation,
    }
    return {by: key for by, key in given.items() if key}


_WhereArg = Annotated[dict[Dimension, str], Depends(_where)]


@router.get("")
def list_costs(
    hub: HubArg,
    profile: ProfileArg,
    paging: PagingArg,
    period: PeriodArg,
    where: _WhereArg,
    by: Annotated[Dimension, Query(description="What the rows are.")] = "day",
    split: Annotated[Dimension | None, Query(description="Divides each row again.")] = None,
) -> CostPage:
    """Usage by day in order, or by anything else with the costliest first. All time by default."""
    return CostQuery(hub, profile, period, where, (by, split)).page(by, split, paging)


@router.get("/latency")
def list_latencies(
    hub: HubArg, profile: ProfileArg, paging: PagingArg, period: PeriodArg, where: _WhereArg
) -> LatencyPage:
    """How long the logged calls took, for the most used model first."""
    query = CostQuery(hub, profile, period, where)
    rows = (
        ModelLatency(
            model=model,
            api_calls=times.total(),
            median_s=quantile(times, 0.5),
            p95_s=quantile(times, 0.95),
            max_s=max(times),
        )
        for model, times in query.account.latencies_s().items()
    )
    page = paging.cut(rows, lambda row: (-row.api_calls, row.model))
    return LatencyPage(**vars(page), **dict(query.scanned), problems=query.problems)


@router.get("/budgets")
def list_budgets(
    hub: HubArg, settings: SettingsArg, profile: ProfileArg, paging: PagingArg
) -> BudgetPage:
    """The burn rate and the month's projection, and the budgets in the config."""
    now, query = time.time(), CostQuery(hub, profile, _ALL_TIME, {})
    chosen = outlook(query.account, now)
    whole = outlook(CostQuery(hub, None, _ALL_TIME, {}).account, now) if profile else chosen
    page = paging.cut(check_budgets(settings.budgets, whole), lambda budget: (budget.period,))
    return BudgetPage(
        **vars(page),
        **dict(chosen),
        **dict(query.scanned),
        problems=query.problems,
        timezone=str(query.account.zone),
    )


@router.get("/cron")
def list_job_costs(hub: HubArg, profile: ProfileArg, paging: PagingArg) -> JobCostPage:
    """What each cron job costs for a run and for a month, the costliest month first."""
    query, crons = CostQuery(hub, profile, _ALL_TIME, {}), hub.gather(CRON, profile)
    jobs = {each.profile: each.value.jobs for each in crons.profiles}
    rows = [
        row
        for each in query.account.profiles
        for row in job_costs(replace(query.account, profiles=[each]), jobs.get(each.profile, []))
    ]
    page = paging.cut(
        rows, lambda row: (-(row.projected_month_usd or 0), profile_order(row.profile), row.id)
    )
    problems = query.problems + [p for p in crons.problems if p not in query.problems]
    return JobCostPage(**vars(page), **dict(query.scanned), problems=problems)
