"""transcripts.db. It is a file of its own, so that its size can be bounded and given back."""

import sqlite3
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from hermes_watch.core.index import IN_LIST, as_json, placeholders
from hermes_watch.core.store import Store, StoreError
from hermes_watch.features.transcripts.parts import (
    Part,
    SessionFacts,
    bodies_in,
    place_of,
    rows_in,
    words_in,
)
from hermes_watch.hermes.files import stamp
from hermes_watch.hermes.messages.transcripts import MessageRow
from hermes_watch.hermes.transcript import Body

# The index of words grows a little at a commit, so the oldest copies go until this much is used.
_FILLED_SHARE = 0.97
_TRIGRAM_CHARS = 3


class SessionCopy(NamedTuple):
    key: int
    active_at: float | None
    """This is when its conversation was last active, so that a conversation goes as a whole."""
    facts: SessionFacts | None
    """This is None once it has been forgotten."""


class IndexedPart(NamedTuple):
    id: int
    last_place: int


class CopyStore(Store):
    name = "transcripts.db"
    migrations = sorted(Path(__file__).with_name("migrations").glob("*.sql"))
    # A very long session is written in one transaction.
    wait_s = 20

    @property
    def size_bytes(self) -> int | None:
        """Returns None if nothing was ever kept. Only copying creates the file."""
        return found.size if (found := stamp(self.path)) else None

    @contextmanager
    def reading(self, ledger: int) -> Iterator["Copies"]:
        with self.transaction() as connection:
            connection.execute("BEGIN")
            yield Copies(connection, ledger)

    @contextmanager
    def writing(self, ledger: int) -> Iterator["CopyWriter"]:
        with self.transaction() as connection:
            connection.execute("PRAGMA secure_delete = ON")
            connection.execute("BEGIN IMMEDIATE")
            yield CopyWriter(connection, ledger)

    def _migrate(self, connection: sqlite3.Connection) -> None:
        # This makes the file shrink as copies go, and must come before the first transaction.
        connection.execute("PRAGMA auto_vacuum = FULL")
        super()._migrate(connection)


class Copies:
    """This reads the copies of one profile, within one transaction."""

    def __init__(self, connection: sqlite3.Connection, ledger: int) -> None:
        self._run, self._ledger = connection.execute, ledger

    def token(self) -> int:
        return int(self._value("SELECT token FROM file"))

    def dropped_until(self) -> float:
        """Returns the time up to which conversations have had to go for lack of room."""
        return float(self._value("SELECT dropped_until FROM file"))

    def count(self) -> int:
        sql = "SELECT count(*) FROM sessions WHERE ledger = ? AND active_at IS NOT NULL"
        return int(self._value(sql, self._ledger))

    def known(self, session_ids: Iterable[str]) -> set[str]:
        """Returns those that have a copy, or were forgotten on purpose."""
        sql = f"SELECT session_id FROM sessions WHERE ledger = ? AND session_id {IN_LIST}"
        return {each for (each,) in self._run(sql, (self._ledger, as_json([*session_ids])))}

    def sessions(self, session_ids: Iterable[str]) -> dict[str, SessionCopy]:
        rows = self._run(
            "SELECT session_id, id, active_at, facts FROM sessions "
            f"WHERE ledger = ? AND session_id {IN_LIST}",
            (self._ledger, as_json([*session_ids])),
        )
        try:
            return {
                session_id: SessionCopy(
                    key, at, text and msgspec.json.decode(text, type=SessionFacts)
                )
                for session_id, key, at, text in rows
            }
        except msgspec.DecodeError:
            raise StoreError("corrupt", "A copy in it is damaged.") from None

    def rows(self, key: int) -> list[MessageRow]:
        sql = "SELECT outline FROM parts WHERE session = ? ORDER BY first_id"
        return [row for (outline,) in self._run(sql, [key]) for row in rows_in(outline)]

    def bodies(self, key: int, ids: Collection[int]) -> dict[int, Body]:
        parts = self._run(
            "SELECT bodies FROM parts WHERE session = ? AND EXISTS "
            "(SELECT 1 FROM json_each(?) WHERE value BETWEEN first_id AND last_id)",
            (key, as_json([*ids])),
        )
        return {i: body for (each,) in parts for i, body in bodies_in(each).items() if i in ids}

    def parts_that_may_hold(self, words: Sequence[str], before: int) -> list[IndexedPart]:
        """Returns the parts that have a message before this place, the newest first."""
        trigrams = {
            word[start : start + _TRIGRAM_CHARS].replace('"', '""')
            for word in map(str.casefold, words)
            for start in range(len(word) - _TRIGRAM_CHARS + 1)
        }
        matches = "AND id IN (SELECT rowid FROM words(?))" * bool(trigrams)
        query = [" ".join(f'"{each}"' for each in trigrams)] if trigrams else []
        rows = self._run(
            "SELECT id, last_place FROM indexed_parts "
            f"WHERE ledger = ? AND first_place < ? {matches} ORDER BY last_place DESC",
            (self._ledger, before, *query),
        )
        return list(map(IndexedPart._make, rows))

    def messages_of(self, part: IndexedPart) -> tuple[str, list[tuple[MessageRow, Body]]]:
        """Returns the id of the part's session, and its messages unless it has just gone."""
        found = self._run(
            "SELECT session_id, outline, bodies FROM parts "
            "JOIN sessions ON sessions.id = session WHERE parts.id = ?",
            [part.id],
        ).fetchone()
        if not found:
            return "", []
        session_id, outline, packed = found
        bodies = bodies_in(packed)
        return session_id, [(row, bodies[row.id]) for row in rows_in(outline)]

    def not_indexed(self) -> list[str]:
        sql = "SELECT session_id FROM sessions WHERE ledger = ? AND is_indexed = 0"
        return [each for (each,) in self._run(f"{sql} AND active_at IS NOT NULL", [self._ledger])]

    def _value(self, sql: str, *arguments: object) -> Any:
        return self._run(sql, arguments).fetchone()[0]


class CopyWriter(Copies):
    @contextmanager
    def whole_or_not_at_all(self) -> Iterator[None]:
        self._run("SAVEPOINT one_session")
        try:
            yield
        except Exception:
            # A full disk has ended the whole transaction already.
            with suppress(sqlite3.Error):
                self._run("ROLLBACK TO one_session")
            raise
        self._run("RELEASE one_session")

    def key_of(self, profile: str, session_id: str) -> int:
        """Until the session is given facts, it counts as forgotten."""
        sql = "INSERT OR IGNORE INTO sessions (ledger, profile, session_id) VALUES (?, ?, ?)"
        self._run(sql, (self._ledger, profile, session_id))
        sql = "SELECT id FROM sessions WHERE ledger = ? AND session_id = ?"
        return int(self._value(sql, self._ledger, session_id))

    def describe(self, key: int, active_at: float, facts: SessionFacts) -> None:
        sql = "UPDATE sessions SET active_at = ?, facts = ?, is_indexed = 0 WHERE id = ?"
        self._run(sql, (active_at, as_json(facts), key))

    def part_counts(self, key: int) -> list[tuple[int, int, int, int, int]]:
        """Returns each part's first and last id, its messages, the active ones, and its bytes."""
        return self._run(
            "SELECT first_id, last_id, messages, active, length(outline) + length(bodies) "
            "FROM parts WHERE session = ? ORDER BY first_id",
            [key],
        ).fetchall()

    def add_part(self, key: int, part: Part) -> None:
        self._run(f"INSERT INTO parts VALUES (NULL, ?, {placeholders(part)})", (key, *part))

    def remove_parts(self, key: int, after_id: int | None = None) -> None:
        chosen = "FROM parts WHERE session = ?1 AND (?2 IS NULL OR first_id > ?2)"
        indexed = f"SELECT id, bodies {chosen} AND id IN (SELECT id FROM indexed_parts)"
        for part_id, packed in self._run(indexed, (key, after_id)):
            self._run("DELETE FROM indexed_parts WHERE id = ?", [part_id])
            # The words of a damaged part stay, and lead to nothing.
            with suppress(StoreError):
                sql = "INSERT INTO words (words, rowid, text) VALUES ('delete', ?, ?)"
                self._run(sql, (part_id, words_in(packed)))
        self._run(f"DELETE {chosen}", (key, after_id))

    def index(self, session_id: str) -> None:
        own = self._ledger, session_id
        parts = self._run(
            "SELECT parts.id, outline, bodies FROM parts JOIN sessions ON sessions.id = session "
            "WHERE ledger = ? AND session_id = ? "
            "AND parts.id NOT IN (SELECT id FROM indexed_parts)",
            own,
        )
        for part_id, outline, packed in parts:
            # A damaged part is reported where it is read, and must not hold up the others.
            with suppress(StoreError):
                places, words = [*map(place_of, rows_in(outline))], words_in(packed)
                self._run("INSERT INTO words (rowid, text) VALUES (?, ?)", (part_id, words))
                row = part_id, self._ledger, min(places), max(places)
                self._run("INSERT INTO indexed_parts VALUES (?, ?, ?, ?)", row)
        self._run("UPDATE sessions SET is_indexed = 1 WHERE ledger = ? AND session_id = ?", own)

    def forget(self, profile: str, session_id: str) -> None:
        self.remove_parts(key := self.key_of(profile, session_id))
        self._run("UPDATE sessions SET active_at = NULL, facts = NULL WHERE id = ?", [key])

    def erase_removed_words(self) -> None:
        """Until its index is written anew, SQLite only marks words as deleted."""
        self._run("INSERT INTO words (words) VALUES ('optimize')")

    def claim(self, profile: str, ledgers: Collection[int]) -> None:
        """Takes over the copies of this name whose ledger went with a deleted store.db."""
        own = self._ledger, profile, as_json([*ledgers])
        lost = f"profile = ?2 AND ledger NOT {IN_LIST}"
        if self._run(f"UPDATE OR IGNORE sessions SET ledger = ?1 WHERE {lost}", own).rowcount:
            self._run(
                "UPDATE indexed_parts SET ledger = ?1 WHERE id IN (SELECT parts.id FROM parts "
                "JOIN sessions ON sessions.id = session WHERE ledger = ?1)",
                own[:1],
            )
        self._run("UPDATE sessions SET profile = ?2 WHERE ledger = ?1 AND profile != ?2", own[:2])

    def trim(self, max_bytes: int, too_old_until: float) -> None:
        """Drops the oldest copies of any profile until both limits hold."""
        sql = "UPDATE file SET max_bytes = ?1, dropped_until = 0 WHERE max_bytes IS NOT ?1"
        self._run(sql, [max_bytes])
        self._drop_until(too_old_until)
        oldest = "SELECT min(active_at) FROM sessions WHERE active_at IS NOT NULL"
        while self._used_bytes() > max_bytes * _FILLED_SHARE and (at := self._value(oldest)):
            self._drop_until(at)
            self._run("UPDATE file SET dropped_until = max(dropped_until, ?)", [at])

    def _drop_until(self, at: float) -> None:
        for (key,) in self._run("SELECT id FROM sessions WHERE active_at <= ?", [at]).fetchall():
            self.remove_parts(key)
            self._run("DELETE FROM sessions WHERE id = ?", [key])

    def _used_bytes(self) -> int:
        pages = self._value("PRAGMA page_count") - self._value("PRAGMA freelist_count")
        return int(pages * self._value("PRAGMA page_size"))
