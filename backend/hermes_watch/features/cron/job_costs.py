"""What each cron job costs for a run and for a month."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from pydantic import Field

from hermes_watch.core.model import Model
from hermes_watch.core.paging import Page, PagingArg, profile_order
from hermes_watch.core.routing import CoreArg, ProfileArg, new_router
from hermes_watch.features.costs import CostTotals, CountedRuns, Scanned, querying_costs, scanned
from hermes_watch.features.cron.jobs import CRON, CronJob
from hermes_watch.features.sessions import Usage

router = new_router("/api/costs")

RECENT_RUNS = 30


class JobCost(Model):
    id: str
    profile: str
    name: str
    overall: Usage = Field(description="Of all its runs that we know of, with their subagents.")
    runs: int | None = Field(description="Those that had a session.")
    recent: Usage = Field(description="Of its latest 30 runs.")
    per_run_usd: float | None = Field(description="The mean of those.")
    runs_per_month: float | None
    projected_month_usd: float | None = Field(description="For 30 days on its schedule.")


def job_costs(totals: CostTotals, jobs: Sequence[CronJob]) -> Iterator[JobCost]:
    """`totals` and `jobs` are those of one profile."""
    runs = CountedRuns(totals.tables, totals.profiles[0].profile.name)
    counts, groups = runs.by_job(), totals.groups("cron_job")
    for job in jobs:
        if job.id is None:
            continue
        latest = runs.latest_counted(job.id, RECENT_RUNS)
        recent = replace(totals, conversations=latest).total()
        per_run = 0.0 if job.script_only else None
        if latest and recent.cost_usd is not None and not job.script_only:
            per_run = round(recent.cost_usd / len(latest), 10)
        projected = 0.0 if job.runs_per_month == 0 else None
        if per_run is not None and job.runs_per_month is not None:
            projected = round(per_run * job.runs_per_month, 10)
        yield JobCost(
            id=job.id,
            profile=job.profile,
            name=job.name,
            overall=totals.usage(groups[job.id].usage() if job.id in groups else ()),
            runs=counts.get(job.id, (0, 0))[0] if totals.is_known else None,
            recent=recent,
            per_run_usd=per_run,
            runs_per_month=job.runs_per_month,
            projected_month_usd=projected,
        )


class JobCostPage(Scanned, Page[JobCost]):
    pass


@router.get("/cron")
def list_job_costs(core: CoreArg, profile: ProfileArg, paging: PagingArg) -> JobCostPage:
    """What each cron job costs for a run and for a month, the costliest month first."""
    crons = core.gather(CRON, profile, whole=True)
    jobs = {each.profile: each.value.jobs for each in crons.profiles}
    with querying_costs(core, profile) as query:
        rows = [
            row
            for each in query.totals.profiles
            for row in job_costs(replace(query.totals, profiles=[each]), jobs.get(each.profile, []))
        ]
    page = paging.cut(
        rows, lambda row: (-(row.projected_month_usd or 0), profile_order(row.profile), row.id)
    )
    problems = list(dict.fromkeys(query.problems + crons.problems))
    return JobCostPage(**vars(page), **scanned(query.totals), problems=problems)
