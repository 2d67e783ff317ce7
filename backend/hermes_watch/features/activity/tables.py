"""The index's tables of what each conversation was asked, and of the calls that it then made."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from hermes_watch.core.index import IN_LIST, Tables, as_json, placeholders
from hermes_watch.core.lists import CountedTable
from hermes_watch.hermes.messages.tool_messages import Approval
from hermes_watch.hermes.messages.tool_targets import ActivityKind

# This feed of changes names each conversation whose rows have been written again.
ACTIVITY_CHANGES = "activity"

ActivityStatus = Literal["running", "ok", "error", "unknown"]


class Exchange(NamedTuple):
    """An exchange is a prompt with the messages that follow it, up to the next prompt."""

    position: int
    """This is the prompt's place in its conversation's history."""
    message_id: int
    prompt: str | None
    label: str | None
    """This says what the prompt is, where nobody typed it."""
    at: float | None
    last_at: float | None
    has_times: bool
    """Hermes before 0.19 writes a turn's messages together, so their times tell only its end."""
    replies: int
    is_answered: bool
    is_cut_off: bool
    """It ends with a reply that was cut off, for which Hermes logs and counts no call."""


class ActivityRow(NamedTuple):
    id: str
    conversation_id: str | None
    position: int
    """This is the place of the call's message in the history. It is -1 for a delivery."""
    at: float
    """This is 0 where it is unknown."""
    kind: ActivityKind
    tool: str | None
    target: str | None
    status: ActivityStatus
    error: str | None
    message_id: int | None
    number: int = 0
    """This is the call's place among those of its message."""
    call_id: str | None = None
    approval: Approval | None = None
    is_awaited: bool = False
    """The conversation ends with this call unanswered, so it is running if the conversation is."""


ACTIVITY_LIST = CountedTable("activity", ("profile", "kind", "status"))
ACTIVITY_TABLES = f"""
CREATE TABLE exchanges (
    profile, conversation_id, {", ".join(Exchange._fields)},
    PRIMARY KEY (profile, conversation_id, position)
) WITHOUT ROWID;
CREATE TABLE activity (profile, {", ".join(ActivityRow._fields)});
CREATE UNIQUE INDEX activity_by_id ON activity (id);
CREATE INDEX activity_by_conversation ON activity (profile, conversation_id, position);
CREATE INDEX activity_by_time ON activity (at, id, profile, kind, status);
CREATE INDEX activity_not_ok ON activity (at, id, profile, kind, status) WHERE status != 'ok';
CREATE INDEX deliveries ON activity (profile) WHERE position = -1;
CREATE TABLE used_tools (
    profile, conversation_id, tool, PRIMARY KEY (profile, conversation_id, tool)
) WITHOUT ROWID;
CREATE TABLE read_histories (
    profile, conversation_id, length, last_message_id, PRIMARY KEY (profile, conversation_id)
) WITHOUT ROWID;
{ACTIVITY_LIST.counting_sql()}
"""
_ROWS = f"SELECT {', '.join(ActivityRow._fields)} FROM activity"
_OWN = "profile = ? AND conversation_id = ?"


@dataclass(frozen=True)
class ActivityIndex:
    """This is one profile's part of those tables."""

    tables: Tables
    profile: str

    def exchanges(self, conversation_id: str, from_position: int) -> list[Exchange]:
        rows = self.tables.rows(
            f"SELECT {', '.join(Exchange._fields)} FROM exchanges "
            f"WHERE {_OWN} AND position >= ? ORDER BY position",
            *(self.profile, conversation_id, from_position),
        )
        return list(map(Exchange._make, rows))

    def calls(self, conversation_id: str, start: int, stop: float) -> list[ActivityRow]:
        """Returns the calls between two places in the history. One with several targets is once."""
        rows = self.tables.rows(
            f"{_ROWS} WHERE {_OWN} AND position >= ? AND position < ? ORDER BY position, rowid",
            *(self.profile, conversation_id, start, stop),
        )
        distinct: dict[tuple[int, int], ActivityRow] = {}
        for row in map(ActivityRow._make, rows):
            distinct.setdefault((row.position, row.number), row)
        return list(distinct.values())

    def rows(self, ids: Iterable[str]) -> list[ActivityRow]:
        sql = f"{_ROWS} WHERE id {IN_LIST} AND +profile = ?"
        return list(map(ActivityRow._make, self.tables.rows(sql, as_json([*ids]), self.profile)))

    def conversations_with_refusals(self, since: float) -> list[str]:
        return self.tables.column(
            "SELECT DISTINCT conversation_id FROM activity INDEXED BY activity_not_ok "
            "WHERE status != 'ok' AND at >= ? AND profile = ? "
            "AND approval IN ('denied', 'timed_out')",
            *(since, self.profile),
        )

    def deliveries(self) -> list[ActivityRow]:
        sql = f"{_ROWS} INDEXED BY deliveries WHERE profile = ? AND position = -1"
        return list(map(ActivityRow._make, self.tables.rows(sql, self.profile)))

    def tools_used(self, conversation_ids: Iterable[str]) -> set[str]:
        sql = (
            f"SELECT DISTINCT tool FROM used_tools WHERE profile = ? AND conversation_id {IN_LIST}"
        )
        return set(self.tables.column(sql, self.profile, as_json([*conversation_ids])))

    def read_so_far(self, conversation_id: str) -> tuple[int, int | None]:
        """Returns how many entries of the history have been read, and the id of the last one."""
        sql = f"SELECT length, last_message_id FROM read_histories WHERE {_OWN}"
        return next(iter(self.tables.rows(sql, self.profile, conversation_id)), (0, None))

    def remove_from(self, conversation_id: str, exchanges_from: int, calls_from: int) -> None:
        own = self.profile, conversation_id
        for table, position in ("exchanges", exchanges_from), ("activity", calls_from):
            self.tables.run(f"DELETE FROM {table} WHERE {_OWN} AND position >= ?", *own, position)
        self.tables.run(f"DELETE FROM read_histories WHERE {_OWN}", *own)
        if not calls_from:
            self.tables.run(f"DELETE FROM used_tools WHERE {_OWN}", *own)

    def add_exchanges(
        self, conversation_id: str, exchanges: Sequence[Exchange], read: tuple[int, int]
    ) -> None:
        own, sql = (self.profile, conversation_id), "INSERT INTO exchanges VALUES (?, ?, {})"
        rows = [(*own, *each) for each in exchanges]
        self.tables.run_for_each(sql.format(placeholders(Exchange._fields)), rows)
        self.tables.run("INSERT INTO read_histories VALUES (?, ?, ?, ?)", *own, *read)

    def remove(self, ids: Iterable[str]) -> None:
        self.tables.run(f"DELETE FROM activity WHERE id {IN_LIST}", as_json([*ids]))

    def add(self, rows: Sequence[ActivityRow]) -> None:
        """A row can still be there under the conversation that its session used to be part of."""
        if rows:
            self.remove(row.id for row in rows)
            sql = f"INSERT INTO activity VALUES (?, {placeholders(ActivityRow._fields)})"
            self.tables.run_for_each(sql, [(self.profile, *row) for row in rows])
            used = {(self.profile, row.conversation_id, row.tool) for row in rows if row.tool}
            self.tables.run_for_each("INSERT OR IGNORE INTO used_tools VALUES (?, ?, ?)", used)
