"""What is inside one conversation: its messages, its context, and its export."""

import re
from typing import Annotated, Literal

from fastapi import HTTPException, Path, Query, Response
from pydantic import Field

from hermes_watch.core.model import Model, Problem
from hermes_watch.core.paging import Page, Paging, PagingArg, bad_cursor
from hermes_watch.core.routing import CoreArg, ProfileArg, new_router
from hermes_watch.features.conversations.collector import CONVERSATIONS
from hermes_watch.features.conversations.context import UNREAD, ContextReport, context_report
from hermes_watch.features.conversations.fixed_prompt import FixedPrompt, SchemaSource
from hermes_watch.features.conversations.markdown import GAPS, as_markdown
from hermes_watch.features.conversations.messages import (
    Compaction,
    Message,
    MessageReader,
    compactions_between,
)
from hermes_watch.features.conversations.preview import FixedPolicy, PolicyName, Preview, preview
from hermes_watch.features.conversations.prompt_costs import (
    CarriedResult,
    FixedPromptCosts,
    PromptPart,
)
from hermes_watch.features.conversations.query import ConversationId, querying_conversations
from hermes_watch.features.conversations.summary import ConversationSummary, summarise
from hermes_watch.hermes.transcript import Outline, View

router = new_router("/api/conversations/{conversation_id:path}")


_MessageId = Annotated[int, Path(description="A message's `id`.")]

DEFAULT_LIMIT = 200

_ViewArg = Annotated[
    View, Query(description="Each message once, or only what the model still sees.")
]
Order = Literal["asc", "desc"]


class MessagePage(Page[Message]):
    compactions: list[Compaction] = Field(
        description="In the history view, those among these messages."
    )


class ContextPage(ContextReport):
    problems: list[Problem]


class PromptPage(Page[PromptPart]):
    schema_source: SchemaSource | None = Field(
        description="Where the sizes of the tool schemas come from. Null if they are unknown."
    )
    is_calibrated: bool = Field(
        description="Whether the tokens are scaled to the measured size of the first call. If not, "
        "a token is four characters."
    )
    tool_results: list[CarriedResult] = Field(description="The eight that cost most to carry.")
    tool_results_usd: float | None = Field(description="What it cost to carry them all.")


class Export(Model):
    conversation: ConversationSummary
    view: View
    note: str | None = Field(description="Says what this view leaves out.")
    messages: list[Message]
    compactions: list[Compaction]


@router.get("/messages")
def list_messages(
    core: CoreArg,
    profile: ProfileArg,
    paging: PagingArg,
    conversation_id: ConversationId,
    view: _ViewArg = "history",
    order: Annotated[Order, Query(description="`asc` is oldest first.")] = "asc",
    offset: Annotated[int, Query(ge=0, description="Messages to pass over, in that order.")] = 0,
    around: Annotated[int | None, Query(description="A message id to centre the page on.")] = None,
) -> MessagePage:
    """`history` has each message once, and `context` what the model sees. Long texts are cut."""
    with querying_conversations(core, profile) as query:
        conversation = query.find(conversation_id)
        items, compactions, total, following = [], [], 0, None
        with query.reading(conversation.profile):
            reader = MessageReader(conversation, view)
            start, stop = _span(reader.outline, view, paging, order, offset, around)
            items, total = reader.messages(start, stop), len(reader.entries)
            compactions = (
                compactions_between(conversation, start, stop) if view == "history" else []
            )
            if items and (stop < total if order == "asc" else start > 0):
                following = str(items[-1 if order == "asc" else 0].id)
        if gap := GAPS.get(conversation.kept):
            source, name = conversation.id, conversation.profile
            query.problems.append(Problem(source=source, message=gap, kind="missing", profile=name))
        return MessagePage(
            items=items if order == "asc" else items[::-1],
            total=total,
            next=following,
            problems=query.problems_of(conversation),
            compactions=compactions,
        )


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
        # A summary that was merged into a kept message is shown at its compaction.
        at_cut = (cut.position for cut in outline.cuts if cut.summary_id == around)
        is_copy = view == "history" and around in outline.originals
        position = _position(outline, around, view)
        centre = min(next(at_cut, position) if is_copy else position, total - 1)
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
    core: CoreArg,
    profile: ProfileArg,
    conversation_id: ConversationId,
    message_id: _MessageId,
    view: _ViewArg = "history",
) -> Message:
    """One message, with nothing cut."""
    with querying_conversations(core, profile) as query:
        reader = MessageReader(query.find(conversation_id), view, whole=True)
        position = _position(reader.outline, message_id, view)
        wanted = message_id, reader.outline.originals.get(message_id)
        for message in reader.messages(position, position + 1):
            if view == "context" or message.id in wanted:
                return message
    raise HTTPException(404, "There is no such message in this view.")


@router.get("/context")
def get_context(core: CoreArg, profile: ProfileArg, conversation_id: ConversationId) -> ContextPage:
    """The prompt's size at each call, and what fills it now."""
    with querying_conversations(core, profile, with_costs=True) as query:
        conversation, report = query.find(conversation_id), UNREAD
        with query.reading(conversation.profile):
            report = context_report(conversation)
        return ContextPage(**dict(report), problems=query.problems_of(conversation))


@router.get("/prompt")
def list_prompt_parts(
    core: CoreArg, profile: ProfileArg, paging: PagingArg, conversation_id: ConversationId
) -> PromptPage:
    """What every call carries, the largest part first, and what it costs."""
    with querying_conversations(core, profile, with_costs=True) as query:
        conversation, fixed = query.find(conversation_id), FixedPrompt()
        totals = (own.totals for own in query.profiles if own.profile.name == conversation.profile)
        costs = FixedPromptCosts(conversation, next(totals, None))
        results: list[CarriedResult] = []
        results_usd = None
        with query.reading(conversation.profile):
            fixed = conversation.fixed_prompt()
            results, results_usd = costs.tool_results(conversation)
        page = paging.cut(fixed.parts, lambda part: (-part.tokens, part.kind, part.name))
        return PromptPage(
            **vars(page.map(costs.priced)),
            problems=query.problems_of(conversation),
            schema_source=fixed.schema_source,
            is_calibrated=fixed.is_calibrated,
            tool_results=results,
            tool_results_usd=results_usd,
        )


@router.get("/preview")
def get_compaction_preview(
    core: CoreArg,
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
    with querying_conversations(core, profile, waits_for=CONVERSATIONS) as query:
        return preview(query.find(conversation_id), budget_tokens, fixed)


@router.get("/export", response_model=Export, responses={200: {"content": {"text/markdown": {}}}})
def export_conversation(
    core: CoreArg,
    profile: ProfileArg,
    conversation_id: ConversationId,
    kind: Annotated[
        Literal["markdown", "json"],
        Query(alias="format", description="The fields below are those of `json`."),
    ] = "markdown",
    view: _ViewArg = "history",
) -> Response:
    """The whole conversation, or what the model sees of it, as a file with no text cut."""
    with querying_conversations(core, profile, waits_for=CONVERSATIONS, with_costs=True) as query:
        conversation = query.find(conversation_id)
        reader = MessageReader(conversation, view, whole=True)
        total = len(reader.entries)
        export = Export(
            conversation=summarise(conversation, query),
            view=view,
            note=_what_is_left_out(reader.outline) if view == "context" else None,
            messages=reader.messages(0, total),
            compactions=compactions_between(conversation, 0, total) if view == "history" else [],
        )
    if kind == "json":
        text, media_type, ending = export.model_dump_json(indent=1), "application/json", "json"
    else:
        text = as_markdown(export.conversation, export.messages, export.compactions, export.note)
        media_type, ending = "text/markdown", "md"
    name = re.sub(r"[^A-Za-z0-9_-]+", "_", conversation.id)[:100]
    name += "-context" if view == "context" else ""
    headers = {"Content-Disposition": f'attachment; filename="{name}.{ending}"'}
    return Response(text, media_type=media_type, headers=headers)


def _what_is_left_out(outline: Outline) -> str:
    return (
        f"This is only what the model sees now: {len(outline.context):,} messages, with any "
        f"summaries. The whole conversation has {len(outline.history):,}."
    )
