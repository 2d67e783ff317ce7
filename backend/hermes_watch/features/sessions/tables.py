"""The index's tables of sessions and conversations, and what other features ask of them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

import msgspec

from hermes_watch.core.index import IN_LIST, Tables, as_json, placeholders
from hermes_watch.features.sessions.lineage import ConversationRow
from hermes_watch.hermes.sessions.row import SessionRow

SESSION_TABLES = """
CREATE TABLE sessions (
    profile, id, digest, conversation_id, parent_id, source, model, started_at, last_active_at,
    ended_at, end_reason, archived, cwd, git_repo_root, title, sort_title, search_text,
    message_count, is_mid_turn, total_tokens, cost_usd, UNIQUE (profile, id)
);
CREATE INDEX sessions_mid_turn ON sessions (profile, last_active_at) WHERE is_mid_turn;
CREATE INDEX sessions_by_digest ON sessions (profile, digest);
CREATE INDEX sessions_by_parent ON sessions (profile, parent_id) WHERE parent_id IS NOT NULL;
CREATE INDEX sessions_by_source ON sessions (profile, source, started_at);
CREATE INDEX sessions_by_folder ON sessions (profile, cwd, git_repo_root, last_active_at);
CREATE INDEX sessions_by_split ON sessions (profile, ended_at) WHERE end_reason = 'compression';
CREATE INDEX sessions_by_activity
    ON sessions (last_active_at IS NOT NULL, coalesce(last_active_at, 0), id, profile);
CREATE TABLE session_rows (profile, id, json, UNIQUE (profile, id));
CREATE TABLE session_models (profile, model, id, PRIMARY KEY (profile, model, id)) WITHOUT ROWID;

CREATE TABLE conversations (
    revision INTEGER PRIMARY KEY AUTOINCREMENT, profile, id, relation, parent_id, owner_id,
    session_ids, last_session_id, source, started_at, last_active_at, archived, sort_title,
    total_tokens, cost_usd, UNIQUE (profile, id)
);
CREATE INDEX conversations_by_parent ON conversations (profile, parent_id, relation);
CREATE INDEX conversations_by_owner ON conversations (profile, owner_id);
CREATE INDEX conversations_by_activity
    ON conversations (last_active_at IS NOT NULL, coalesce(last_active_at, 0), id, profile);
"""
# This feed of changes names each session that was added, changed, moved or removed.
SESSION_CHANGES = "sessions"
SESSION_COUNT = "session count"

Place = tuple[str | None, str | None]
"""A place is a working folder, and the root of its repository where Hermes recorded one."""

# The conditions are written to match the index `sessions_by_activity`.
_ACTIVE_SINCE = (
    "SELECT id FROM sessions "
    "WHERE (last_active_at IS NOT NULL) = 1 AND coalesce(last_active_at, 0) >= ? AND +profile = ?"
)
_ROWS = msgspec.json.Decoder(SessionRow)


@dataclass(frozen=True)
class SessionIndex:
    """This reads one profile's part of the index."""

    tables: Tables
    profile: str

    def rows(self, ids: Iterable[str]) -> dict[str, SessionRow]:
        """Returns the sessions that exist, in the order given."""
        sql = f"SELECT id, json FROM session_rows WHERE profile = ? AND id {IN_LIST}"
        found = dict(self.tables.rows(sql, self.profile, as_json(wanted := [*ids])))
        return {each: _ROWS.decode(found[each]) for each in wanted if each in found}

    def row(self, session_id: str | None) -> SessionRow | None:
        return self.rows([session_id]).get(session_id) if session_id else None

    def count(self) -> int:
        """The writer keeps this number, since counting would take longer than a write."""
        return self.tables.state(self.profile, SESSION_COUNT, int) or 0

    def has(self, session_id: str | None) -> bool:
        sql = "SELECT 1 FROM sessions WHERE profile = ? AND id = ?"
        return bool(self.tables.value(sql, self.profile, session_id))

    def lacks(self, ids: Iterable[str]) -> list[str]:
        """Returns those of the ids that name no session."""
        known = "SELECT 1 FROM sessions WHERE profile = ? AND sessions.id = value"
        sql = f"SELECT value FROM json_each(?) WHERE NOT EXISTS ({known})"
        return self.tables.column(sql, as_json([*ids]), self.profile)

    def conversation_of(self, session_id: str) -> ConversationRow | None:
        where = "id = (SELECT conversation_id FROM sessions WHERE profile = ?1 AND id = ?2)"
        return next(iter(self._conversations(where, session_id)), None)

    def conversations(self, ids: Iterable[str]) -> list[ConversationRow]:
        return self._conversations("id IN (SELECT value FROM json_each(?2))", as_json([*ids]))

    def children(self, conversation_id: str) -> list[ConversationRow]:
        return self._conversations("parent_id = ?2 ORDER BY +started_at, +id", conversation_id)

    def with_subagents(self, conversation: ConversationRow) -> Iterator[ConversationRow]:
        """Yields the conversation first, and then its subagents at any depth."""
        pending = [conversation]
        while pending:
            yield (each := pending.pop())
            pending += [child for child in self.children(each.id) if child.relation == "subagent"]

    def family_revision(self, conversation: ConversationRow, feeds: Sequence[str]) -> object:
        """Returns a value that changes with it or its subagents, here or in one of the feeds."""
        return self.tables.rows(
            "SELECT max(c.revision), count(DISTINCT c.id), max(+changes.revision) "
            "FROM conversations AS c CROSS JOIN json_each(session_ids) LEFT JOIN changes "
            f"ON feed IN ({placeholders(feeds)}) AND changes.profile = c.profile "
            "AND changes.key = value WHERE c.profile = ? AND owner_id = ?",
            *(*feeds, self.profile, conversation.owner_id),
        )

    def active_since(self, at: float) -> list[str]:
        return self.tables.column(_ACTIVE_SINCE, at, self.profile)

    def newest_starts(self, most: int) -> list[float]:
        """Returns when the sessions that were last active began, the latest first."""
        sql = (
            "SELECT started_at FROM sessions WHERE +profile = ? AND started_at IS NOT NULL "
            "ORDER BY last_active_at IS NOT NULL DESC, coalesce(last_active_at, 0) DESC LIMIT ?"
        )
        return sorted(self.tables.column(sql, self.profile, most), reverse=True)

    def open_since(self, at: float) -> list[str]:
        return self.tables.column(f"{_ACTIVE_SINCE} AND ended_at IS NULL", at, self.profile)

    def mid_turn_since(self, at: float) -> list[str]:
        """Returns the sessions whose transcript stops where the agent has more to do."""
        sql = "SELECT id FROM sessions INDEXED BY sessions_mid_turn WHERE is_mid_turn"
        return self.tables.column(f"{sql} AND profile = ? AND last_active_at > ?", self.profile, at)

    def sources(self) -> list[str]:
        return self._distinct("sessions", "source")

    def models(self) -> list[str]:
        return self._distinct("session_models", "model")

    def _distinct(self, table: str, column: str) -> list[str]:
        """Jumps from each value to the next, since SELECT DISTINCT would visit every row."""
        following = f"SELECT min({column}) FROM {table} WHERE profile = ? AND {column} > ?"
        found = [""]
        while value := self.tables.value(following, self.profile, found[-1]):
            found.append(value)
        return found[1:]

    def _conversations(self, where: str, key: str) -> list[ConversationRow]:
        sql = f"SELECT {', '.join(ConversationRow._fields)} FROM conversations WHERE profile = ?1"
        return [
            ConversationRow._make((*row[:-1], msgspec.json.decode(row[-1])))
            for row in self.tables.rows(f"{sql} AND {where}", self.profile, key)
        ]


class _Titled(Protocol):
    @property
    def title(self) -> str | None: ...


def title_of(members: Sequence[_Titled]) -> str | None:
    """Returns the newest title, without the number that Hermes gives each continuation."""
    title = next((row.title for row in reversed(members) if row.title), None)
    return re.sub(r" #\d+$", "", title) if title and title != members[0].title else title


def last_activity_of(members: Sequence[SessionRow]) -> float | None:
    return members[-1].last_active_at or members[0].last_active_at


def place_of(*rows: SessionRow) -> Place:
    """Returns the place of the first session that has one."""
    return next(filter(any, ((row.cwd, row.git_repo_root) for row in rows)), (None, None))
