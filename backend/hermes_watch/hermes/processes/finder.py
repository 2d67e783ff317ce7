"""Finds the processes of one home, and follows them until they exit."""

import os
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from hermes_watch.hermes.config import config_or_defaults
from hermes_watch.hermes.home import Home, platform_home
from hermes_watch.hermes.processes.commands import (
    CHILD_ROLES,
    HERMES_ROLES,
    HermesCommand,
    Role,
    mcp_server_name,
    recognise,
    role_of_child,
)
from hermes_watch.hermes.processes.records import (
    SAME_START_S,
    TraceLabel,
    live_background_commands,
    live_gateway,
)
from hermes_watch.hermes.processes.table import ProcessInfo, ProcessUsage, UsageReader, process_info
from hermes_watch.hermes.processes.version import running_version

# A new process may still exec into Hermes, or not yet have opened its log.
YOUNG_S = 5.0
FULL_SEARCH_EVERY_S = 60.0
_FORK_TO_EXEC_S = 1.5


@dataclass(frozen=True, eq=False)
class HomeProcess:
    process: psutil.Process
    usage_reader: UsageReader
    role: Role
    profile: str | None
    name: str
    """This names the program or the MCP server. It is never an argument, which can hold a key."""
    parent_pid: int | None
    """This is the parent that the process had when it was first seen."""
    started_at: float
    hermes_version: str | None = None
    command_hash: int = 0
    """This tells copies of one command from other commands without keeping their arguments."""


class ProcessFinder:
    """Looks at each new process for a few seconds, and at all of them once a minute."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._found: dict[int, HomeProcess] = {}
        self._pids: set[int] = set()
        self._young_until: dict[int, float] = {}
        self._next_full_search = 0.0
        self._add(psutil.Process(), "dashboard", None, "hermes-watch")

    def measure(self) -> list[tuple[HomeProcess, ProcessUsage]]:
        """Returns each live process with its usage. A child stays listed after its parent dies."""
        usages = {pid: found.usage_reader.read() for pid, found in self._found.items()}
        self._found = {pid: found for pid, found in self._found.items() if usages[pid]}
        self._search()
        return [
            (found, usage)
            for pid, found in self._found.items()
            if (usage := usages.get(pid) or found.usage_reader.read())
        ]

    def adopt(self, labels: Iterable[TraceLabel]) -> None:
        """Follows the children that an earlier run saw, whose parents may since have died."""
        for label in labels:
            role = next((role for role in CHILD_ROLES if role == label.role), None)
            if role and label.pid not in self._found:
                with suppress(psutil.Error):
                    process = psutil.Process(label.pid)
                    is_same = abs(process.create_time() - label.started_at) < SAME_START_S
                    if is_same and any(p.name == label.profile for p in self._home.profiles()):
                        self._add(process, role, label.profile, label.name, label.parent_pid)

    def _search(self) -> None:
        candidates = sorted(filter(None, map(process_info, self._due() - self._found.keys())))
        recorded = self._recorded() if candidates else {}
        # The oldest come first, so that a parent is known before its children.
        for each in candidates:
            if each.pid in recorded or each.parent_pid in self._found or recognise(each.argv):
                with suppress(psutil.Error, OSError):
                    self._examine(each, recorded.get(each.pid))

    def _due(self) -> set[int]:
        now, before = time.monotonic(), self._pids
        self._pids = set(psutil.pids())
        self._young_until = {pid: at for pid, at in self._young_until.items() if now < at}
        if before:
            self._young_until |= dict.fromkeys(self._pids - before, now + YOUNG_S)
        if now < self._next_full_search:
            return set(self._young_until)
        # The second full search comes early, for processes that had just started at the first.
        self._next_full_search = now + (FULL_SEARCH_EVERY_S if before else YOUNG_S)
        return self._pids

    def _recorded(self) -> dict[int | None, tuple[Role, str]]:
        recorded: dict[int | None, tuple[Role, str]] = {}
        for profile in self._home.profiles():
            for command in live_background_commands(profile):
                recorded[command.pid] = "shell", profile.name
            if gateway := live_gateway(profile):
                recorded.setdefault(gateway.pid, ("gateway", profile.name))
        return recorded

    def _examine(self, seen: ProcessInfo, recorded: tuple[Role, str] | None) -> None:
        process = psutil.Process(seen.pid)
        if recorded:
            self._add(process, *recorded)
            return
        argv, started_at = process.cmdline(), process.create_time()
        if (age_s := time.time() - started_at) < YOUNG_S:
            self._young_until[seen.pid] = time.monotonic() + YOUNG_S
        parent = self._found.get(seen.parent_pid)
        # Windows goes on naming a parent that has gone, and whose PID may have been reused.
        if parent and (parent.role == "dashboard" or parent.started_at > started_at + SAME_START_S):
            parent = None
        # Until it execs, a child has its parent's command line, and would pass for a gateway.
        if parent and age_s < _FORK_TO_EXEC_S and argv == parent.process.cmdline():
            return
        if command := recognise(argv):
            if profile := self._profile_of(process, command, parent):
                self._add(process, command.role, profile)
        elif parent and argv:
            server = mcp_server_name(argv, self._mcp_commands(parent.profile))
            role = "mcp" if server else role_of_child(argv, parent.role)
            self._add(process, role, parent.profile, server)

    def _profile_of(
        self, process: psutil.Process, command: HermesCommand, parent: HomeProcess | None
    ) -> str | None:
        """Returns the profile that the process works in, or None if it is of another home."""
        profiles = {os.path.realpath(p.path): p.name for p in self._home.profiles()}
        # The log that it holds open is the surest sign: Hermes picks its profile after it has
        # started, so the environment seen from outside can be wrong.
        if homes := _homes_logged_to(process):
            return next((name for path, name in profiles.items() if path in homes), None)
        if named := _home_variable(process):
            if Home.of_variable(named) != self._home:
                return None
            if named.parent.name == "profiles":
                return command.profile or named.name
        elif not parent and not self._may_assume_default_home(process):
            return None
        return command.profile or (parent.profile if parent else self._home.active_profile())

    def _may_assume_default_home(self, process: psutil.Process) -> bool:
        return (
            time.time() - process.create_time() > YOUNG_S
            and self._home == Home.locate(platform_home())
            and process.username() == psutil.Process().username()
        )

    def _mcp_commands(self, profile_name: str | None) -> dict[str, list[str]]:
        profile = next((p for p in self._home.profiles() if p.name == profile_name), None)
        return config_or_defaults(profile).mcp_commands if profile else {}

    def _add(
        self,
        process: psutil.Process,
        role: Role,
        profile: str | None,
        name: str | None = None,
        parent_pid: int | None = None,
    ) -> None:
        self._found[process.pid] = HomeProcess(
            process,
            UsageReader(process),
            role,
            profile,
            name or process.name(),
            parent_pid or process.ppid(),
            process.create_time(),
            running_version(process) if role in HERMES_ROLES else None,
            # Hermes's own workers and its MCP watchdogs each have arguments of their own.
            0 if role in HERMES_ROLES or (role == "mcp" and name) else hash((*process.cmdline(),)),
        )


def _homes_logged_to(process: psutil.Process) -> set[str]:
    with suppress(psutil.AccessDenied, OSError):
        paths = (Path(file.path) for file in process.open_files())
        return {str(path.parent.parent) for path in paths if path.match("logs/agent.log*")}
    return set()


def _home_variable(process: psutil.Process) -> Path | None:
    """Returns HERMES_HOME. No other variable is taken, since the others hold keys."""
    with suppress(psutil.AccessDenied):
        if named := process.environ().get("HERMES_HOME", "").strip():
            return Path(named) if os.path.isabs(named) else Path(process.cwd(), named)
    return None
