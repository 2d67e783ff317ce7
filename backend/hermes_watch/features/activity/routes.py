"""The list of what the agent did, one item's details, and the list as a spreadsheet."""

import csv
import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

from fastapi import Depends, HTTPException, Path, Query, Response
from pydantic import Field

from hermes_watch.core.core import Core
from hermes_watch.core.model import Problem
from hermes_watch.core.paging import MAX_LIMIT, Page, Paging, PagingArg
from hermes_watch.core.periods import PeriodArg
from hermes_watch.core.routing import CoreArg, ProfileArg, new_router
from hermes_watch.core.wording import spreadsheet_text
from hermes_watch.features.activity.collector import ACTIVITY
from hermes_watch.features.activity.diffs import diff_of
from hermes_watch.features.activity.listing import Activity, ActivityFilter, presented
from hermes_watch.features.activity.tables import ActivityIndex, ActivityStatus
from hermes_watch.features.conversations import (
    ConversationQuery,
    places_of,
    querying_conversations,
)
from hermes_watch.features.history import DiffLine
from hermes_watch.hermes.messages.tool_targets import ActivityKind

router = new_router("/api/activity")

MOST_EXPORTED = 50_000
_CSV_COLUMNS = (
    "at", "kind", "tool", "target", "status", "error", "approval", "source", "asked_by", "profile",
    "title", "conversation_id", "message_id",
)  # fmt: skip


class ActivityDetail(Activity):
    diff: list[DiffLine] | None = Field(
        description="For a file that was written. One that was written whole shows as added."
    )
    diff_is_cut: bool
    problems: list[Problem]


def _filter(
    core: CoreArg,
    profile: ProfileArg,
    period: PeriodArg,
    kind: Annotated[ActivityKind | None, Query(description="Only this kind.")] = None,
    status: Annotated[ActivityStatus | None, Query(description="Only this outcome.")] = None,
    q: Annotated[
        str | None, Query(max_length=500, description="Words in the target, tool or error.")
    ] = None,
    project: Annotated[str | None, Query(description="A project's `id`.")] = None,
    conversation: Annotated[
        str | None, Query(description="One conversation, with its subagents.")
    ] = None,
) -> ActivityFilter:
    places = places_of(project, core, profile)
    return ActivityFilter(kind, status, q, conversation, places, *period.bounds(core, profile))


_FilterArg = Annotated[ActivityFilter, Depends(_filter)]


@contextmanager
def _querying(core: Core, profile: str | None, whole: bool = False) -> Iterator[ConversationQuery]:
    problems = core.gather(ACTIVITY, profile, whole).problems
    with querying_conversations(core, profile, waits_for=None) as query:
        query.problems = problems
        yield query


@router.get("")
def list_activity(
    core: CoreArg, profile: ProfileArg, paging: PagingArg, wanted: _FilterArg
) -> Page[Activity]:
    """Each tool call and each delivered reply, the newest first."""
    with _querying(core, profile) as query:
        return Page(**vars(wanted.page(query, paging)), problems=query.problems)


@router.get("/export", response_class=Response, responses={200: {"content": {"text/csv": {}}}})
def export_activity(core: CoreArg, profile: ProfileArg, wanted: _FilterArg) -> Response:
    """The same list as CSV, with times in UTC. More than 50,000 rows are refused."""
    text, cursor = io.StringIO(), None
    writer = csv.writer(text)
    writer.writerow(_CSV_COLUMNS)
    with _querying(core, profile, whole=True) as query:
        if (total := wanted.page(query, Paging(1, None)).total) > MOST_EXPORTED:
            message = f"{total:,} rows are more than {MOST_EXPORTED:,}. Choose a shorter period."
            raise HTTPException(422, message)
        for _ in range(0, total, MAX_LIMIT):
            page = wanted.page(query, Paging(MAX_LIMIT, cursor))
            for item in (each.model_dump(mode="json") for each in page.items):
                writer.writerow(spreadsheet_text(str(item[name] or "")) for name in _CSV_COLUMNS)
            cursor = page.next
    # With a byte order mark, Excel reads the file as UTF-8.
    headers = {"Content-Disposition": 'attachment; filename="activity.csv"'}
    return Response(text.getvalue().encode("utf-8-sig"), media_type="text/csv", headers=headers)


@router.get("/{activity_id}")
def get_activity(
    core: CoreArg, profile: ProfileArg, activity_id: Annotated[str, Path(description="Its `id`.")]
) -> ActivityDetail:
    """One item, with the diff of a file that it wrote."""
    with _querying(core, profile) as query:
        for own in query.profiles:
            for row in ActivityIndex(own.index.tables, own.profile.name).rows([activity_id]):
                [item], diff, is_cut = presented(own, [row.id]), None, False
                if row.kind == "file_write" and row.message_id:
                    with query.reading(own.profile.name):
                        for body in own.transcripts().bodies([row.message_id]).values():
                            for call in body.calls[row.number :][:1]:
                                diff, is_cut = diff_of(call, row.target or "")
                return ActivityDetail(
                    **dict(item), diff=diff, diff_is_cut=is_cut, problems=query.problems
                )
    raise HTTPException(404, "There is no such activity.")
