"""Notes in the journal how Hermes's tables change from one look to the next."""

import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import cache, lru_cache
from typing import Any

from hermes_watch.analysis.conversations.lineage import Thread, link_facts, trace_lineage
from hermes_watch.analysis.costs.dating import last_use
from hermes_watch.analysis.costs.records import KeptSession, Mark, Origin, Place
from hermes_watch.collectors.costs.journal import Journal
from hermes_watch.hermes.cron.sessions import job_in_id
from hermes_watch.hermes.sessions.row import SessionRow
from hermes_watch.hermes.sessions.table import SessionTable
from hermes_watch.hermes.sessions.usage import UsagePart

# Growth counts as seen when the look before it was this recent. A running server looks each minute.
WATCHED_WITHIN_S = 90
_ROW_FIELDS = "started_at", "last_active_at", "title", "source", "activity"
_NAMES = "id", "parent_id", "chain_id", "conversation_id", "cron_job"

Rows = Mapping[str, SessionRow]
AdmittedJobs = Callable[[], Mapping[str, str]]


class Observer:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._table: SessionTable | None = None
        self._children: dict[str, dict[str, None]] = {}
        self._orphans: dict[str, dict[str, UsagePart]] = {}
        self._looked_at = 0.0

    @property
    def has_tables(self) -> bool:
        return self._table is not None

    def origin(self, session: KeptSession | None, part: str) -> Origin:
        if self._table is None:
            return "unchecked"
        if session is None:
            return "missed"
        if row := self._table.rows.get(session.id):
            return "recorded" if row.started_at == session.started_at else "pruned"
        orphaned = part in self._orphans.get(session.id, ()) and session is self._latest(session.id)
        return "recorded" if orphaned else "pruned"

    def lives(self, session_id: str) -> list[KeptSession]:
        """The sessions with this id, the latest last. Two that overlap are one, re-dated."""
        kept = self._journal.sessions.get(session_id, ())
        if len(kept) < 2:
            return list(kept)
        latest = self._latest(session_id)
        lives: list[KeptSession] = []
        for session in sorted(kept, key=lambda s: (s is not latest, -s.total_tokens)):
            if not any(_overlap(session, other) for other in lives):
                lives.append(session)
        return lives[::-1]

    def absent(self) -> set[str]:
        """The ids that we know, and Hermes's tables do not."""
        rows = self._table.rows if self._table else {}
        return self._journal.sessions.keys() - rows.keys() - self._orphans.keys()

    def look(self, table: SessionTable | None, now: float, admitted_jobs: AdmittedJobs) -> None:
        journal, before = self._journal, self._table
        self._table = table
        if table is None:
            return
        rows, known = table.rows, before.rows if before else {}
        ids = table.changed_since(before) if before else rows
        changed = [row for i in ids if (row := rows.get(i)) and row is not known.get(i)]
        gone = {i for i in ids if i in known and i not in rows}
        journal.touched |= gone
        if before:
            # A restored backup brings pruned sessions back, exactly as they were kept.
            journal.touched.update(row.id for row in changed if row.id not in known)
        # A session takes its conversation, job and folder from those around it.
        relinked = {child for session_id in gone for child in self._children.get(session_id, ())}
        for row in changed:
            if row.id not in known or link_facts(row) != link_facts(known[row.id]):
                relinked.add(row.id)
                if row.parent_id:
                    self._children.setdefault(row.parent_id, {})[row.id] = None
        due = {i for i in (*(row.id for row in changed), *relinked, *journal.touched) if i in rows}
        admitted_jobs = cache(admitted_jobs)
        while due:
            family = self._family(rows, first := due.pop())
            whole = not relinked.isdisjoint(family)
            for session_id, thread in trace_lineage(family).thread_of.items():
                if whole or session_id == first or session_id in due:
                    self._keep(self._describe(rows, rows[session_id], thread, admitted_jobs), now)
                due.discard(session_id)
        if before is None or table.orphaned_usage != before.orphaned_usage:
            self._keep_orphans(table.orphaned_usage)
        self._looked_at = now

    def _family(self, rows: Rows, session_id: str) -> Rows:
        """The sessions that parent links join it to, the oldest first."""
        family: dict[str, SessionRow] = {}
        pending = [session_id]
        while pending:
            if (row := rows.get(pending.pop())) and row.id not in family:
                family[row.id] = row
                pending += filter(None, [row.parent_id, *self._children.get(row.id, ())])
        return dict(sorted(family.items(), key=lambda pair: (pair[1].started_at or 0, pair[0])))

    def _latest(self, session_id: str) -> KeptSession | None:
        row = self._table.rows.get(session_id) if self._table else None
        if row and (current := self._journal.kept(session_id, row.started_at)):
            return current
        kept = self._journal.sessions.get(session_id, ())
        return max(kept, key=lambda session: session.started_at or 0, default=None)

    def _describe(
        self, rows: Rows, row: SessionRow, thread: Thread, admitted_jobs: AdmittedJobs
    ) -> KeptSession:
        def cut_off(member: SessionRow) -> KeptSession | None:
            """As it was while its parent existed. Hermes drops the link when it prunes one."""
            kept = self._journal.kept(member.id, member.started_at)
            return kept if kept and kept.parent_id and kept.parent_id not in rows else None

        first, top = rows[thread.id], rows[thread.owner().id]
        own, old_first, old_top = cut_off(row), cut_off(first), cut_off(top)
        job = old_top.cron_job if old_top else job_in_id(top.id)
        if job is None and top.source == "cron":
            known = self._latest(top.id)
            job = (known and known.cron_job) or admitted_jobs().get(top.id)
        places = [(each.cwd, each.git_repo_root) for each in (row, first, top)]
        return KeptSession(
            id=row.id,
            started_at=row.started_at,
            last_active_at=row.last_active_at,
            title=row.title,
            source=row.source,
            parent_id=own.parent_id if own else row.parent_id,
            chain_id=old_first.chain_id if old_first else first.id,
            conversation_id=old_top.conversation_id if old_top else top.id,
            cron_job=job and sys.intern(job),
            place=_shared(next(filter(any, places), old_top.place if old_top else (None, None))),
            parts=_keyed(row.usage),
            usage_is_unknown=row.usage_is_unknown,
            activity=row.activity,
        )

    def _keep(self, session: KeptSession, now: float) -> None:
        old = self._journal.kept(session.id, session.started_at)
        if session == old:
            return
        self._journal.keep(session)
        horizon = now - WATCHED_WITHIN_S
        # An import or a restore brings in old usage while we watch.
        watching = self._looked_at > horizon and (old or (session.started_at or 0) > horizon)
        for key, part in session.parts.items():
            was = old.parts.get(key) if old else None
            if part.counters.total_tokens <= (was.counters.total_tokens if was else 0):
                continue
            identity = session.id, session.started_at, key
            marks = self._journal.marks(session, key) if was else []
            if old and was and not (marks and marks[-1].counters == was.counters):
                # Without it, this growth could not be told from the history before it.
                until = last_use(old, was) or old.last_active_at or now
                until = max(until, marks[-1].at) if marks else until
                self._journal.add_mark(Mark(*identity, until, was.counters, watched=False))
            at = part.last_seen or now
            began = self._looked_at if was else part.first_seen or now
            if watching and min(at, began) > horizon and at - began < WATCHED_WITHIN_S:
                self._journal.add_mark(Mark(*identity, at, part.counters, watched=True))

    def _keep_orphans(self, usage: Iterable[UsagePart]) -> None:
        """Usage rows whose session is gone are still recorded, and must not be kept twice."""
        by_session = defaultdict(list)
        for part in usage:
            by_session[part.row_of or ""].append(part)
        self._journal.touched.update(self._orphans, by_session)
        self._orphans = {session_id: _keyed(parts) for session_id, parts in by_session.items()}
        for session_id, parts in self._orphans.items():
            old = self._latest(session_id) or _unknown_session(session_id)
            if (session := replace(old, parts=old.parts | parts)) != old:
                self._journal.keep(session)


def sharing_objects(rows: Rows, session: KeptSession) -> KeptSession:
    """The same session, made of its row's objects where it can be, which halves its memory."""
    if not (row := rows.get(session.id)):
        return session
    shared: dict[str, Any] = {
        **{name: getattr(row, name) for name in _ROW_FIELDS},
        **{name: sys.intern(text) for name in _NAMES if (text := getattr(session, name))},
        "place": _shared(session.place),
        "parts": _keyed(row.usage),
    }
    return replace(session, **{k: v for k, v in shared.items() if v == getattr(session, k)})


@lru_cache(maxsize=1024)
def _shared(place: Place) -> Place:
    """The first equal one, since thousands of sessions have a few."""
    return place


def _overlap(one: KeptSession, other: KeptSession) -> bool:
    starts = one.started_at, other.started_at
    ends = one.last_active_at or 0, other.last_active_at or 0
    return None in starts or max(filter(None, starts)) <= min(ends)


def _keyed(parts: Iterable[UsagePart]) -> dict[str, UsagePart]:
    keyed: dict[str, UsagePart] = {}
    for part in parts:
        # A session's own model can be overwritten, so it does not name the session's own sum.
        key = "" if part.row_of is None else f"{part.task}|{part.provider}|{part.model}"
        # Rows can differ in no more than their endpoint.
        while key in keyed:
            key += "+"
        keyed[sys.intern(key)] = part
    return keyed


def _unknown_session(session_id: str) -> KeptSession:
    return KeptSession(
        id=session_id,
        started_at=None,
        last_active_at=None,
        title=None,
        source=None,
        parent_id=None,
        chain_id=session_id,
        conversation_id=session_id,
        cron_job=job_in_id(session_id),
        place=(None, None),
        parts={},
        usage_is_unknown=False,
        activity=(),
    )
