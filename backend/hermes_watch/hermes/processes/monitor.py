"""Keeps the home's processes as they were last measured, and the agents among them."""

import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace

import psutil

from hermes_watch.errors import SourceError
from hermes_watch.hermes.home import Home
from hermes_watch.hermes.processes.commands import AGENT_ROLES, Role
from hermes_watch.hermes.processes.finder import HomeProcess, ProcessFinder
from hermes_watch.hermes.processes.records import TraceLabel
from hermes_watch.hermes.processes.resources import CpuMeter
from hermes_watch.hermes.processes.table import ProcessUsage

# An agent that has exited is remembered this long, so that its unfinished turn reads as over.
REMEMBER_EXITS_S = 30 * 60


@dataclass(frozen=True)
class AgentProcess:
    """This is a Hermes process that can run turns."""

    pid: int
    role: Role
    profile: str | None
    started_at: float
    exited_at: float | None = None


class ProcessMonitor:
    def __init__(self, home: Home) -> None:
        self.seen_before: Callable[[], Iterable[TraceLabel]] = tuple
        """This gives the processes that an earlier run saw, whose parents may since have died."""
        self.agents: list[AgentProcess] = []
        """These are the agents that are alive, and those that have lately exited."""
        self.measured: dict[HomeProcess, ProcessUsage] | None = None
        self._home = home
        self._finder: ProcessFinder | None = None
        self._cpu = CpuMeter()

    def measure(self) -> bool:
        """Returns whether an agent has started or exited since the last time."""
        self._finder = self._finder or self._new_finder()
        measured = self.measured = dict(self._finder.measure())
        self._cpu.note(measured)
        now = time.time()
        alive = [
            AgentProcess(each.process.pid, each.role, each.profile, each.started_at)
            for each in measured
            if each.role in AGENT_ROLES
        ]
        exited = [replace(a, exited_at=a.exited_at or now) for a in self.agents if a not in alive]
        changed = set(alive) != {agent for agent in self.agents if agent.exited_at is None}
        self.agents = alive + [a for a in exited if now - (a.exited_at or now) < REMEMBER_EXITS_S]
        return changed

    def running(self) -> list[tuple[HomeProcess, int, float | None]]:
        """Returns each process with its RSS in KB and its CPU in percent."""
        measured = dict(self._new_finder().measure()) if self.measured is None else self.measured
        return [(found, used.rss_kb, self._cpu.percent(found)) for found, used in measured.items()]

    def _new_finder(self) -> ProcessFinder:
        finder = ProcessFinder(self._home)
        # A store that cannot be read is reported with the traces.
        with suppress(SourceError):
            finder.adopt(self.seen_before())
        return finder


def has_run_since(pid: int, at: float) -> bool:
    """Tells whether the process that had this PID at that time is still alive."""
    with suppress(psutil.Error):
        process = psutil.Process(pid)
        return bool(process.create_time() <= at and process.status() != psutil.STATUS_ZOMBIE)
    return False
