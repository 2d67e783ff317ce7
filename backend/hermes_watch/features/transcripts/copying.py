"""Copies each session as it changes. A new message costs the rewriting of one part."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from hermes_watch.core.cache import LARGE_BYTES
from hermes_watch.core.collector import Collector, Reading, is_partial, no_sources
from hermes_watch.core.core import Core
from hermes_watch.core.scheduler import Job
from hermes_watch.core.store import StoreError
from hermes_watch.errors import SourceError
from hermes_watch.features.sessions import (
    SESSION_CHANGES,
    SESSIONS,
    ConversationRow,
    Feed,
    SessionIndex,
    last_activity_of,
    redo_changed,
)
from hermes_watch.features.transcripts.indexing import SEARCHABLE_COPIES
from hermes_watch.features.transcripts.parts import Part, SessionFacts, in_parts
from hermes_watch.features.transcripts.store import CopyStore, CopyWriter, SessionCopy
from hermes_watch.hermes.database import Database
from hermes_watch.hermes.messages.transcripts import MessageRow, RowCounts, Transcripts
from hermes_watch.hermes.sessions.row import SessionRow
from hermes_watch.masking import mask

_QUEUE, _TERMS = "transcripts", "copied on these terms"
# One session may fill this share of the size limit, so that it cannot push out all the others.
_MOST_SHARE = 0.25
_TRIM_EVERY_S = 3600


class _ChangedMeanwhileError(Exception):
    """The session will be copied again, since that change is on its way through the index."""


def _read(reading: Reading[None]) -> None:
    core, profile, table = reading.scope.core, reading.profile, reading.use(SESSIONS)
    if not table or is_partial(reading.problems):
        return
    store, limits = CopyStore(core.state_dir), core.settings.transcripts
    try:
        ledger = core.identities.id_of(profile)
        with store.writing(ledger) as copies:
            copies.trim(limits.max_bytes, limits.too_old_until(time.time()))
            terms = f"{ledger} {copies.token()} {limits}"
        _queue_all_if_changed(reading, terms)
        feeds = [Feed(SESSION_CHANGES, profile.name)]
        redo_changed(reading, _QUEUE, feeds, partial(_redo, reading, ledger, table.era != "0.13"))
    except StoreError as error:
        reading.report(store.path, error.kind, f"{error} Transcripts are not being kept.")
    except SourceError as error:
        reading.report(profile.state_db, error.kind, str(error))


def _queue_all_if_changed(reading: Reading[None], terms: str) -> None:
    """A new file, or wider limits, can lack sessions that will never change again."""
    name = reading.profile.name
    with reading.index.writing() as tables:
        if tables.state(name, _TERMS, str) != terms:
            sql = "SELECT id, coalesce(last_active_at, 0) FROM conversations WHERE profile = ?"
            tables.mark_due(_QUEUE, name, dict(tables.rows(sql, name)))
            tables.set_state(name, _TERMS, terms)


def _redo(
    reading: Reading[None], ledger: int, times_are_events: bool, ids: Iterable[str]
) -> list[str]:
    core, profile, failed = reading.scope.core, reading.profile, []
    with reading.index.reading() as tables:
        index = SessionIndex(tables, profile.name)
        found = (row for i in ids if (row := index.conversation_of(i)) and row.id == i)
        chains = [(row, [*index.rows(row.session_ids).values()]) for row in found]
    if not chains:
        return []
    limits, now = core.settings.transcripts, time.time()
    with (
        Database(profile.state_db) as database,
        CopyStore(core.state_dir).writing(ledger) as copies,
    ):
        most_bytes = limits.max_bytes * _MOST_SHARE
        copier = _Copier(profile.name, Transcripts(database), copies, most_bytes, times_are_events)
        kept_after = max(limits.too_old_until(now), copies.dropped_until())
        for conversation, members in chains:
            try:
                if (active_at := min(last_activity_of(members) or now, now)) > kept_after:
                    copier.copy(conversation, members, active_at)
            except SourceError as error:
                if error.kind == "busy":
                    raise
                path = CopyStore(core.state_dir).path
                source = path if isinstance(error, StoreError) else profile.state_db
                reading.report(source, error.kind, str(error))
                failed.append(conversation.id)
        copies.trim(limits.max_bytes, limits.too_old_until(now))
    return failed


@dataclass(frozen=True)
class _Copier:
    profile: str
    transcripts: Transcripts
    copies: CopyWriter
    most_bytes: float
    times_are_events: bool

    def copy(self, conversation: ConversationRow, members: list[SessionRow], at: float) -> None:
        known = self.copies.sessions([*conversation.session_ids, conversation.owner_id])
        heads = (known.get(each) for each in (conversation.id, conversation.owner_id))
        is_forgotten = any(head and not head.facts for head in heads)
        for row in members:
            old = known.get(row.id)
            if is_forgotten:
                self.copies.forget(self.profile, row.id)
            elif not old or (old.facts and not self._is_current(old, row, at)):
                try:
                    with self.copies.whole_or_not_at_all():
                        self._copy_session(row, conversation.relation, old and old.facts, at)
                except _ChangedMeanwhileError:
                    continue

    def _is_current(self, old: SessionCopy, row: SessionRow, at: float) -> bool:
        assert old.facts
        return (old.facts.digest, old.active_at) == (row.digest, at) and not old.facts.is_cut

    def _copy_session(
        self, row: SessionRow, relation: str, old: SessionFacts | None, at: float
    ) -> None:
        # A session without messages may be one that is being removed, so its copy stays as it is.
        if not (tally := self.transcripts.tally(row.id)).rows:
            return
        key = self.copies.key_of(self.profile, row.id)
        parts, earlier = self.copies.part_counts(key), old.earlier_until_id if old else 0
        if old and parts and old.started_at != row.started_at:
            first = next(self.transcripts.rows(row.id), None)
            earlier = parts[-1][1] if first and first.id > parts[-1][1] else 0
        # All parts but the last stay, if they and the rows after them are all that Hermes counts.
        settled = [part for part in parts[:-1] if part[0] > earlier]
        if not old or old.transcript_revision != row.transcript_revision:
            settled = []
        rows = self._rows_after(row.id, settled, tally)
        if rows is None and settled:
            rows = self._rows_after(row.id, settled := [], tally)
        if rows is None:
            raise _ChangedMeanwhileError
        self.copies.remove_parts(key, settled[-1][1] if settled else earlier or None)
        is_whole = self._add(key, rows, self.most_bytes - sum(part[4] for part in settled))
        facts = replace(self._facts(row, relation), earlier_until_id=earlier, is_cut=not is_whole)
        self.copies.describe(key, at, facts)

    def _rows_after(
        self, session_id: str, settled: Sequence[tuple[int, ...]], tally: RowCounts
    ) -> list[MessageRow] | None:
        read = self.transcripts.rows(session_id, settled[-1][1] if settled else 0)
        rows = [row for row in read if row.id <= tally.last_id]
        count = len(rows) + sum(part[2] for part in settled)
        active = sum(row.state == "active" for row in rows) + sum(part[3] for part in settled)
        return rows if (count, active) == tally[:2] else None

    def _add(self, key: int, rows: list[MessageRow], room_bytes: float) -> bool:
        """Returns False if the rows did not all fit."""
        for some in in_parts(rows):
            bodies = self.transcripts.bodies(row.id for row in some)
            if len(bodies) < len(some):
                raise _ChangedMeanwhileError
            part = Part.of(some, bodies)
            if (room_bytes := room_bytes - len(part.outline) - len(part.bodies)) < 0:
                return False
            self.copies.add_part(key, part)
        return True

    def _facts(self, row: SessionRow, relation: str) -> SessionFacts:
        return SessionFacts(
            digest=row.digest,
            transcript_revision=row.transcript_revision,
            title=row.title and mask(row.title),
            preview=row.preview and mask(row.preview),
            source=row.source,
            model=row.model,
            relation=relation,
            started_at=row.started_at,
            last_active_at=row.last_active_at,
            ended_at=row.ended_at,
            end_reason=row.end_reason,
            cwd=row.cwd,
            git_branch=row.git_branch,
            times_are_events=self.times_are_events,
            system_prompt_tokens=self.transcripts.system_prompt_tokens(row.id),
        )


def _keep(core: Core) -> None:
    keeps = core.settings.keep_transcripts
    if not keeps and not CopyStore(core.state_dir).size_bytes:
        return
    core.gather(SESSIONS, None)
    known = filter(None, (core.cache.peek(SESSIONS, each) for each in core.home.profiles()))
    if core.cache.scans() and any(each.source_bytes >= LARGE_BYTES for each in known):
        # In a large home, the first copy waits for the scans that pages need.
        core.scheduler.wake(core.cache.job)
        core.scheduler.run_again_in(KEEP_TRANSCRIPTS, 1)
        return
    core.gather(SEARCHABLE_COPIES, None, whole=True)
    if keeps:
        core.gather(COPIES, None, whole=True)


# It uses the other, since that can make the file grow, and finds copies that have lost their owner.
COPIES: Collector[None] = Collector(
    None, no_sources, _read, uses=[SESSIONS, SEARCHABLE_COPIES], max_age_s=_TRIM_EVERY_S
)
KEEP_TRANSCRIPTS = Job(
    "keep_transcripts",
    _keep,
    # This also bounds its rest, and with that how long a new message goes without a copy.
    every_s=5,
    topics={"sessions"},
    least_gap_s=1,
    start_after_s=1,
    runs_at_exit=True,
)
