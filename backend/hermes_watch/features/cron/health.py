"""Whether a job can fire, whether it is late, and whether anything is there to fire it."""

from datetime import datetime
from typing import Literal

from hermes_watch.hermes.cron.jobs import JobRecord

# Hermes calls its ticker stalled after this long.
STALLED_AFTER_S = 200
ONE_SHOT_GRACE_S = 120
CLAIM_LIFE_S = 1800

Obstacle = Literal["disabled", "bad_schedule", "no_schedule", "time_passed", "runs_used_up"]
SchedulerState = Literal["running", "failing", "stalled", "stopped", "external", "unknown"]


def obstacle_to_firing(job: JobRecord, now: datetime) -> Obstacle | None:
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


def is_overdue(job: JobRecord, running: bool, now: datetime) -> bool:
    claimed = job.claimed_at and (now - job.claimed_at).total_seconds() < CLAIM_LIFE_S
    held = job.held_until and job.held_until > now
    if running or claimed or held or not job.enabled or job.state in ("paused", "completed"):
        return False
    return bool(job.next_run_at and (now - job.next_run_at).total_seconds() > STALLED_AFTER_S)


def scheduler_state(
    heartbeat: float | None, last_success: float | None, gateway_alive: bool, now: float
) -> SchedulerState:
    """Trusts the heartbeat first, since a live gateway cannot be seen from another container."""
    if heartbeat is None:
        return "running" if gateway_alive else "unknown"
    if now - heartbeat > STALLED_AFTER_S:
        return "stalled" if gateway_alive else "stopped"
    failing = last_success is not None and now - last_success > STALLED_AFTER_S
    return "failing" if failing else "running"
