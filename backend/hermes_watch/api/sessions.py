from typing import Annotated

from fastapi import HTTPException, Path, Query

from hermes_watch.api.dependencies import HubArg, ProfileArg
from hermes_watch.api.paging import Page, PagingArg
from hermes_watch.api.periods import PeriodArg
from hermes_watch.api.routing import new_router
from hermes_watch.api.session_filters import (
    ArchivedArg,
    ModelArg,
    OrderArg,
    ProjectArg,
    RunningArg,
    SourceArg,
    sessions_of,
)
from hermes_watch.collectors.conversations.listing import SessionListing
from hermes_watch.collectors.sessions.query import (
    SessionFilter,
    SessionSort,
)
from hermes_watch.collectors.sessions.table import SESSIONS, Session, SessionDetail, SessionRef

router = new_router("/api/sessions")

_SessionId = Annotated[str, Path(description="A session's `id`.")]


class SessionPage(Page[Session]):
    sources: list[str]
    """Every source in these profiles, whatever the filters."""
    models: list[str]
    """Likewise every model."""


@router.get("")
def list_sessions(
    hub: HubArg,
    profile: ProfileArg,
    paging: PagingArg,
    period: PeriodArg,
    q: Annotated[
        str | None, Query(description="Words in the id, title, preview or folder.")
    ] = None,
    source: SourceArg = None,
    model: ModelArg = None,
    project: ProjectArg = None,
    parent_id: Annotated[str | None, Query(description="Only this session's children.")] = None,
    running: RunningArg = None,
    archived: ArchivedArg = None,
    sort: Annotated[SessionSort, Query(description="The field to sort by.")] = "last_active_at",
    order: OrderArg = "desc",
) -> SessionPage:
    """Every session row, children and archived ones included. Unknown values sort last."""
    since, until = period.bounds(hub.zone(profile))
    among = sessions_of(project, hub, profile) if project else None
    wanted = SessionFilter(q, source, model, parent_id, running, archived, since, until, among)
    listing = SessionListing(wanted, sort, order == "desc")
    with hub.library(profile) as library:
        lists = [listing.ranked(shelf) for shelf in library.shelves]
        page = paging.cut_ranked(lists, listing.key, listing.descending, default_limit=100)
        sources, models = library.sources_and_models()
    return SessionPage(
        **vars(page.map(SessionRef.summary)),
        problems=hub.gather(SESSIONS, profile).problems,
        sources=sorted(sources),
        models=sorted(models),
    )


@router.get("/{session_id:path}")
def get_session(hub: HubArg, profile: ProfileArg, session_id: _SessionId) -> SessionDetail:
    """One session, with its usage by model and task."""
    with hub.library(profile) as library:
        for shelf in library.shelves:
            if session_id in shelf.index.table.rows:
                return shelf.session(session_id).detail()
    raise HTTPException(404, "There is no such session.")
