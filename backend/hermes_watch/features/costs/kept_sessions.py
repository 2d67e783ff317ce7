"""Keeps a note of each session as it changes, and marks the time at which its usage grew."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import takewhile

from hermes_watch.core.collector import Collector, Reading, is_partial, no_sources
from hermes_watch.core.facts import fact_store
from hermes_watch.core.identity import ranked_names
from hermes_watch.core.index import IN_LIST, as_json
from hermes_watch.features.costs.dating import last_use
from hermes_watch.features.costs.facts import UsageFacts
from hermes_watch.features.costs.records import KeptSession, UsagePoint
from hermes_watch.features.costs.spending import as_copy, carried_on, goes_back
from hermes_watch.features.sessions import SESSION_CHANGES, SESSIONS, SessionIndex, outdated_rows
from hermes_watch.hermes.cron.sessions import job_in_id, read_admitted_jobs
from hermes_watch.hermes.sessions.row import SessionRow
from hermes_watch.hermes.sessions.usage import UsagePart
from hermes_watch.hermes.values import as_id

# Growth in usage can be timed exactly if the read before it was at most this long ago.
WATCHED_WITHIN_S, LOOK_EVERY_S = 90, 30
_SESSIONS_PER_STEP = 32

Orphans = dict[str, dict[str, UsagePart]]
"""These are the usage rows whose session is gone, by the session's id and the part's key."""


@dataclass(frozen=True, eq=False)
class NotesUpdate:
    at: float
    """The notes last caught up with Hermes's table at this time. It is 0 until they first have."""


def _read(reading: Reading[NotesUpdate]) -> NotesUpdate:
    profile, last, now = reading.profile, reading.previous or NotesUpdate(0), time.time()
    table, path = reading.use(SESSIONS), reading.profile.state_db
    if not _has_other_profiles_notes(reading):
        reading.unfinished(path, 0, "Its stored usage is being loaded.")
    if is_partial(reading.problems):
        return NotesUpdate(last.at)
    _find_stored_copies(reading)
    if table is None:
        return NotesUpdate(last.at)
    admitted_jobs = cache(lambda: reading.load(path, read_admitted_jobs) or {})
    while True:
        with reading.index.reading() as tables:
            done = tables.state(profile.name, "kept sessions", int) or 0
            if not (
                changes := tables.changes(SESSION_CHANGES, profile.name, done, _SESSIONS_PER_STEP)
            ):
                break
            if not reading.has_time():
                reading.unfinished(path, done / max(table.revision, done + 1), "Is being read.")
                return NotesUpdate(last.at)
            index, facts = SessionIndex(tables, profile.name), UsageFacts(tables, profile.name)
            rows = index.rows(changes).values()
            sessions = [_describe(index, facts, row, admitted_jobs) for row in rows]
            set_back = {each.id for each in sessions if _is_set_back(facts, each)}
        # A note from another instance can be newer than our row, and that is not a restore.
        outdated = outdated_rows(profile, [row for row in rows if row.id in set_back])
        with reading.index.writing() as tables:
            facts = UsageFacts(tables, profile.name)
            for session in sessions:
                if session.id not in outdated:
                    _keep(facts, session, last.at, now)
            facts.touch(changes)
            tables.set_state(profile.name, "kept sessions", max(changes.values()))
    with reading.index.writing() as tables:
        _keep_orphans(UsageFacts(tables, profile.name), table.orphaned_usage)
    return NotesUpdate(now)


def _has_other_profiles_notes(reading: Reading[NotesUpdate]) -> bool:
    """A session is a copy if another profile had it first, so older profiles are read first."""
    core = reading.scope.core
    ranked = core.identities.ranked()
    profiles = dict.fromkeys([reading.profile, *ranked])
    if not all(fact_store(core, each).load(reading.index, reading.has_time) for each in profiles):
        return False
    older = ranked[: ranked.index(reading.profile)] if reading.profile in ranked else []
    return not any(reading.result_of(KEPT_SESSIONS, each).is_partial for each in older)


def _find_stored_copies(reading: Reading[NotesUpdate]) -> None:
    """Earlier releases stored a copied or renamed profile's sessions as if each were new."""
    name = reading.profile.name
    with reading.index.reading() as tables:
        if tables.state(name, "found copies", bool):
            return
    with reading.index.writing() as tables:
        facts, older = UsageFacts(tables, name), [*takewhile(name.__ne__, ranked_names(tables))]
        ids = "SELECT session_id FROM ledger_notes WHERE profile"
        shared = f"{ids} = ? INTERSECT {ids} {IN_LIST}"
        for session_id in tables.column(shared, name, as_json(older)) if older else ():
            for session in (each for each in facts.sessions(session_id) if not each.is_copy):
                others = facts.elsewhere(session)
                if any(there.profile in older and not each.is_copy for there, each in others):
                    facts.keep(as_copy(session, [each for _, each in others]))
        tables.set_state(name, "found copies", True)


def _is_set_back(facts: UsageFacts, session: KeptSession) -> bool:
    old = facts.session(session.id, session.started_at)
    return old is not None and (session.used_at < old.used_at or goes_back(old, session))


def _following(facts: UsageFacts, old: KeptSession | None, new: KeptSession) -> KeptSession:
    others = facts.elsewhere(new)
    times = {at for there, each in others for at in there.times_of_use(each)}
    return carried_on(old, new, [each for _, each in others], times)


def _describe(
    index: SessionIndex,
    facts: UsageFacts,
    row: SessionRow,
    admitted_jobs: Callable[[], Mapping[str, str]],
) -> KeptSession:
    def cut_off(member: SessionRow) -> KeptSession | None:
        """Returns the session as it was before Hermes pruned its parent and dropped the link."""
        kept = facts.session(member.id, member.started_at)
        return kept if kept and kept.parent_id and not index.has(kept.parent_id) else None

    first = top = row
    if row.parent_id and (conversation := index.conversation_of(row.id)):
        first, top = index.row(conversation.id) or row, index.row(conversation.owner_id) or row
    earlier = {each.id: cut_off(each) for each in {r.id: r for r in (row, first, top)}.values()}
    own, old_first, old_top = earlier[row.id], earlier[first.id], earlier[top.id]
    job = old_top.cron_job if old_top else job_in_id(top.id)
    if job is None and top.source == "cron":
        known = _latest(facts.sessions(top.id), top)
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
        cron_job=job,
        place=next(filter(any, places), old_top.place if old_top else (None, None)),
        parts=_keyed(row.usage),
        usage_is_unknown=row.usage_is_unknown,
        activity=row.activity,
    )


def _keep(facts: UsageFacts, session: KeptSession, looked_at: float, now: float) -> None:
    old = facts.session(session.id, session.started_at)
    if (session := _following(facts, old, session)) == old:
        return
    facts.keep(session)
    horizon = now - WATCHED_WITHIN_S
    # An import or a restore brings in old usage while we watch.
    watching = looked_at > horizon and (old or (session.started_at or 0) > horizon)
    for key, part in session.parts.items():
        was = old.parts.get(key) if old else None
        if part.counters.total_tokens <= (was.counters.total_tokens if was else 0):
            continue
        identity = session.id, session.started_at, key
        marks = facts.marks(session, key) if was else []
        if old and was and not (marks and marks[-1].counters == was.counters):
            # Without a point at the old value, this growth would merge with earlier usage.
            until = last_use(old, was) or old.last_active_at or now
            until = max(until, marks[-1].at) if marks else until
            facts.add_mark(UsagePoint(*identity, until, was.counters, watched=False))
        at = part.last_seen or now
        began = looked_at if was else part.first_seen or now
        if watching and min(at, began) > horizon and at - began < WATCHED_WITHIN_S:
            facts.add_mark(UsagePoint(*identity, at, part.counters, watched=True))


def _keep_orphans(facts: UsageFacts, usage: Iterable[UsagePart]) -> None:
    """Usage rows whose session is gone are still recorded, and must not be kept twice."""
    by_session = defaultdict(list)
    for part in usage:
        by_session[as_id(part.row_of or "")].append(part)
    before, orphans = orphans_of(facts), {i: _keyed(parts) for i, parts in by_session.items()}
    if orphans == before:
        return
    facts.tables.set_state(facts.profile, "orphans", orphans)
    facts.touch([*before, *orphans])
    for session_id, parts in orphans.items():
        old = _latest(facts.sessions(session_id), None)
        known = old or unknown_session(session_id)
        seen = replace(known, parts=known.recorded_parts | parts, recorded=None)
        if (session := _following(facts, old, seen)) != old:
            facts.keep(session)


def orphans_of(facts: UsageFacts) -> Orphans:
    return facts.tables.state(facts.profile, "orphans", Orphans) or {}


def distinct_sessions(kept: Sequence[KeptSession], row: SessionRow | None) -> list[KeptSession]:
    """Returns the sessions that have had one id, latest last. Two that overlap count as one."""
    latest = _latest(kept, row)
    found: list[KeptSession] = []
    for session in sorted(kept, key=lambda s: (s is not latest, -s.total_tokens)):
        if not any(_overlap(session, other) for other in found):
            found.append(session)
    return found[::-1]


def _latest(kept: Sequence[KeptSession], row: SessionRow | None) -> KeptSession | None:
    current = (session for session in kept if row and session.started_at == row.started_at)
    return next(current, None) or max(kept, key=lambda s: s.started_at or 0, default=None)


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
        keyed[key] = part
    return keyed


def unknown_session(session_id: str) -> KeptSession:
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


KEPT_SESSIONS = Collector(None, no_sources, _read, uses=[SESSIONS], max_age_s=LOOK_EVERY_S)
