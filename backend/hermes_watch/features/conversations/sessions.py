"""A session as Hermes records it, apart from the conversation that it belongs to."""

from pydantic import Field

from hermes_watch.core.model import Time, time_of
from hermes_watch.features.conversations.from_hermes import ProfileConversations
from hermes_watch.features.conversations.running import Evidence
from hermes_watch.features.sessions import Usage, own_usage, tally
from hermes_watch.hermes.sessions.row import SessionRow


class Session(Usage):
    """The usage is the session's own: no subagents, and no auxiliary calls such as titles."""

    id: str
    profile: str
    title: str | None
    preview: str | None = Field(
        description="For a session with no title, the start of its first message."
    )
    source: str | None = Field(description="Where it began, such as `cli` or `cron`.")
    model: str | None = Field(
        description="Hermes keeps one model per session. `models` has each one that was used."
    )
    models: list[str]
    parent_id: str | None
    started_at: Time | None
    last_active_at: Time | None
    ended_at: Time | None
    end_reason: str | None
    running: bool = Field(description="Whether there is evidence of a turn in progress.")
    running_evidence: Evidence | None = Field(description="What `running` rests on.")
    current_tool: str | None = Field(description="The tool that the turn in progress waits for.")
    message_count: int | None = Field(
        description="Messages in the model's context, which compaction lowers."
    )
    tool_call_count: int | None
    archived: bool
    cwd: str | None = Field(description="Its working folder.")
    git_branch: str | None


class ModelUsage(Usage):
    model: str | None
    provider: str | None
    task: str


class SessionDetail(Session):
    usage: list[ModelUsage] = Field(description="By model and task, auxiliary calls included.")


def session_summary(of: ProfileConversations, row: SessionRow) -> Session:
    evidence = of.running.get(row.id)
    own = row.own_usage
    turn = row.open_turn if evidence else None
    return Session(
        **own_usage([row], of.table.missing_counters),
        id=row.id,
        profile=of.profile.name,
        title=row.title,
        preview=row.preview,
        source=row.source,
        model=row.model,
        models=list(dict.fromkeys(part.model for part in own if part.model)),
        parent_id=row.parent_id,
        started_at=time_of(row.started_at),
        last_active_at=time_of(row.last_active_at),
        ended_at=time_of(row.ended_at),
        end_reason=row.end_reason,
        running=evidence is not None,
        running_evidence=evidence,
        current_tool=turn.tool if turn else None,
        message_count=row.message_count,
        tool_call_count=row.tool_call_count,
        archived=row.archived,
        cwd=row.cwd,
        git_branch=row.git_branch,
    )


def session_detail(of: ProfileConversations, row: SessionRow) -> SessionDetail:
    usage = [
        ModelUsage(
            **tally([(part.counters, part.pricing)], of.table.missing_counters),
            model=part.model,
            provider=part.provider,
            task=part.task,
        )
        for part in row.usage
    ]
    return SessionDetail(**dict(session_summary(of, row)), usage=usage)
