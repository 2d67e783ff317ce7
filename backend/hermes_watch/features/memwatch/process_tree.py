"""Arranges the running processes as a tree, with sums, repeats and orphans."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import TypeVar

from pydantic import Field

from hermes_watch.core.model import Model, Time, time_of
from hermes_watch.features.memwatch.summary import ListedTrace
from hermes_watch.hermes.processes import resources
from hermes_watch.hermes.processes.commands import CHILD_ROLES
from hermes_watch.hermes.processes.finder import HomeProcess

# A parent needs one copy of an MCP server, but a pair of like workers is ordinary.
REPEATED_MCP_FROM, REPEATED_FROM = 2, 3

N = TypeVar("N", int, float)


class Resources(Model):
    """A sum is null if any of its parts is."""

    processes: int
    rss_kb: int = Field(description="Pages that processes share count once for each.")
    cpu_percent: float | None = Field(description="Of one core, over the last five seconds.")
    threads: int | None
    descriptors: int | None = Field(description="Open files, sockets and pipes.")


class RunningProcess(Model):
    pid: int
    parent_pid: int | None = Field(description="Its parent in this list; null for a root.")
    depth: int = Field(description="0 for a root.")
    role: str
    name: str
    profile: str | None
    hermes_version: str | None
    started_at: Time | None
    trace_id: str | None
    own: Resources = Field(description="Without its descendants.")
    tree: Resources = Field(description="With all its descendants.")
    copies: int = Field(
        description="How many of its parent's children run this same command, itself included."
    )
    first_copy_pid: int = Field(description="The oldest of those.")
    repeated: bool
    orphaned: bool = Field(description="The process that started it has exited.")


def total(parts: Sequence[Resources]) -> Resources:
    cpu_percent = _sum(part.cpu_percent for part in parts)
    return Resources(
        processes=sum(part.processes for part in parts),
        rss_kb=sum(part.rss_kb for part in parts),
        cpu_percent=None if cpu_percent is None else round(cpu_percent, 1),
        threads=_sum(part.threads for part in parts),
        descriptors=_sum(part.descriptors for part in parts),
    )


def process_tree(
    running: Sequence[tuple[HomeProcess, int, float | None]], live_traces: Iterable[ListedTrace]
) -> list[RunningProcess]:
    """Lists each parent followed by its descendants, with hermes-watch itself last."""
    own = {found: _own(found, rss_kb, cpu_percent) for found, rss_kb, cpu_percent in running}
    parents = {found: resources.parent_pid(found.process) for found in own}
    trace_ids = {(t.label.pid, t.role): t.id for t in live_traces if t.label}
    pids = {found.process.pid for found in own}
    children: dict[int | None, list[HomeProcess]] = defaultdict(list)
    for found in sorted(own, key=lambda p: (p.role == "dashboard", p.started_at, p.process.pid)):
        children[parents[found] if parents[found] in pids else None].append(found)

    def branches(parent_pid: int | None, depth: int) -> Iterator[list[RunningProcess]]:
        siblings = children[parent_pid]
        copies = Counter(map(_kind, siblings))
        oldest = {_kind(found): found.process.pid for found in reversed(siblings)}
        for found in siblings:
            pid, is_child = found.process.pid, found.role in CHILD_ROLES
            below = list(branches(pid, depth + 1))
            alike = copies[_kind(found)]
            row = RunningProcess(
                pid=pid,
                parent_pid=parent_pid,
                depth=depth,
                role=found.role,
                name=found.name,
                profile=found.profile,
                hermes_version=found.hermes_version,
                started_at=time_of(found.started_at),
                trace_id=trace_ids.get((pid, found.role)),
                own=own[found],
                tree=total([own[found], *(branch[0].tree for branch in below)]),
                copies=alike,
                first_copy_pid=oldest[_kind(found)],
                repeated=is_child
                and alike >= (REPEATED_MCP_FROM if found.role == "mcp" else REPEATED_FROM),
                orphaned=is_child and _lost_parent(found, parents[found], is_root=not depth),
            )
            yield [row, *(each for branch in below for each in branch)]

    return [row for branch in branches(None, 0) for row in branch]


def _lost_parent(found: HomeProcess, parent_pid: int | None, is_root: bool) -> bool:
    """A parent of PID 1 does not prove an orphan, since in a container it can be Hermes itself."""
    return parent_pid not in (None, found.parent_pid) or (parent_pid == 1 and is_root)


def _kind(found: HomeProcess) -> Hashable:
    return found.profile, found.role, found.name, found.command_hash


def _own(found: HomeProcess, rss_kb: int, cpu_percent: float | None) -> Resources:
    return Resources(
        processes=1,
        rss_kb=rss_kb,
        cpu_percent=None if cpu_percent is None else round(cpu_percent, 1),
        threads=resources.threads(found.process),
        descriptors=resources.descriptors(found.process),
    )


def _sum(values: Iterable[N | None]) -> N | None:
    parts = list(values)
    known = [part for part in parts if part is not None]
    return sum(known) if len(known) == len(parts) else None
