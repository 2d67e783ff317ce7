"""Every session row. The cache holds light rows; only those on a page become models."""

import os
from dataclasses import dataclass

from hermes_watch.analysis.conversations.running import Evidence
from hermes_watch.analysis.tally import Usage, tally
from hermes_watch.collectors.base import Collector, Reading, Scope
from hermes_watch.collectors.sessions.snapshot import restore, save_if_behind
from hermes_watch.collectors.sources import DatabaseSource, Source
from hermes_watch.hermes.home import DEFAULT_PROFILE
from hermes_watch.hermes.sessions.reader import has_missed, read_sessions
from hermes_watch.hermes.sessions.row import SessionRow
from hermes_watch.hermes.sessions.table import NEWEST_KNOWN_SCHEMA, SessionTable
from hermes_watch.hermes.sessions.usage import COUNTER_COLUMNS
from hermes_watch.model import Time, time_of
from hermes_watch.problems import SourceError


class Session(Usage):
    """The usage is the session's own: no subagents, and no auxiliary calls such as titles."""

    id: str
    profile: str
    title: str | None
    preview: str | None
    """For a session with no title, the start of its first message."""
    source: str | None
    """Where it began, such as `cli` or `cron`."""
    model: str | None
    """Hermes keeps one model per session. `models` has each one that was used."""
    models: list[str]
    parent_id: str | None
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
    message_count: int | None
    """Messages in the model's context, which compaction lowers."""
    tool_call_count: int | None
    archived: bool
    cwd: str | None
    """Its working folder."""
    git_branch: str | None


class ModelUsage(Usage):
    model: str | None
    provider: str | None
    task: str


class SessionDetail(Session):
    usage: list[ModelUsage]
    """By model and task, auxiliary calls included."""


@dataclass(slots=True)
class SessionRef:
    row: SessionRow
    profile: str
    table: SessionTable
    evidence: Evidence | None

    def summary(self) -> Session:
        row = self.row
        own = row.own_usage
        turn = self.table.open_turns.get(row.id) if self.evidence else None
        usage = tally(((p.counters, p.pricing) for p in own), self.table.missing_counters)
        return Session(
            **{} if row.usage_is_unknown else usage,
            id=row.id,
            profile=self.profile,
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
            running=self.evidence is not None,
            running_evidence=self.evidence,
            current_tool=turn.tool if turn else None,
            message_count=row.message_count,
            tool_call_count=row.tool_call_count,
            archived=row.archived,
            cwd=row.cwd,
            git_branch=row.git_branch,
        )

    def detail(self) -> SessionDetail:
        usage = [
            ModelUsage(
                **tally([(part.counters, part.pricing)], self.table.missing_counters),
                model=part.model,
                provider=part.provider,
                task=part.task,
            )
            for part in self.row.usage
        ]
        return SessionDetail(**dict(self.summary()), usage=usage)


def _sources(scope: Scope) -> list[Source]:
    return [DatabaseSource(scope.profile.state_db)]


def _read(reading: Reading[SessionTable | None]) -> SessionTable | None:
    """None where the database cannot be read, which is not the same as having no sessions."""
    profile, path = reading.profile, reading.profile.state_db
    has_run = os.path.lexists(path) or os.path.exists(profile.agent_log)
    if not has_run and profile.name != DEFAULT_PROFILE:
        return SessionTable()
    known = reading.previous or restore(reading.scope)
    table = reading.load(
        path, lambda path: read_sessions(path, known, reading.thorough, reading.progress)
    )
    if table:
        save_if_behind(reading.scope, known, table)
    if table and (table.schema_version or 0) > NEWEST_KNOWN_SCHEMA:
        message = (
            f"Has schema version {table.schema_version}, and the newest known is "
            f"{NEWEST_KNOWN_SCHEMA}. It is read by column name, so figures may be incomplete."
        )
        reading.report(path, "unknown_version", message)
    if table and table.messages_damaged:
        message = "Its messages are corrupt. Sessions are listed, and dated by their start."
        reading.report(path, "corrupt", message)
    if table and table.missing_counters:
        columns = ", ".join(sorted(COUNTER_COLUMNS[name] for name in table.missing_counters))
        message = f"The sessions table lacks {columns}, so totals leave that out."
        reading.report(path, "unknown_version", message)
    return table


def _audit(scope: Scope, table: SessionTable | None) -> bool:
    try:
        return bool(table and table.position and has_missed(scope.profile.state_db, table))
    except SourceError:
        return True


# The age covers a commit that becomes visible long after its last event.
SESSIONS = Collector("sessions", _sources, _read, max_age_s=60, audit=_audit)
