"""The routes for cron jobs and their runs."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import starmap
from typing import Annotated

from fastapi import HTTPException, Path, Query
from pydantic import Field

from hermes_watch.core.core import Core
from hermes_watch.core.model import Model, Problem, Time
from hermes_watch.core.paging import Page, PagingArg, profile_order
from hermes_watch.core.periods import PeriodArg
from hermes_watch.core.routing import CoreArg, ProfileArg, new_router
from hermes_watch.features.costs import COSTS, querying_costs
from hermes_watch.features.cron.collector import JOINED_JOBS
from hermes_watch.features.cron.files import JOB_LIST
from hermes_watch.features.cron.jobs import CRON, CronJob, Scheduler
from hermes_watch.features.cron.joining import JoinedRun, Outcome
from hermes_watch.features.cron.runs import CronHistory, CronRun, CronRunDetail, RemovedJob
from hermes_watch.features.logs import LOGS

router = new_router("/api/cron")

_JobId = Annotated[str, Path(description="A job's `id`.")]

_RunId = Annotated[str, Path(description="A run's `id`, its output's name or its session's id.")]
_Found = tuple[CronHistory, str, JoinedRun]


class CronPage(Page[CronJob]):
    schedulers: list[Scheduler] = Field(description="One for each profile.")


@router.get("")
def list_cron_jobs(core: CoreArg, profile: ProfileArg, paging: PagingArg) -> CronPage:
    """Jobs in the order of their files."""
    found = core.gather(CRON, profile, whole=True)
    numbered = (pair for cron in found.values for pair in enumerate(cron.jobs))
    page = paging.cut(numbered, lambda pair: (profile_order(pair[1].profile), pair[0]))
    return CronPage(
        **vars(page.map(lambda pair: pair[1])),
        problems=found.problems,
        schedulers=[cron.scheduler for cron in found.values],
    )


class CronRunPage(Page[CronRun]):
    removed_jobs: list[RemovedJob]


class CronJobDetail(Model):
    id: str
    profile: str
    name: str | None
    job: CronJob | None = Field(description="Null where jobs.json lacks it, or is unreadable.")
    removed: bool | None = Field(description="Null while jobs.json cannot be read.")
    scheduler: Scheduler
    created_at: Time | None
    prompt: str | None
    script: str | None
    deliver: str | None
    problems: list[Problem]


@contextmanager
def _histories(
    core: Core, profile: str | None, whole: bool
) -> Iterator[tuple[list[CronHistory], list[Problem]]]:
    # The runs are joined from what these two have put in the index.
    logs, _ = core.gather(LOGS, None), core.gather(COSTS, profile)
    found = core.gather(JOINED_JOBS, profile, whole)
    joined = {each.profile: each.value for each in found.profiles}
    with querying_costs(core, profile) as costs:
        histories = [
            CronHistory(own.cron, own.records, own.jobs, replace(costs.totals, profiles=[each]))
            for each in costs.totals.profiles
            if (own := joined.get(each.profile))
        ]
        problems = [problem for problem in costs.problems if problem.kind != "missing"]
        problems += [p for p in (*logs.problems, *found.problems) if p.kind == "partial"]
        problems += core.home_problems() + [p for own in found.values for p in own.record_problems]
        yield histories, list({problem.source: problem for problem in problems}.values())


@contextmanager
def _history_of(core: Core, profile: str | None, job_id: str) -> Iterator[CronHistory]:
    with _histories(core, profile, whole=True) as (histories, problems):
        for history in histories:
            if job_id in (history.records.jobs or ()) or history.runs(job_id):
                yield history
                return
    unread = f" But {problems[0].source} could not be read." if problems else ""
    raise HTTPException(404, f"There is no such job.{unread}")


@router.get("/runs")
def list_cron_runs(
    core: CoreArg,
    profile: ProfileArg,
    paging: PagingArg,
    period: PeriodArg,
    job: Annotated[str | None, Query(description="A job's id.")] = None,
    outcome: Annotated[Outcome | None, Query(description="Only the runs that ended so.")] = None,
    per_job: Annotated[int | None, Query(ge=1, description="Only each job's newest.")] = None,
) -> CronRunPage:
    """Past runs and missed ones, newest first, those of removed jobs included."""
    since, until = period.bounds(core, profile)

    def chosen(runs: list[JoinedRun]) -> list[JoinedRun]:
        if since is not None or until is not None:
            start, end = -math.inf if since is None else since, math.inf if until is None else until
            runs = [run for run in runs if start <= run.at < end]
        return ([run for run in runs if run.outcome == outcome] if outcome else runs)[:per_job]

    def with_owner(history: CronHistory, job_id: str, runs: list[JoinedRun]) -> Iterator[_Found]:
        return ((history, job_id, run) for run in runs)

    with _histories(core, profile, whole=False) as (histories, problems):
        jobs = [
            (history, job_id, history.runs(job_id))
            for history in histories
            for job_id in sorted(history.joined)
            if not job or job_id == job
        ]
        lists = [(history, job_id, chosen(runs)) for history, job_id, runs in jobs]
        page = paging.merge(
            starmap(with_owner, lists),
            lambda found: (found[2].at, found[0].profile, found[1], found[2].id),
            total=sum(len(runs) for _, _, runs in lists),
        )
        removed = filter(
            None, (history.removed_job(job_id, runs) for history, job_id, runs in jobs)
        )
        summaries = {
            id(history): iter(history.summaries([r[1:] for r in page.items if r[0] is history]))
            for history in histories
        }
        return CronRunPage(
            **vars(page.map(lambda run: next(summaries[id(run[0])]))),
            problems=problems,
            removed_jobs=sorted(removed, key=lambda job: job.last_run_at, reverse=True),
        )


@router.get("/{job_id:path}/details")
def get_cron_job_details(core: CoreArg, profile: ProfileArg, job_id: _JobId) -> CronJobDetail:
    """The same as `/api/cron/{job_id}`, but also for the id `runs` and for one with a slash."""
    return get_cron_job(core, profile, job_id)


@router.get("/{job_id:path}/runs/{run_id}")
def get_cron_run(
    core: CoreArg, profile: ProfileArg, job_id: _JobId, run_id: _RunId
) -> CronRunDetail:
    """One run with its whole output, found by its id, its output's name or its session."""
    with _history_of(core, profile, job_id) as history:
        for run in history.runs(job_id):
            if run_id in (run.id, run.output and run.output.name, run.session and run.session.id):
                return history.detail(job_id, run)
    raise HTTPException(404, "There is no such run. Hermes keeps only the newest.")


@router.get("/{job_id}")
def get_cron_job(core: CoreArg, profile: ProfileArg, job_id: _JobId) -> CronJobDetail:
    """One job with its prompt, or what is left of one that was removed."""
    with _history_of(core, profile, job_id) as history:
        record = (history.records.jobs or {}).get(job_id)
        return CronJobDetail(
            id=job_id,
            profile=history.profile,
            name=history.name(job_id),
            job=next((job for job in history.cron.jobs if job.id == job_id), None),
            removed=None if history.records.jobs is None else history.is_removed(job_id),
            scheduler=history.cron.scheduler,
            created_at=record and record.created_at,
            prompt=record and record.prompt,
            script=record and record.script,
            deliver=record and record.deliver,
            problems=core.gather(JOB_LIST, history.profile).problems,
        )
