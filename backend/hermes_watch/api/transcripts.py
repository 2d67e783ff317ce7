"""What is inside one conversation: its messages, its context, and its export."""

import re
from typing import Annotated, Literal

from fastapi import HTTPException, Path, Query, Response

from hermes_watch.api.conversation_ids import ConversationId, find
from hermes_watch.api.dependencies import HubArg, ProfileArg
from hermes_watch.api.paging import Page, Paging, PagingArg, bad_cursor
from hermes_watch.api.routing import new_router
from hermes_watch.collectors.conversations.compactions import Compaction, compactions_between
from hermes_watch.collectors.conversations.context import UNREAD, ContextReport, context_report
from hermes_watch.collectors.conversations.markdown import as_markdown
from hermes_watch.collectors.conversations.messages import Message, Reader
from hermes_watch.collectors.conversations.preview import (
    FixedPolicy,
    NoPreviewError,
    PolicyName,
    Preview,
    preview,
)
from hermes_watch.collectors.conversations.summary import ConversationSummary, summarise
from hermes_watch.model import Model
from hermes_watch.problems import Problem
from hermes_watch.transcript import Outline, View

router = new_router("/api/conversations/{conversation_id:path}")


_MessageId = Annotated[int, Path(description="A message's `id`.")]

DEFAULT_LIMIT = 200

_ViewArg = Annotated[
    View, Query(description="Each message once, or only what the model still sees.")
]
Order = Literal["asc", "desc"]


class MessagePage(Page[Message]):
    compactions: list[Compaction]
    """In the history view, those among these messages."""


class ContextPage(ContextReport):
    problems: list[Problem]


class Export(Model):
    conversation: ConversationSummary
    view: View
    messages: list[Message]
    compactions: list[Compaction]


@router.get("/messages", response_model=MessagePage)
def list_messages(
    hub: HubArg,
    profile: ProfileArg,
    paging: PagingArg,
    conversation_id: ConversationId,
    view: _ViewArg = "history",
    order: Annotated[Order, Query(description="`asc` is oldest first.")] = "asc",
    offset: Annotated[int, Query(ge=0, description="Messages to pass over, in that order.")] = 0,
    around: Annotated[int | None, Query(description="A message id to centre the page on.")] = None,
) -> Response:
    """`history` has each message once, and `context` what the model sees. Long texts are cut."""
    with hub.library(profile) as library:
        conversation = find(library, conversation_id)
        items, compactions, total, following = [], [], 0, None
        with library.reading(conversation.profile):
            reader = Reader(conversation, view)
            start, stop = _span(reader.outline, view, paging, order, offset, around)
            items, total = reader.messages(start, stop), len(reader.entries)
            compactions = (
                compactions_between(conversation, start, stop) if view == "history" else []
            )
            if items and (stop < total if order == "asc" else start > 0):
                following = str(items[-1 if order == "asc" else 0].id)
        rest = MessagePage(
            items=[],
            total=total,
            next=following,
            problems=library.problems_of(conversation),
            compactions=compactions,
        )
    return _page_of(items if order == "asc" else items[::-1], rest)


def _page_of(messages: list[Message], rest: MessagePage) -> Response:
    """Most of them were on the page before, and have their JSON already."""
    items = b",".join(message.as_json for message in messages)
    others = rest.model_dump_json(exclude={"items"}).encode().removeprefix(b"{")
    return Response(b'{"items":[%b],%b' % (items, others), media_type="application/json")


def _span(
    outline: Outline, view: View, paging: Paging, order: Order, offset: int, around: int | None
) -> tuple[int, int]:
    total, limit = len(outline.entries(view)), paging.limit or DEFAULT_LIMIT
    if paging.cursor:
        is_id = re.fullmatch(r"[0-9]{1,18}", paging.cursor)
        last = outline.position_of(int(paging.cursor), view) if is_id else None
        if last is None:
            raise bad_cursor()
        offset = last + 1 if order == "asc" else total - last
    elif around is not None:
        centre = min(_position(outline, around, view), total - 1)
        offset = max((centre if order == "asc" else total - 1 - centre) - limit // 2, 0)
    if order == "asc":
        return offset, offset + limit
    return max(total - offset - limit, 0), max(total - offset, 0)


def _position(outline: Outline, message_id: int, view: View) -> int:
    if (position := outline.position_of(message_id, view)) is None:
        raise HTTPException(404, "There is no such message in this view.")
    return position


@router.get("/messages/{message_id}")
def get_message(
    hub: HubArg,
    profile: ProfileArg,
    conversation_id: ConversationId,
    message_id: _MessageId,
    view: _ViewArg = "history",
) -> Message:
    """One message, with nothing cut."""
    with hub.library(profile) as library:
        reader = Reader(find(library, conversation_id), view, whole=True)
        position = _position(reader.outline, message_id, view)
        wanted = message_id, reader.outline.originals.get(message_id)
        for message in reader.messages(position, position + 1):
            if view == "context" or message.id in wanted:
                return message
    raise HTTPException(404, "There is no such message in this view.")


@router.get("/context")
def get_context(hub: HubArg, profile: ProfileArg, conversation_id: ConversationId) -> ContextPage:
    """The prompt's size at each call, and what fills it now."""
    with hub.library(profile) as library:
        conversation, report = find(library, conversation_id), UNREAD
        with library.reading(conversation.profile):
            report = context_report(conversation)
        return ContextPage(**dict(report), problems=library.problems_of(conversation))


@router.get("/preview")
def get_compaction_preview(
    hub: HubArg,
    profile: ProfileArg,
    conversation_id: ConversationId,
    policy: Annotated[
        PolicyName, Query(description="Hermes's own rule, or a fixed one.")
    ] = "hermes",
    budget_tokens: Annotated[
        int | None, Query(gt=0, le=10**9, description="In place of the window.")
    ] = None,
    compact_above: Annotated[
        float, Query(gt=0, le=1, description="The share of the budget that starts a compaction.")
    ] = 0.8,
    keep_last: Annotated[
        int, Query(ge=0, le=10**6, description="The newest messages that stay.")
    ] = 12,
    trim_to: Annotated[
        float, Query(gt=0, le=1, description="The share of the budget to trim down to.")
    ] = 0.7,
) -> Preview:
    """What a compaction would keep and free. The last three values are the fixed policy's."""
    fixed = FixedPolicy(compact_above, keep_last, trim_to) if policy == "fixed" else None
    with hub.library(profile) as library:
        try:
            return preview(find(library, conversation_id), budget_tokens, fixed)
        except NoPreviewError as error:
            raise HTTPException(422, str(error)) from None


@router.get("/export", response_model=Export, responses={200: {"content": {"text/markdown": {}}}})
def export_conversation(
    hub: HubArg,
    profile: ProfileArg,
    conversation_id: ConversationId,
    kind: Annotated[
        Literal["markdown", "json"],
        Query(alias="format", description="The fields below are those of `json`."),
    ] = "markdown",
    view: _ViewArg = "history",
) -> Response:
    """The whole conversation as a file, with nothing cut."""
    with hub.library(profile) as library:
        conversation = find(library, conversation_id)
        reader = Reader(conversation, view, whole=True)
        total = len(reader.entries)
        export = Export(
            conversation=summarise(conversation, library),
            view=view,
            messages=reader.messages(0, total),
            compactions=compactions_between(conversation, 0, total) if view == "history" else [],
        )
    if kind == "json":
        text, media_type, ending = export.model_dump_json(indent=1), "application/json", "json"
    else:
        text = as_markdown(export.conversation, export.messages, export.compactions)
        media_type, ending = "text/markdown", "md"
    name = re.sub(r"[^A-Za-z0-9_-]+", "_", conversation.id)[:100]
    headers = {"Content-Disposition": f'attachment; filename="{name}.{ending}"'}
    return Response(text, media_type=media_type, headers=headers)
