import time
from typing import Annotated

from fastapi import Depends, Query
from pydantic import Field

from hermes_watch.core.model import Model
from hermes_watch.core.paging import Page, PagingArg
from hermes_watch.core.periods import PeriodArg
from hermes_watch.core.routing import CoreArg, ProfileArg, new_router
from hermes_watch.features.costs.outlook import Budget, Outlook, check_budgets, outlook
from hermes_watch.features.costs.report import CostPage, Scanned, querying_costs, scanned
from hermes_watch.features.costs.totals import Dimension, quantile

router = new_router("/api/costs")

_Key = Annotated[str | None, Query(description="Only the usage with this `key`.")]


class ModelLatency(Model):
    model: str
    api_calls: int = Field(description="Those whose time was logged.")
    median_s: float
    p95_s: float
    max_s: float


class LatencyPage(Scanned, Page[ModelLatency]):
    pass


class BudgetPage(Outlook, Scanned, Page[Budget]):
    timezone: str = Field(description="Hermes's, in which the day and the month begin.")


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


WhereArg = Annotated[dict[Dimension, str], Depends(_where)]


@router.get("")
def list_costs(
    core: CoreArg,
    profile: ProfileArg,
    paging: PagingArg,
    period: PeriodArg,
    where: WhereArg,
    by: Annotated[Dimension, Query(description="What the rows are.")] = "day",
    split: Annotated[Dimension | None, Query(description="Divides each row again.")] = None,
) -> CostPage:
    """Usage by day or hour in order, or else with the costliest first. All time by default."""
    with querying_costs(core, profile, period, where, (by, split)) as query:
        return query.page(by, split, paging)


@router.get("/latency")
def list_latencies(
    core: CoreArg, profile: ProfileArg, paging: PagingArg, period: PeriodArg, where: WhereArg
) -> LatencyPage:
    """How long the logged calls took, for the most used model first."""
    with querying_costs(core, profile, period, where) as query:
        latencies = query.totals.latencies_s()
    rows = (
        ModelLatency(
            model=model,
            api_calls=times.total(),
            median_s=quantile(times, 0.5),
            p95_s=quantile(times, 0.95),
            max_s=max(times),
        )
        for model, times in latencies.items()
    )
    page = paging.cut(rows, lambda row: (-row.api_calls, row.model))
    return LatencyPage(**vars(page), **scanned(query.totals), problems=query.problems)


@router.get("/budgets")
def list_budgets(core: CoreArg, profile: ProfileArg, paging: PagingArg) -> BudgetPage:
    """The burn rate and the month's projection, and the budgets in the config."""
    with querying_costs(core, profile) as query:
        chosen = whole = outlook(query.totals, now := time.time())
    if profile:
        with querying_costs(core, None) as of_all:
            whole = outlook(of_all.totals, now)
    page = paging.cut(check_budgets(core, whole, now), lambda budget: (budget.period,))
    return BudgetPage(
        **vars(page),
        **dict(chosen),
        **scanned(query.totals),
        problems=query.problems,
        timezone=str(query.totals.zone),
    )
