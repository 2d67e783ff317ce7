"""Keeps each job's runs joined. A job is joined again only when its own records change."""

import math
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import tzinfo
from typing import NamedTuple

from hermes_watch.core.collector import Collector, Reading, no_sources
from hermes_watch.core.model import Problem
from hermes_watch.features.costs import CountedRuns
from hermes_watch.features.cron.jobs import CRON, STALLED_AFTER_S, CronState
from hermes_watch.features.cron.joining import (
    JoinedRun,
    RunSession,
    SavedOutput,
    join_runs,
    missed_runs,
    skipped_runs,
)
from hermes_watch.features.cron.records import CRON_RECORDS, NO_OUTPUTS, CronRecords, OutputFile
from hermes_watch.features.logs import LOGS, LogFilter, as_records, querying_logs
from hermes_watch.hermes.cron.executions import Execution, failed_delivery
from hermes_watch.hermes.cron.jobs import CronFiles, JobRecord
from hermes_watch.hermes.cron.sessions import BUILDING_AN_AGENT_S, start_in_id
from hermes_watch.hermes.logs.records import LEVELS
from hermes_watch.hermes.sessions.reader import OPEN_TURN_HORIZON_S

_DELIVERY_LINES = LogFilter(level=LEVELS["WARNING"], words=("cron.scheduler:", "job"))
# A run can become missed with no change to any file. A job is joined again at most this often.
_REJOIN_EVERY_S = 30
# This many jobs are joined even without time, so that a short list is never seen empty.
_FEW_JOBS = 8


class _Inputs(NamedTuple):
    """Everything that one job's runs come from, but the clock."""

    record: JobRecord | None
    is_running: bool
    can_fire: bool
    is_scheduler_stopped: bool
    zone: tzinfo
    executions: Sequence[Execution]
    outputs: dict[str, OutputFile]
    failed_deliveries: Sequence[tuple[float, str]]
    session_revision: object


class JobRuns(NamedTuple):
    runs: list[JoinedRun]
    """The newest first."""
    inputs: _Inputs
    expires_at: float


@dataclass(frozen=True, eq=False)
class JoinedJobs:
    cron: CronState
    records: CronRecords
    record_problems: list[Problem]
    jobs: dict[str, JobRuns]


def _read(reading: Reading[JoinedJobs]) -> JoinedJobs:
    earlier, now = reading.previous.jobs if reading.previous else {}, time.time()
    failures, jobs, stale = _failed_deliveries(reading), {}, {}
    with reading.index.reading() as tables:
        counted = CountedRuns(tables, reading.profile.name)
        for job_id, inputs in _inputs(reading, counted, failures):
            if known := earlier.get(job_id):
                jobs[job_id] = known
            if not known or known.inputs != inputs or known.expires_at <= now:
                stale[job_id] = inputs
        for number, (job_id, inputs) in enumerate(stale.items()):
            if number >= _FEW_JOBS and not reading.has_time():
                done = 1 - (len(stale) - number) / len(jobs | stale)
                message = f"Its runs are being pieced together, {done:.0%} so far."
                reading.unfinished(CronFiles(reading.profile).output, done, message)
                break
            jobs[job_id] = _join(inputs, list(_sessions(counted, job_id, inputs.zone)), now)
    records = reading.used[CRON_RECORDS]
    return JoinedJobs(reading.use(CRON), records.value, records.problems, jobs)


def _failed_deliveries(reading: Reading[JoinedJobs]) -> dict[str, list[tuple[float, str]]]:
    """Every profile's log is read, since a gateway that serves several logs them all in its own."""
    core, found = reading.scope.core, defaultdict(list)
    logs = [reading.result_of(LOGS, profile) for profile in core.home.profiles()]
    with querying_logs(core, logs, _DELIVERY_LINES) as queries:
        for record in (each for query in queries for each in as_records(query.newest())):
            if record.at and (failure := failed_delivery(record.message)):
                found[failure[0]].append((record.at.timestamp(), failure[1]))
    return found


def _inputs(
    reading: Reading[JoinedJobs], counted: CountedRuns, failures: dict[str, list[tuple[float, str]]]
) -> Iterator[tuple[str, _Inputs]]:
    cron, records, revisions = reading.use(CRON), reading.use(CRON_RECORDS), counted.by_job()
    states, listed = {job.id: job for job in reversed(cron.jobs)}, records.jobs or {}
    executions = records.executions_by_job
    for job_id in {*listed, *records.outputs, *executions, *revisions, *failures}:
        job = states.get(job_id)
        yield job_id, _Inputs(
            listed.get(job_id), bool(job and job.running), bool(job and job.can_fire),
            cron.scheduler.state == "stopped", records.zone, executions.get(job_id, ()),
            records.outputs.get(job_id, NO_OUTPUTS).files, failures.get(job_id, ()),
            revisions.get(job_id),
        )  # fmt: skip


def _join(job: _Inputs, sessions: Sequence[RunSession], now: float) -> JobRuns:
    # Without a ledger, an open session is the only sign of a run in progress.
    is_active = any(s.is_open and s.last_active_at > now - OPEN_TURN_HORIZON_S for s in sessions)
    seems_busy = is_active and not job.executions and not job.is_scheduler_stopped
    runs = join_runs(
        job.executions, _outputs(job), sessions, job.failed_deliveries, job.record,
        job.is_running or seems_busy,
    )  # fmt: skip
    expires_at = math.inf
    if record := job.record:
        is_held = bool(record.held_until and record.held_until.timestamp() > now)
        is_due = job.can_fire and not job.is_running
        if is_due:
            expires_at = now if is_held else _next_miss(runs, record, job.zone, now)
        runs += [
            *missed_runs(runs, record, is_due and not is_held, job.zone, now),
            *skipped_runs(runs, record, job.zone, now),
        ]
    runs.sort(key=lambda run: (run.at, run.id), reverse=True)
    return JobRuns(
        runs, job, max(now if seems_busy or job.is_running else expires_at, now + _REJOIN_EVERY_S)
    )


def _next_miss(runs: Sequence[JoinedRun], job: JobRecord, zone: tzinfo, now: float) -> float:
    """Returns the first due time that is too recent to count as missed."""
    created_at = job.created_at.timestamp() if job.created_at else now
    finished_at = (runs[-1].finished_at or runs[-1].at) if runs else created_at
    return job.schedule.next_due(finished_at, (now - STALLED_AFTER_S - 1) // 60 * 60, zone)


def _outputs(job: _Inputs) -> Iterator[SavedOutput]:
    for name, file in job.outputs.items():
        named = file.wall_time and file.wall_time.replace(tzinfo=job.zone)
        at, gist = named.timestamp() if named else file.stamp.mtime_ns / 1e9, file.gist
        facts = gist.result, gist.job_name, gist.schedule, gist.used_model
        yield SavedOutput(name, at, *facts, gist.error or gist.response, gist.lacks)


def _sessions(counted: CountedRuns, job_id: str, zone: tzinfo) -> Iterator[RunSession]:
    for run in counted.of(job_id):
        if not (start := run.started_at):
            continue
        if named := start_in_id(run.id):
            asked = named.replace(tzinfo=zone).timestamp()
            start = asked if 0 <= start - asked < BUILDING_AN_AGENT_S else start
        yield RunSession(run.id, start, run.ended_at, run.is_open, run.name)


# It looks at the costs and the logs for every request. If it used them, it would wait for their
# scans, and no run would be shown meanwhile.
JOINED_JOBS = Collector(None, no_sources, _read, uses=[CRON, CRON_RECORDS], max_age_s=0)
