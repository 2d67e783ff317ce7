"""The findings about cron jobs. A paused job has none, since pausing is how users handle it."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import partial
from itertools import takewhile
from operator import itemgetter

from hermes_watch.core.checks import (
    MOST_ERROR_CHARS,
    Amount,
    Check,
    CheckContext,
    Finding,
    Kind,
    identify,
)
from hermes_watch.core.core import Core
from hermes_watch.core.model import Model, Time, time_of
from hermes_watch.core.wording import hermes, link
from hermes_watch.features.cron.jobs import CRON, RAN_WELL, CronJob, Obstacle
from hermes_watch.features.cron.outages import SchedulerFacts, scheduler_down
from hermes_watch.features.cron.records import CRON_RECORDS, CronRecords
from hermes_watch.features.system import (
    GATEWAY,
    GATEWAY_DOWN,
    GatewayLimits,
    gateway_down,
    gateway_unchecked,
    platform_failed,
    with_current_platforms,
)
from hermes_watch.hermes.commands import job_words
from hermes_watch.hermes.home import Profile
from hermes_watch.masking import masked_start

_OBSTACLES: dict[Obstacle | None, str] = {
    "bad_schedule": "Hermes cannot read its schedule",
    "no_schedule": "it has no schedule",
    "time_passed": "its time passed before it ran",
    "runs_used_up": "its runs are used up",
}


class JobFacts(Model):
    job_id: str | None
    name: str
    last_run_at: Time | None
    next_run_at: Time | None
    error: str | None
    obstacle: Obstacle | None


class CronLimits(GatewayLimits):
    overdue_minutes: Amount = 5


def has_failed(job: CronJob) -> bool:
    return job.last_status not in RAN_WELL


def cron_failing(job: CronJob) -> Iterator[Finding]:
    if job.enabled and has_failed(job) and not _is_stuck(job):
        yield _finding(
            "cron_failing",
            job,
            "failed on its last run",
            job.last_run_at,
            "Fix the cause of the error, then run it again.",
            ("run",),
            job.last_error or job.last_status,
        )


def cron_undelivered(job: CronJob) -> Iterator[Finding]:
    if job.enabled and job.delivery_failed and not has_failed(job):
        yield _finding(
            "cron_undelivered",
            job,
            "ran, but its result was not delivered",
            job.last_run_at,
            "Reconnect the platform, or deliver it elsewhere.",
            ("edit", "--deliver", "TARGET"),
            job.last_delivery_error,
        )


def cron_overdue(job: CronJob, limits: CronLimits, now: datetime) -> Iterator[Finding]:
    due = job.next_run_at
    if job.overdue and due and now - due >= timedelta(minutes=limits.overdue_minutes):
        fix = "See what is holding up the scheduler, or run it now."
        yield _finding("cron_overdue", job, "is overdue", due, fix, ("run",), job.last_fire_error)


def cron_never_fires(job: CronJob) -> Iterator[Finding]:
    if _is_stuck(job):
        yield _finding(
            "cron_never_fires",
            job,
            f"is enabled but can never fire: {_OBSTACLES[job.cannot_fire_reason]}",
            None,
            "Give it a new schedule, or remove it.",
            ("edit", "--schedule", "SCHEDULE"),
        )


def _is_stuck(job: CronJob) -> bool:
    """A one-off that has run, or is running, has done its work."""
    is_spent = job.cannot_fire_reason in ("time_passed", "runs_used_up")
    has_run = job.last_run_at or job.running or job.state == "completed"
    return job.cannot_fire_reason in _OBSTACLES and not (is_spent and has_run)


def _finding(
    kind: str,
    job: CronJob,
    predicate: str,
    since: datetime | None,
    fix: str,
    command: tuple[str, ...],
    error: str | None = None,
) -> Finding:
    error = error and masked_start(error, MOST_ERROR_CHARS)
    facts = JobFacts(
        job_id=job.id,
        name=job.name,
        last_run_at=job.last_run_at,
        next_run_at=job.next_run_at,
        error=error,
        obstacle=job.cannot_fire_reason,
    )
    line = job.id and hermes(job.profile, *job_words(command[0], job.id, *command[1:]))
    return job_finding(kind, job, predicate, facts, since, fix, line, error)


def job_finding(
    kind: str,
    job: CronJob,
    predicate: str,
    facts: Model,
    since: datetime | None,
    fix: str,
    command: str | None,
    error: str | None = None,
) -> Finding:
    return Finding(
        id=identify(kind, job.profile, job.id or job.name),
        kind=kind,
        severity="warning",
        profile=job.profile,
        subject=job.name,
        message=f"The job “{job.name}” {predicate}.",
        detail=error,
        facts=facts,
        since=since,
        link=link("cron", job.id, of=job.profile) if job.id else link("cron", profile=job.profile),
        fix=fix,
        command=command,
    )


def _dated_by_first_failure(finding: Finding, records: CronRecords, job: CronJob) -> Finding:
    """jobs.json dates only the last run, and the job may have failed many times before it."""
    failures = takewhile(
        itemgetter(1), records.outcomes(job.id or "", finding.kind == "cron_undelivered")
    )
    times = [finding.since, *(time_of(at) for at, _ in failures)]
    return finding.model_copy(update={"since": min(filter(None, times), default=None)})


def _records(core: Core, profile: Profile) -> CronRecords:
    """The records are not in `uses`, so that no finding waits until they are read."""
    return core.get(CRON_RECORDS, profile).value


def _check(context: CheckContext[CronLimits]) -> Iterator[Finding]:
    """The gateway is judged here too, since one outage must not be reported as two."""
    gateways = {each.profile: each.value.gateway for each in context.use(GATEWAY)}
    for each in context.use(CRON):
        if not (gateway := gateways.get(each.profile)):
            continue
        records = partial(_records, context.core, each.profile)
        outage = list(scheduler_down(each.value.scheduler, each.value.jobs, gateway, records))
        yield from outage or gateway_down(gateway, context.limits, context.now)
        if not outage:
            context.unchecked += gateway_unchecked(gateway, context.limits, context.now)
        if any(platform.state == "fatal" for platform in gateway.platforms):
            yield from platform_failed(with_current_platforms(context.core, gateway))
        for job in each.value.jobs:
            yield from cron_never_fires(job)
            for finding in *cron_failing(job), *cron_undelivered(job):
                yield _dated_by_first_failure(finding, records(), job)
            if not outage:
                yield from cron_overdue(job, context.limits, context.now)


CHECK_CRON = Check(
    "cron",
    _check,
    [
        GATEWAY_DOWN,
        Kind("scheduler_down", SchedulerFacts, rank=20),
        Kind("cron_failing", JobFacts, rank=100),
        Kind("cron_undelivered", JobFacts, rank=110),
        Kind("cron_overdue", JobFacts, rank=120),
        Kind("cron_never_fires", JobFacts, rank=130),
    ],
    uses=[GATEWAY, CRON],
    limits=CronLimits,
    every_s=15,
)
