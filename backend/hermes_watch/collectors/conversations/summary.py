"""A conversation as a row of a list, with its context budget."""

from typing import Any, Literal

from hermes_watch.analysis.conversations.context_budget import (
    estimated_growth,
    measured_growth,
    turns_left,
)
from hermes_watch.analysis.conversations.lineage import Relation
from hermes_watch.analysis.conversations.running import Evidence
from hermes_watch.analysis.tally import Usage
from hermes_watch.collectors.conversations.base import Basis, Certainty, Conversation, Origin
from hermes_watch.collectors.conversations.library import Library
from hermes_watch.hermes.context_windows import WindowSource
from hermes_watch.model import Time, time_of

# For ranking alone, where the threshold is unknown: that of a window of 200,000.
USUAL_THRESHOLD = 150_000

ConversationSort = Literal[
    "last_active_at", "started_at", "title", "source", "model", "total_tokens", "cost_usd",
    "context_tokens", "risk",
]  # fmt: skip


class ConversationSummary(Usage):
    """The usage is what Hermes recorded for its sessions, without subagents or auxiliary calls."""

    id: str
    """That of its first session."""
    profile: str | None
    """Null for an ink transcript."""
    origin: Origin
    """Whether it is from Hermes's database or from an Ink transcript."""
    session_ids: list[str]
    """In order. A compaction can start a new session."""
    title: str | None
    preview: str | None
    """The start of its first user message, where it has no title."""
    source: str | None
    """Where it began, such as `cli` or `cron`."""
    model: str | None
    """The one last used."""
    models: list[str]
    relation: Relation
    """What it is to its parent."""
    parent_id: str | None
    """The conversation that it is a subagent, a branch or a reset of."""
    subagents: int
    """Those that it started itself."""
    tree: Usage
    """With its subagents, at any depth."""
    started_at: Time | None
    last_active_at: Time | None
    ended_at: Time | None
    end_reason: str | None
    running: bool
    """Whether there is evidence of a turn in progress."""
    running_evidence: Evidence | None
    """What `running` rests on."""
    current_tool: str | None
    """The tool that the turn in progress waits for."""
    turn_started_at: Time | None = None
    """Of the turn in progress."""
    archived: bool
    cwd: str | None
    """Its working folder."""
    git_branch: str | None
    message_count: int | None = None
    """Each message of its history once."""
    compactions: int | None = None
    """How often it was compacted."""
    context_tokens: int | None = None
    """The size of its prompt now."""
    context_source: Certainty | None = None
    """Whether `context_tokens` was measured or is an estimate."""
    context_basis: Basis | None = None
    """What `context_tokens` was taken from."""
    window_tokens: int | None
    """The most that its model can take."""
    window_source: WindowSource | None
    """What `window_tokens` was taken from."""
    threshold_tokens: int | None
    """Where Hermes compacts. Null also where compaction is off."""
    tokens_per_turn: int | None = None
    """The mean growth of its prompt over the last five turns."""
    turns_left: int | None = None
    """Until the threshold, at that rate."""


def summarise(conversation: Conversation, library: Library) -> ConversationSummary:
    facts, window, parent = conversation.facts(), conversation.window(), conversation.parent()
    threshold = conversation.threshold()
    read: dict[str, Any] = {}
    with library.reading(conversation.profile):
        if size := conversation.prompt_size():
            read |= {"context_tokens": size.tokens, "context_source": size.certainty}
            read |= {"context_basis": size.basis}
        outline = conversation.outline()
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
        cwd=facts.cwd,
        git_branch=facts.git_branch,
        window_tokens=window.tokens if window else None,
        window_source=window.source if window else None,
        threshold_tokens=threshold,
    )


def listed(conversation: Conversation, library: Library) -> ConversationSummary:
    """For a list, most of whose rows a write leaves as they were."""
    return conversation.remembered_summary(lambda: summarise(conversation, library))


def sort_value(
    conversation: Conversation, sort: ConversationSort, library: Library
) -> float | str | None:
    value: float | str | None = None
    match sort:
        case "last_active_at":
            value = conversation.last_active_at()
        case "total_tokens" | "cost_usd":
            value = conversation.usage().get(sort)
        case "title":
            facts = conversation.facts()
            value = (facts.title or facts.preview or "").casefold() or None
        case "context_tokens" | "risk":
            with library.reading(conversation.profile):
                if size := conversation.prompt_size():
                    value = size.tokens / (_limit(conversation) if sort == "risk" else 1)
        case _:
            value = getattr(conversation.facts(), sort)
    return value


def _limit(conversation: Conversation) -> int:
    window = conversation.window()
    return conversation.threshold() or (window.tokens if window else USUAL_THRESHOLD)
