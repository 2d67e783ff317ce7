"""Says, once, that Hermes is about to delete transcripts of which there is no copy."""

import time
from collections.abc import Iterator
from dataclasses import dataclass

from pydantic import Field

from hermes_watch.core.checks import Check, CheckContext, Finding, Kind, identify
from hermes_watch.core.collector import Collector, Reading, is_partial
from hermes_watch.core.core import Core
from hermes_watch.core.model import Model, Problem, Section, Time, time_of
from hermes_watch.core.sources import Source
from hermes_watch.core.store import StoreError
from hermes_watch.core.wording import hermes, link, plural
from hermes_watch.features.sessions import SESSIONS
from hermes_watch.features.transcripts.routes import copying_problems
from hermes_watch.features.transcripts.store import CopyStore
from hermes_watch.hermes.home import Profile
from hermes_watch.hermes.sessions.pruning import pinned_among, retention_days
from hermes_watch.units import DAY_S, HOUR_S

WARNS_AHEAD_S = 7 * DAY_S
# Hermes may prune only when it starts, so the notice stays this much longer if it has not.
_LINGERS_S = 7 * DAY_S
_KIND = "prune_coming"


class PruneFacts(Model):
    sessions: int
    first_at: Time = Field(description="Hermes can delete the first of them from this time on.")
    retention_days: int
    keeping: bool = Field(description="If true, the limits leave no room for their copies.")


@dataclass(frozen=True)
class _Session:
    id: str
    due_at: float
    last_active_at: float


@dataclass(frozen=True)
class _SoonPruned:
    retention_days: int
    sessions: list[_Session]
    pinned: set[str]
    pins_read_at: float


def _read(reading: Reading[_SoonPruned | None]) -> _SoonPruned | None:
    """Returns None if Hermes does not prune by itself."""
    profile, table, now = reading.profile, reading.use(SESSIONS), time.time()
    if not table or is_partial(reading.problems):
        return reading.previous
    days = retention_days(reading.config(), profile.state_db, table.era, table.schema_version)
    if days is None:
        return None
    # Hermes 0.19 counts a session's age from its start, and later ones from its last activity.
    aged_from = "last_active_at" if table.era == "later" else "started_at"
    with reading.index.reading() as tables:
        rows = tables.rows(
            f"SELECT id, {aged_from} + ?1, coalesce(last_active_at, 0) FROM sessions "
            f"WHERE profile = ?2 AND {aged_from} < ?3 - ?1 AND ended_at IS NOT NULL "
            "AND message_count IS NOT 0",
            *(days * DAY_S, profile.name, now + WARNS_AHEAD_S),
        )
    sessions, last = [_Session(*row) for row in rows], reading.previous
    if last and last.sessions == sessions and now - last.pins_read_at < HOUR_S:
        return last
    ids = [each.id for each in sessions]
    pinned = reading.load(profile.state_db, lambda path: pinned_among(path, ids)) if ids else None
    return _SoonPruned(days, sessions, pinned or set(), now)


SOON_PRUNED = Collector(
    None, lambda scope: [Source(scope.profile.config_file)], _read, [SESSIONS], max_age_s=HOUR_S
)


def _check(context: CheckContext[Section]) -> Iterator[Finding]:
    core, now = context.core, context.now.timestamp()
    context.problems += [each for each in copying_problems(core, None) if each.kind != "partial"]
    for result in context.use(SOON_PRUNED):
        if not (soon := result.value) or not soon.sessions:
            continue
        profile, source = result.profile, CopyStore(core.state_dir).path
        told_at, sessions = now, soon.sessions
        try:
            if sessions := _without_copy(core, profile, soon, now):
                source = core.store.path
                told_at = _first_told_at(core, profile, now)
        except StoreError as error:
            context.problems.append(
                Problem(source=str(source), message=str(error), kind=error.kind)
            )
        # The notice keeps to the sessions that it was first about, so that it never comes back.
        due = [each.due_at for each in sessions if each.due_at <= told_at + WARNS_AHEAD_S]
        if due and now < told_at + WARNS_AHEAD_S + _LINGERS_S:
            facts = PruneFacts(
                sessions=len(due),
                first_at=time_of(min(due)),
                retention_days=soon.retention_days,
                keeping=core.settings.keep_transcripts,
            )
            yield _finding(profile.name, facts, told_at)


def _without_copy(core: Core, profile: Profile, soon: _SoonPruned, now: float) -> list[_Session]:
    store, settings = CopyStore(core.state_dir), core.settings
    spared, kept_after = soon.pinned, settings.transcripts.too_old_until(now)
    if store.size_bytes:
        with store.reading(core.identities.id_of(profile)) as copies:
            spared = spared | copies.known(each.id for each in soon.sessions)
            kept_after = max(kept_after, copies.dropped_until())
    return [
        each
        for each in soon.sessions
        if each.id not in spared
        and not (settings.keep_transcripts and each.last_active_at > kept_after)
    ]


def _first_told_at(core: Core, profile: Profile, now: float) -> float:
    own = core.identities.id_of(profile), _KIND
    with core.store.transaction() as connection:
        sql = "SELECT told_at FROM notices WHERE ledger = ? AND kind = ?"
        if found := connection.execute(sql, own).fetchone():
            return float(found[0])
        connection.execute("INSERT OR IGNORE INTO notices VALUES (?, ?, ?)", (*own, now))
    return now


def _finding(profile: str, facts: PruneFacts, told_at: float) -> Finding:
    remedy = "Raise the limits under [transcripts]"
    remedy = remedy if facts.keeping else "Run hermes-watch with --keep-transcripts"
    return Finding(
        id=identify(_KIND, profile),
        kind=_KIND,
        severity="warning",
        profile=profile,
        subject="state.db",
        message=f"Hermes deletes sessions after {plural(facts.retention_days, 'day')}, and is "
        f"about to delete {facts.sessions:,} of which no copy is kept.",
        facts=facts,
        since=time_of(told_at),
        link=link("conversations", profile=profile, sort="last_active_at", order="asc"),
        fix=f"{remedy}, or turn Hermes's pruning off. This is said only once.",
        command=hermes(profile, "config", "set", "sessions.auto_prune", "false"),
    )


CHECK_PRUNING = Check(
    "pruning", _check, [Kind(_KIND, PruneFacts, rank=175)], [SOON_PRUNED], Section
)
