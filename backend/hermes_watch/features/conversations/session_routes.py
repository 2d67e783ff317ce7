from typing import Annotated

from fastapi import HTTPException, Path, Query
from pydantic import Field

from hermes_watch.core.paging import Page, PagingArg
from hermes_watch.core.periods import PeriodArg
from hermes_watch.core.routing import CoreArg, ProfileArg, new_router
from hermes_watch.features.conversations.filters import (
    ArchivedArg,
    ModelArg,
    OrderArg,
    ProjectArg,
    RunningArg,
    SourceArg,
    places_of,
)
from hermes_watch.features.conversations.listing import ListQuery, SessionFilter, SessionSort
from hermes_watch.features.conversations.query import querying_conversations
from hermes_watch.features.conversations.sessions import (
    Session,
    SessionDetail,
    session_detail,
    session_summary,
)
from hermes_watch.features.sessions import SESSIONS

router = new_router("/api/sessions")

_SessionId = Annotated[str, Path(description="A session's `id`.")]


class SessionPage(Page[Session]):
    sources: list[str] = Field(description="Every source in these profiles, whatever the filters.")
    models: list[str] = Field(description="Likewise every model.")


@router.get("")
def list_sessions(
    core: CoreArg,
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
    bounds, places = period.bounds(core, profile), places_of(project, core, profile)
    wanted = SessionFilter(q, source, model, parent_id, *bounds, places)
    listing = ListQuery(wanted, running, archived, sort, order == "desc")
    problems = core.gather(SESSIONS, profile).problems
    with querying_conversations(core, profile, waits_for=None) as query:
        page = listing.of_sessions(query, paging).map(lambda found: session_summary(*found))
        sources, models = query.sources_and_models()
    return SessionPage(
        **vars(page), problems=problems, sources=sorted(sources), models=sorted(models)
    )


@router.get("/{session_id:path}")
def get_session(core: CoreArg, profile: ProfileArg, session_id: _SessionId) -> SessionDetail:
    """One session, with its usage by model and task."""
    with querying_conversations(core, profile) as query:
        for each in query.profiles:
            if row := each.index.row(session_id):
                return session_detail(each, row)
    raise HTTPException(404, "There is no such session.")
