from typing import Annotated, Any, Literal

from fastapi import APIRouter, HTTPException, Query

from hermes_watch.api.dependencies import HubArg, ProfileArg
from hermes_watch.api.paging import Page, PagingArg
from hermes_watch.api.periods import PeriodArg
from hermes_watch.collectors.projects import PROJECTS
from hermes_watch.collectors.session_query import (
    SessionFilter,
    SessionSort,
    all_sessions,
    choices,
    sort_value,
)
from hermes_watch.collectors.sessions import SESSIONS, Session, SessionDetail, SessionRef
from hermes_watch.live.hub import Hub

router = APIRouter(prefix="/api/sessions")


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
    source: str | None = None,
    model: str | None = None,
    project: Annotated[str | None, Query(description="An id from /api/projects.")] = None,
    parent_id: str | None = None,
    running: bool | None = None,
    archived: bool | None = None,
    sort: SessionSort = "last_active_at",
    order: Literal["asc", "desc"] = "desc",
) -> SessionPage:
    """Every session row, children and archived ones included. Unknown values sort last."""
    found = hub.gather(SESSIONS, profile)
    sessions = all_sessions(found.profiles, hub.sampler.sightings, hub.cache.get)
    since, until = period.bounds(hub.zone(profile))
    among = sessions_of(project, hub, profile) if project else None
    wanted = SessionFilter(q, source, model, parent_id, running, archived, since, until, among)
    descending = order == "desc"

    def key(session: SessionRef) -> tuple[Any, ...]:
        value = sort_value(session.row, sort)
        return (value is None) != descending, value, session.row.id, session.profile

    page = paging.cut(wanted.apply(sessions), key, descending, default_limit=100)
    sources, models = choices([session.row for session in sessions])
    return SessionPage(
        **vars(page.map(SessionRef.summary)),
        problems=found.problems,
        sources=sources,
        models=models,
    )


@router.get("/{session_id:path}")
def get_session(hub: HubArg, profile: ProfileArg, session_id: str) -> SessionDetail:
    """One session, with its usage by model and task."""
    tables = hub.gather(SESSIONS, profile).profiles
    for session in all_sessions(tables, hub.sampler.sightings, hub.cache.get):
        if session.row.id == session_id:
            return session.detail()
    raise HTTPException(404, "There is no such session.")


def sessions_of(project: str, hub: Hub, profile: str | None) -> set[tuple[str, str]]:
    return {
        (workspace.profile, row.id)
        for workspaces in hub.gather(PROJECTS, profile).values
        for workspace in workspaces
        if workspace.id == project
        for row in workspace.sessions or ()
    }
