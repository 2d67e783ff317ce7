"""Cron jobs. A paused one is quiet: pausing is how a user deals with it."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from hermes_watch.analysis.cron_health import Obstacle
from hermes_watch.collectors.cron.jobs import CronJob
from hermes_watch.findings.facts import JobFacts
from hermes_watch.findings.finding import MOST_ERROR_CHARS, Finding, identify
from hermes_watch.findings.wording import hermes, link
from hermes_watch.masking import masked_start
from hermes_watch.settings import FindingKind, Thresholds

_RAN_WELL = (None, "ok", "delivery_failed", "delivery_queued")
_OBSTACLES: dict[Obstacle | None, str] = {
    "bad_schedule": "Hermes cannot read its schedule",
    "no_schedule": "it has no schedule",
    "time_passed": "its time passed before it ran",
    "runs_used_up": "its runs are used up",
}


def has_failed(job: CronJob) -> bool:
    return job.last_status not in _RAN_WELL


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


def cron_overdue(job: CronJob, limits: Thresholds, now: datetime) -> Iterator[Finding]:
    due = job.next_run_at
    if job.overdue and due and now - due >= timedelta(minutes=limits.overdue_minutes):
        fix = "See what is holding up the scheduler, or run it now."
        yield _finding("cron_overdue", job, "is overdue", due, fix, ("run",))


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
    kind: FindingKind,
    job: CronJob,
    predicate: str,
    since: datetime | None,
    fix: str,
    command: tuple[str, ...],
    error: str | None = None,
) -> Finding:
    error = error and masked_start(error, MOST_ERROR_CHARS)
    return Finding(
        id=identify(kind, job.profile, job.id or job.name),
        kind=kind,
        severity="warning",
        profile=job.profile,
        subject=job.name,
        message=f"The job “{job.name}” {predicate}.",
        detail=error,
        facts=JobFacts(
            job_id=job.id,
            name=job.name,
            last_run_at=job.last_run_at,
            next_run_at=job.next_run_at,
            error=error,
            obstacle=job.cannot_fire_reason,
        ),
        since=since,
        link=link("cron", job.id, of=job.profile) if job.id else link("cron", profile=job.profile),
        fix=fix,
        command=job.id and hermes(job.profile, "cron", command[0], job.id, *command[1:]),
    )
