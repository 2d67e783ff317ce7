from typing import Annotated, Any

from fastapi import APIRouter, Query

from hermes_watch.analysis.tally import Usage
from hermes_watch.api.dependencies import HubArg, ProfileArg
from hermes_watch.api.paging import Page, PagingArg
from hermes_watch.api.periods import PeriodArg
from hermes_watch.collectors.costs import COSTS, Account, CostRow, Dimension

router = APIRouter(prefix="/api/costs")


class CostPage(Page[CostRow]):
    overall: Usage
    """Our best account of the period. The rows add up to it."""
    recorded: Usage
    """What Hermes's tables hold: every session, plus auxiliary calls."""
    timezone: str
    """The zone in which days are cut."""


@router.get("")
def list_costs(
    hub: HubArg,
    profile: ProfileArg,
    paging: PagingArg,
    period: PeriodArg,
    by: Dimension = "day",
    split: Annotated[Dimension | None, Query(description="Divides each row again.")] = None,
) -> CostPage:
    """Usage by day in order, or by anything else with the costliest first. All time by default."""
    found = hub.gather(COSTS, profile)
    zone = period.zone or hub.zone(profile)
    account = Account(found.profiles, zone, *period.bounds(zone))

    def key(row: CostRow) -> tuple[Any, ...]:
        return (row.key,) if by == "day" else (-(row.cost_usd or 0), row.key)

    total = account.total()
    return CostPage(
        **vars(paging.cut(account.rows(by, split), key)),
        problems=found.problems,
        overall=total,
        recorded=total,
        timezone=str(zone),
    )
