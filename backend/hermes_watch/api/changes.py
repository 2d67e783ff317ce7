from typing import Annotated, Literal

from fastapi import Query
from pydantic import Field, TypeAdapter

from hermes_watch.api.dependencies import HubArg, ProfileArg
from hermes_watch.api.paging import Page, PagingArg, encode_cursor
from hermes_watch.api.periods import PeriodArg
from hermes_watch.api.routing import new_router
from hermes_watch.collectors.history.changes import Change, present
from hermes_watch.collectors.history.profile import HISTORY
from hermes_watch.collectors.history.snapshots import skill_names
from hermes_watch.collectors.sessions.table import SESSIONS
from hermes_watch.collectors.skills import SKILLS
from hermes_watch.model import Time, time_of
from hermes_watch.store.history import ChangeFilter

DEFAULT_LIMIT = 50
_Id = Annotated[int, Field(ge=0, lt=2**63)]
_CURSOR = TypeAdapter(tuple[float, _Id, _Id])

router = new_router("/api/changes")


class ChangePage(Page[Change]):
    partial: bool
    """True until every message has been read."""
    progress: float
    """The share of the messages that has been read, oldest first."""
    snapshots_since: Time | None
    """Before this, only the changes that stored calls made are known."""


@router.get("")
def list_changes(
    hub: HubArg,
    profile: ProfileArg,
    paging: PagingArg,
    period: PeriodArg,
    kind: Annotated[
        Literal["memory", "skill"] | None, Query(description="Only changes to this.")
    ] = None,
    skill: Annotated[str, Query(description="A skill's id, or its folder's name.")] = "",
) -> ChangePage:
    """What was added to, changed in and removed from memory and skills, newest first."""
    before = paging.cursor_as(_CURSOR)
    found, limit = hub.gather(HISTORY, profile), paging.limit or DEFAULT_LIMIT
    bounds, total, newest = period.bounds(hub.zone(profile)), 0, []
    for history in found.values:
        skills = hub.cache.get(SKILLS, history.profile)
        history.take_snapshots(skills)
        history.scan()
        ids = {s.id.rpartition("/")[2]: s.id for s in skills.value if s.status == "archived"}
        ids |= {name: each.id for name, each in skill_names(skills.value).items()}
        name = next((n for n, skill_id in ids.items() if skill_id == skill), skill) or None
        stored, count = history.changes(ChangeFilter(kind, name, *bounds), before, limit + 1)
        table = hub.cache.get(SESSIONS, history.profile).value if stored else None
        context = history.profile.name, table.rows if table else {}, ids
        newest += [(change, context) for change in stored]
        total += count
    newest.sort(key=lambda pair: pair[0][:3], reverse=True)
    progress = min((history.progress for history in found.values), default=1)
    began = filter(None, (history.since() for history in found.values))
    return ChangePage(
        items=[present(change, *context) for change, context in newest[:limit]],
        total=total,
        next=encode_cursor(newest[limit - 1][0][:3]) if len(newest) > limit else None,
        snapshots_since=time_of(min(began, default=None)),
        problems=found.problems + [p for history in found.values for p in history.problems],
        partial=progress < 1,
        progress=progress,
    )
