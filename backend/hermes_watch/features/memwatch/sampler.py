"""Samples the RSS, threads and descriptors of the home's processes, and our own, once a second."""

import logging
import time
from collections.abc import Mapping

from pydantic import Field

from hermes_watch.core.core import Core
from hermes_watch.core.model import Model, Problem, Time, time_of
from hermes_watch.core.scheduler import Job
from hermes_watch.core.topics import STATUS_TOPIC
from hermes_watch.errors import SourceError
from hermes_watch.features.memwatch.retention import Retention
from hermes_watch.features.memwatch.store import Counts, TraceStore, TraceWriter
from hermes_watch.features.memwatch.trace_file import LIVE_FOR_S
from hermes_watch.hermes.files import modified_at
from hermes_watch.hermes.processes.finder import HomeProcess
from hermes_watch.hermes.processes.records import TraceLabel
from hermes_watch.hermes.processes.resources import descriptors
from hermes_watch.hermes.processes.table import ProcessUsage

TIDY_EVERY_S = 600

log = logging.getLogger(__name__)


class SamplerStatus(Model):
    running: bool
    error: str | None = Field(None, description="Why it stopped. It keeps trying.")
    stopped_at: Time | None = None


class Sampler:
    def __init__(self, core: Core) -> None:
        self.status = SamplerStatus(running=True)
        self._store, self._announce = TraceStore(core.state_dir), core.topics.announce
        self._processes = core.processes
        self._processes.seen_before = lambda: self._store.labels().values()
        self._first_samples: dict[HomeProcess, tuple[int, int, Counts]] = {}
        self._writers: dict[HomeProcess, TraceWriter] = {}
        self._second, self._next_tidy = 0, 0.0

    def problems(self) -> list[Problem]:
        if (status := self.status).running:
            return []
        message = f"Sampling into {self._store.folder} has stopped: {status.error}"
        return [Problem(source="sampler", message=message, kind="stopped")]

    def running(self) -> list[tuple[HomeProcess, int, float | None]]:
        return self._processes.running()

    def sample(self) -> None:
        if (second := int(time.time())) == self._second:
            return
        self._second = second
        if self._processes.measure():
            self._announce({"sessions", "conversations", "turns", "activity"})
        try:
            self._write(second, self._processes.measured or {})
        except (OSError, SourceError) as error:
            self._fail(error)
        if self._writers:
            self._set_status(SamplerStatus(running=True))

    def _write(self, second: int, measured: Mapping[HomeProcess, ProcessUsage]) -> None:
        self._writers = {found: w for found, w in self._writers.items() if found in measured}
        waiting, self._first_samples = self._first_samples, {}
        for found, usage in measured.items():
            sample = second, usage.rss_kb, Counts(usage.threads, descriptors(found.process))
            if found not in self._writers:
                # Most shell commands are gone within a second, and leave no file.
                if found not in waiting:
                    self._first_samples[found] = sample
                    continue
                self._writers[found] = self._store.writer(_label(found))
                self._writers[found].append(*waiting[found])
            self._writers[found].append(*sample)
        if self._writers and time.monotonic() >= self._next_tidy:
            self._next_tidy = time.monotonic() + TIDY_EVERY_S
            # A file that was written lately is in use too, by `record` or by another instance.
            files = self._store.folder.glob("*.jsonl")
            in_use = {path for path in files if second - (modified_at(path) or 0) < LIVE_FOR_S}
            in_use |= {writer.path for writer in self._writers.values()}
            Retention().apply(self._store, in_use, second)

    def _fail(self, error: Exception) -> None:
        # The state folder may have been removed, so each trace is set up afresh.
        self._writers, self._first_samples = {}, {}
        if self.status.running:
            reason = getattr(error, "strerror", None) or str(error) or type(error).__name__
            log.warning("Sampling stopped: %s", reason)
            self._set_status(
                SamplerStatus(running=False, error=reason, stopped_at=time_of(time.time()))
            )

    def _set_status(self, status: SamplerStatus) -> None:
        if status != self.status:
            self.status = status
            self._announce({"memwatch", STATUS_TOPIC})


def _label(found: HomeProcess) -> TraceLabel:
    return TraceLabel(
        found.process.pid,
        found.parent_pid,
        found.started_at,
        found.role,
        found.profile,
        found.name,
        found.hermes_version,
    )


SAMPLE_PROCESSES = Job(
    "sample_processes", lambda core: core.service(Sampler).sample(), every_s=1, cpu_share=None
)
