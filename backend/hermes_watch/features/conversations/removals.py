"""Notes when each session left Hermes, and lists the conversations that have."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from hermes_watch.core.collector import Collector, Reading, is_partial, no_sources
from hermes_watch.core.facts import SAVE_FACTS, FactTable
from hermes_watch.core.index import IN_LIST, Tables, as_json, placeholders
from hermes_watch.core.scheduler import Job
from hermes_watch.features.conversations.base import Removal
from hermes_watch.features.costs import COSTS, USAGE_CHANGES, ConversationCosts, KeptSession
from hermes_watch.features.sessions import SESSION_CHANGES, SESSIONS, SessionIndex, title_of

# The columns of `removed_conversations` are those that lists filter and sort the others by.
REMOVAL_TABLES = """
CREATE TABLE removed_sessions (
    profile, is_saved, session_id, removed_at, not_before, PRIMARY KEY (profile, session_id)
) WITHOUT ROWID;
CREATE INDEX unsaved_removed_sessions ON removed_sessions (profile) WHERE NOT is_saved;
CREATE TABLE removed_conversations (
    profile, id, parent_id, is_subagent, source, model, started_at, last_active_at, cwd,
    git_repo_root, sort_title, search_text, models, PRIMARY KEY (profile, id)
) WITHOUT ROWID;
CREATE INDEX removed_by_parent ON removed_conversations (profile, parent_id);
"""
# A removal that is noticed within this time of the last look counts as seen when it happened.
_WATCHED_WITHIN_S, _LOOK_EVERY_S = 120, 30
_CHANGES_PER_STEP = 200
_LOOKED = "looked for removals"


@dataclass(frozen=True)
class RemovalIndex:
    tables: Tables
    profile: str

    def removal_of(self, session_ids: Sequence[str]) -> Removal | None:
        """Returns the latest one."""
        rows = self.tables.rows(
            "SELECT removed_at, not_before FROM removed_sessions "
            f"WHERE profile = ? AND session_id {IN_LIST} AND removed_at ORDER BY 1 DESC",
            *(self.profile, as_json(session_ids)),
        )
        return Removal(*rows[0]) if rows else None

    def chain_of(self, session_id: str) -> tuple[list[KeptSession], list[KeptSession]]:
        """Returns the sessions of its compaction chain that have gone, and those that have not."""
        chain = ConversationCosts(self.tables, self.profile, [session_id]).sessions()
        gone = SessionIndex(self.tables, self.profile).lacks(each.id for each in chain)
        return [s for s in chain if s.id in gone], [s for s in chain if s.id not in gone]

    def children(self, session_ids: Sequence[str]) -> list[str]:
        sql = f"SELECT id FROM removed_conversations WHERE profile = ? AND parent_id {IN_LIST}"
        return self.tables.column(
            f"{sql} ORDER BY +started_at, +id", self.profile, as_json(session_ids)
        )

    def update(self, session_ids: Sequence[str], looked_at: float, now: float) -> bool:
        """Returns whether any of them has gone or come back."""
        tables, profile = self.tables, self.profile
        lacking = set(SessionIndex(tables, profile).lacks(filter(None, session_ids)))
        sql = f"SELECT session_id FROM removed_sessions WHERE profile = ? AND session_id {IN_LIST}"
        noted = set(tables.column(f"{sql} AND removed_at", profile, as_json(session_ids)))
        for session_id in lacking | noted:
            gone, left = self.chain_of(session_id)
            self._list(gone, left)
            own = next((each for each in gone if each.id == session_id), None)
            if bool(own) != (session_id in noted):
                times = _removal(own, looked_at, now) if own else (None, None)
                sql = "REPLACE INTO removed_sessions VALUES (?, 0, ?, ?, ?)"
                tables.run(sql, profile, session_id, *times)
        return lacking != noted

    def _list(self, gone: Sequence[KeptSession], left: Sequence[KeptSession]) -> None:
        tables, ids = self.tables, as_json([each.id for each in (*gone, *left)])
        sql = f"DELETE FROM removed_conversations WHERE profile = ? AND id {IN_LIST}"
        tables.run(sql, self.profile, ids)
        if not gone:
            return
        first, last, title = gone[0], gone[-1], title_of(gone)
        models = ConversationCosts(tables, self.profile, [first.id]).models()
        text = "\n".join(filter(None, (*(each.id for each in gone), title, last.place[0])))
        row = (
            self.profile, first.id, first.parent_id, first.chain_id != first.conversation_id,
            first.source, models[-1] if models else None, first.started_at, last.last_active_at,
            *last.place, title and title.casefold(), text.casefold(), as_json(models),
        )  # fmt: skip
        tables.run(f"INSERT INTO removed_conversations VALUES ({placeholders(row)})", *row)


def _removal(session: KeptSession, looked_at: float, now: float) -> Removal:
    # A session with no known start is one that only the log shows, so no look has seen it.
    last_seen = max(looked_at if session.started_at else 0, session.last_active_at or 0)
    return Removal(now, last_seen if now - last_seen > _WATCHED_WITHIN_S and last_seen else None)


def _read(reading: Reading[None]) -> None:
    profile, now = reading.profile, time.time()
    # A database that is damaged or half read has not lost its sessions.
    harmless = "missing", "unknown_version"
    if is_partial(reading.problems) or any(
        problem.kind not in harmless for problem in reading.used[SESSIONS].problems
    ):
        return
    while _follow(reading, now):
        if not reading.has_time():
            reading.unfinished(profile.state_db, 0, "Its removed sessions are being noted.")
            break


def _follow(reading: Reading[None], now: float) -> bool:
    """Takes in some changes, and tells whether more may be left."""
    name, has_more = reading.profile.name, False
    changed: dict[str, int] = {}
    with reading.index.writing() as tables:
        # The second feed names the sessions that only the store or the log knows of.
        for feed in SESSION_CHANGES, USAGE_CHANGES:
            done = tables.state(name, place := f"removals follow {feed}", int) or 0
            if changes := tables.changes(feed, name, done, _CHANGES_PER_STEP):
                tables.set_state(name, place, max(changes.values()))
                changed |= changes
                has_more |= len(changes) == _CHANGES_PER_STEP
        looked_at = tables.state(name, _LOOKED, float) or 0
        is_news = RemovalIndex(tables, name).update([*changed], looked_at, now)
        if not has_more and abs(now - looked_at) >= _LOOK_EVERY_S:
            tables.set_state(name, _LOOKED, now)
    if is_news:
        reading.scope.core.scheduler.wake(SAVE_FACTS)
    return has_more


def _take(tables: Tables, profile: str, rows: Sequence[Any]) -> bool:
    """The store has the last word, unless we know of a change that it does not."""
    tables.run_for_each(
        "INSERT INTO removed_sessions VALUES (?, 1, ?, ?, ?) ON CONFLICT (profile, session_id) "
        "DO UPDATE SET is_saved = 1, removed_at = excluded.removed_at, "
        "not_before = excluded.not_before WHERE is_saved OR excluded.removed_at < removed_at",
        [(profile, *row) for row in rows],
    )
    return True


REMOVAL_FACTS = FactTable(
    "removed_sessions",
    ["session_id", "removed_at", "not_before"],
    ["session_id"],
    "REPLACE",
    _take,
)
REMOVALS: Collector[None] = Collector(
    None, no_sources, _read, [SESSIONS, COSTS], max_age_s=_LOOK_EVERY_S, outlives_profiles=True
)
DATE_REMOVED_SESSIONS = Job(
    "date_removed_sessions",
    lambda core: core.gather(REMOVALS, None),
    every_s=2 * _LOOK_EVERY_S,
    topics={"sessions"},
    least_gap_s=5,
    start_after_s=1,
)
