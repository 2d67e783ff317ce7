"""A profile's past cron runs, each with its output, its conversation and its cost."""

from collections.abc import Mapping, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from pydantic import Field

from hermes_watch.core.model import Model, Time, time_of
from hermes_watch.errors import SourceError
from hermes_watch.features.costs import CostTotals, CountedRuns, Group
from hermes_watch.features.cron.collector import JobRuns
from hermes_watch.features.cron.jobs import CronState
from hermes_watch.features.cron.joining import JoinedRun, Outcome
from hermes_watch.features.cron.records import CronRecords
from hermes_watch.features.sessions import Usage
from hermes_watch.hermes.cron.jobs import CronFiles
from hermes_watch.hermes.cron.output import Output, read_output


class CronRun(Usage):
    """The usage includes its subagents'. It is 0 for a run that needs no model."""

    id: str
    job_id: str
    job_name: str | None
    job_removed: bool
    profile: str
    outcome: Outcome = Field(
        description="`silent` finished with nothing to deliver. `failed` raised an error, was "
        "blocked, answered nothing or was dropped unfinished. `interrupted` lost its process. "
        "`unknown` has only its session left, or an unreadable output."
    )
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


@dataclass
class CronHistory:
    """This reads one profile's runs for one request."""

    cron: CronState
    records: CronRecords
    joined: Mapping[str, JobRuns]
    totals: CostTotals
    """The totals cover this profile alone."""

    @property
    def profile(self) -> str:
        return self.cron.scheduler.profile

    def runs(self, job_id: str) -> list[JoinedRun]:
        return self.joined[job_id].runs if job_id in self.joined else []

    def removed_job(self, job_id: str, runs: list[JoinedRun]) -> RemovedJob | None:
        if not self.is_removed(job_id) or not runs:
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
            **vars(usage),
            id=run.id,
            job_id=job_id,
            job_name=self.name(job_id),
            job_removed=self.is_removed(job_id),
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
            job = (self.records.jobs or {}).get(job_id)
            # The list of runs names the problem.
            with suppress(SourceError):
                output = read_output(folder / f"{run.output.name}.md", job.prompt if job else None)
        error = max(run.error or "", output.error or "", key=len) or None
        return CronRunDetail(
            **dict(self.summaries([(job_id, run)])[0]) | {"error": error},
            response=output.response,
            prompt=output.prompt,
        )

    @property
    def _counted(self) -> CountedRuns:
        return CountedRuns(self.totals.tables, self.profile)

    @cached_property
    def _free(self) -> Usage:
        return Usage(**self.totals.tally(()))

    @cached_property
    def _unknown(self) -> Usage:
        return Usage()

    def _usage(
        self, job_id: str, run: JoinedRun, spent: Mapping[str, Group], uncounted: Set[str]
    ) -> Usage:
        if run.session:
            group = spent.get(run.session.id)
            is_unknown = self.totals.scans or (run.session.id in uncounted and not group)
            if is_unknown:
                return self._unknown
            return Usage(**self.totals.tally(group.usage() if group else ()))
        job = (self.records.jobs or {}).get(job_id)
        is_free = not run.output.used_model if run.output else bool(job and job.script_only)
        return self._free if is_free or run.missed_count else self._unknown

    def is_removed(self, job_id: str) -> bool:
        return self.records.jobs is not None and job_id not in self.records.jobs

    def name(self, job_id: str) -> str | None:
        if job := (self.records.jobs or {}).get(job_id):
            return job.name
        named = (each for run in self.runs(job_id) for each in (run.output, run.session) if each)
        return next(filter(None, (each.job_name for each in named)), None)
