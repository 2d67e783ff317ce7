from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Annotated

from fastapi import HTTPException, Path, Query

from hermes_watch.analysis.cron_runs import Outcome, Run
from hermes_watch.api.dependencies import HubArg, ProfileArg
from hermes_watch.api.log_views import log_views
from hermes_watch.api.paging import Page, PagingArg
from hermes_watch.api.periods import PeriodArg
from hermes_watch.api.routing import new_router
from hermes_watch.collectors.costs.account import Account
from hermes_watch.collectors.costs.spending import COSTS
from hermes_watch.collectors.cron.jobs import CRON, CronJob, Scheduler
from hermes_watch.collectors.cron.records import CRON_RECORDS
from hermes_watch.collectors.cron.runs import (
    DELIVERY_LINES,
    CronHistory,
    CronRun,
    CronRunDetail,
    RemovedJob,
    failed_deliveries,
)
from hermes_watch.live.hub import Hub
from hermes_watch.model import Model, Time
from hermes_watch.problems import Problem

router = new_router("/api/cron")

_JobId = Annotated[str, Path(description="A job's `id`.")]

_RunId = Annotated[str, Path(description="A run's `id`, its output's name or its session's id.")]


class CronRunPage(Page[CronRun]):
    removed_jobs: list[RemovedJob]


class CronJobDetail(Model):
    id: str
    profile: str
    name: str | None
    job: CronJob | None
    """Null once it is no longer in jobs.json."""
    scheduler: Scheduler
    created_at: Time | None
    prompt: str | None
    script: str | None
    deliver: str | None


def _histories(hub: Hub, profile: str | None) -> tuple[list[CronHistory], list[Problem]]:
    crons, records = hub.gather(CRON, profile), hub.gather(CRON_RECORDS, profile)
    costs = hub.gather(COSTS, profile)
    # Every profile's, since a gateway that serves several logs them all in its own.
    with log_views(hub, None, DELIVERY_LINES) as (logs, _):
        undelivered = [failure for log in logs for failure in failed_deliveries(log)]
    account = Account([], hub.zone(profile))
    recorded = {each.profile: each.value for each in records.profiles}
    spent = {each.profile: replace(account, profiles=[each]) for each in costs.profiles}
    histories = [
        CronHistory(cron.value, recorded[cron.profile], spent[cron.profile], undelivered)
        for cron in crons.profiles
        if cron.profile in recorded and cron.profile in spent
    ]
    damage = [problem for problem in costs.problems if problem.kind != "missing"]
    damage += [
        Problem(
            source=hub.home.label(each.profile.state_db),
            message="Is being read, so runs may still lack their conversation and cost.",
            kind="partial",
            profile=each.profile.name,
        )
        for each in costs.profiles
        if each.value.scan
    ]
    return histories, list({p.source: p for p in (*damage, *records.problems)}.values())


def _history_of(hub: Hub, profile: str | None, job_id: str) -> CronHistory:
    histories, problems = _histories(hub, profile)
    for history in histories:
        if job_id in (history.records.jobs or ()) or history.runs(job_id):
            return history
    unread = f" But {problems[0].source} could not be read." if problems else ""
    raise HTTPException(404, f"There is no such job.{unread}")


@router.get("/runs")
def list_cron_runs(
    hub: HubArg,
    profile: ProfileArg,
    paging: PagingArg,
    period: PeriodArg,
    job: Annotated[str | None, Query(description="A job's id.")] = None,
    outcome: Annotated[Outcome | None, Query(description="Only the runs that ended so.")] = None,
    per_job: Annotated[int | None, Query(ge=1, description="Only each job's newest.")] = None,
) -> CronRunPage:
    """Past runs and missed ones, newest first, those of removed jobs included."""
    histories, problems = _histories(hub, profile)
    since, until = period.bounds(hub.zone(profile))

    def chosen(runs: list[Run]) -> Iterator[Run]:
        for run in runs:
            in_period = (since is None or run.at >= since) and (until is None or run.at < until)
            if in_period and outcome in (None, run.outcome):
                yield run

    jobs = [
        (history, job_id, history.runs(job_id))
        for history in histories
        for job_id in sorted(history.job_ids())
        if not job or job_id == job
    ]
    page = paging.cut(
        (
            (history, job_id, run)
            for history, job_id, runs in jobs
            for run in islice(chosen(runs), per_job and min(per_job, len(runs)))
        ),
        lambda found: (found[2].at, found[0].profile, found[1], found[2].id),
        descending=True,
    )
    removed = filter(None, (history.removed_job(job_id, runs) for history, job_id, runs in jobs))
    return CronRunPage(
        **vars(page.map(lambda found: found[0].summary(*found[1:]))),
        problems=problems,
        removed_jobs=sorted(removed, key=lambda job: job.last_run_at, reverse=True),
    )


@router.get("/{job_id}/runs/{run_id}")
def get_cron_run(hub: HubArg, profile: ProfileArg, job_id: _JobId, run_id: _RunId) -> CronRunDetail:
    """One run with its whole output, found by its id, its output's name or its session."""
    history = _history_of(hub, profile, job_id)
    for run in history.runs(job_id):
        if run_id in (run.id, run.output and run.output.name, run.session and run.session.id):
            return history.detail(job_id, run)
    raise HTTPException(404, "There is no such run. Hermes keeps only the newest.")


@router.get("/{job_id}")
def get_cron_job(hub: HubArg, profile: ProfileArg, job_id: _JobId) -> CronJobDetail:
    """One job with its prompt, or what is left of one that was removed."""
    history = _history_of(hub, profile, job_id)
    record = (history.records.jobs or {}).get(job_id)
    return CronJobDetail(
        id=job_id,
        profile=history.profile,
        name=history.name(job_id),
        job=next((job for job in history.cron.jobs if job.id == job_id), None),
        scheduler=history.cron.scheduler,
        created_at=record and record.created_at,
        prompt=record and record.prompt,
        script=record and record.script,
        deliver=record and record.deliver,
    )
