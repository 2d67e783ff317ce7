"""One row of `sessions`, with its usage."""

import json
from collections.abc import Iterable
from hashlib import blake2b
from typing import Any, Literal

import msgspec

from hermes_watch.hermes.context_windows import route_of
from hermes_watch.hermes.database import ColumnType, Database
from hermes_watch.hermes.messages.overview import MessageOverview, OpenTurn
from hermes_watch.hermes.sessions.usage import (
    BILLING_COLUMNS,
    MAIN_TASK,
    USAGE_COLUMNS,
    UsagePart,
    split_usage,
)
from hermes_watch.hermes.values import as_count, as_epoch, as_id, encodable
from hermes_watch.masking import mask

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
    "session_key": "text",
    "display_name": "text",
    "billing_base_url": "text",
    "rewind_count": "integer",
    "transcript_revision": "integer",
    **BILLING_COLUMNS,
}

_MARKERS: dict[str, "Link"] = {
    "_delegate_from": "subagent",
    "_branched_from": "branch",
    "_reset_from": "reset",
}
_MODEL_CONFIG_KEYS = (
    *_MARKERS, "max_tokens", "_usage_anchor.prompt_tokens", "_usage_anchor.base_count",
)  # fmt: skip
_FIELDS = (*SESSION_COLUMNS, "newest_message_at", "message_tally", "config", "usage")

Link = Literal["subagent", "branch", "reset"]


class SessionRow(msgspec.Struct, frozen=True, array_like=True):
    id: str
    title: str | None
    preview: str | None
    source: str | None
    model: str | None
    parent_id: str | None
    link: Link | None
    """This is how Hermes marked its tie to the parent, where it did."""
    session_key: str | None
    display_name: str | None
    """For a gateway's session, this names the person or the chat at the other end."""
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
    route: str | None
    """This stands for the base URL, which is not kept because it can hold a key."""
    max_tokens: int | None
    anchor_tokens: int | None
    """Hermes after 0.19 notes the last prompt's size. This is None once a compaction voids it."""
    was_rewound: bool
    transcript_revision: int | None
    usage: tuple[UsagePart, ...]
    usage_is_unknown: bool
    """The model has replied, and its provider reported no usage."""
    activity: tuple[tuple[float, int], ...]
    """This holds the time and count of the messages in each quarter hour that has any."""
    open_turn: OpenTurn | None
    digest: int
    """This hashes the line of JSON that the row was read from."""

    @property
    def own_usage(self) -> list[UsagePart]:
        """Leaves out auxiliary calls, such as those for titles."""
        return [part for part in self.usage if part.task == MAIN_TASK]


def session_sql(database: Database, messages: MessageOverview) -> str:
    """Returns SQL for a session as one line of JSON, which changes whenever its row would."""
    paths = ", ".join(f"'$.{key}'" for key in _MODEL_CONFIG_KEYS)
    [text] = database.select("sessions", {"model_config": "text"})
    config = f"'' || CASE WHEN json_valid({text}) THEN json_extract({text}, {paths}) END"
    usage = "json_array()"
    if database.columns("session_model_usage"):
        usage = f"json(({usage_sql(database)} WHERE session_id = sessions.id))"
    own = database.select("sessions", SESSION_COLUMNS)
    return f"json_array({', '.join([*own, *messages.newest_time_and_tally_sql, config, usage])})"


def usage_sql(database: Database) -> str:
    values = ", ".join(database.select("session_model_usage", USAGE_COLUMNS))
    return f"SELECT json_group_array(json_array(rowid, {values})) FROM session_model_usage"


def usage_records(rows: list[list[Any]]) -> list[dict[str, Any]]:
    """Returns the usage rows in the order in which they were written."""
    return [dict(zip(USAGE_COLUMNS, values[1:], strict=True)) for values in sorted(rows)]


def digest_of(line: bytes) -> int:
    return int.from_bytes(blake2b(line, digest_size=7).digest())


def session_rows(lines: list[bytes], messages: MessageOverview) -> list[SessionRow]:
    decoded = (msgspec.json.decode(line.decode(errors="replace")) for line in lines)
    records = [dict(zip(_FIELDS, values, strict=True)) for values in decoded]
    activity = messages.activity([str(record["id"]) for record in records]) if records else {}
    return [
        _session_row(record, digest_of(line), activity.get(record["id"], ()), messages)
        for record, line in zip(records, lines, strict=True)
    ]


def _session_row(
    row: dict[str, Any],
    digest: int,
    activity: Iterable[tuple[float, int]],
    messages: MessageOverview,
) -> SessionRow:
    config = dict(zip(_MODEL_CONFIG_KEYS, json.loads(row["config"] or "[]"), strict=False))
    anchored = as_count(config.get("_usage_anchor.base_count")) or 0
    parent_id = row["parent_session_id"] and as_id(row["parent_session_id"])
    session_id = as_id(row["id"])
    times = [
        as_epoch(row[name]) for name in ("started_at", "newest_message_at", "last_activity_at")
    ]
    parts = tuple(split_usage(row, usage_records(row["usage"])))
    return SessionRow(
        id=session_id,
        # The title is masked this early, since titles are searched and go into cursors.
        title=mask(row["title"]) if row["title"] else None,
        preview=None if row["title"] else encodable(messages.preview(session_id)),
        # A gateway-run local session has its real surface in created_source.
        source=(row["source"] == "local" and row["created_source"]) or row["source"],
        model=row["model"] or None,
        parent_id=parent_id,
        # A continuation inherits its parent's markers, which then name another session.
        link=next(
            (v for k, v in _MARKERS.items() if parent_id and config.get(k) == parent_id), None
        ),
        session_key=row["session_key"],
        display_name=mask(row["display_name"] or "") or None,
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
        route=route_of(row["billing_base_url"]),
        max_tokens=as_count(config.get("max_tokens")),
        anchor_tokens=as_count(config.get("_usage_anchor.prompt_tokens"))
        if anchored <= (row["message_count"] or anchored)
        else None,
        was_rewound=bool(row["rewind_count"]),
        transcript_revision=row["transcript_revision"],
        usage=parts,
        # A child can start with copies of its parent's replies.
        usage_is_unknown=not parent_id
        and not any(part.task == MAIN_TASK and any(part.counters) for part in parts)
        and messages.has_reply(session_id),
        activity=tuple(activity) if parts else (),
        open_turn=messages.open_turn(session_id) if row["ended_at"] is None else None,
        digest=digest,
    )
