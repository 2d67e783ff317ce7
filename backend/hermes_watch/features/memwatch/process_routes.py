"""These routes look across traces and processes. They change with the `memwatch` topic."""

import time
from typing import Annotated, Literal

from fastapi import Query
from pydantic import Field

from hermes_watch.core.model import Model, Problem, Time, time_of
from hermes_watch.core.paging import Page, PagingArg
from hermes_watch.core.routing import CoreArg, ProfileArg, new_router
from hermes_watch.errors import SourceError
from hermes_watch.features.memwatch.collector import MEMWATCH, trace_order
from hermes_watch.features.memwatch.groups import GroupBy, TraceGroup, group_order, group_traces
from hermes_watch.features.memwatch.process_tree import (
    Resources,
    RunningProcess,
    process_tree,
    total,
)
from hermes_watch.features.memwatch.sampler import Sampler
from hermes_watch.features.memwatch.summary import ListedTrace
from hermes_watch.features.memwatch.trace_file import LIVE_FOR_S
from hermes_watch.hermes.heap_dumps import DumpFile, dump_folders, list_dumps
from hermes_watch.hermes.traces import pid_of

router = new_router("/api/processes")


class ProcessPage(Page[RunningProcess]):
    overall: Resources = Field(description="Hermes's processes together, without hermes-watch.")


class TraceGroupPage(Page[TraceGroup]):
    pass


class HeapDump(Model):
    path: str
    kind: Literal["snapshot", "diagnostics"]
    size_bytes: int
    written_at: Time | None
    pid: int | None
    trigger: str | None = Field(description="manual, auto-high or auto-critical.")
    trace_id: str | None
    profile: str | None = Field(description="Of its trace.")


class HeapDumpPage(Page[HeapDump]):
    pass


@router.get("")
def list_processes(core: CoreArg, profile: ProfileArg, paging: PagingArg) -> ProcessPage:
    """The running processes, each parent followed by its descendants."""
    listing, now = core.gather(MEMWATCH, profile).values[0], time.time()
    running = [p for p in core.service(Sampler).running() if profile in (None, p[0].profile)]
    rows = process_tree(running, (trace for trace in listing.traces if trace.file.is_live(now)))
    page = paging.cut(enumerate(rows), lambda pair: pair[:1]).map(lambda pair: pair[1])
    overall = total([row.own for row in rows if row.role != "dashboard"])
    return ProcessPage(**vars(page), problems=core.home_problems(), overall=overall)


@router.get("/groups")
def list_trace_groups(
    core: CoreArg,
    profile: ProfileArg,
    paging: PagingArg,
    by: Annotated[GroupBy, Query(description="What the traces are compared by.")] = "engine",
) -> TraceGroupPage:
    """The traces of each TUI engine or each Hermes version, side by side."""
    found, now = core.gather(MEMWATCH, profile), time.time()
    traces = sorted(found.values[0].of(profile), key=lambda trace: trace_order(trace, now))
    groups = group_traces(traces, by)
    return TraceGroupPage(**vars(paging.cut(groups, group_order)), problems=found.problems)


@router.get("/heapdumps")
def list_heap_dumps(core: CoreArg, profile: ProfileArg, paging: PagingArg) -> HeapDumpPage:
    """The TUI's heap dumps, newest first. Their content is never served."""
    traces = core.gather(MEMWATCH, profile, whole=True).values[0].traces
    dumps, problems = [], core.home_problems()
    for folder in dump_folders(core.home):
        try:
            files = list_dumps(folder)
        except SourceError as error:
            source = core.home.label(folder)
            problems.append(Problem(source=source, message=str(error), kind=error.kind))
            continue
        for file in files:
            trace = next((trace for trace in traces if _wrote(trace, file)), None)
            # Every home's TUI writes to the shared folder.
            if trace or folder.is_relative_to(core.home.root):
                dumps.append(_describe(file, trace))
    page = paging.cut(
        (dump for dump in dumps if profile is None or dump.profile in (None, profile)),
        lambda dump: (str(dump.written_at), dump.path),
        descending=True,
    )
    return HeapDumpPage(**vars(page), problems=problems)


def _wrote(trace: ListedTrace, file: DumpFile) -> bool:
    was_running = trace.figures.first_t <= file.written_at <= trace.figures.last_t + LIVE_FOR_S
    return was_running and file.pid is not None and pid_of(trace.id) == file.pid


def _describe(file: DumpFile, trace: ListedTrace | None) -> HeapDump:
    return HeapDump(
        path=str(file.path),
        kind="snapshot" if file.is_snapshot else "diagnostics",
        size_bytes=file.size_bytes,
        written_at=time_of(file.written_at),
        pid=file.pid,
        trigger=file.trigger,
        trace_id=trace.id if trace else None,
        profile=trace.profile if trace else None,
    )
