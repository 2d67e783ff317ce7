"""Keeps the events in the store, with the baselines that the next changes are measured from."""

import json
import re
import sqlite3
import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple
from urllib.parse import quote

from hermes_watch.core.core import Core
from hermes_watch.core.index import placeholders
from hermes_watch.core.model import time_of
from hermes_watch.features.events.models import EVENTS_TOPIC, Event, EventKind, NewEvent
from hermes_watch.hermes.values import encodable
from hermes_watch.masking import mask

# Beyond this many of one kind, the oldest go. A finding that flaps cannot push out an upgrade.
MOST_OF_A_KIND = 10_000

Position = tuple[float, int, int]
"""This orders the timeline: the time, and then 0 and an event's id, or the id of a file change."""


class SavedBaseline(NamedTuple):
    checked_at: float
    value: bytes


class EventStore:
    """Each instance is one transaction. The whole home is stored as the profile with no name."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._run, self.commit = connection.execute, connection.commit
        self.has_changed = False

    def lock(self) -> None:
        """Takes the write lock ahead of a read, since another instance may share the store."""
        self._run("BEGIN IMMEDIATE")

    def add(self, events: Iterable[NewEvent]) -> None:
        columns = ", ".join(NewEvent._fields)
        for event in events:
            row = event._asdict() | {
                "profile": event.profile or "",
                "at": _stored_time(event.at),
                "message": mask(encodable(event.message)),
                "subject": event.subject and mask(encodable(event.subject)),
                "facts": json.dumps(dict(event.facts)),
            }
            sql = f"INSERT OR IGNORE INTO events ({columns}) VALUES ({placeholders(event)})"
            self.has_changed |= self._run(sql, [*row.values()]).rowcount > 0
            self._run(
                "DELETE FROM events WHERE kind = ?1 AND at < "
                "(SELECT at FROM events WHERE kind = ?1 ORDER BY at DESC LIMIT 1 OFFSET ?2)",
                (event.kind, MOST_OF_A_KIND - 1),
            )

    def remove(self, event: NewEvent) -> None:
        sql = "DELETE FROM events WHERE kind = ? AND at = ? AND key = ?"
        self._run(sql, (event.kind, _stored_time(event.at), event.key))

    def withdraw(self, key: str, since: float) -> None:
        """Removes all that has been told under this key from that time on."""
        sql = "DELETE FROM events WHERE at >= ? AND key = ?"
        self.has_changed |= self._run(sql, (since, key)).rowcount > 0

    def has(self, kind: EventKind, key: str, since: float) -> bool:
        sql = "SELECT 1 FROM events WHERE kind = ? AND at >= ? AND key = ?"
        return bool(self._run(sql, (kind, since, key)).fetchone())

    def newest(
        self,
        profile: str | None,
        kinds: Collection[str],
        bounds: tuple[float | None, float | None],
        before: Position | None,
        limit: int,
    ) -> tuple[list[tuple[Position, Event]], int]:
        """Returns the newest events that are older than `before`, and the count on all pages."""
        # The plus keeps SQLite on the index of times, so that a page sorts nothing.
        where = (
            "FROM events WHERE (?1 IS NULL OR profile IN ('', ?1)) AND at >= coalesce(?2, 0) "
            "AND at < coalesce(?3, 1e18) AND +kind IN (SELECT value FROM json_each(?4))"
        )
        wanted = profile, *bounds, json.dumps([*kinds])
        rows = self._run(
            f"SELECT id, {', '.join(NewEvent._fields)} {where} AND (at, 0, id) < (?5, ?6, ?7) "
            "ORDER BY at DESC, id DESC LIMIT ?8",
            (*wanted, *(before or (1e18, 0, 0)), limit),
        )
        found = [_served(number, NewEvent(*rest)) for number, *rest in rows]
        return found, self._run(f"SELECT count(*) {where}", wanted).fetchone()[0]

    def baseline(self, profile: str | None, name: str) -> SavedBaseline | None:
        sql = "SELECT checked_at, value FROM baselines WHERE profile = ? AND name = ?"
        found = self._run(sql, (profile or "", name)).fetchone()
        return SavedBaseline(*found) if found else None

    def save_baseline(self, profile: str | None, name: str, baseline: SavedBaseline) -> None:
        self._run(
            "INSERT INTO baselines VALUES (?, ?, ?, ?, ?) ON CONFLICT (profile, name) "
            "DO UPDATE SET checked_at = excluded.checked_at, value = excluded.value",
            (profile or "", name, time.time(), *baseline),
        )

    def span(self, profile: str | None, name: str) -> tuple[float, float] | None:
        """Returns when a baseline was first and last compared."""
        sql = "SELECT began_at, checked_at FROM baselines WHERE profile = ? AND name = ?"
        found: tuple[float, float] | None = self._run(sql, (profile or "", name)).fetchone()
        return found

    def watched_since(self) -> float | None:
        at: float | None = self._run("SELECT min(began_at) FROM baselines").fetchone()[0]
        return at


def _stored_time(at: float) -> float:
    """A time is served to the microsecond, and must still find its own event."""
    return int(at * 1000) / 1000


def _served(number: int, row: NewEvent) -> tuple[Position, Event]:
    fields = row._asdict() | {
        "id": str(number),
        "profile": row.profile or None,
        # The profile may have been renamed since the link was stored.
        "link": re.sub(r"(?<=[?&])(profile|of)=[^&#]*", rf"\1={quote(row.profile or '')}", row.link)
        if row.profile
        else row.link,
        "at": time_of(row.at),
        "not_before": time_of(row.not_before),
        "facts": json.loads(str(row.facts)),
    }
    return (row.at, 0, number), Event(**fields)


@contextmanager
def open_events(core: Core) -> Iterator[EventStore]:
    with core.store.transaction() as connection:
        yield (store := EventStore(connection))
    if store.has_changed:
        core.topics.announce({EVENTS_TOPIC})


def record_event(core: Core, event: NewEvent, replaces: bool = False) -> None:
    """Raises StoreError. Its `facts` are stored as given, so they must hold no secret.

    With `replaces`, it takes the place of the event with the same kind, time and key.
    """
    with open_events(core) as store:
        if replaces:
            store.remove(event)
        store.add([event])
