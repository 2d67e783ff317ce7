"""Reads jobs.json and counts outputs, apart from the jobs' states, which change with the clock."""

import os
from pathlib import Path
from typing import NamedTuple

from hermes_watch.core.collector import Collector, Reading, Scope
from hermes_watch.core.sources import FolderSource, Source
from hermes_watch.hermes.config import config_or_defaults
from hermes_watch.hermes.cron.jobs import (
    CronFiles,
    JobList,
    count_outputs,
    output_folders,
    read_jobs,
)
from hermes_watch.hermes.files import Stamp, stamp

# Up to these sizes, reading takes too little time to be left to a scan.
_SMALL_FILE_BYTES = 2**18
_FEW_FOLDERS = 200


class OutputCount(NamedTuple):
    folder: Stamp | None
    files: int | None
    """This is None until the folder has been listed."""


OutputCounts = dict[str, OutputCount]
_UNCOUNTED = OutputCount(None, None)


def _job_sources(scope: Scope) -> list[Source]:
    return [Source(CronFiles(scope.profile).jobs), Source(scope.profile.config_file)]


def _read_jobs(reading: Reading[JobList | None]) -> JobList | None:
    path = CronFiles(reading.profile).jobs
    if (found := stamp(path)) and found.size > _SMALL_FILE_BYTES and not reading.has_time():
        reading.unfinished(path, 0, "Is being read.")
        return reading.previous
    is_newer = config_or_defaults(reading.profile).is_newer
    return reading.load(path, lambda path: read_jobs(path, is_newer))


def _count(reading: Reading[OutputCounts | None], output: Path) -> OutputCounts:
    """Lists only the folders that have changed."""
    earlier = reading.previous or {}
    folders = {os.path.basename(folder): folder for folder in output_folders(output)}
    counts = {job_id: earlier.get(job_id, _UNCOUNTED) for job_id in folders}
    for job_id, folder in folders.items():
        if counts[job_id].folder == (found := stamp(folder)):
            continue
        if len(folders) > _FEW_FOLDERS and not reading.has_time():
            done = sum(count.files is not None for count in counts.values()) / len(counts)
            reading.unfinished(output, done, f"Is being read, {done:.0%} so far.")
            break
        counts[job_id] = OutputCount(found, count_outputs(folder))
    return counts


JOB_LIST = Collector(None, _job_sources, _read_jobs)
OUTPUT_COUNTS: Collector[OutputCounts | None] = Collector(
    None,
    lambda scope: [FolderSource(CronFiles(scope.profile).output, output_folders)],
    lambda reading: reading.load(CronFiles(reading.profile).output, lambda p: _count(reading, p)),
)
