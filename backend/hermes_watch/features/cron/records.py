"""What a profile's cron folder holds of past runs. Each output is read once."""

import os
import time
from collections import defaultdict
from dataclasses import dataclass, field, replace
from datetime import datetime, timezone, tzinfo
from pathlib import Path

from hermes_watch.core.collector import Collector, Reading, Scope
from hermes_watch.core.sources import DatabaseSource, FolderSource, Source
from hermes_watch.errors import SourceError
from hermes_watch.features.cron.joining import JoinedRun
from hermes_watch.hermes.clock import hermes_zone
from hermes_watch.hermes.cron.executions import Execution, read_executions
from hermes_watch.hermes.cron.jobs import CronFiles, JobRecord, output_folders, read_jobs
from hermes_watch.hermes.cron.output import Output, read_output, saved_at
from hermes_watch.hermes.files import Stamp, list_folder, stamp
from hermes_watch.masking import masked_start

SUMMARY_CHARS = 300
_DELIVERY_S = 300


@dataclass(frozen=True, slots=True)
class OutputFile:
    stamp: Stamp
    wall_time: datetime | None
    gist: Output
    """This copy has no prompt, and its other texts are cut short."""
    read_at: float | None = field(compare=False)
    """This is None if the file has never been read."""


@dataclass(frozen=True)
class CronRecords:
    jobs: dict[str, JobRecord] | None
    """This is None where jobs.json cannot be read, which does not mean that the jobs are gone."""
    executions: list[Execution]
    outputs: dict[str, dict[str, OutputFile]]
    """The keys are the job's id and then the file's stem."""
    zone: tzinfo
    """The times in the names of outputs and sessions are in this zone."""
    joined: dict[str, tuple[object, list[JoinedRun]]] = field(default_factory=dict, compare=False)
    """This caches each job's joined runs, with the other inputs that they came from."""


def _sources(scope: Scope) -> list[Source]:
    files = CronFiles(scope.profile)
    return [
        Source(files.jobs),
        Source(scope.profile.config_file),
        DatabaseSource(files.ledger),
        FolderSource(files.output, output_folders),
    ]


def _read(reading: Reading[CronRecords]) -> CronRecords:
    files = CronFiles(reading.profile)
    listed = reading.load(files.jobs, read_jobs)
    jobs = {job.id: job for job in reversed(listed.jobs) if job.id} if listed else None
    outputs = reading.load(files.output, lambda path: _outputs(reading, path)) or {}
    return CronRecords(
        jobs,
        reading.load(files.ledger, read_executions) or [],
        outputs,
        _zone(hermes_zone(reading.config()), jobs or {}, outputs),
    )


def _outputs(reading: Reading[CronRecords], output: Path) -> dict[str, dict[str, OutputFile]]:
    earlier = reading.previous.outputs if reading.previous else {}
    outputs: dict[str, dict[str, OutputFile]] = defaultdict(dict)
    for folder in output_folders(output):
        job_id = os.path.basename(folder)
        for entry in list_folder(folder):
            stem = entry.name.removesuffix(".md")
            if stem == entry.name or stem.startswith("."):
                continue
            known, found = earlier.get(job_id, {}).get(stem), stamp(entry.path)
            if not known or known.stamp != found or known.gist.result == "unknown":
                known = _read_again(reading, Path(entry.path), found, known)
            if known:
                outputs[job_id][stem] = known
    return dict(outputs)


def _read_again(
    reading: Reading[CronRecords], path: Path, found: Stamp | None, known: OutputFile | None
) -> OutputFile | None:
    try:
        output, read_at = read_output(path), time.time()
    except SourceError as error:
        reading.report(path, error.kind, str(error), last_good_at=known.read_at if known else None)
        return known or (found and OutputFile(found, saved_at(path.stem), Output("unknown"), None))
    response, error_text = (
        t and masked_start(t, SUMMARY_CHARS) for t in (output.response, output.error)
    )
    gist = replace(output, prompt=None, response=response, error=error_text)
    return found and OutputFile(found, saved_at(path.stem), gist, read_at)


def _zone(
    assumed: tzinfo, jobs: dict[str, JobRecord], outputs: dict[str, dict[str, OutputFile]]
) -> tzinfo:
    """Checks the zone against the last run, since Hermes in another container can have its own."""
    ran = [(job.last_run_at, job_id) for job_id, job in jobs.items() if job.last_run_at]
    for ended, job_id in sorted(ran, reverse=True):
        names = (file.wall_time for file in outputs.get(job_id, {}).values())
        newest, offset = max(filter(None, names), default=None), jobs[job_id].utc_offset
        if newest is None or offset is None:
            continue
        for zone in assumed, timezone(offset):
            if abs((ended - newest.replace(tzinfo=zone)).total_seconds()) < _DELIVERY_S:
                return zone
    return assumed


CRON_RECORDS = Collector(None, _sources, _read, max_age_s=60)
