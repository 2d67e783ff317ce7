"""A profile's past cron runs, each with its output, its conversation and its cost."""

import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from pydantic import Field

from hermes_watch.core.model import Model, Time, time_of
from hermes_watch.errors import SourceError
from hermes_watch.features.costs import CostTotals, CountedRuns, Group
from hermes_watch.features.cron.jobs import CronJob, CronState
from hermes_watch.features.cron.joining import (
    JoinedRun,
    Outcome,
    RunSession,
    SavedOutput,
    join_runs,
    missed_runs,
)
from hermes_watch.features.cron.records import CronRecords
from hermes_watch.features.logs import LogFilter, LogQuery, as_records
from hermes_watch.features.sessions import Usage
from hermes_watch.hermes.cron.executions import Execution, failed_delivery
from hermes_watch.hermes.cron.jobs import CronFiles
from hermes_watch.hermes.cron.output import Output, read_output
from hermes_watch.hermes.cron.sessions import BUILDING_AN_AGENT_S, start_in_id
from hermes_watch.hermes.logs.records import LEVELS
from hermes_watch.hermes.sessions.reader import OPEN_TURN_HORIZON_S

DELIVERY_LINES = LogFilter(level=LEVELS["WARNING"], words=("cron.scheduler:", "job"))
# A run can become missed with no change to any file, so cached runs expire.
_REJOIN_EVERY_S = 30


class CronRun(Usage):
    """The usage includes its subagents'. It is 0 for a run that needs no model."""

    id: str
    job_id: str
    job_name: str | None
    job_removed: bool
    profile: str
    outcome: Outcome
    at: Time = Field(description="Its start, or its end where only that is known.")
    started_at: Time | None
    finished_at: Time | None
    duration_s: float | None
    summary: str | None = Field(description="The start of its response.")
    error: str | None
    delivery_failed: bool
    delivery_error: str | None
    conversation_id: str | None
    output_file: str | None
    missed_count: int | None = Field(
        description="For a `missed` stretch: the due times from `started_at` to `finished_at`."
    )
    missed_more: bool = Field(description="Whether counting stopped before the stretch's end.")


class CronRunDetail(CronRun):
    response: str | None
    prompt: str | None = Field(description="As it was sent, with the job's skills.")


class RemovedJob(Model):
    """A job that is no longer in jobs.json. Hermes deletes one whose runs are used up."""

    id: str
    profile: str
    name: str | None
    runs: int
    last_run_at: Time


def failed_deliveries(log: LogQuery) -> Iterator[tuple[str, float, str]]:
    """Yields the job, the time and the reason. `log` must be filtered by DELIVERY_LINES."""
    for record in as_records(log.newest()):
        if record.at and (failure := failed_delivery(record.message)):
            yield failure[0], record.at.timestamp(), failure[1]


@dataclass
class CronHistory:
    """This reads one profile's runs for one request."""

    cron: CronState
    records: CronRecords
    totals: CostTotals
    """The totals cover this profile alone."""
    undelivered: Sequence[tuple[str, float, str]]

    @property
    def profile(self) -> str:
        return self.cron.scheduler.profile

    def job_ids(self) -> set[str]:
        records, undelivered = self.records, (job_id for job_id, _, _ in self.undelivered)
        known = records.jobs or (), records.outputs, self._executions, self._run_counts
        return set(undelivered).union(*known)

    def runs(self, job_id: str) -> list[JoinedRun]:
        """Returns the runs, newest first. There can be thousands, so the result is cached."""
        job = next((job for job in self.cron.jobs if job.id == job_id), None)
        failures = [(at, reason) for each, at, reason in self.undelivered if each == job_id]
        inputs = (
            job, self.cron.scheduler.state, failures, self._run_counts.get(job_id),
            time.time() // _REJOIN_EVERY_S,
        )  # fmt: skip
        known_inputs, runs = self.records.joined.get(job_id, (None, []))
        if inputs != known_inputs and (runs := self._join(job_id, job, failures)):
            self.records.joined[job_id] = inputs, runs
        return runs

    def _join(
        self, job_id: str, job: CronJob | None, failures: list[tuple[float, str]]
    ) -> list[JoinedRun]:
        record = (self.records.jobs or {}).get(job_id)
        executions, sessions = self._executions.get(job_id, []), list(self._sessions(job_id))
        is_running = bool(job and job.running) or (not executions and self._seems_busy(sessions))
        runs = join_runs(executions, self._outputs(job_id), sessions, failures, record, is_running)
        if record and job:
            is_held = record.held_until and record.held_until.timestamp() > time.time()
            is_due = job.can_fire and not job.running and not is_held
            runs += list(missed_runs(runs, record, is_due, self.records.zone, time.time()))
        return sorted(runs, key=lambda run: (run.at, run.id), reverse=True)

    def removed_job(self, job_id: str, runs: list[JoinedRun]) -> RemovedJob | None:
        if not self._is_removed(job_id) or not runs:
            return None
        return RemovedJob(
            id=job_id,
            profile=self.profile,
            name=self.name(job_id),
            runs=len(runs),
            last_run_at=time_of(runs[0].finished_at or runs[0].at),
        )

    def summaries(self, runs: Sequence[tuple[str, JoinedRun]]) -> list[CronRun]:
        """Takes each run with the id of its job."""
        ids = [run.session.id for _, run in runs if run.session]
        spent, uncounted = self.totals.of_conversations(ids), self._counted.uncounted(ids)
        return [
            self._summary(job, run, self._usage(job, run, spent, uncounted)) for job, run in runs
        ]

    def _summary(self, job_id: str, run: JoinedRun, usage: Usage) -> CronRun:
        start, end, output = run.started_at, run.finished_at, run.output
        is_timed = start and end and run.outcome != "missed"
        return CronRun(
            **dict(usage),
            id=run.id,
            job_id=job_id,
            job_name=self.name(job_id),
            job_removed=self._is_removed(job_id),
            profile=self.profile,
            outcome=run.outcome,
            at=time_of(run.at),
            started_at=time_of(start),
            finished_at=time_of(end),
            duration_s=round(max((end or 0) - (start or 0), 0), 3) if is_timed else None,
            summary=output.summary if output and output.result != "failed" else None,
            error=run.error,
            delivery_failed=run.delivery_failed,
            delivery_error=run.delivery_error,
            conversation_id=run.session.id if run.session else None,
            output_file=f"cron/output/{job_id}/{output.name}.md" if output else None,
            missed_count=run.missed_count,
            missed_more=run.missed_more,
        )

    def detail(self, job_id: str, run: JoinedRun) -> CronRunDetail:
        output = Output("unknown")
        if run.output:
            folder = CronFiles(self.totals.profiles[0].profile).output / job_id
            # The list of runs names the problem.
            with suppress(SourceError):
                output = read_output(folder / f"{run.output.name}.md")
        error = max(run.error or "", output.error or "", key=len) or None
        return CronRunDetail(
            **dict(self.summaries([(job_id, run)])[0]) | {"error": error},
            response=output.response,
            prompt=output.prompt,
        )

    @cached_property
    def _executions(self) -> dict[str, list[Execution]]:
        found = defaultdict(list)
        for execution in self.records.executions:
            found[execution.job_id].append(execution)
        return dict(found)

    @property
    def _counted(self) -> CountedRuns:
        return CountedRuns(self.totals.tables, self.profile)

    @cached_property
    def _run_counts(self) -> dict[str, tuple[int, int]]:
        return self._counted.by_job()

    def _outputs(self, job_id: str) -> Iterator[SavedOutput]:
        for name, file in self.records.outputs.get(job_id, {}).items():
            named = file.wall_time and file.wall_time.replace(tzinfo=self.records.zone)
            at, gist = named.timestamp() if named else file.stamp.mtime_ns / 1e9, file.gist
            facts = gist.result, gist.job_name, gist.schedule, gist.used_model
            yield SavedOutput(name, at, *facts, gist.error or gist.response)

    def _sessions(self, job_id: str) -> Iterator[RunSession]:
        for run in self._counted.of(job_id):
            if not (start := run.started_at):
                continue
            if named := start_in_id(run.id):
                asked = named.replace(tzinfo=self.records.zone).timestamp()
                start = asked if 0 <= start - asked < BUILDING_AN_AGENT_S else start
            yield RunSession(run.id, start, run.ended_at, run.is_open, run.name)

    def _seems_busy(self, sessions: Sequence[RunSession]) -> bool:
        """Without a ledger, an open session is the only sign of a run in progress."""
        if self.cron.scheduler.state == "stopped":
            return False
        horizon = time.time() - OPEN_TURN_HORIZON_S
        return any(s.is_open and s.last_active_at > horizon for s in sessions)

    def _usage(
        self, job_id: str, run: JoinedRun, spent: Mapping[str, Group], uncounted: Set[str]
    ) -> Usage:
        if run.session:
            group = spent.get(run.session.id)
            is_unknown = self.totals.scans or (run.session.id in uncounted and not group)
            if is_unknown:
                return Usage()
            return Usage(**self.totals.tally(group.usage() if group else ()))
        job = (self.records.jobs or {}).get(job_id)
        is_free = not run.output.used_model if run.output else bool(job and job.script_only)
        return Usage(**self.totals.tally(())) if is_free or run.missed_count else Usage()

    def _is_removed(self, job_id: str) -> bool:
        return self.records.jobs is not None and job_id not in self.records.jobs

    def name(self, job_id: str) -> str | None:
        if job := (self.records.jobs or {}).get(job_id):
            return job.name
        named = (each for run in self.runs(job_id) for each in (run.output, run.session) if each)
        return next(filter(None, (each.job_name for each in named)), None)
