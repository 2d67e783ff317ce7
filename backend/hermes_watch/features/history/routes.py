from functools import partial
from typing import Annotated, Literal

from fastapi import Query
from pydantic import Field, TypeAdapter

from hermes_watch.core.model import Time, time_of
from hermes_watch.core.paging import Page, PagingArg, encode_cursor
from hermes_watch.core.periods import PeriodArg
from hermes_watch.core.routing import CoreArg, ProfileArg, new_router
from hermes_watch.features.history.changes import Change, present, work_out_changes
from hermes_watch.features.history.snapshots import SNAPSHOTS, skill_names
from hermes_watch.features.history.store import (
    ChangeFilter,
    HistoryStore,
    StoredChange,
    ask_history,
)
from hermes_watch.features.history.tool_calls import TOOL_CALLS
from hermes_watch.features.sessions import surviving_sessions
from hermes_watch.features.skills import SKILLS

DEFAULT_LIMIT = 50
_Id = Annotated[int, Field(ge=0, lt=2**63)]
_CURSOR = TypeAdapter(tuple[float, _Id, _Id])

router = new_router("/api/changes")


class ChangePage(Page[Change]):
    partial: bool = Field(description="True until every message has been read.")
    progress: float = Field(
        description="The share of the messages that has been read, oldest first."
    )
    snapshots_since: Time | None = Field(
        description="Before this, only the changes that stored calls made are known."
    )


@router.get("")
def list_changes(
    core: CoreArg,
    profile: ProfileArg,
    paging: PagingArg,
    period: PeriodArg,
    kind: Annotated[
        Literal["memory", "skill"] | None, Query(description="Only changes to this.")
    ] = None,
    skill: Annotated[str, Query(description="A skill's id, or its folder's name.")] = "",
) -> ChangePage:
    """What was added to, changed in and removed from memory and skills, newest first."""
    before, limit = paging.cursor_as(_CURSOR), paging.limit or DEFAULT_LIMIT
    snapshots, calls = core.gather(SNAPSHOTS, profile), core.gather(TOOL_CALLS, profile)
    problems = list(
        {(p.source, p.profile): p for p in calls.problems + snapshots.problems}.values()
    )
    bounds, total, newest = period.bounds(core, profile), 0, []
    began: list[float | None] = []
    for own in (each.profile for each in calls.profiles):
        skills = core.get(SKILLS, own).value
        ids = {s.id.rpartition("/")[2]: s.id for s in skills if s.status == "archived"}
        ids |= {name: each.id for name, each in skill_names(skills).items()}
        name = next((n for n, skill_id in ids.items() if skill_id == skill), skill) or None
        ask = partial(_changes, ChangeFilter(kind, name, *bounds), before, limit + 1)
        stored, count, since = ask_history(core, own, problems, ask) or ([], 0, None)
        sessions = surviving_sessions(core, own, (change.session_id for change in stored))
        newest += [(change, (own.name, sessions, ids)) for change in stored]
        total, began = total + count, [*began, since]
    newest.sort(key=lambda pair: pair[0][:3], reverse=True)
    return ChangePage(
        items=[present(change, *context) for change, context in newest[:limit]],
        total=total,
        next=encode_cursor(newest[limit - 1][0][:3]) if len(newest) > limit else None,
        snapshots_since=time_of(min(filter(None, began), default=None)),
        problems=problems,
        partial=calls.progress < 1,
        progress=calls.progress,
    )


def _changes(
    wanted: ChangeFilter, before: tuple[float, int, int] | None, most: int, store: HistoryStore
) -> tuple[list[StoredChange], int, float | None]:
    work_out_changes(store)
    return *store.changes(wanted, before, most), store.since()
