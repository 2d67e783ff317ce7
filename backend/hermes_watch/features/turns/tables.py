"""The index's tables of turns and their timings. Timings are also kept in the store."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

import msgspec

from hermes_watch.core.facts import FactTable
from hermes_watch.core.index import IN_LIST, Tables, as_json, placeholders
from hermes_watch.core.lists import CountedTable
from hermes_watch.features.turns.timing import Outcome, Timing

# This feed of changes names each session for which timings have come from the store.
STORED_TIMINGS = "stored timings"
OPEN = "open"
UNKNOWN = -1


class TurnRow(NamedTuple):
    id: str
    conversation_id: str
    number: int
    """This is its place among the turns of its conversation."""
    state: Outcome | str
    """A conversation's last turn is OPEN if it has no end. Only its process can tell more."""
    reason: str | None
    """This says why it failed, where no timing does."""
    is_subagent: bool
    at: float
    """This is its start, or else its end. It is 0 where neither is known."""
    duration_s: float
    cost_usd: float
    """These two are for sorting, and are UNKNOWN in place of None."""
    started_at: float | None
    ended_at: float | None
    prompt: str | None
    label: str | None
    message_id: int | None
    position: int | None
    """This is the place of its prompt in the history."""
    next_position: int | None
    """This is the place of the next prompt that the history has."""
    session_id: str | None
    wall_s: float | None
    """With `session_id`, this names its timing."""
    usage: str | None
    """This is JSON: the counters, each with its pricing."""
    from_wall_s: float
    """All events from this time on belong to this turn or to a later one."""
    earlier_usd: float
    """The calls before that time cost this much when the row was written."""


TURN_LIST = CountedTable("turns", ("profile", "state", "is_subagent"))
_LISTED = "id, at, profile, state, is_subagent"
TURN_TABLES = f"""
CREATE TABLE turns (profile, {", ".join(TurnRow._fields)});
CREATE UNIQUE INDEX turns_by_id ON turns (id);
CREATE INDEX turns_by_conversation ON turns (profile, conversation_id, number);
CREATE INDEX turns_by_at ON turns (at, id, profile, state, is_subagent);
CREATE INDEX turns_by_duration_s ON turns (duration_s, {_LISTED});
CREATE INDEX turns_by_cost_usd ON turns (cost_usd, {_LISTED});
CREATE INDEX turns_not_completed ON turns (state, at, id) WHERE state != 'completed';
CREATE TABLE turn_timings (
    profile, is_saved, session_id, wall_s, timing, UNIQUE (profile, session_id, wall_s)
);
CREATE INDEX unsaved_turn_timings ON turn_timings (profile) WHERE NOT is_saved;
{TURN_LIST.counting_sql()}
"""
_TIMINGS = msgspec.json.Decoder(Timing)
_OWN = "profile = ? AND conversation_id = ?"


@dataclass(frozen=True)
class TurnIndex:
    """This is one profile's part of those tables."""

    tables: Tables
    profile: str

    def rows(self, ids: Iterable[str]) -> list[TurnRow]:
        return self._select(f"+profile = ? AND id {IN_LIST}", as_json([*ids]))

    def of_conversation(self, conversation_id: str, from_number: int = 0) -> list[TurnRow]:
        return self._select(f"{_OWN} AND number >= ? ORDER BY number", conversation_id, from_number)

    def last(self, conversation_id: str, with_prompt: bool = False) -> TurnRow | None:
        where = f"{_OWN} {'AND position IS NOT NULL' * with_prompt} ORDER BY number DESC LIMIT 1"
        return next(iter(self._select(where, conversation_id)), None)

    def earlier(self, turn: TurnRow, seconds: float, turns: int) -> TurnRow | None:
        """Returns the last turn with a prompt that is this long before it, or this many turns."""
        where = f"{_OWN} AND position IS NOT NULL AND (+at <= ? OR +number <= ?)"
        own = turn.conversation_id, turn.at - seconds, turn.number - turns
        return next(iter(self._select(f"{where} ORDER BY number DESC LIMIT 1", *own)), None)

    def open_between(self, start: float, stop: float) -> list[TurnRow]:
        where = f"+profile = ? AND state != 'completed' AND state = '{OPEN}'"
        return self._select(f"{where} AND at BETWEEN ? AND ?", start, stop)

    def started_since(self, at: float) -> list[tuple[str, float]]:
        """Returns the id and the start of each turn but those of subagents, oldest first."""
        where = "at >= ? AND profile = ? AND NOT is_subagent ORDER BY at, id"
        sql = f"SELECT id, at FROM turns INDEXED BY turns_by_at WHERE {where}"
        return self.tables.rows(sql, at, self.profile)

    def failed_since_last_answer(self, since: float) -> list[TurnRow]:
        """Returns the failed turns that no completed one follows in their conversation, by time."""
        return self._select(
            "+profile = ? AND state != 'completed' AND state = 'failed' AND at >= ? "
            "AND NOT is_subagent AND NOT EXISTS (SELECT 1 FROM turns AS later "
            "WHERE (later.profile, later.conversation_id) = (turns.profile, turns.conversation_id) "
            "AND later.number > turns.number AND +later.state = 'completed') ORDER BY at",
            since,
        )

    def last_completed_at(self, since: float) -> float | None:
        at: float | None = self.tables.value(
            "SELECT at FROM turns INDEXED BY turns_by_at WHERE at >= ? AND profile = ? "
            "AND state = 'completed' ORDER BY at DESC LIMIT 1",
            *(since, self.profile),
        )
        return at

    def following(self, turn: TurnRow) -> TurnRow | None:
        found = self._select(f"{_OWN} AND number = ?", turn.conversation_id, turn.number + 1)
        return next(iter(found), None)

    def replace(self, conversation_id: str, from_number: int, rows: Sequence[TurnRow]) -> None:
        """Writes only the rows that differ, since a long conversation keeps most as they are."""
        before = set(self.of_conversation(conversation_id, from_number))
        fresh = [row for row in rows if row not in before]
        if gone := {row.id for row in (*before.difference(rows), *fresh)}:
            self.tables.run(f"DELETE FROM turns WHERE id {IN_LIST}", as_json(gone))
        sql = f"INSERT INTO turns VALUES (?, {placeholders(TurnRow._fields)})"
        self.tables.run_for_each(sql, [(self.profile, *row) for row in fresh])

    def timing(self, turn: TurnRow) -> Timing | None:
        sql = "SELECT timing FROM turn_timings WHERE profile = ? AND session_id = ? AND wall_s = ?"
        text = turn.session_id and self.tables.value(
            sql, self.profile, turn.session_id, turn.wall_s
        )
        return _TIMINGS.decode(text) if text else None

    def timings(self, session_ids: Iterable[str], from_wall_s: float) -> list[Timing]:
        texts = self.tables.column(
            "SELECT timing FROM turn_timings "
            f"WHERE profile = ? AND session_id {IN_LIST} AND wall_s >= ?",
            *(self.profile, as_json([*session_ids]), from_wall_s),
        )
        return list(map(_TIMINGS.decode, texts))

    def keep(self, timings: Iterable[Timing], is_saved: bool = False) -> None:
        self.tables.run_for_each(
            "REPLACE INTO turn_timings VALUES (?, ?, ?, ?, ?)",
            [(self.profile, is_saved, t.session_id, t.wall_s, as_json(t)) for t in timings],
        )

    def _select(self, where: str, *arguments: object) -> list[TurnRow]:
        sql = f"SELECT {', '.join(TurnRow._fields)} FROM turns WHERE {where}"
        return list(map(TurnRow._make, self.tables.rows(sql, self.profile, *arguments)))


def _take_timings(tables: Tables, profile: str, rows: Sequence[Any]) -> bool:
    index, timings = TurnIndex(tables, profile), []
    for *_, text in rows:
        with suppress(msgspec.DecodeError):
            timings.append(_TIMINGS.decode(str(text)))
    index.keep(timings, is_saved=True)
    tables.note_changes(STORED_TIMINGS, profile, {timing.session_id for timing in timings})
    return len(timings) == len(rows)


_COLUMNS = "session_id", "wall_s", "timing"
TIMING_FACTS = FactTable("turn_timings", _COLUMNS, _COLUMNS, "REPLACE", _take_timings)
