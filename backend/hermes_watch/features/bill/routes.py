from hermes_watch.core.paging import PagingArg
from hermes_watch.core.periods import PeriodArg
from hermes_watch.core.routing import CoreArg, ProfileArg, new_router
from hermes_watch.features.bill.changes import CostChangePage, explain_change
from hermes_watch.features.bill.savings import SavingPage, find_savings
from hermes_watch.features.costs import WhereArg

router = new_router("/api/costs")


@router.get("/change")
def list_cost_changes(
    core: CoreArg, profile: ProfileArg, paging: PagingArg, period: PeriodArg, where: WhereArg
) -> CostChangePage:
    """A period against the equal one before it, the largest cause first. By default, 7 days."""
    return explain_change(core, profile, period, paging, where)


@router.get("/savings")
def list_savings(
    core: CoreArg, profile: ProfileArg, paging: PagingArg, period: PeriodArg
) -> SavingPage:
    """What to change to spend less, judged by a period's usage. By default, the last 30 days."""
    return find_savings(core, profile, period, paging)
