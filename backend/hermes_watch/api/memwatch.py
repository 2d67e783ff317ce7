import math
import time
from datetime import tzinfo
from typing import Annotated

from fastapi import HTTPException, Path, Query

from hermes_watch.analysis.memwatch.series import MIN_POINTS
from hermes_watch.api.dependencies import HubArg, ProfileArg
from hermes_watch.api.log_views import zone_of
from hermes_watch.api.paging import Page, PagingArg
from hermes_watch.api.routing import new_router
from hermes_watch.collectors.conversations.index import CONVERSATIONS
from hermes_watch.collectors.conversations.ranking import Ranked
from hermes_watch.collectors.costs.spending import COSTS
from hermes_watch.collectors.cron.records import CRON_RECORDS
from hermes_watch.collectors.memwatch.fleet import MEMWATCH, Fleet, fleet_order, make_room
from hermes_watch.collectors.memwatch.marks import Mark, SessionMarks, mark_order, process_marks
from hermes_watch.collectors.memwatch.summary import ListedTrace, TraceSummary
from hermes_watch.live.hub import Hub
from hermes_watch.live.sampler import SamplerStatus
from hermes_watch.model import Model
from hermes_watch.problems import SourceError

router = new_router("/api/memwatch")

_TraceId = Annotated[str, Path(description="A trace's `id`, which is its file's stem.")]

Seconds = Annotated[float | None, Query(description="Unix seconds.", allow_inf_nan=False)]


class TracePage(Page[TraceSummary]):
    sampler: SamplerStatus


class MarkPage(Page[Mark]):
    pass


class TraceSeries(Model):
    """Columns of equal length. A value that was not measured is null."""

    t: list[int | float]
    """Unix seconds, rising."""
    rss_kb: list[int]
    heap_used_kb: list[int | None]
    """The JavaScript heap, of a TUI that traces itself."""
    external_kb: list[int | None]
    """What JavaScript objects hold outside that heap."""
    mounted: list[int | None]
    gaps: list[tuple[float, float]]
    """The last time before, and the first after, each stretch with no samples."""
    samples: int
    """How many samples the columns stand for."""


@router.get("")
def list_traces(
    hub: HubArg,
    profile: ProfileArg,
    paging: PagingArg,
    live: Annotated[bool | None, Query(description="Only the live, or only the others.")] = None,
) -> TracePage:
    """The fleet table: live traces first, then the most recently started."""
    found, now = hub.gather(MEMWATCH, profile), time.time()
    page = paging.cut(
        (t for t in found.values[0].of(profile) if live in (None, t.file.is_live(now))),
        lambda trace: fleet_order(trace, now),
    )
    return TracePage(
        **vars(page.map(lambda trace: trace.summary(now))),
        problems=found.problems + hub.sampler.problems(),
        sampler=hub.sampler.status,
    )


@router.get("/{trace_id}")
def get_trace(hub: HubArg, profile: ProfileArg, trace_id: _TraceId) -> TraceSummary:
    """One row of the fleet table."""
    return _find(trace_id, _fleet(hub, profile), profile).summary(time.time())


@router.get("/{trace_id}/series")
def get_trace_series(
    hub: HubArg,
    profile: ProfileArg,
    trace_id: _TraceId,
    since: Seconds = None,
    until: Seconds = None,
    points: Annotated[
        int, Query(ge=MIN_POINTS, le=100_000, description="The most samples to give.")
    ] = 2000,
) -> TraceSeries:
    """At most `points` samples, chosen so that every peak and trough of RSS shows."""
    fleet = _fleet(hub, profile)
    file = _find(trace_id, fleet, profile).file
    try:
        series = file.series(since or 0, math.inf if until is None else until, points)
    except SourceError as error:
        raise HTTPException(404, f"{file.path.name}: {error}") from None
    make_room(fleet)
    return TraceSeries(
        t=[int(t) if t.is_integer() else t for t in series.t],
        rss_kb=series.rss_kb,
        gaps=series.gaps,
        samples=series.samples,
        **series.optional,
    )


@router.get("/{trace_id}/marks")
def list_trace_marks(
    hub: HubArg,
    profile: ProfileArg,
    paging: PagingArg,
    trace_id: _TraceId,
    since: Seconds = None,
    until: Seconds = None,
) -> MarkPage:
    """What happened in the trace's profile, newest first; by default, while the trace ran."""
    fleet = _fleet(hub, profile)
    trace = _find(trace_id, fleet, profile)
    if trace.profile not in [each.name for each in hub.home.profiles()]:
        return MarkPage(items=[], total=0, next=None, problems=[])
    first = trace.figures.first_t if since is None else since
    last = trace.figures.last_t if until is None else until
    indexes, cron = (
        hub.gather(CONVERSATIONS, trace.profile),
        hub.gather(CRON_RECORDS, trace.profile),
    )
    few = [mark for mark in process_marks(fleet.of(trace.profile)) if first <= mark.t <= last]
    many: list[Ranked[Mark]] = []
    for index, records in zip(indexes.values, cron.values, strict=False):
        marks = SessionMarks(index, first, last)
        few += marks.logged_compactions(_log_zone(hub, trace.profile))
        few += marks.script_runs(records)
        many += marks.cron_runs(), marks.rotations()
    lists = [Ranked.of(few, mark_order), *many]
    page = paging.cut_ranked(lists, mark_order, descending=True, default_limit=1000)
    problems = indexes.problems + cron.problems
    return MarkPage(**vars(page), problems=[p for p in problems if p.kind != "missing"])


def _log_zone(hub: Hub, profile: str | None) -> tzinfo:
    return zone_of(next((each.log_clock for each in hub.gather(COSTS, profile).values), None))


def _fleet(hub: Hub, profile: str | None) -> Fleet:
    return hub.gather(MEMWATCH, profile).values[0]


def _find(trace_id: str, fleet: Fleet, profile: str | None) -> ListedTrace:
    for trace in fleet.of(profile):
        if trace.id == trace_id:
            return trace
    raise HTTPException(404, "There is no such trace.")
