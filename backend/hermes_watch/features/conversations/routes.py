"""The lists of conversations and of sessions, which take the same filters, and their details."""

from typing import Annotated, Literal

from fastapi import HTTPException, Path, Query
from pydantic import Field

from hermes_watch.core.model import Problem
from hermes_watch.core.paging import Page, PagingArg
from hermes_watch.core.periods import PeriodArg
from hermes_watch.core.routing import CoreArg, ProfileArg, new_router
from hermes_watch.features.conversations.context_sizes import CONTEXT_SIZES
from hermes_watch.features.conversations.listing import (
    ConversationSort,
    ListQuery,
    SessionFilter,
    SessionSort,
    places_of,
)
from hermes_watch.features.conversations.messages import MessageReader, ToolCall
from hermes_watch.features.conversations.query import ConversationId, querying_conversations
from hermes_watch.features.conversations.sessions import (
    Session,
    SessionDetail,
    session_detail,
    session_summary,
)
from hermes_watch.features.conversations.summary import ConversationSummary, listed, summarise
from hermes_watch.features.sessions import SESSIONS

router = new_router("/api/conversations")


RECENT_TOOL_CALLS = 25
session_router = new_router("/api/sessions")

_SessionId = Annotated[str, Path(description="A session's `id`.")]
_SourceArg = Annotated[str | None, Query(description="Where it began, such as `cli` or `cron`.")]
_ModelArg = Annotated[str | None, Query(description="Only those that used this model.")]
_ProjectArg = Annotated[str | None, Query(description="An id from /api/projects.")]
_RunningArg = Annotated[bool | None, Query(description="Only the running, or only the others.")]
_ArchivedArg = Annotated[bool | None, Query(description="Only the archived, or only the others.")]
_OrderArg = Annotated[Literal["asc", "desc"], Query(description="The direction of `sort`.")]


class ConversationPage(Page[ConversationSummary]):
    sources: list[str] = Field(description="Every source in these profiles, whatever the filters.")
    models: list[str] = Field(description="Likewise every model.")


class ConversationDetail(ConversationSummary):
    parent_title: str | None
    children: list[ConversationSummary] = Field(description="Its subagents, branches and resets.")
    recent_tool_calls: list[ToolCall] = Field(description="The last 25, newest first.")
    problems: list[Problem]


@router.get("")
def list_conversations(
    core: CoreArg,
    profile: ProfileArg,
    paging: PagingArg,
    period: PeriodArg,
    q: Annotated[str | None, Query(description="Words in an id, title or folder.")] = None,
    source: _SourceArg = None,
    model: _ModelArg = None,
    project: _ProjectArg = None,
    running: _RunningArg = None,
    archived: _ArchivedArg = None,
    removed: Annotated[
        bool, Query(description="True lists those that Hermes has removed, in place of the others.")
    ] = False,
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
    order: _OrderArg = "desc",
) -> ConversationPage:
    """Sessions, with each compaction chain as one. Unknown values sort last."""
    bounds, places = period.bounds(core, profile), places_of(project, core, profile)
    listing = ListQuery(
        SessionFilter(q, source, model, None, *bounds, places),
        *(running, archived, sort, order == "desc", subagents, min_cost_usd, min_context_tokens),
    )
    of_sizes = core.gather(CONTEXT_SIZES, profile).problems if listing.needs_context_sizes else []
    with querying_conversations(core, profile, waits_for=None, with_costs=True) as query:
        chosen = listing.of_removed if removed else listing.of_conversations
        page = chosen(query, paging).map(lambda each: listed(each, query))
        sources, models = query.sources_and_models()
        ink_models = (model for each in query.ink for model in each.facts().models)
        return ConversationPage(
            **vars(page),
            problems=list(dict.fromkeys(query.problems + of_sizes)),
            sources=sorted({*sources, *("ink" for _ in query.ink)}),
            models=sorted({*models, *ink_models}),
        )


@router.get("/{conversation_id:path}")
def get_conversation(
    core: CoreArg, profile: ProfileArg, conversation_id: ConversationId
) -> ConversationDetail:
    """One conversation, found by the id of any of its sessions."""
    with querying_conversations(core, profile, with_costs=True) as query:
        conversation, calls = query.find(conversation_id), []
        summary, parent = summarise(conversation, query), conversation.parent()
        with query.reading(conversation.profile):
            calls = MessageReader(conversation, "history").recent_tool_calls(RECENT_TOOL_CALLS)
        children = sorted(conversation.children(), key=lambda c: c.facts().started_at or 0)
        return ConversationDetail(
            **dict(summary),
            parent_title=parent and (parent.facts().title or parent.facts().preview),
            children=[listed(child, query) for child in children],
            recent_tool_calls=calls,
            problems=query.problems_of(conversation),
        )


class SessionPage(Page[Session]):
    sources: list[str] = Field(description="Every source in these profiles, whatever the filters.")
    models: list[str] = Field(description="Likewise every model.")


@session_router.get("")
def list_sessions(
    core: CoreArg,
    profile: ProfileArg,
    paging: PagingArg,
    period: PeriodArg,
    q: Annotated[
        str | None, Query(description="Words in the id, title, preview or folder.")
    ] = None,
    source: _SourceArg = None,
    model: _ModelArg = None,
    project: _ProjectArg = None,
    parent_id: Annotated[str | None, Query(description="Only this session's children.")] = None,
    running: _RunningArg = None,
    archived: _ArchivedArg = None,
    sort: Annotated[SessionSort, Query(description="The field to sort by.")] = "last_active_at",
    order: _OrderArg = "desc",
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


@session_router.get("/{session_id:path}")
def get_session(core: CoreArg, profile: ProfileArg, session_id: _SessionId) -> SessionDetail:
    """One session, with its usage by model and task."""
    with querying_conversations(core, profile) as query:
        for each in query.profiles:
            if row := each.index.row(session_id):
                return session_detail(each, row)
    raise HTTPException(404, "There is no such session.")
