"""The finding for a scheduler that is not firing its jobs."""

from collections.abc import Callable, Iterator, Sequence
from datetime import datetime, timedelta
from typing import Literal

from pydantic import Field

from hermes_watch.core.checks import Finding, identify
from hermes_watch.core.model import Model, time_of
from hermes_watch.core.wording import hermes, link, listed, plural
from hermes_watch.features.cron.jobs import CronJob, Scheduler
from hermes_watch.features.cron.records import CronRecords
from hermes_watch.features.system import Gateway, Liveness, connected_platforms, no_reply_sentence

# The gateway's heartbeat and its ticker's are written up to this far apart.
_BEATS_APART = timedelta(seconds=60)


_Outage = Literal["stopped", "stalled", "failing", "never_started"]


_OUTAGES: dict[_Outage, str] = {
    "stopped": "The cron scheduler has stopped",
    "stalled": "The cron scheduler has stalled",
    "failing": "The cron scheduler's ticks are failing",
    "never_started": "No cron scheduler has been started",
}


class WaitingJob(Model):
    id: str | None
    name: str
    overdue: bool


class SchedulerFacts(Model):
    state: _Outage
    jobs: list[WaitingJob]
    gateway: Liveness
    remedy: Literal["start", "restart", "install"] = Field(description="What to do to the gateway.")
    platforms: list[str] = Field(
        description="Those that get no replies, because the gateway is the cause."
    )


def scheduler_down(
    scheduler: Scheduler,
    jobs: Sequence[CronJob],
    gateway: Gateway,
    records: Callable[[], CronRecords],
) -> Iterator[Finding]:
    """Yields one finding in place of those for the late jobs and for the failed gateway."""
    if not (waiting := [job for job in jobs if job.can_fire]):
        return
    if scheduler.state == "unknown" and gateway.state != "running":
        outage = _outage_without_heartbeat(waiting, gateway, records())
    else:
        outage = _outage(scheduler, gateway)
    if not outage:
        return
    due = [job.next_run_at for job in waiting if job.overdue and job.next_run_at]
    last_tick = scheduler.last_success_at if outage == "failing" else scheduler.heartbeat_at
    platforms = connected_platforms(gateway) if gateway.state in ("down", "unresponsive") else []
    is_alive = outage in ("stalled", "failing") or gateway.state in ("running", "unresponsive")
    action: Literal["start", "restart", "install"]
    action = "restart" if is_alive else "install" if gateway.state == "absent" else "start"
    names = listed([job.name for job in waiting])
    yield Finding(
        id=identify("scheduler_down", scheduler.profile),
        kind="scheduler_down",
        severity="warning" if outage == "never_started" and not due else "critical",
        profile=scheduler.profile,
        subject="scheduler",
        message=f"{_OUTAGES[outage]}, so {plural(len(waiting), 'job')} will not run: {names}."
        + no_reply_sentence(platforms),
        detail=gateway.exit_reason,
        facts=SchedulerFacts(
            state=outage,
            jobs=[WaitingJob(id=job.id, name=job.name, overdue=job.overdue) for job in waiting],
            gateway=gateway.state,
            remedy=action,
            platforms=platforms,
        ),
        since=last_tick or min(due, default=gateway.last_alive_at),
        link=link("cron", profile=scheduler.profile),
        fix=f"{action.capitalize()} the gateway, which runs the scheduler.",
        command=hermes(gateway.served_by or scheduler.profile, "gateway", action),
    )


def _outage(scheduler: Scheduler, gateway: Gateway) -> _Outage | None:
    match scheduler.state:
        case "stopped" | "stalled" | "failing":
            return scheduler.state
        case "running":
            # Its last tick is still fresh, but the gateway that made it is known to be dead.
            tick, died = scheduler.heartbeat_at, gateway.last_alive_at
            if gateway.state == "down" and tick and died and tick <= died + _BEATS_APART:
                return "stopped"
    return None


def _outage_without_heartbeat(
    waiting: Sequence[CronJob], gateway: Gateway, records: CronRecords
) -> _Outage | None:
    """Hermes before 0.19 has no heartbeat, and the system's cron may call `hermes cron tick`."""
    last_run = max(filter(None, (_last_fired(job, records) for job in waiting)), default=None)
    if gateway.state == "absent" and last_run is None:
        return "never_started"
    due = [job.next_run_at for job in waiting if job.overdue and job.next_run_at]
    if due and not (last_run and last_run > max(due)):
        return "stopped"
    ended = gateway.last_alive_at
    if gateway.state in ("down", "stopped") and not (last_run and ended and last_run > ended):
        return "stopped"
    return None


def _last_fired(job: CronJob, records: CronRecords) -> datetime | None:
    """jobs.json also dates a run that was started by hand, which the ledger tells apart."""
    runs = records.executions_by_job.get(job.id or "", ())
    if not any(run.is_by_hand for run in runs):
        return job.last_run_at
    fired = (run.finished_at or run.started_at for run in runs if not run.is_by_hand)
    return time_of(max(fired, default=None))
