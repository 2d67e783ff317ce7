from typing import Annotated

from fastapi import Query

from hermes_watch.api.conversation_ids import ConversationId, find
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
from hermes_watch.collectors.conversations.listing import ConversationListing
from hermes_watch.collectors.conversations.messages import Reader, ToolCall
from hermes_watch.collectors.conversations.summary import (
    ConversationSort,
    ConversationSummary,
    listed,
    summarise,
)
from hermes_watch.collectors.sessions.query import SessionFilter
from hermes_watch.problems import Problem

router = new_router("/api/conversations")


RECENT_TOOL_CALLS = 25


class ConversationPage(Page[ConversationSummary]):
    sources: list[str]
    """Every source in these profiles, whatever the filters."""
    models: list[str]
    """Likewise every model."""


class ConversationDetail(ConversationSummary):
    parent_title: str | None
    children: list[ConversationSummary]
    """Its subagents, branches and resets."""
    recent_tool_calls: list[ToolCall]
    """The last 25, newest first."""
    problems: list[Problem]


@router.get("")
def list_conversations(
    hub: HubArg,
    profile: ProfileArg,
    paging: PagingArg,
    period: PeriodArg,
    q: Annotated[str | None, Query(description="Words in an id, title or folder.")] = None,
    source: SourceArg = None,
    model: ModelArg = None,
    project: ProjectArg = None,
    running: RunningArg = None,
    archived: ArchivedArg = None,
    subagents: Annotated[bool, Query(description="False leaves them to their parents.")] = True,
    min_cost_usd: Annotated[
        float | None, Query(allow_inf_nan=False, description="The least `cost_usd`.")
    ] = None,
    min_context_tokens: Annotated[
        int | None, Query(description="The least `context_tokens`.")
    ] = None,
    sort: Annotated[
        ConversationSort,
        Query(description="A field, or `risk`: how near the prompt is to its limit."),
    ] = "last_active_at",
    order: OrderArg = "desc",
) -> ConversationPage:
    """Sessions, with each compaction chain as one. Unknown values sort last."""
    since, until = period.bounds(hub.zone(profile))
    among = sessions_of(project, hub, profile) if project else None
    sessions = SessionFilter(q, source, model, None, running, archived, since, until, among)
    listing = ConversationListing(
        sessions, subagents, min_cost_usd, min_context_tokens, sort, order == "desc"
    )
    is_latest = listing == ConversationListing(SessionFilter(), subagents) or bool(running)
    with hub.library(profile, at_once=is_latest and paging.is_a_glance) as library:
        page = paging.cut_ranked(
            listing.ranked(library),
            lambda conversation: listing.key(conversation, library),
            listing.descending,
            default_limit=100,
        ).map(lambda conversation: listed(conversation, library))
        sources, models = library.sources_and_models()
        ink_models = (model for each in library.ink for model in each.facts().models)
        return ConversationPage(
            **vars(page),
            problems=library.problems,
            sources=sorted({*sources, *("ink" for _ in library.ink)}),
            models=sorted({*models, *ink_models}),
        )


@router.get("/{conversation_id:path}")
def get_conversation(
    hub: HubArg, profile: ProfileArg, conversation_id: ConversationId
) -> ConversationDetail:
    """One conversation, found by the id of any of its sessions."""
    with hub.library(profile) as library:
        conversation, calls = find(library, conversation_id), []
        summary, parent = summarise(conversation, library), conversation.parent()
        with library.reading(conversation.profile):
            calls = Reader(conversation, "history").recent_tool_calls(RECENT_TOOL_CALLS)
        children = sorted(conversation.children(), key=lambda c: c.facts().started_at or 0)
        return ConversationDetail(
            **dict(summary),
            parent_title=parent and (parent.facts().title or parent.facts().preview),
            children=[listed(child, library) for child in children],
            recent_tool_calls=calls,
            problems=library.problems_of(conversation),
        )
