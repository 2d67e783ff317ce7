from pydantic import Field

from hermes_watch.core.paging import Page, PagingArg, profile_order
from hermes_watch.core.routing import CoreArg, ProfileArg, new_router
from hermes_watch.features.cron.jobs import CRON, CronJob, Scheduler

router = new_router("/api/cron")


class CronPage(Page[CronJob]):
    schedulers: list[Scheduler] = Field(description="One for each profile.")


@router.get("")
def list_cron_jobs(core: CoreArg, profile: ProfileArg, paging: PagingArg) -> CronPage:
    """Jobs in the order of their files."""
    found = core.gather(CRON, profile)
    numbered = (pair for cron in found.values for pair in enumerate(cron.jobs))
    page = paging.cut(numbered, lambda pair: (profile_order(pair[1].profile), pair[0]))
    return CronPage(
        **vars(page.map(lambda pair: pair[1])),
        problems=found.problems,
        schedulers=[cron.scheduler for cron in found.values],
    )
