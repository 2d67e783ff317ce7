"""One row of `sessions`, with its usage."""

from dataclasses import dataclass, field
from typing import Any

from hermes_watch.hermes.database import ColumnType
from hermes_watch.hermes.messages import Messages
from hermes_watch.hermes.usage import (
    BILLING_COLUMNS,
    MAIN_TASK,
    USAGE_COLUMNS,
    UsagePart,
    split_usage,
)
from hermes_watch.hermes.values import as_epoch

SESSION_COLUMNS: dict[str, ColumnType] = {
    "id": "text",
    "title": "text",
    "source": "text",
    "created_source": "text",
    "parent_session_id": "text",
    "started_at": "real",
    "ended_at": "real",
    "end_reason": "text",
    "last_activity_at": "real",
    "message_count": "integer",
    "tool_call_count": "integer",
    "archived": "integer",
    "cwd": "text",
    "git_repo_root": "text",
    "git_branch": "text",
    **BILLING_COLUMNS,
}

Values = tuple[object, ...]


@dataclass(frozen=True, slots=True)
class SessionRow:
    id: str
    title: str | None
    preview: str | None
    source: str | None
    model: str | None
    parent_id: str | None
    started_at: float | None
    last_active_at: float | None
    ended: bool
    ended_at: float | None
    end_reason: str | None
    message_count: int | None
    tool_call_count: int | None
    archived: bool
    cwd: str | None
    git_repo_root: str | None
    git_branch: str | None
    usage: tuple[UsagePart, ...]
    usage_is_unknown: bool
    """The model has replied, and its provider reported no usage."""
    activity: tuple[tuple[float, int], ...]
    """When messages were written: (time, count) for each quarter of an hour that has any."""
    read_from: tuple[Values, list[Values]] = field(repr=False)


def usage_records(rows: list[Values]) -> list[dict[str, object]]:
    return [dict(zip(USAGE_COLUMNS, values, strict=True)) for values in rows]


def session_row(read_from: tuple[Values, list[Values]], messages: Messages) -> SessionRow:
    values, usage = read_from
    row: dict[str, Any] = dict(zip([*SESSION_COLUMNS, "newest_message_at"], values, strict=True))
    session_id = str(row["id"])
    times = [
        as_epoch(row[name]) for name in ("started_at", "newest_message_at", "last_activity_at")
    ]
    parts = tuple(split_usage(row, usage_records(usage)))
    return SessionRow(
        id=session_id,
        title=row["title"] or None,
        preview=None if row["title"] else messages.preview(session_id),
        # A gateway-run local session has its real surface in created_source.
        source=(row["source"] == "local" and row["created_source"]) or row["source"],
        model=row["model"] or None,
        parent_id=row["parent_session_id"],
        started_at=times[0],
        last_active_at=max(filter(None, times), default=None),
        ended=row["ended_at"] is not None,
        ended_at=as_epoch(row["ended_at"]),
        end_reason=row["end_reason"],
        message_count=row["message_count"],
        tool_call_count=row["tool_call_count"],
        archived=bool(row["archived"]),
        cwd=row["cwd"] or None,
        git_repo_root=row["git_repo_root"] or None,
        git_branch=row["git_branch"] or None,
        usage=parts,
        # A child can start with copies of its parent's replies.
        usage_is_unknown=not row["parent_session_id"]
        and not any(part.task == MAIN_TASK and any(part.counters) for part in parts)
        and messages.has_reply(session_id),
        activity=messages.activity(session_id) if parts else (),
        read_from=read_from,
    )
