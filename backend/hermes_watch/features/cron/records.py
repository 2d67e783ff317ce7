"""What a profile's cron folder holds of past runs. Each output is read once."""

import math
import os
import time
from collections import defaultdict
from dataclasses import dataclass, field, replace
from datetime import datetime, timezone, tzinfo
from functools import cached_property
from pathlib import Path

from hermes_watch.core.collector import Collector, Reading, Scope
from hermes_watch.core.model import Problem
from hermes_watch.core.sources import DatabaseSource, FolderSource, Source
from hermes_watch.errors import SourceError
from hermes_watch.features.cron.files import JOB_LIST
from hermes_watch.hermes.clock import hermes_zone
from hermes_watch.hermes.cron.executions import Execution, read_executions
from hermes_watch.hermes.cron.jobs import CronFiles, JobRecord, output_folders
from hermes_watch.hermes.cron.output import Lacks, Output, read_output, saved_at
from hermes_watch.hermes.files import Stamp, list_folder, stamp
from hermes_watch.masking import masked_start

SUMMARY_CHARS = 300
_DELIVERY_S = 300
# An edit in place leaves its folder's stamp as it was, so each read also checks some other folders.
_MOST_FOLDERS_CHECKED = 100


@dataclass(frozen=True, slots=True)
class OutputFile:
    stamp: Stamp
    wall_time: datetime | None
    gist: Output
    """This copy has no prompt, and its other texts are cut short."""
    read_at: float | None = field(compare=False)
    """This is None if the file has never been read."""


@dataclass(frozen=True)
class OutputFolder:
    stamp: Stamp | None
    files: dict[str, OutputFile]
    """By the file's stem."""
    problems: list[Problem]
    read_at: float = field(compare=False)


NO_OUTPUTS = OutputFolder(None, {}, [], 0)


@dataclass(frozen=True)
class CronRecords:
    jobs: dict[str, JobRecord] | None
    """This is None where jobs.json cannot be read, which does not mean that the jobs are gone."""
    executions: list[Execution]
    outputs: dict[str, OutputFolder]
    """By the job's id."""
    zone: tzinfo
    """The times in the names of outputs and sessions are in this zone."""

    def outcomes(self, job_id: str, of_delivery: bool) -> list[tuple[float, bool]]:
        """Returns when each run ended and whether it, or its delivery, failed, newest first."""
        found = [
            (each.finished_at, each.undelivered if of_delivery else each.status == "failed")
            for each in self.executions_by_job.get(job_id, ())
            if each.finished_at
        ]
        # The ledger is shared by all jobs, so the outputs can go further back.
        oldest = min(found, default=(math.inf,))[0] - _DELIVERY_S
        for file in () if of_delivery else self.outputs.get(job_id, NO_OUTPUTS).files.values():
            if (
                file.wall_time
                and (at := file.wall_time.replace(tzinfo=self.zone).timestamp()) < oldest
            ):
                found.append((at, file.gist.result == "failed"))
        return sorted(found, reverse=True)

    @cached_property
    def executions_by_job(self) -> dict[str, list[Execution]]:
        found = defaultdict(list)
        for execution in self.executions:
            found[execution.job_id].append(execution)
        return found


def _sources(scope: Scope) -> list[Source]:
    files = CronFiles(scope.profile)
    return [
        Source(scope.profile.config_file),
        DatabaseSource(files.ledger),
        FolderSource(files.output, output_folders),
    ]


def _read(reading: Reading[CronRecords]) -> CronRecords:
    files = CronFiles(reading.profile)
    listed = reading.use(JOB_LIST)
    jobs = listed.by_id if listed else None
    outputs = reading.load(files.output, lambda path: _outputs(reading, path)) or {}
    return CronRecords(
        jobs,
        reading.load(files.ledger, read_executions) or [],
        outputs,
        _zone(hermes_zone(reading.config()), jobs or {}, outputs),
    )


def _outputs(reading: Reading[CronRecords], output: Path) -> dict[str, OutputFolder]:
    """Reads the folders that have changed, and then, while there is time, checks the others."""
    earlier = reading.previous.outputs if reading.previous else {}
    paths = {os.path.basename(folder): folder for folder in output_folders(output)}
    folders = {job_id: earlier.get(job_id, NO_OUTPUTS) for job_id in paths}
    stamps = {job_id: stamp(path) for job_id, path in paths.items()}
    unread = {job_id for job_id, folder in folders.items() if folder.stamp != stamps[job_id]}
    in_turn = sorted(folders, key=lambda job_id: (job_id not in unread, folders[job_id].read_at))
    for job_id in in_turn[: len(unread) + _MOST_FOLDERS_CHECKED]:
        if not reading.has_time():
            break
        folders[job_id] = _read_folder(reading, paths[job_id], stamps[job_id], folders[job_id])
        unread.discard(job_id)
    reading.problems += [problem for folder in folders.values() for problem in folder.problems]
    if unread:
        done = 1 - len(unread) / len(folders)
        reading.unfinished(output, done, f"Is being read, {done:.0%} so far.")
    return folders


def _read_folder(
    reading: Reading[CronRecords], path: str, folder_stamp: Stamp | None, earlier: OutputFolder
) -> OutputFolder:
    files, problems_before = {}, len(reading.problems)
    for entry in list_folder(path):
        stem = entry.name.removesuffix(".md")
        if stem == entry.name or stem.startswith("."):
            continue
        known, found = earlier.files.get(stem), stamp(entry.path)
        if not known or known.stamp != found or known.gist.result == "unknown":
            known = _read_again(reading, Path(entry.path), found, known)
        if known:
            files[stem] = known
    return OutputFolder(folder_stamp, files, reading.problems[problems_before:], time.monotonic())


def _read_again(
    reading: Reading[CronRecords], path: Path, found: Stamp | None, known: OutputFile | None
) -> OutputFile | None:
    listed = reading.use(JOB_LIST)
    job = listed.by_id.get(path.parent.name) if listed else None
    try:
        output, read_at = read_output(path, job.prompt if job else None), time.time()
    except SourceError as error:
        reading.report(path, error.kind, str(error), last_good_at=known.read_at if known else None)
        return known or (found and OutputFile(found, saved_at(path.stem), Output("unknown"), None))
    response, error_text, *lacks = (
        t and masked_start(t, SUMMARY_CHARS) for t in (output.response, output.error, *output.lacks)
    )
    gist = replace(output, prompt=None, response=response, error=error_text, lacks=Lacks(*lacks))
    return found and OutputFile(found, saved_at(path.stem), gist, read_at)


def _zone(assumed: tzinfo, jobs: dict[str, JobRecord], outputs: dict[str, OutputFolder]) -> tzinfo:
    """Checks the zone against the last run, since Hermes in another container can have its own."""
    ran = [(job.last_run_at, job_id) for job_id, job in jobs.items() if job.last_run_at]
    for ended, job_id in sorted(ran, reverse=True):
        names = (file.wall_time for file in outputs.get(job_id, NO_OUTPUTS).files.values())
        newest, offset = max(filter(None, names), default=None), jobs[job_id].utc_offset
        if newest is None or offset is None:
            continue
        for zone in assumed, timezone(offset):
            if abs((ended - newest.replace(tzinfo=zone)).total_seconds()) < _DELIVERY_S:
                return zone
    return assumed


CRON_RECORDS = Collector(None, _sources, _read, uses=[JOB_LIST], max_age_s=60)
