from dataclasses import replace
from operator import attrgetter
from typing import Annotated

from fastapi import Depends, HTTPException, Query
from pydantic import Field, TypeAdapter

from hermes_watch.core.core import Core
from hermes_watch.core.paging import Page, PagingArg, encode_cursor
from hermes_watch.core.periods import PeriodArg
from hermes_watch.core.routing import CoreArg, ProfileArg, new_router
from hermes_watch.features.logs.collector import LOGS
from hermes_watch.features.logs.query import (
    DEFAULT_LIMIT,
    GroupSort,
    LogFilter,
    LogGroup,
    LogRecord,
    as_groups,
    as_records,
    newest_records,
    querying_logs,
)
from hermes_watch.features.sessions import SESSIONS, SessionIndex
from hermes_watch.hermes.logs.records import LEVELS

router = new_router("/api/logs")

MOST_QUERY_CHARS = 500
_CURSOR = TypeAdapter(tuple[dict[str, tuple[str, Annotated[int, Field(ge=0, lt=2**63)]]]])


class LogPage(Page[LogRecord]):
    pass


class LogGroupPage(Page[LogGroup]):
    pass


def _filter(
    core: CoreArg,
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
    sessions = _sessions(core, profile, conversation.strip()) if conversation.strip() else None
    return LogFilter(least, tuple(q.casefold().split()), sessions, group or None)


def _sessions(core: Core, profile: str | None, member_id: str) -> frozenset[str]:
    """Returns its sessions and its subagents'. An unknown id counts, as logs outlive sessions."""
    ids, results = {member_id}, core.gather(SESSIONS, profile, whole=True).profiles
    with core.index.reading() as tables:
        for index in (SessionIndex(tables, each.profile.name) for each in results):
            if conversation := index.conversation_of(member_id):
                ids.update(*(each.session_ids for each in index.with_subagents(conversation)))
    return frozenset(ids)


_FilterArg = Annotated[LogFilter, Depends(_filter)]


@router.get("")
def list_log_records(
    core: CoreArg, profile: ProfileArg, paging: PagingArg, period: PeriodArg, wanted: _FilterArg
) -> LogPage:
    """Records, newest first, across the rotated files."""
    [places] = paging.cursor_as(_CURSOR) or [None]
    found, (since, until) = core.gather(LOGS, profile), period.bounds(core, profile)
    with querying_logs(core, found.profiles, replace(wanted, since=since, until=until)) as queries:
        page, following = newest_records(queries, places, paging.limit or DEFAULT_LIMIT)
        return LogPage(
            items=as_records(page),
            total=sum(query.count() for query in queries),
            next=encode_cursor((following,)) if following else None,
            problems=found.problems,
        )


@router.get("/groups")
def list_log_groups(
    core: CoreArg,
    profile: ProfileArg,
    paging: PagingArg,
    period: PeriodArg,
    wanted: _FilterArg,
    sort: Annotated[GroupSort, Query(description="The highest comes first.")] = "level",
) -> LogGroupPage:
    """Warnings and errors with their repeats as one, by default the gravest and latest first."""
    wanted = replace(wanted, level=max(wanted.level, LEVELS["WARNING"]))
    found, (since, until) = core.gather(LOGS, profile), period.bounds(core, profile)
    with querying_logs(core, found.profiles, replace(wanted, since=since, until=until)) as queries:
        repeats = [query.repeats(paging, sort) for query in queries]
        groups = (group for own in repeats for group in own.items)
        page = paging.cut(groups, attrgetter("key"), descending=True, default_limit=DEFAULT_LIMIT)
        return LogGroupPage(
            items=as_groups(page.items),
            total=sum(own.total for own in repeats),
            next=page.next,
            problems=found.problems,
        )
