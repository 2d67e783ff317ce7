"""Cron jobs and their scheduler, and whether each job can fire or is late."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Literal, NamedTuple

from pydantic import Field

from hermes_watch.core import wording
from hermes_watch.core.collector import Collector, Reading, Scope
from hermes_watch.core.model import Model, Time, time_of
from hermes_watch.core.sources import DatabaseSource, Source
from hermes_watch.features.cron.files import JOB_LIST, OUTPUT_COUNTS, OutputCounts
from hermes_watch.hermes.clock import hermes_zone
from hermes_watch.hermes.cron.jobs import (
    CronFiles,
    JobList,
    JobRecord,
    read_tick,
    read_unfinished_runs,
)
from hermes_watch.hermes.cron.schedule import MONTH_DAYS
from hermes_watch.hermes.gateway import gateway_is_alive
from hermes_watch.hermes.processes.records import gateway_files, live_gateway

# A job with one of these as its `last_status` has not failed.
RAN_WELL = (None, "ok", "delivery_failed", "delivery_queued")
_BUILT_IN_PROVIDERS = (None, "builtin", "in-process", "inprocess")
# Hermes calls its ticker stalled after this long.
STALLED_AFTER_S = 200
ONE_SHOT_GRACE_S = 120
CLAIM_LIFE_S = 1800

Obstacle = Literal["disabled", "bad_schedule", "no_schedule", "time_passed", "runs_used_up"]
SchedulerState = Literal["running", "failing", "stalled", "stopped", "external", "unknown"]


class CronJob(Model):
    id: str | None = Field(description="Null for a job written by hand, until Hermes gives it one.")
    profile: str
    name: str
    state: str = Field(description="As Hermes stored it. `can_fire` tells whether it will run.")
    enabled: bool
    schedule: str = Field(description="As Hermes displays it.")
    schedule_expression: str | None = Field(
        description="What the scheduler goes by, if it recurs. An edit by hand changes only this."
    )
    schedule_words: str | None = Field(
        description="In English. Its clock times are in the scheduler's `timezone`."
    )
    next_run_at: Time | None = Field(description="As Hermes stored it; never recomputed.")
    last_run_at: Time | None = Field(description="When the last run finished.")
    last_status: str | None = Field(description="As Hermes stored it, such as `ok` or `error`.")
    last_error: str | None
    last_delivery_error: str | None
    last_fire_error: str | None = Field(
        description="Why a run that was due since the last one never began. 0.19 notes none."
    )
    delivery_failed: bool
    can_fire: bool = Field(description="Whether a running scheduler would ever start it.")
    cannot_fire_reason: Obstacle | None = Field(description="Set where `can_fire` is false.")
    overdue: bool = Field(
        description="Whether its time passed over 200 seconds ago, and it has not started."
    )
    running: bool
    paused_reason: str | None
    runs_completed: int | None
    runs_allowed: int | None = Field(description="Null for a job that repeats for ever.")
    output_files: int | None = Field(description="How many saved outputs it has.")
    skills: list[str]
    script_only: bool = Field(description="Whether it runs a script and no agent.")
    model: str | None
    runs_per_month: float | None = Field(
        description="What its schedule and its remaining repeats allow in 30 days."
    )


class Scheduler(Model):
    profile: str
    state: SchedulerState
    heartbeat_at: Time | None
    last_success_at: Time | None
    timezone: str = Field(description="The zone in which schedules are read.")


class _Judged(NamedTuple):
    """Everything that a CronJob is made from."""

    record: JobRecord
    obstacle: Obstacle | None
    is_overdue: bool
    is_running: bool
    output_files: int | None
    runs_per_month: float | None


@dataclass(frozen=True)
class CronState:
    jobs: list[CronJob]
    scheduler: Scheduler
    judged: list[_Judged] = field(default_factory=list, compare=False)


def _sources(scope: Scope) -> list[Source]:
    files = CronFiles(scope.profile)
    plain = files.heartbeat, files.last_success, scope.profile.config_file
    return [*map(Source, (*plain, *gateway_files(scope.profile))), DatabaseSource(files.ledger)]


def _read(reading: Reading[CronState]) -> CronState:
    files, now = CronFiles(reading.profile), datetime.now(UTC)
    listed = reading.use(JOB_LIST)
    if listed and (faults := " ".join(_faults(listed))):
        reading.report(files.jobs, "corrupt", faults)
    scheduler = _scheduler(reading, files, now)
    outputs = reading.use(OUTPUT_COUNTS)
    # A row outlives a dead owner until a scheduler starts and clears it.
    running = {
        job_id
        for job_id, owner in (reading.load(files.ledger, read_unfinished_runs) or {}).items()
        if owner.is_alive() or (scheduler.state == "running" and not live_gateway(reading.profile))
    }
    judged = [
        _judge(record, record.id in running, outputs, now)
        for record in (listed.jobs if listed else ())
    ]
    # Masking makes a model costly, so those that would come out the same are kept.
    before = reading.previous or CronState([], scheduler)
    kept = {
        each.record.id: (each, job) for each, job in zip(before.judged, before.jobs, strict=True)
    }
    jobs = [
        known[1]
        if (known := kept.get(each.record.id)) and known[0] == each
        else _job(each, reading.profile.name)
        for each in judged
    ]
    return CronState(jobs, scheduler, judged)


def _faults(jobs: JobList) -> Iterator[str]:
    if jobs.skipped:
        yield f"Has entries that are not jobs, which are left out: {jobs.skipped}."
    if jobs.repeated_ids:
        yield (
            f"Repeats the id {wording.listed(jobs.repeated_ids)}. Hermes records every run on the "
            "first such job, so give each its own."
        )


def _scheduler(reading: Reading[CronState], files: CronFiles, now: datetime) -> Scheduler:
    config = reading.config()
    heartbeat = reading.load(files.heartbeat, read_tick)
    last_success = reading.load(files.last_success, read_tick)
    gateway_alive = gateway_is_alive(reading.profile)
    state = _scheduler_state(heartbeat, last_success, gateway_alive, now.timestamp())
    return Scheduler(
        profile=reading.profile.name,
        state=state if config.cron_provider in _BUILT_IN_PROVIDERS else "external",
        heartbeat_at=time_of(heartbeat),
        last_success_at=time_of(last_success),
        timezone=str(hermes_zone(config)),
    )


def _judge(
    record: JobRecord, running: bool, outputs: OutputCounts | None, now: datetime
) -> _Judged:
    obstacle, counted = _obstacle_to_firing(record, now), (outputs or {}).get(record.id or "")
    return _Judged(
        record,
        obstacle,
        obstacle is None and _is_overdue(record, running, now),
        running,
        counted.files if counted else None if outputs is None else 0,
        _runs_per_month(record, now) if obstacle is None else 0,
    )


def _job(judged: _Judged, profile: str) -> CronJob:
    record, obstacle = judged.record, judged.obstacle
    return CronJob(
        id=record.id,
        profile=profile,
        name=record.name,
        state=record.state,
        enabled=record.enabled,
        schedule=record.schedule_display,
        schedule_expression=record.schedule.text,
        schedule_words=record.schedule.words,
        next_run_at=record.next_run_at,
        last_run_at=record.last_run_at,
        last_status=record.last_status,
        last_error=record.last_error,
        last_delivery_error=record.last_delivery_error,
        last_fire_error=record.last_fire_error,
        delivery_failed=bool(record.last_delivery_error) or record.last_status == "delivery_failed",
        can_fire=obstacle is None,
        cannot_fire_reason=obstacle,
        overdue=judged.is_overdue,
        running=judged.is_running,
        paused_reason=record.paused_reason,
        runs_completed=record.runs_completed,
        runs_allowed=record.runs_allowed,
        output_files=judged.output_files,
        skills=record.skills,
        script_only=record.script_only,
        model=record.model,
        runs_per_month=judged.runs_per_month,
    )


def _runs_per_month(record: JobRecord, now: datetime) -> float | None:
    runs = record.schedule.runs_per_month()
    if runs is None:
        due = record.next_run_at or record.schedule.run_at
        return float(due < now + timedelta(MONTH_DAYS)) if due else None
    if record.runs_allowed:
        runs = min(runs, max(record.runs_allowed - (record.runs_completed or 0), 0))
    return round(runs, 4)


CRON = Collector("cron", _sources, _read, uses=[JOB_LIST, OUTPUT_COUNTS], max_age_s=5)


def _obstacle_to_firing(job: JobRecord, now: datetime) -> Obstacle | None:
    """Follows the scheduler of Hermes 0.19, which looks at `enabled` and never at `state`."""
    schedule = job.schedule
    if not job.enabled:
        return "disabled"
    if schedule.kind == "cron" and not schedule.recurs:
        return "bad_schedule"
    if schedule.kind == "once" and 0 < (job.runs_allowed or 0) <= (job.runs_completed or 0):
        return "runs_used_up"
    if job.next_run_at or schedule.recurs:
        return None
    if schedule.run_at is None:
        return "no_schedule"
    passed = job.last_run_at or (now - schedule.run_at).total_seconds() > ONE_SHOT_GRACE_S
    return "time_passed" if passed else None


def _is_overdue(job: JobRecord, running: bool, now: datetime) -> bool:
    claimed = job.claimed_at and (now - job.claimed_at).total_seconds() < CLAIM_LIFE_S
    held = job.held_until and job.held_until > now
    if running or claimed or held or not job.enabled or job.state in ("paused", "completed"):
        return False
    return bool(job.next_run_at and (now - job.next_run_at).total_seconds() > STALLED_AFTER_S)


def _scheduler_state(
    heartbeat: float | None, last_success: float | None, gateway_alive: bool, now: float
) -> SchedulerState:
    """Trusts the heartbeat first, since a live gateway cannot be seen from another container."""
    if heartbeat is None:
        return "running" if gateway_alive else "unknown"
    if now - heartbeat > STALLED_AFTER_S:
        return "stalled" if gateway_alive else "stopped"
    failing = last_success is not None and now - last_success > STALLED_AFTER_S
    return "failing" if failing else "running"
