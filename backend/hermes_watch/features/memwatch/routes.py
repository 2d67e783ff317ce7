import math
import time
from dataclasses import replace
from typing import Annotated

from fastapi import HTTPException, Path, Query
from pydantic import Field

from hermes_watch.core.core import Core
from hermes_watch.core.model import Model
from hermes_watch.core.paging import Page, PagingArg
from hermes_watch.core.routing import CoreArg, ProfileArg, new_router
from hermes_watch.errors import SourceError
from hermes_watch.features.cron import CRON_RECORDS
from hermes_watch.features.logs import AGENT_LOG
from hermes_watch.features.memwatch.collector import (
    MEMWATCH,
    TraceList,
    release_excess_samples,
    trace_order,
)
from hermes_watch.features.memwatch.marks import Mark, SessionMarks, mark_order, process_marks
from hermes_watch.features.memwatch.own_turns import RUN_TURNS, OwnTurn, TurnOwners, with_growth
from hermes_watch.features.memwatch.sampler import Sampler, SamplerStatus
from hermes_watch.features.memwatch.series import MIN_POINTS
from hermes_watch.features.memwatch.summary import ListedTrace, TraceSummary
from hermes_watch.features.sessions import SESSIONS, SessionIndex
from hermes_watch.features.system import GATEWAY
from hermes_watch.features.turns import TURNS, turn_starts

router = new_router("/api/memwatch")

MOST_TURNS = 1000

_TraceId = Annotated[str, Path(description="A trace's `id`, which is its file's stem.")]

Seconds = Annotated[float | None, Query(description="Unix seconds.", allow_inf_nan=False)]


class TracePage(Page[TraceSummary]):
    sampler: SamplerStatus


class MarkPage(Page[Mark]):
    pass


class OwnTurnPage(Page[OwnTurn]):
    unsure: int = Field(description="Turns left out, since another process may have run them.")
    truncated: bool = Field(
        description=f"Only the period's newest {MOST_TURNS:,} turns were looked through."
    )


class TraceSeries(Model):
    """Columns of equal length. A value that was not measured is null."""

    t: list[int | float] = Field(description="Unix seconds, rising.")
    rss_kb: list[int]
    heap_used_kb: list[int | None] = Field(
        description="The JavaScript heap, of a TUI that traces itself."
    )
    external_kb: list[int | None] = Field(
        description="What JavaScript objects hold outside that heap."
    )
    mounted: list[int | None]
    threads: list[int | None]
    descriptors: list[int | None] = Field(description="Open files, sockets and pipes.")
    gaps: list[tuple[float, float]] = Field(
        description="The last time before, and the first after, each stretch with no samples."
    )
    samples: int = Field(description="How many samples the columns stand for.")


@router.get("")
def list_traces(
    core: CoreArg,
    profile: ProfileArg,
    paging: PagingArg,
    live: Annotated[bool | None, Query(description="Only the live, or only the others.")] = None,
) -> TracePage:
    """The fleet table: live traces first, then the most recently started."""
    found, now = core.gather(MEMWATCH, profile), time.time()
    page = paging.cut(
        (t for t in found.values[0].of(profile) if live in (None, t.file.is_live(now))),
        lambda trace: trace_order(trace, now),
    )
    return TracePage(
        **vars(page.map(lambda trace: trace.summary(now))),
        problems=found.problems + core.service(Sampler).problems(),
        sampler=core.service(Sampler).status,
    )


@router.get("/{trace_id}")
def get_trace(core: CoreArg, profile: ProfileArg, trace_id: _TraceId) -> TraceSummary:
    """One row of the fleet table."""
    return _find(trace_id, _traces_with(core, profile, trace_id), profile).summary(time.time())


@router.get("/{trace_id}/series")
def get_trace_series(
    core: CoreArg,
    profile: ProfileArg,
    trace_id: _TraceId,
    since: Seconds = None,
    until: Seconds = None,
    points: Annotated[
        int, Query(ge=MIN_POINTS, le=100_000, description="The most samples to give.")
    ] = 2000,
) -> TraceSeries:
    """At most `points` samples, chosen so that every peak and trough of RSS shows."""
    listing = _traces_with(core, profile, trace_id)
    file = _find(trace_id, listing, profile).file
    try:
        series = file.series(since or 0, math.inf if until is None else until, points)
    except SourceError as error:
        raise HTTPException(404, f"{file.path.name}: {error}") from None
    release_excess_samples(listing)
    return TraceSeries(
        t=[int(t) if t.is_integer() else t for t in series.t],
        rss_kb=series.rss_kb,
        gaps=series.gaps,
        samples=series.samples,
        **series.optional,
    )


@router.get("/{trace_id}/marks")
def list_trace_marks(
    core: CoreArg,
    profile: ProfileArg,
    paging: PagingArg,
    trace_id: _TraceId,
    since: Seconds = None,
    until: Seconds = None,
) -> MarkPage:
    """What happened in the trace's profile, newest first; by default, while the trace ran."""
    listing = _traces_with(core, profile, trace_id)
    trace = _find(trace_id, listing, profile)
    if not (own := next((p for p in core.home.profiles() if p.name == trace.profile), None)):
        return MarkPage(items=[], total=0, next=None, problems=[])
    first = trace.figures.first_t if since is None else since
    last = trace.figures.last_t if until is None else until
    sessions, log = core.get(SESSIONS, own), core.get(AGENT_LOG, own)
    cron, zone = core.get(CRON_RECORDS, own), core.log_zone(own)
    few = [mark for mark in process_marks(listing.of(own.name)) if first <= mark.t <= last]
    with core.index.reading() as tables:
        marks = SessionMarks(SessionIndex(tables, own.name), first, last)
        few += [*marks.logged_compactions(zone), *marks.script_runs(cron.value)]
        near, many = marks.near_page(paging) if sessions.value else ([], 0)
    page = replace(paging.cut(few + near, mark_order, descending=True), total=len(few) + many)
    problems = sessions.problems + log.problems + cron.problems
    return MarkPage(**vars(page), problems=[p for p in problems if p.kind != "missing"])


@router.get("/{trace_id}/turns")
def list_trace_turns(
    core: CoreArg,
    profile: ProfileArg,
    paging: PagingArg,
    trace_id: _TraceId,
    since: Seconds = None,
    until: Seconds = None,
) -> OwnTurnPage:
    """The turns that this process ran, newest first, each with what it added to the RSS."""
    listing = _traces_with(core, profile, trace_id)
    trace, profiles = _find(trace_id, listing, profile), core.home.profiles()
    own = next((each for each in profiles if each.name == trace.profile), None)
    if not own or trace.role not in RUN_TURNS:
        return OwnTurnPage(items=[], total=0, next=None, problems=[], unsure=0, truncated=False)
    names = {own.name}
    if trace.role == "gateway":
        gateways = (reading.gateway for reading in core.gather(GATEWAY, None).values)
        names |= {gateway.profile for gateway in gateways if gateway.served_by == own.name}
    problems = [
        p for each in profiles if each.name in names for p in core.get(TURNS, each).problems
    ]
    first = max(trace.figures.first_t, since or 0)
    last = min(trace.figures.last_t, math.inf if until is None else until)
    with core.index.reading() as tables:
        begun = turn_starts(tables, names, first, last, MOST_TURNS + 1)
    owners = TurnOwners(trace, list(listing.of(own.name)), core.log_zone(own))
    turns, unsure = owners.split(begun[:MOST_TURNS])
    page = paging.cut(turns, lambda turn: (turn.started_at, turn.id), descending=True)
    try:
        items = with_growth(trace, page.items)
    except SourceError as error:
        raise HTTPException(404, f"{trace.file.path.name}: {error}") from None
    release_excess_samples(listing)
    return OwnTurnPage(
        **vars(page) | {"items": items},
        problems=[problem for problem in problems if problem.kind != "missing"],
        unsure=unsure,
        truncated=len(begun) > MOST_TURNS,
    )


def _traces_with(core: Core, profile: str | None, trace_id: str) -> TraceList:
    """Returns the traces, and waits for a running scan only if this one has not been read yet."""
    [listing] = core.gather(MEMWATCH, profile).values
    is_read = any(trace.id == trace_id for trace in listing.of(profile))
    return listing if is_read else core.gather(MEMWATCH, profile, whole=True).values[0]


def _find(trace_id: str, listing: TraceList, profile: str | None) -> ListedTrace:
    for trace in listing.of(profile):
        if trace.id == trace_id:
            return trace
    raise HTTPException(404, "There is no such trace.")
