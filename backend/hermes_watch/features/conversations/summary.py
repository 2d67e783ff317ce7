"""A conversation as a row of a list, with its context budget."""

from typing import Any

from pydantic import Field

from hermes_watch.core.model import Time, time_of
from hermes_watch.features.conversations.base import Basis, Certainty, Conversation, Kept, Origin
from hermes_watch.features.conversations.context_budget import (
    estimated_growth,
    measured_growth,
    turns_left,
)
from hermes_watch.features.conversations.query import ConversationQuery
from hermes_watch.features.conversations.running import Evidence
from hermes_watch.features.sessions import Relation, Usage
from hermes_watch.hermes.context_windows import WindowSource


class ConversationSummary(Usage):
    """The usage is as in Costs, with side tasks such as titles. `tree` adds its subagents."""

    id: str = Field(description="That of its first session.")
    profile: str | None = Field(description="Null for an ink transcript.")
    origin: Origin = Field(
        description="Whether it is from Hermes's database or from an Ink transcript."
    )
    session_ids: list[str] = Field(description="In order. A compaction can start a new session.")
    title: str | None
    preview: str | None = Field(
        description="The start of its first user message, where it has no title."
    )
    source: str | None = Field(description="Where it began, such as `cli` or `cron`.")
    model: str | None = Field(description="The one last used.")
    models: list[str]
    relation: Relation = Field(description="What it is to its parent.")
    parent_id: str | None = Field(
        description="The conversation that it is a subagent, a branch or a reset of."
    )
    subagents: int = Field(description="Those that it started itself.")
    tree: Usage = Field(description="With its subagents, at any depth.")
    started_at: Time | None
    last_active_at: Time | None
    ended_at: Time | None
    end_reason: str | None
    running: bool = Field(description="Whether there is evidence of a turn in progress.")
    running_evidence: Evidence | None = Field(description="What `running` rests on.")
    current_tool: str | None = Field(description="The tool that the turn in progress waits for.")
    turn_started_at: Time | None = Field(None, description="Of the turn in progress.")
    archived: bool
    removed_at: Time | None = Field(None, description="When we saw that Hermes had removed it.")
    removed_not_before: Time | None = Field(
        None, description="Set where we were not watching: it went between then and `removed_at`."
    )
    kept_transcript: Kept | None = Field(
        None, description="Null while Hermes has it. After that, how much of it we have a copy of."
    )
    cwd: str | None = Field(description="Its working folder.")
    git_branch: str | None
    message_count: int | None = Field(None, description="Each message of its history once.")
    compactions: int | None = Field(None, description="How often it was compacted.")
    context_tokens: int | None = Field(None, description="The size of its prompt now.")
    context_source: Certainty | None = Field(
        None, description="Whether `context_tokens` was measured or is an estimate."
    )
    context_basis: Basis | None = Field(None, description="What `context_tokens` was taken from.")
    window_tokens: int | None = Field(description="The most that its model can take.")
    window_source: WindowSource | None = Field(description="What `window_tokens` was taken from.")
    threshold_tokens: int | None = Field(
        description="Where Hermes compacts. Null also where compaction is off."
    )
    tokens_per_turn: int | None = Field(
        None, description="The mean growth of its prompt over the last five turns."
    )
    turns_left: int | None = Field(None, description="Until the threshold, at that rate.")


def summarise(conversation: Conversation, query: ConversationQuery) -> ConversationSummary:
    facts, window, parent = conversation.facts(), conversation.window(), conversation.parent()
    threshold, removal = conversation.threshold(), conversation.removal
    read: dict[str, Any] = {}
    with query.reading(conversation.profile):
        if size := conversation.prompt_size():
            read |= {"context_tokens": size.tokens, "context_source": size.certainty}
            read |= {"context_basis": size.basis}
        outline = conversation.outline()
        if conversation.kept != "none":
            read |= {"message_count": len(outline.history), "compactions": len(outline.cuts)}
        if facts.evidence and conversation.times_are_events:
            asked = (entry.at for entry in reversed(outline.history) if entry.role == "user")
            read["turn_started_at"] = time_of(next(asked, None))
        growth = measured_growth(conversation.prompts().turn_ends)
        growth = growth or estimated_growth(outline.history)
        read["tokens_per_turn"] = growth and round(growth)
        read["turns_left"] = turns_left(size.tokens if size else None, threshold, growth)
    return ConversationSummary(
        **conversation.usage(),
        **read,
        id=conversation.id,
        profile=conversation.profile,
        origin=conversation.origin,
        session_ids=facts.session_ids,
        title=facts.title,
        preview=facts.preview,
        source=facts.source,
        model=facts.model,
        models=facts.models,
        relation=conversation.relation,
        parent_id=parent.id if parent else None,
        subagents=sum(child.relation == "subagent" for child in conversation.children()),
        tree=Usage(**conversation.usage(with_subagents=True)),
        started_at=time_of(facts.started_at),
        last_active_at=time_of(conversation.last_active_at()),
        ended_at=time_of(facts.ended_at),
        end_reason=facts.end_reason,
        running=facts.evidence is not None,
        running_evidence=facts.evidence,
        current_tool=facts.current_tool,
        archived=facts.archived,
        removed_at=time_of(removal.at) if removal else None,
        removed_not_before=time_of(removal.not_before) if removal else None,
        kept_transcript=conversation.kept,
        cwd=facts.cwd,
        git_branch=facts.git_branch,
        window_tokens=window.tokens if window else None,
        window_source=window.source if window else None,
        threshold_tokens=threshold,
    )


def listed(conversation: Conversation, query: ConversationQuery) -> ConversationSummary:
    """Reuses the last summary if it can, since a write leaves most rows of a list unchanged."""
    return conversation.remembered("summary", lambda: summarise(conversation, query))
