from dataclasses import replace
from typing import Annotated, Literal

from fastapi import Depends, HTTPException, Query
from pydantic import TypeAdapter

from hermes_watch.api.dependencies import HubArg, ProfileArg
from hermes_watch.api.log_views import log_views
from hermes_watch.api.paging import Page, PagingArg, encode_cursor
from hermes_watch.api.periods import PeriodArg
from hermes_watch.api.routing import new_router
from hermes_watch.collectors.conversations.index import CONVERSATIONS
from hermes_watch.collectors.logs.query import (
    LogGroup,
    LogRecord,
    as_groups,
    as_records,
    newest,
    repeats,
)
from hermes_watch.hermes.logs.index import LogFilter
from hermes_watch.hermes.logs.records import LEVELS
from hermes_watch.live.hub import Hub

router = new_router("/api/logs")

DEFAULT_LIMIT = 200
MOST_QUERY_CHARS = 500
_CURSOR = TypeAdapter(tuple[dict[str, tuple[str, int]]])


class LogPage(Page[LogRecord]):
    pass


class LogGroupPage(Page[LogGroup]):
    pass


def _filter(
    hub: HubArg,
    profile: ProfileArg,
    level: Annotated[
        str, Query(description="The least: debug, info, warning, error or critical.")
    ] = "",
    q: Annotated[
        str, Query(max_length=MOST_QUERY_CHARS, description="Words that must all occur.")
    ] = "",
    conversation: Annotated[str, Query(description="The id of any of its sessions.")] = "",
    group: Annotated[str, Query(description="Only the repeats with this `group`.")] = "",
) -> LogFilter:
    least = (LEVELS | {"": 0, "WARN": LEVELS["WARNING"]}).get(level.strip().upper())
    if least is None:
        raise HTTPException(422, "level: use debug, info, warning, error or critical.")
    sessions = _sessions(hub, profile, conversation.strip()) if conversation.strip() else None
    return LogFilter(least, tuple(q.casefold().split()), sessions, group or None)


def _sessions(hub: Hub, profile: str | None, member_id: str) -> frozenset[str]:
    """With its subagents'. The log can outlive the session, so an unknown id stands for itself."""
    threads = (
        i.lineage.thread_of.get(member_id) for i in hub.gather(CONVERSATIONS, profile).values
    )
    parts = (part for thread in threads if thread for part in thread.with_subagents())
    return frozenset({member_id, *(each for part in parts for each in part.session_ids)})


_FilterArg = Annotated[LogFilter, Depends(_filter)]


@router.get("")
def list_log_records(
    hub: HubArg, profile: ProfileArg, paging: PagingArg, period: PeriodArg, wanted: _FilterArg
) -> LogPage:
    """Records, newest first, across the rotated files."""
    [places] = paging.cursor_as(_CURSOR) or [None]
    with log_views(hub, profile, wanted, *period.bounds(hub.zone(profile))) as (views, problems):
        page, following = newest(views, places, paging.limit or DEFAULT_LIMIT)
        return LogPage(
            items=as_records(page),
            total=sum(len(numbers) for view in views for _, numbers in view.matches),
            next=encode_cursor((following,)) if following else None,
            problems=problems,
        )


@router.get("/groups")
def list_log_groups(
    hub: HubArg,
    profile: ProfileArg,
    paging: PagingArg,
    period: PeriodArg,
    wanted: _FilterArg,
    sort: Annotated[
        Literal["level", "count", "last_at"], Query(description="The highest comes first.")
    ] = "level",
) -> LogGroupPage:
    """Warnings and errors with their repeats as one, by default the gravest and latest first."""
    wanted = replace(wanted, level=max(wanted.level, LEVELS["WARNING"]))
    with log_views(hub, profile, wanted, *period.bounds(hub.zone(profile))) as (views, problems):
        page = paging.cut(
            (group for view in views for group in repeats(view)),
            lambda group: (
                {"level": group.last.level, "count": group.count, "last_at": 0}[sort],
                group.last.seconds,
                group.last.view.profile,
                group.id,
            ),
            descending=True,
            default_limit=DEFAULT_LIMIT,
        )
        return LogGroupPage(
            items=as_groups(page.items), total=page.total, next=page.next, problems=problems
        )
