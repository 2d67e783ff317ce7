"""The rows of `messages`: light ones for a whole session, and full ones by id."""

import json
import re
import sys
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import takewhile
from typing import Any, NamedTuple

from hermes_watch.errors import SourceError
from hermes_watch.hermes.database import Database
from hermes_watch.hermes.messages.text import (
    IMAGE,
    injected_label,
    parse_json,
    plain_text,
    split_summary,
    text_of_parts,
    without_steer_frame,
)
from hermes_watch.hermes.messages.tool_messages import ToolRequest, failure_of, tool_requests
from hermes_watch.hermes.transcript import CHARS_PER_TOKEN, Body, Call, State
from hermes_watch.hermes.values import as_epoch, as_list, as_text, batches

_ROWS_PER_QUERY, _MOST_OPENING_ROWS = 500, 8
# Hermes counts an image as 1,600 tokens.
_IMAGE_CHARS = 1600 * CHARS_PER_TOKEN
_IMAGE_MARK = re.compile(rf"{re.escape(IMAGE)}|\[Attached image")
_OPTIONAL_COLUMNS = (
    "active", "compacted", "tool_calls", "tool_call_id", "tool_name", "reasoning",
    "reasoning_content", "api_content", "codex_message_items", "message_uid", "display_kind",
    "display_metadata", "_compressed_summary", "finish_reason",
)  # fmt: skip
# `length` stops at the NUL that starts structured content.
_CHARS = (
    "(coalesce(nullif(length(content), 0), min(length(CAST(content AS BLOB)), {image_chars}), 0)"
    " + coalesce(length({tool_calls}), 0))"
)
# Newer Hermes marks the rows that only the model is to see. It also writes a prompt once when it
# is queued and again when its turn comes, and gives the first the flags of an undone message.
_HIDDEN = (
    "({display_kind} IS 'hidden' OR CASE WHEN json_valid({display_metadata}) THEN "
    "json_extract({display_metadata}, '$.model_only') IS 1 OR ({active} IS 0 AND {compacted} IS 0 "
    "AND json_extract({display_metadata}, '$._queued_prompt') IS NOT NULL) ELSE 0 END)"
)


@dataclass(slots=True, eq=False)
class MessageRow:
    id: int
    role: str
    at: float | None
    state: State
    chars: int
    label: str | None
    key: int
    """The key is the same for a message and for the copy that a compaction makes of it."""
    uid: str | None
    summary_key: int | None
    """This is set where the row carries a summary."""
    has_text: bool
    calls_tools: bool
    delegates: bool
    hidden: bool
    """A hidden message is sent to the model but not shown to the user."""
    is_cut_off: bool = False


class RowCounts(NamedTuple):
    """These counts reveal removals and edits, which the highest id alone would miss."""

    rows: int
    active: int
    last_id: int


class Transcripts:
    def __init__(self, database: Database) -> None:
        self.database = database
        columns = database.columns("messages")
        if not {"id", "session_id", "role", "content", "timestamp"} <= columns:
            raise SourceError("unknown_version", "Has no messages table in a known form.")
        self._names = {name: name if name in columns else "NULL" for name in _OPTIONAL_COLUMNS}
        self._names["chars"] = _CHARS.format(image_chars=_IMAGE_CHARS, **self._names)
        self._names["hidden"] = _HIDDEN.format(**self._names)

    def query(self, sql: str, *arguments: object) -> list[Any]:
        """A column in braces is NULL where this version of Hermes lacks it."""
        return self.database.query(sql.format(**self._names), *arguments)

    def tally(self, session_id: str) -> RowCounts:
        sql = "SELECT count(*), sum({active} IS NOT 0), max(id) FROM messages WHERE session_id = ?"
        return RowCounts(*(number or 0 for number in self.query(sql, session_id)[0]))

    def rows(self, session_id: str, after_id: int = 0) -> Iterator[MessageRow]:
        ids = self.query(
            "SELECT id FROM messages WHERE session_id = ? AND +id > ?", session_id, after_id
        )
        # A tool's result can be huge, and its call's id identifies it.
        columns = (
            "id, CAST(role AS TEXT), timestamp, {active}, {compacted}, {chars}, "
            "CASE WHEN role = 'tool' THEN NULL ELSE CAST(content AS TEXT) END, {tool_call_id}, "
            "substr({tool_calls}, 1, min(instr({tool_calls}, '\"arguments\"'), 200)), "
            "instr({tool_calls}, 'delegate_task'), {message_uid}, {display_kind}, "
            "{_compressed_summary}, {hidden}, {finish_reason} IS 'length'"
        )
        return (_message_row(*row) for row in self._by_id(columns, sorted(i for (i,) in ids)))

    def bodies(self, ids: Iterable[int]) -> dict[int, Body]:
        columns = (
            "id, role, CAST(content AS TEXT), CAST({api_content} AS TEXT), "
            "CAST(coalesce(nullif({reasoning}, ''), {reasoning_content}) AS TEXT), {tool_calls}, "
            "CAST({tool_call_id} AS TEXT), CAST({tool_name} AS TEXT), {codex_message_items}"
        )
        return {row[0]: _body(*row[1:]) for row in self._by_id(columns, ids)}

    def active_tokens(self, session_id: str) -> int | None:
        """Returns an estimate, or None for a session with no messages."""
        [(chars,)] = self.query(
            "SELECT sum({chars}) FROM messages "
            "WHERE session_id = ? AND {active} IS NOT 0 AND role != 'session_meta'",
            session_id,
        )
        return None if chars is None else int(chars) // CHARS_PER_TOKEN

    def opening_chars(self, session_id: str) -> int:
        """Returns the size of the messages that the session's first call carried."""
        rows = self.query(
            "SELECT role, {chars} FROM messages WHERE id IN (SELECT id FROM messages "
            f"WHERE session_id = ? ORDER BY timestamp LIMIT {_MOST_OPENING_ROWS}) ORDER BY id",
            session_id,
        )
        opening = takewhile(lambda row: row[0] != "assistant", rows)
        return sum(chars for role, chars in opening if role != "session_meta")

    def system_prompt(self, session_id: str) -> str | None:
        found = self.query(f"SELECT {self._prompt_sql} FROM sessions WHERE id = ?", session_id)
        return as_text(found[0][0]) if found else None

    def system_prompt_tokens(self, session_id: str) -> int | None:
        sql = f"SELECT length({self._prompt_sql}) FROM sessions WHERE id = ?"
        found = self.query(sql, session_id)
        return found[0][0] // CHARS_PER_TOKEN if found and found[0][0] else None

    @cached_property
    def _prompt_sql(self) -> str:
        prompt = self.database.select("sessions", {"system_prompt": "text"})[0]
        if "system_prompt_hash" in self.database.columns("sessions"):
            shared = "SELECT prompt FROM system_prompts WHERE hash = system_prompt_hash"
            prompt = f"coalesce({prompt}, ({shared}))"
        return prompt

    def has_inactive_rows(self, session_id: str) -> bool:
        sql = "SELECT 1 FROM messages WHERE session_id = ? AND {active} = 0 LIMIT 1"
        return bool(self.query(sql, session_id))

    def ends_undone(self, session_id: str) -> bool:
        """Returns whether the last reply has been taken back."""
        sql = "SELECT {active}, max(id) FROM messages WHERE session_id = ? AND role = 'assistant'"
        return bool(self.query(sql, session_id)[0][0] == 0)

    def _by_id(self, columns: str, ids: Iterable[int]) -> Iterator[Any]:
        for batch in batches(ids, _ROWS_PER_QUERY):
            yield from self.query(
                f"SELECT {columns} FROM messages "
                "WHERE id IN (SELECT value FROM json_each(?)) ORDER BY id",
                json.dumps(batch),
            )


def active_tokens(rows: Iterable[MessageRow]) -> int | None:
    """Gives the same result as `Transcripts.active_tokens`, from rows that are already read."""
    chars = [row.chars for row in rows if row.state == "active" and row.role != "session_meta"]
    return sum(chars) // CHARS_PER_TOKEN if chars else None


def _message_row(
    row_id: int, role: str, at: object, active: int | None, compacted: int | None, chars: int,
    content: str | None, call_id: object, calls: object, delegates: int | None, uid: str | None,
    display_kind: object, flagged_summary: int | None, hidden: int, is_cut_off: int,
) -> MessageRow:  # fmt: skip
    text, summary, label = plain_text(content), None, None
    if text.startswith("["):
        text, summary = split_summary(text)
    if flagged_summary and summary is None:
        text, summary = "", text
    if role == "user":
        # A steer is the user's own words in mid-turn.
        label = injected_label(text) or (display_kind != "steer" and as_text(display_kind)) or None
    return MessageRow(
        row_id,
        sys.intern(role) if role else role,
        as_epoch(at),
        "active" if active != 0 else "compacted" if compacted else "rewound",
        chars,
        label,
        hash((role, call_id, calls or None, _words(text))),
        uid,
        None if summary is None else hash(summary),
        has_text=bool(text),
        calls_tools=bool(calls),
        delegates=bool(delegates),
        hidden=bool(hidden),
        is_cut_off=bool(is_cut_off),
    )


def with_lasting_keys(row: MessageRow, body: Body) -> MessageRow:
    """Prepares a row for storing. Python's own hashes differ from one process to the next."""

    def digest(*values: object) -> int:
        return zlib.crc32(ascii(values).encode())

    call = next(filter(None, (body.answers, *body.calls)), None)
    return replace(
        row,
        key=digest(row.role, call and call.id, _words(body.content) if row.has_text else ""),
        summary_key=None if row.summary_key is None else digest(body.summary or body.content),
    )


def _words(text: str) -> str:
    """A copy can hold an image in another form than its original does."""
    return (_IMAGE_MARK.split(text, maxsplit=1)[0] if "[" in text else text).strip()


def _body(
    role: str, content: str | None, api_content: str | None, reasoning: str | None,
    tool_calls: object, call_id: str | None, tool_name: str | None, codex_items: object,
) -> Body:  # fmt: skip
    text = plain_text(content)
    if not text and codex_items:
        text = "\n".join(map(text_of_parts, as_list(parse_json(codex_items))))
    sent = plain_text(api_content) or text
    if role == "tool":
        answers = Call(call_id, tool_name, "")
        return Body(text, sent, answers=answers, failure=failure_of(tool_name, text))
    own, summary = split_summary(text)
    calls = tuple(map(_call, tool_requests(tool_calls))) if tool_calls else ()
    own = without_steer_frame(own) if role == "user" else own
    return Body(own, sent, summary, reasoning or None, calls)


def _call(request: ToolRequest) -> Call:
    request = request.unwrapped()
    raw = request.raw_arguments or ""
    parsed = request.arguments if raw else None
    # The JSON is written again, so that escaped characters can be read and found.
    text = raw if parsed is None else json.dumps(parsed, ensure_ascii=False)
    return Call(request.call_id, request.name, text)
