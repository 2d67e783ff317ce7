"""Samples the RSS of the home's processes, and our own, once a second."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from hermes_watch.analysis.conversations.running import Sighting
from hermes_watch.collectors.memwatch.trace_file import LIVE_FOR_S
from hermes_watch.hermes.files import modified_at
from hermes_watch.hermes.home import Home
from hermes_watch.hermes.processes.commands import AGENT_ROLES
from hermes_watch.hermes.processes.finder import HomeProcess, ProcessFinder
from hermes_watch.hermes.processes.resources import CpuMeter
from hermes_watch.hermes.processes.table import Usage
from hermes_watch.hermes.sessions.table import OPEN_TURN_HORIZON_S
from hermes_watch.live.watcher import STATUS_TOPIC
from hermes_watch.live.worker import Worker
from hermes_watch.model import Model, Time, time_of
from hermes_watch.problems import Problem, SourceError
from hermes_watch.store.retention import Retention
from hermes_watch.store.traces import TraceLabel, TraceStore, TraceWriter

TIDY_EVERY_S = 600

log = logging.getLogger(__name__)


class SamplerStatus(Model):
    running: bool
    error: str | None = None
    """Why it stopped. It keeps trying."""
    stopped_at: Time | None = None


class Sampler(Worker):
    def __init__(self, home: Home, store: TraceStore, announce: Callable[[set[str]], None]) -> None:
        super().__init__("sampler")
        self.status = SamplerStatus(running=True)
        self.sightings: list[Sighting] = []
        """Agent processes that are alive or have lately exited."""
        self._store = store
        self._cpu = CpuMeter()
        self._measured: dict[HomeProcess, Usage] | None = None
        self._announce = announce
        self._home = home
        self._finder = ProcessFinder(home)
        self._first_samples: dict[HomeProcess, tuple[int, int]] = {}
        self._writers: dict[HomeProcess, TraceWriter] = {}
        self._next_tidy = 0.0

    def problems(self) -> list[Problem]:
        if (status := self.status).running:
            return []
        message = f"Sampling into {self._store.folder} has stopped: {status.error}"
        return [Problem(source="sampler", message=message, kind="stopped")]

    def running(self) -> list[tuple[HomeProcess, int, float | None]]:
        """Each process with its RSS in KB and its CPU in percent, as of the last second."""
        measured = self._measured
        if measured is None:
            measured = dict(self._adopting(ProcessFinder(self._home)).measure())
        return [(found, used.rss_kb, self._cpu.percent(found)) for found, used in measured.items()]

    def _adopting(self, finder: ProcessFinder) -> ProcessFinder:
        # A store that cannot be read is reported with the traces.
        with suppress(SourceError):
            finder.adopt(self._store.labels().values())
        return finder

    def _run(self) -> None:
        self._adopting(self._finder)
        while True:
            second = int(time.time())
            try:
                self._sample(second)
                if self._writers and not self.status.running:
                    self._set_status(SamplerStatus(running=True))
            except Exception as error:
                self._fail(error)
            # Just past the turn of a second, so that no second is missed or sampled twice.
            if self._stop.wait(min(second + 1.01 - time.time(), 1.01)):
                return

    def _sample(self, second: int) -> None:
        measured = self._measured = dict(self._finder.measure())
        self._cpu.note(measured)
        self._note_agents([found for found in measured if found.role in AGENT_ROLES])
        self._writers = {found: w for found, w in self._writers.items() if found in measured}
        waiting, self._first_samples = self._first_samples, {}
        for found, (rss_kb, _) in measured.items():
            if found not in self._writers:
                # Most shell commands are gone within a second, and leave no file.
                if found not in waiting:
                    self._first_samples[found] = second, rss_kb
                    continue
                self._writers[found] = self._store.writer(_label(found))
                self._writers[found].append(*waiting[found])
            self._writers[found].append(second, rss_kb)
        if self._writers and time.monotonic() >= self._next_tidy:
            self._next_tidy = time.monotonic() + TIDY_EVERY_S
            # Those of `record` and of another instance are in use too.
            files = self._store.folder.glob("*.jsonl")
            in_use = {path for path in files if second - (modified_at(path) or 0) < LIVE_FOR_S}
            in_use |= {writer.path for writer in self._writers.values()}
            Retention().apply(self._store, in_use, second)

    def _note_agents(self, agents: list[HomeProcess]) -> None:
        now = time.time()
        alive = [Sighting(a.process.pid, a.role, a.profile, a.started_at) for a in agents]
        exited = [
            replace(s, exited_at=s.exited_at or now) for s in self.sightings if s not in alive
        ]
        changed = set(alive) != {s for s in self.sightings if s.exited_at is None}
        recent = [s for s in exited if now - (s.exited_at or now) < OPEN_TURN_HORIZON_S]
        self.sightings = alive + recent
        if changed:
            self._announce({"sessions", "conversations"})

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
