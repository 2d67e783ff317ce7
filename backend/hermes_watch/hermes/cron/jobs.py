"""Cron jobs, their saved outputs, and the signs of life of their scheduler."""

import os
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cached_property
from pathlib import Path
from typing import Any

from hermes_watch.errors import SourceError
from hermes_watch.hermes.cron.schedule import Schedule, parse_schedule
from hermes_watch.hermes.database import Database
from hermes_watch.hermes.files import list_folder, read_json, read_text
from hermes_watch.hermes.home import Profile
from hermes_watch.hermes.processes.records import ProcessRecord
from hermes_watch.hermes.values import as_count, as_epoch, as_map, as_names, as_text, as_time
from hermes_watch.masking import masked_start

MAX_JOBS = 5000


class CronFiles:
    def __init__(self, profile: Profile) -> None:
        folder = profile.path / "cron"
        self.jobs = folder / "jobs.json"
        self.ledger = folder / "executions.db"
        self.heartbeat = folder / "ticker_heartbeat"
        self.last_success = folder / "ticker_last_success"
        self.output = folder / "output"


@dataclass(frozen=True)
class JobRecord:
    id: str | None
    name: str
    state: str
    enabled: bool
    schedule: Schedule
    schedule_display: str
    next_run_at: datetime | None
    last_run_at: datetime | None
    last_status: str | None
    last_error: str | None
    last_delivery_error: str | None
    paused_reason: str | None
    runs_completed: int | None
    runs_allowed: int | None
    skills: list[str]
    script_only: bool
    model: str | None
    claimed_at: datetime | None
    held_until: datetime | None
    created_at: datetime | None = None
    utc_offset: timedelta | None = None
    """This is the offset of Hermes's clock when the job last ran."""
    prompt: str | None = field(default=None, repr=False)
    script: str | None = None
    deliver: str | None = None
    enabled_toolsets: tuple[str, ...] = ()
    last_fire_error: str | None = None


@dataclass(frozen=True)
class JobList:
    jobs: list[JobRecord]
    skipped: int
    """This counts the entries of the list that are not objects."""

    @cached_property
    def by_id(self) -> dict[str, JobRecord]:
        """Of two jobs with one id, Hermes looks up the first."""
        return {job.id: job for job in reversed(self.jobs) if job.id}

    @cached_property
    def repeated_ids(self) -> list[str]:
        return [name for name, n in Counter(job.id for job in self.jobs).items() if name and n > 1]


def read_jobs(path: Path, is_newer: bool = False) -> JobList:
    """`is_newer` tells whether to read the file as Hermes does after 0.19."""
    document = read_json(path, missing=[])
    if isinstance(document, dict) and "jobs" not in document and document.keys() - {"updated_at"}:
        other = min(
            document, key=lambda key: (key == "updated_at", type(document[key]) is not list)
        )
        message = f"Has “{masked_start(other, 40)}” and no key “jobs”, so Hermes sees no jobs."
        raise SourceError("corrupt", message)
    entries = document.get("jobs", []) if isinstance(document, dict) else document
    if is_newer and isinstance(entries, dict):
        entries = [
            job | {"id": job.get("id") or key} if isinstance(job, dict) else job
            for key, job in entries.items()
        ]
    if not isinstance(entries, list):
        raise SourceError("corrupt", "Does not hold a list of jobs.")
    if len(entries) > MAX_JOBS:
        raise SourceError("too_large", f"Holds more than the limit of {MAX_JOBS:,} jobs.")
    jobs = [_job_record(entry, is_newer) for entry in entries if isinstance(entry, dict)]
    return JobList(jobs, skipped=len(entries) - len(jobs))


def _name(given: str | None, stand_in: str) -> str:
    """Hermes names a job after its prompt's start, and only the whole prompt shows a cut secret."""
    if given and not stand_in.strip().startswith(given.strip()):
        return given
    return masked_start(stand_in.strip(), len(given.strip()) if given else 50).strip()


def _job_record(job: dict[str, Any], is_newer: bool) -> JobRecord:
    job_id = as_text(job.get("id") or job.get("job_id"))
    skills = as_names(job.get("skill") if job.get("skills") is None else job["skills"])
    stand_ins = (job.get("prompt"), *skills[:1], job.get("script"), job_id, "unknown")
    # Newer Hermes disables a job that carries any mark of a pause. 0.19 fires it.
    is_paused = is_newer and (job.get("state") == "paused" or job.get("paused_at"))
    enabled = bool(job.get("enabled", True)) and not is_paused
    repeat = as_map(job.get("repeat"))
    claim = as_map(job.get("run_claim") or job.get("fire_claim"))
    return JobRecord(
        id=job_id,
        name=_name(as_text(job.get("name")), next(filter(None, map(as_text, stand_ins)))),
        state=as_text(job.get("state")) or ("scheduled" if enabled else "paused"),
        enabled=enabled,
        schedule=parse_schedule(job.get("schedule")),
        schedule_display=_schedule_display(job),
        next_run_at=as_time(job.get("next_run_at")),
        last_run_at=as_time(job.get("last_run_at")),
        last_status=as_text(job.get("last_status")),
        last_error=as_text(job.get("last_error")),
        last_delivery_error=as_text(job.get("last_delivery_error")),
        paused_reason=as_text(job.get("paused_reason")),
        runs_completed=as_count(repeat.get("completed")),
        runs_allowed=as_count(repeat.get("times")) or None,
        skills=skills,
        script_only=bool(job.get("no_agent")),
        model=as_text(job.get("model")),
        claimed_at=as_time(claim.get("at")),
        held_until=as_time(job.get("quota_hold_until")),
        created_at=as_time(job.get("created_at")),
        utc_offset=_utc_offset(job.get("last_run_at")),
        prompt=as_text(job.get("prompt")),
        script=as_text(job.get("script")),
        enabled_toolsets=tuple(as_names(job.get("enabled_toolsets"))),
        deliver=", ".join(as_names(job.get("deliver"))) or None,
        last_fire_error=_fire_error(job),
    )


def _fire_error(job: dict[str, Any]) -> str | None:
    """Newer Hermes notes why a due run never began, and keeps the note until a run succeeds."""
    noted = as_map(job.get("last_fire_error"))
    at, ran_at = as_time(noted.get("at")), as_time(job.get("last_run_at"))
    return None if at and ran_at and at < ran_at else as_text(noted.get("detail"))


def _utc_offset(time: Any) -> timedelta | None:
    return datetime.fromisoformat(time).utcoffset() if as_time(time) else None


def _schedule_display(job: dict[str, Any]) -> str:
    schedule = job.get("schedule")
    candidates = [schedule]
    if isinstance(schedule, dict):
        candidates = [schedule.get(key) for key in ("display", "value", "expr", "run_at")]
    return next(filter(None, map(as_text, [job.get("schedule_display"), *candidates])), "?")


def output_folders(output: Path) -> list[str]:
    """Returns a folder for each job that has run, which is named by the job's id."""
    entries = list_folder(output)
    return [e.path for e in entries if e.is_dir(follow_symlinks=False) or os.path.isdir(e.path)]


def count_outputs(folder: str) -> int:
    return sum(entry.name.endswith(".md") for entry in list_folder(folder))


def read_tick(path: Path) -> float | None:
    """Returns the time in a ticker file. Hermes before 0.19 writes none, and later adds a PID."""
    text = read_text(path)
    if text is None:
        return None
    with suppress(ValueError):
        if seconds := as_epoch(float(text.strip().partition(" ")[0])):
            return seconds
    raise SourceError("corrupt", "Does not hold a time.")


def read_unfinished_runs(path: Path) -> dict[str, ProcessRecord]:
    """Returns, by job id, the process that took up a run and has not reported its end."""
    if not os.path.lexists(path):
        return {}
    with Database(path) as database:
        rows = database.records(
            "executions",
            {"job_id": "text", "pid": "integer", "process_started_at": "integer"},
            where="status IN ('claimed', 'running')",
        )
    return {row["job_id"]: ProcessRecord(row["pid"], row["process_started_at"]) for row in rows}
