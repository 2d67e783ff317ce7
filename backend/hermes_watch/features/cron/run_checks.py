"""The findings that only a job's past runs can show: it hangs, was missed, or has failed."""

from collections.abc import Iterator, Sequence
from datetime import tzinfo
from itertools import groupby, islice

from pydantic import Field

from hermes_watch.core.checks import (
    MOST_ERROR_CHARS,
    Check,
    CheckContext,
    Finding,
    Kind,
    RepeatCount,
    identify,
)
from hermes_watch.core.core import Core
from hermes_watch.core.model import Model, Section, Time, time_of
from hermes_watch.core.wording import counted, duration, hermes, link
from hermes_watch.features.costs import COSTS
from hermes_watch.features.cron.checks import job_finding
from hermes_watch.features.cron.collector import JOINED_JOBS, JobRuns
from hermes_watch.features.cron.files import OUTPUT_COUNTS
from hermes_watch.features.cron.jobs import CRON, CronJob
from hermes_watch.features.cron.joining import JoinedRun, usual_time
from hermes_watch.features.logs import LOGS
from hermes_watch.hermes.commands import job_words
from hermes_watch.hermes.cron.jobs import JobRecord
from hermes_watch.masking import masked_start
from hermes_watch.units import DAY_S

_RECENT_RUNS = 10
# A job that has run well this many times in a row has been mended.
_MENDED_AFTER = 5
_FINISHED = "ok", "silent", "failed"


class StuckRunFacts(Model):
    job_id: str | None
    name: str
    started_at: Time
    usual_s: float | None = Field(description="The median of its good runs, if it has had any.")
    limit_s: float = Field(description="It has been running for longer than this.")
    skipped: int = Field(description="The times at which it was due meanwhile.")
    at_least: bool = Field(description="Counting those stopped before their end.")


class MissedRunFacts(Model):
    job_id: str | None
    name: str
    was_interrupted: bool = Field(description="It did start, and its process died.")
    runs: int
    at_least: bool = Field(description="Counting stopped before their end.")
    next_run_at: Time | None


class FlakyJobFacts(Model):
    job_id: str | None
    name: str
    failures: int
    runs: int
    error: str | None


class LastRunFacts(Model):
    job_id: str
    name: str
    has_run_well: bool = Field(description="Only the delivery of its result failed.")
    error: str | None


class IncompleteRunFacts(Model):
    job_id: str | None
    name: str
    script_error: str | None = Field(description="Why the script that gathers its data failed.")
    missing_skills: str | None = Field(description="Their names, as Hermes lists them.")


class RunLimits(Section):
    cron_failures: RepeatCount = 3


def cron_stuck(job: CronJob, runs: Sequence[JoinedRun], now: float) -> Iterator[Finding]:
    run = next((each for each in runs[:2] if each.outcome == "running"), None)
    usual_s, limit_s = usual_time(runs)
    if not run or now - run.at <= limit_s:
        return
    skipped, is_cut = runs[0].missed_count or 0, runs[0].missed_more
    usually = "" if usual_s is None else f", and usually takes {duration(usual_s)}"
    since_then = f". Hermes has skipped {counted(skipped, is_cut, 'run')} of it" if skipped else ""
    yield job_finding(
        "cron_stuck",
        job,
        f"is stuck: it has been running for over {duration(limit_s)}{usually}{since_then}",
        StuckRunFacts(
            job_id=job.id,
            name=job.name,
            started_at=time_of(run.at),
            usual_s=None if usual_s is None else round(usual_s, 3),
            limit_s=round(limit_s),
            skipped=skipped,
            at_least=is_cut,
        ),
        time_of(run.at),
        "It cannot run again until this run ends. End its script, or restart the gateway.",
        hermes(job.profile, "gateway", "restart"),
    )


def cron_missed(job: CronJob, last: JoinedRun, changed_at: float) -> Iterator[Finding]:
    """`changed_at` is when it was resumed or got a new schedule. It was not due before that."""
    is_from_ledger = not (last.session and last.session.id == last.id)
    was_interrupted = last.outcome == "interrupted" and is_from_ledger
    is_missed = last.outcome == "missed" and last.at > changed_at
    if job.overdue or job.running or not (was_interrupted or is_missed):
        return
    runs = last.missed_count or 1
    yield job_finding(
        "cron_missed",
        job,
        "did not finish its last run, because its process died"
        if was_interrupted
        else f"missed {counted(runs, last.missed_more, 'run')}, and Hermes has moved on",
        MissedRunFacts(
            job_id=job.id,
            name=job.name,
            was_interrupted=was_interrupted,
            runs=runs,
            at_least=last.missed_more,
            next_run_at=job.next_run_at,
        ),
        time_of(last.at),
        "Run it now if you need the result, and check that the gateway was up at that time.",
        job.id and hermes(job.profile, *job_words("run", job.id)),
        job.last_fire_error and masked_start(job.last_fire_error, MOST_ERROR_CHARS),
    )


def cron_flaky(job: CronJob, runs: Sequence[JoinedRun], limits: RunLimits) -> Iterator[Finding]:
    """Failures that came in one stretch were an outage, which `cron_failing` tells of."""
    finished = [run for run in runs if run.outcome in _FINISHED]
    recent = finished[: max(_RECENT_RUNS, 2 * limits.cron_failures)]
    failed = [run for run in recent if run.outcome == "failed"]
    stretches = sum(is_failed for is_failed, _ in groupby(r.outcome == "failed" for r in recent))
    if (
        len(failed) < limits.cron_failures
        or stretches < 2
        or recent.index(failed[0]) >= _MENDED_AFTER
    ):
        return
    since = failed[-1].at
    for is_failed, stretch in groupby(finished, lambda run: run.outcome == "failed"):
        if is_failed:
            since = min(since, *(run.at for run in stretch))
        elif any(islice(stretch, _MENDED_AFTER - 1, None)):
            break
    error = failed[0].error and masked_start(failed[0].error, MOST_ERROR_CHARS)
    yield job_finding(
        "cron_flaky",
        job,
        f"often fails: {len(failed)} of its last {len(recent)} runs did",
        FlakyJobFacts(
            job_id=job.id, name=job.name, failures=len(failed), runs=len(recent), error=error
        ),
        time_of(since),
        "Compare its failed runs with its good ones, and make it retry what it depends on.",
        None,
        error,
    )


def cron_incomplete(job: CronJob, runs: Sequence[JoinedRun]) -> Iterator[Finding]:
    """Hermes calls such a run a success, and leaves it to the model to tell the user."""
    run = next((each for each in runs if each.outcome in _FINISHED), None)
    if run and run.output and run.outcome != "failed" and any(lacks := run.output.lacks):
        yield job_finding(
            "cron_incomplete",
            job,
            "last ran without its data, because its script failed"
            if lacks.script_error
            else "last ran without skills that it names",
            IncompleteRunFacts(job_id=job.id, name=job.name, **lacks._asdict()),
            time_of(run.at),
            "Mend its script or its list of skills, then run it again.",
            job.id and hermes(job.profile, *job_words("run", job.id)),
            lacks.script_error or lacks.missing_skills,
        )


def cron_last_run_failed(profile: str, job_id: str, job: JobRuns, now: float) -> Iterator[Finding]:
    """Hermes drops a job whose runs are used up, and keeps its outputs.

    Since 0.19, which has the ledger, a job that the user removes loses its outputs too.
    """
    is_used_up = len(job.runs) == 1 or (job.runs and job.inputs.executions)
    if not is_used_up or not (run := job.runs[0]).output or now - run.at > DAY_S:
        return
    if not (has_run_well := run.outcome != "failed") or run.delivery_failed:
        name, error = run.output.job_name or job_id, run.error or run.delivery_error
        error = error and masked_start(error, MOST_ERROR_CHARS)
        trouble = "was not delivered" if has_run_well else "failed"
        yield Finding(
            id=identify("cron_last_run_failed", profile, job_id),
            kind="cron_last_run_failed",
            severity="warning",
            profile=profile,
            subject=name,
            message=f"The last run of the job “{name}” {trouble}, and there will be no other.",
            detail=error,
            facts=LastRunFacts(job_id=job_id, name=name, has_run_well=has_run_well, error=error),
            since=time_of(run.at),
            link=link("cron", job_id, of=profile),
            fix="Read its output, and create the job again if you still need it.",
        )


def _keeps_our_times(record: JobRecord, zone: tzinfo) -> bool:
    """Returns False if Hermes reads the schedule in another zone than we do."""
    if not record.schedule.expression or not record.next_run_at:
        return True
    stored = record.next_run_at.timestamp()
    return abs(record.schedule.next_due(0, stored - 60, zone) - stored) <= 60


class _ScheduleChanges:
    """Hermes keeps no record of a pause that has ended, so we note those that we see."""

    def __init__(self, core: Core) -> None:
        self._seen: dict[tuple[str, str | None], tuple[object, float]] = {}

    def last(self, job: CronJob, now: float) -> float:
        key, schedule = (job.profile, job.id), (job.can_fire, job.schedule_expression)
        before, changed_at = self._seen.get(key, (schedule, 0))
        self._seen[key] = schedule, changed_at if schedule == before else now
        return self._seen[key][1]

    def keep_only(self, jobs: Sequence[CronJob]) -> None:
        present = {(job.profile, job.id) for job in jobs}
        self._seen = {key: seen for key, seen in self._seen.items() if key in present}


def _check(context: CheckContext[RunLimits]) -> Iterator[Finding]:
    core, now, changes = (
        context.core,
        context.now.timestamp(),
        context.core.service(_ScheduleChanges),
    )
    jobs = [job for each in context.use(CRON) for job in each.value.jobs]
    changes.keep_only(jobs)
    if not jobs and not any(core.gather(OUTPUT_COUNTS, None).values):
        return
    # The runs rest on these two as well. In `uses` they would rerun this check at every write.
    problems = [*core.gather(LOGS, None).problems, *core.gather(COSTS, None).problems]
    joined = core.gather(JOINED_JOBS, None)
    context.problems += [p for p in (*problems, *joined.problems) if p.kind == "partial"]
    for each in joined.values:
        for job_id in each.jobs.keys() - each.records.jobs if each.records.jobs is not None else ():
            profile = each.cron.scheduler.profile
            yield from cron_last_run_failed(profile, job_id, each.jobs[job_id], now)
        is_scheduled = each.cron.scheduler.state in ("running", "external", "unknown")
        for job in each.cron.jobs:
            changed_at, own = changes.last(job, now), each.jobs.get(job.id or "")
            if not own or not own.runs or not (record := own.inputs.record):
                continue
            yield from cron_stuck(job, own.runs, now)
            if job.can_fire:
                yield from cron_incomplete(job, own.runs)
                yield from cron_flaky(job, own.runs, context.limits)
                is_in_doubt = own.runs[0].missed_count and not _keeps_our_times(
                    record, each.records.zone
                )
                if is_scheduled and not is_in_doubt:
                    yield from cron_missed(job, own.runs[0], changed_at)


CHECK_RUNS = Check(
    "cron_runs",
    _check,
    [
        Kind("cron_stuck", StuckRunFacts, rank=98),
        Kind("cron_last_run_failed", LastRunFacts, rank=115),
        Kind("cron_incomplete", IncompleteRunFacts, rank=117),
        Kind("cron_missed", MissedRunFacts, rank=122, explained_by=("scheduler_down",)),
        Kind("cron_flaky", FlakyJobFacts, rank=125),
    ],
    uses=[CRON],
    limits=RunLimits,
    least_gap_s=10,
)
