"""One job's runs, pieced together by time. Hermes's records do not refer to each other."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import tzinfo
from itertools import islice, pairwise
from operator import attrgetter
from statistics import median
from typing import Literal, NamedTuple

from hermes_watch.features.cron.jobs import RAN_WELL, STALLED_AFTER_S
from hermes_watch.hermes.cron.executions import Execution
from hermes_watch.hermes.cron.jobs import JobRecord
from hermes_watch.hermes.cron.output import Lacks, Result
from hermes_watch.hermes.cron.schedule import MOST_DUE_TIMES

Outcome = Literal["ok", "silent", "failed", "running", "interrupted", "missed", "unknown"]

# File names and session ids are cut to the second.
_ROUNDING_S = 2
# At most this passes between a run's last message and its output, or its output and delivery.
_WRAP_UP_S = 300
# No run counts as stuck before the first time. Hermes stops a script after the second.
_LEAST_STUCK_S, _UNKNOWN_STUCK_S = 600, 3600
_USUAL_RUNS = 20
_start = attrgetter("at")


@dataclass(frozen=True, slots=True)
class SavedOutput:
    name: str
    at: float
    result: Result
    job_name: str | None
    schedule: str | None
    used_model: bool
    summary: str | None
    """This is the start of its response, or of its error."""
    lacks: Lacks


@dataclass(frozen=True, slots=True)
class RunSession:
    id: str
    started_at: float
    last_active_at: float
    is_open: bool
    job_name: str | None


@dataclass(slots=True)
class JoinedRun:
    id: str
    outcome: Outcome
    started_at: float | None
    finished_at: float | None
    error: str | None = None
    delivery_failed: bool = False
    delivery_error: str | None = None
    output: SavedOutput | None = None
    session: RunSession | None = None
    missed_count: int | None = None
    missed_more: bool = False

    @property
    def at(self) -> float:
        return self.started_at or self.finished_at or 0


def join_runs(
    executions: Iterable[Execution],
    outputs: Iterable[SavedOutput],
    sessions: Iterable[RunSession],
    failed_deliveries: Iterable[tuple[float, str]],
    job: JobRecord | None,
    is_running: bool,
) -> list[JoinedRun]:
    """Returns the runs, oldest first. `job` is None once it has been deleted."""
    runs = sorted(map(_executed, executions), key=_start)
    executed = runs.copy()
    for output in outputs:
        run = _covering(executed, output.at)
        if run is None or run.output:
            runs.append(run := JoinedRun(output.name, "unknown", None, output.at))
        _add_output(run, output)
    saved = sorted((run for run in runs if run.started_at is None), key=_start)
    saved_at = [run.at for run in saved]
    # The newest goes first, so that a session that left no output does not take the next one's.
    for session in sorted(sessions, key=lambda session: -session.started_at):
        following = saved[bisect_left(saved_at, session.started_at - _ROUNDING_S) :][:1]
        near = (r for r in following if r.at <= session.last_active_at + _WRAP_UP_S)
        run = _covering(executed, session.started_at) or next(near, None)
        if run is None or run.session:
            finished_at = None if session.is_open else session.last_active_at
            runs.append(run := JoinedRun(session.id, "unknown", session.started_at, finished_at))
        run.session, run.started_at = session, run.started_at or session.started_at
    runs.sort(key=_start)
    if job:
        _add_last_run(runs, job)
    for run in runs:
        if run.finished_at is None and run.outcome in ("running", "unknown"):
            run.outcome = "running" if is_running and run is runs[-1] else "interrupted"
    for at, reason in failed_deliveries:
        if run := _just_finished(runs, at):
            run.delivery_failed, run.delivery_error = True, run.delivery_error or reason
    return runs


def _executed(execution: Execution) -> JoinedRun:
    outcomes: dict[str | None, Outcome] = {
        "completed": "ok",
        "failed": "failed",
        "claimed": "running",
        "running": "running",
        # Hermes says this of a run whose process died, and dates its end to when it noticed.
        "unknown": "interrupted",
    }
    outcome = outcomes.get(execution.status, "unknown")
    finished_at = None if outcome == "interrupted" else execution.finished_at
    return JoinedRun(
        execution.id,
        outcome,
        execution.started_at,
        finished_at,
        execution.error,
        execution.undelivered,
    )


def _covering(runs: Sequence[JoinedRun], at: float) -> JoinedRun | None:
    index = bisect_right(runs, at + _ROUNDING_S, key=_start)
    if not index:
        return None
    run = runs[index - 1]
    end = at if run.outcome == "running" else run.finished_at or run.at + _WRAP_UP_S
    return run if at <= end + _ROUNDING_S else None


def _add_output(run: JoinedRun, output: SavedOutput) -> None:
    run.output = output
    if run.outcome == "unknown" or (run.outcome, output.result) == ("ok", "silent"):
        run.outcome = output.result
    if output.result == "failed":
        run.error = run.error or output.summary


def _add_last_run(runs: list[JoinedRun], job: JobRecord) -> None:
    """Applies jobs.json, which is right about the newest run and may be its only record."""
    if job.last_run_at is None:
        return
    ended = job.last_run_at.timestamp()
    run = _just_finished(runs, ended)
    if run is None:
        runs.append(run := JoinedRun(f"{ended:.0f}", "unknown", None, ended))
        runs.sort(key=_start)
    if job.last_status not in RAN_WELL:
        run.outcome, run.error = "failed", job.last_error or run.error
    elif job.last_status and run.outcome == "unknown":
        run.outcome = "ok"
    if job.last_delivery_error or job.last_status == "delivery_failed":
        run.delivery_failed, run.delivery_error = True, job.last_delivery_error


def _just_finished(runs: Sequence[JoinedRun], at: float) -> JoinedRun | None:
    index = bisect_right(runs, at + _ROUNDING_S, key=_start)
    for run in reversed(runs[max(index - 2, 0) : index]):
        end = run.finished_at or (run.output and run.output.at)
        if end and at <= end + _WRAP_UP_S:
            return run
    return None


class UsualTime(NamedTuple):
    median_s: float | None
    stuck_after_s: float


def usual_time(runs: Iterable[JoinedRun]) -> UsualTime:
    """Takes runs, newest first. A job that is often slow gets time for its slow runs too."""
    good = (run for run in runs if run.outcome in ("ok", "silent"))
    times = (r.finished_at - r.started_at for r in good if r.started_at and r.finished_at)
    if not (taken := sorted(islice(times, _USUAL_RUNS))):
        return UsualTime(None, _UNKNOWN_STUCK_S)
    slow_s = taken[-1 - len(taken) // 10]
    return UsualTime(median(taken), max(3 * median(taken), 1.5 * slow_s, _LEAST_STUCK_S))


def skipped_runs(
    runs: Sequence[JoinedRun], job: JobRecord, zone: tzinfo, now: float
) -> Iterator[JoinedRun]:
    """Yields the due times that Hermes passed over while a run was stuck. Runs are oldest first."""
    stuck_after_s = usual_time(reversed(runs)).stuck_after_s
    for run in runs:
        end = now if run.outcome == "running" else run.finished_at
        if not run.started_at or not end or end - run.started_at <= stuck_after_s:
            continue
        due = job.schedule.due_times(run.started_at, end, zone)
        if due and _had_this_schedule(run, job):
            yield _missed(due, len(due) == MOST_DUE_TIMES)


def _missed(due: Sequence[float], is_cut: bool) -> JoinedRun:
    return JoinedRun(
        f"missed-{due[0]:.0f}",
        "missed",
        due[0],
        None if is_cut else due[-1],
        missed_count=len(due),
        missed_more=is_cut,
    )


def missed_runs(
    runs: Sequence[JoinedRun], job: JobRecord, can_fire: bool, zone: tzinfo, now: float
) -> Iterator[JoinedRun]:
    """Yields one run for each series of due times that had none. Hermes does not record these."""
    if not runs and not job.runs_completed and job.created_at:
        runs = [JoinedRun("created", "ok", None, job.created_at.timestamp())]
    for before, after in pairwise([*runs, None]):
        if before is None or not _next_run_would_show(before) or not (after or can_fire):
            continue
        if _had_this_schedule(before, job):
            since = before.finished_at or before.at
            due = job.schedule.due_times(since, after.at if after else now, zone)
        elif after is None and job.next_run_at and job.schedule.recurs:
            # Nothing says when the schedule changed, but Hermes waits for the time that it stored.
            since = job.next_run_at.timestamp()
            due = (since, *job.schedule.due_times(since, now, zone))[:MOST_DUE_TIMES]
        else:
            continue
        is_cut = len(due) == MOST_DUE_TIMES
        # A run of unknown length may have been under way for a while.
        begun = now if after is None else after.started_at or after.at - _WRAP_UP_S
        # A late run stands for the last time that it was due.
        unserved = due[:-1] if after and not is_cut else due
        if missed := [at for at in unserved if at < begun - STALLED_AFTER_S]:
            yield _missed(missed, is_cut)


def _next_run_would_show(run: JoinedRun) -> bool:
    """Returns False where Hermes has pruned its records."""
    is_session_only = run.session is not None and run.id == run.session.id
    return run.outcome != "running" and not is_session_only


def _had_this_schedule(run: JoinedRun, job: JobRecord) -> bool:
    then, shown = run.output and run.output.schedule, job.schedule_display
    return then in (None, shown) and not job.schedule.contradicts(shown)
