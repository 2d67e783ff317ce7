"""Works out a profile's cost entries. After a write, only the chains that it touched are redone."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import tzinfo
from functools import cache, cached_property, partial
from importlib.metadata import version
from typing import NamedTuple

from hermes_watch.core.clocks import FoundClock
from hermes_watch.core.index import IN_LIST, Tables, as_json, placeholders
from hermes_watch.features.costs.batches import ChainBatches, RecentBatches, batches_of
from hermes_watch.features.costs.clock import (
    NEIGHBOURS,
    OffsetFinder,
    OffsetSample,
    batch_times,
    is_repeated,
    offset_samples,
)
from hermes_watch.features.costs.facts import USAGE_CHANGES, UsageFacts
from hermes_watch.features.costs.kept_sessions import Orphans, distinct_sessions, orphans_of
from hermes_watch.features.costs.prices import PriceList, Route
from hermes_watch.features.costs.reconcile import Reconciler
from hermes_watch.features.costs.records import Batch, CostEntry, KeptSession, Origin
from hermes_watch.features.costs.runs import RunRow
from hermes_watch.features.costs.tables import COST_CHANGES, replace_entries
from hermes_watch.features.sessions import SessionIndex
from hermes_watch.hermes.cron.sessions import job_in_id, job_name_in_title
from hermes_watch.hermes.sessions.row import SessionRow

_SESSIONS_PER_STEP, _CHAINS_PER_STEP = 32, 4
# A chain whose own calls do not show the log's offset takes it from the chains around it in time.
# It therefore waits until all the others are done.
_DONE, _WAITS_FOR_OTHERS, _DUE = 0, 1, 2


@dataclass
class _State:
    revision: int = 0
    """How far the feed of usage changes has been taken in."""
    routes: set[Route] = field(default_factory=set)
    """The models whose price has been looked up."""
    terms: str = ""
    """The prices and zones that the entries were worked out with."""
    offsets_seen: set[int] = field(default_factory=set)
    clock: FoundClock | None = None


class _Chain(NamedTuple):
    id: str
    sessions: list[KeptSession]
    """The oldest first. There are none for calls that only the log knows of."""
    rows: dict[str, SessionRow]
    """Those that Hermes still has."""
    batches: list[Batch]
    samples: list[OffsetSample]


class Ledger:
    """For the length of one transaction."""

    def __init__(
        self,
        tables: Tables,
        profile: str,
        prices: PriceList,
        zones: Sequence[tzinfo],
        recent: RecentBatches,
    ) -> None:
        """`zones` are ours, and then Hermes's if it names one. Days are summed in the last."""
        self._tables, self._profile, self._prices, self._zones = tables, profile, prices, zones
        self._facts, self._sessions = UsageFacts(tables, profile), SessionIndex(tables, profile)
        self._recent = recent
        self._state = tables.state(profile, "ledger", _State) or _State()

    @property
    def clock(self) -> FoundClock | None:
        return self._state.clock

    def has_work(self) -> bool:
        return bool(self._state.terms != self._terms() or self._changes() or self._due(1))

    def has_changes(self) -> bool:
        return self._tables.revision(USAGE_CHANGES, self._profile) > self._state.revision

    def progress(self) -> tuple[int, int]:
        """How many chains are done, and how many there are."""
        sql = "SELECT count(*) FROM cost_chains WHERE profile = ?"
        done, total = (
            self._tables.value(sql + more, self._profile) for more in (" AND due = 0", "")
        )
        return done, total

    def step(self) -> None:
        if self._state.terms != self._terms():
            self._tables.run(
                f"UPDATE cost_chains SET due = {_DUE} WHERE profile = ?", self._profile
            )
        if changes := self._changes():
            for session_id in changes:
                self._mark_due(session_id)
            self._state.revision = max(changes.values())
        if len(changes) < _SESSIONS_PER_STEP:
            self._redo([self._load(chain_id) for chain_id in self._due(_CHAINS_PER_STEP)])
        self._state.routes.update(self._prices.looked_up)
        self._state.terms = self._terms()
        self._tables.set_state(self._profile, "ledger", self._state)

    def _terms(self) -> str:
        """Hermes refreshes its catalogues often, so only the prices that are in use count."""
        zones, bundled = [str(zone) for zone in self._zones], _bundled_version()
        return f"{self._prices.terms(self._state.routes)} {zones} {bundled}"

    def _changes(self) -> dict[str, int]:
        after = self._state.revision
        return self._tables.changes(USAGE_CHANGES, self._profile, after, _SESSIONS_PER_STEP)

    def _due(self, most: int, least: int = _WAITS_FOR_OTHERS) -> list[str]:
        """The newest first, so that recent usage is the first to appear."""
        return self._tables.column(
            "SELECT id FROM cost_chains WHERE profile = ? AND due >= ? "
            "ORDER BY due DESC, last_active_at DESC LIMIT ?",
            *(self._profile, least, most),
        )

    def _mark_due(self, session_id: str) -> None:
        tables, profile, kept = self._tables, self._profile, self._facts.sessions(session_id)
        if len(kept) > 1:
            kept = distinct_sessions(kept, self._sessions.row(session_id))
        chain_id, at = (kept[-1].chain_id, kept[-1].last_active_at) if kept else (session_id, 0)
        sql = "SELECT chain FROM cost_members WHERE profile = ? AND session_id = ?"
        before = tables.column(sql, profile, session_id)
        tables.run("REPLACE INTO cost_members VALUES (?, ?, ?)", profile, session_id, chain_id)
        tables.run_for_each(
            f"INSERT INTO cost_chains (profile, id, due, last_active_at) VALUES (?, ?, {_DUE}, ?) "
            f"ON CONFLICT (profile, id) DO UPDATE SET due = {_DUE}, "
            "last_active_at = max(last_active_at, excluded.last_active_at)",
            [(profile, each, at or 0) for each in {chain_id, *before}],
        )

    def _load(self, chain_id: str) -> _Chain:
        sql = "SELECT session_id FROM cost_members INDEXED BY cost_members_by_chain"
        members = self._tables.column(
            f"{sql} WHERE profile = ? AND chain = ?", self._profile, chain_id
        )
        facts, rows = self._facts, self._sessions.rows(members)
        sessions = [s for i in members for s in distinct_sessions(facts.sessions(i), rows.get(i))]
        sessions.sort(key=lambda session: (session.started_at or 0, session.id))
        key = *members, *map(str, self._zones)
        known = self._recent.get(key) or ChainBatches()
        found = batches_of(facts, members, partial(is_repeated, self._zones), known)
        batches = self._recent.keep(key, found).in_order()
        return _Chain(
            chain_id, sessions, rows, batches, offset_samples(sessions, batches, self._zones[0])
        )

    def _redo(self, chains: Sequence[_Chain]) -> None:
        offsets_before = len(self._state.offsets_seen)
        for chain in chains:
            self._note(chain)
        if len(self._state.offsets_seen) > offsets_before:
            self._tables.run(
                f"UPDATE cost_chains SET due = max(due, {_WAITS_FOR_OTHERS}) "
                "WHERE profile = ? AND lacks_clock",
                self._profile,
            )
        are_last = not self._due(1, least=_DUE)
        ready = [chain for chain in chains if are_last or not _lacks_clock(chain)]
        clock = OffsetFinder(self._zones, self._samples_around)
        entries = {chain.id: self._entries(chain, clock) for chain in ready}
        replace_entries(self._tables, self._profile, self._zones[-1], entries)
        redone = (session.id for chain in ready for session in chain.sessions[-1:])
        self._tables.note_changes(COST_CHANGES, self._profile, redone)
        for chain in ready:
            self._note_run(chain, has_usage=bool(entries[chain.id]))
        sql = f"UPDATE cost_chains SET due = {_DONE} WHERE profile = ? AND id {IN_LIST}"
        self._tables.run(sql, self._profile, as_json([*entries]))
        if found := self._state.clock:
            # Where writers differ, the home's clock is the one that most of them have.
            is_mixed = len(self._state.offsets_seen) > 1
            offset_s = clock.offsets([])(found.wall_s) if is_mixed else found.utc_offset_s
            self._state.clock = FoundClock(found.wall_s, offset_s, bool(self._state.offsets_seen))

    def _note(self, chain: _Chain) -> None:
        """Writes what a chain is called, and what it shows of the log's clock."""
        tables, own = self._tables, (self._profile, chain.id)
        tables.run("DELETE FROM clock_samples WHERE profile = ? AND chain = ?", *own)
        tables.run_for_each(
            "INSERT INTO clock_samples VALUES (?, ?, ?, ?, ?)", [(*own, *s) for s in chain.samples]
        )
        self._state.offsets_seen.update(sample.offset_s for sample in chain.samples)
        surviving = [chain.rows[each.id] for each in chain.sessions if each.id in chain.rows]
        tables.run(
            f"UPDATE cost_chains SET due = {_WAITS_FOR_OTHERS}, lacks_clock = ?, title = ?, "
            "preview = ?, first_surviving_id = ? WHERE profile = ? AND id = ?",
            _lacks_clock(chain),
            next((session.title for session in chain.sessions if session.title), None),
            next((row.preview for row in surviving if row.preview), None),
            surviving[0].id if surviving else None,
            *own,
        )

    def _samples_around(self, wall_s: float) -> list[OffsetSample]:
        sql = "SELECT wall_s, offset_s, certain FROM clock_samples WHERE profile = ? AND wall_s"
        rows = [
            row
            for side in ("< ? ORDER BY 1 DESC, 2 DESC, 3 DESC", ">= ? ORDER BY 1, 2, 3")
            for row in self._tables.rows(f"{sql} {side} LIMIT {NEIGHBOURS}", self._profile, wall_s)
        ]
        return sorted(map(OffsetSample._make, rows))

    def _entries(self, chain: _Chain, clock: OffsetFinder) -> list[CostEntry]:
        def origin(session: KeptSession | None, part: str) -> Origin:
            if session is None:
                return "missed"
            if row := chain.rows.get(session.id):
                return "recorded" if row.started_at == session.started_at else "pruned"
            is_latest = session is [s for s in chain.sessions if s.id == session.id][-1]
            return (
                "recorded" if is_latest and part in self._orphans.get(session.id, ()) else "pruned"
            )

        offsets, known = clock.offsets(chain.samples), self._state.clock
        if chain.batches:
            wall_s = chain.batches[-1].first_wall_s
            if known is None or wall_s >= known.wall_s:
                self._state.clock = FoundClock(wall_s, offsets(wall_s), checked=False)
        reconciler = Reconciler(self._prices, origin, self._facts.marks)
        time_of = batch_times(chain.sessions, chain.batches, offsets, self._zones)
        return reconciler.entries(chain.sessions, chain.batches, time_of)

    @cached_property
    def _orphans(self) -> Orphans:
        return orphans_of(self._facts)

    def _note_run(self, chain: _Chain, has_usage: bool) -> None:
        """A chain is a cron run unless it is a subagent of one."""
        self._tables.run(
            "DELETE FROM cost_runs WHERE profile = ? AND id = ?", self._profile, chain.id
        )
        job, run = job_in_id(chain.id) if has_usage else None, RunRow(chain.id)
        if chain.sessions:
            first, last = chain.sessions[0], chain.sessions[-1]
            job = first.cron_job if first.id == first.conversation_id else None
            row, start = chain.rows.get(last.id), first.started_at or 0
            end = (row and row.ended_at) or last.last_active_at or start
            is_open, name = bool(row and not row.ended), job_name_in_title(first.title)
            run = RunRow(chain.id, start, end, is_open, name, not first.usage_is_unknown)
        if job:
            sql = f"INSERT INTO cost_runs VALUES (NULL, ?, ?, {placeholders(run)})"
            self._tables.run(sql, self._profile, job, *run)


def _lacks_clock(chain: _Chain) -> bool:
    return bool(chain.batches) and not any(sample.certain for sample in chain.samples)


@cache
def _bundled_version() -> str:
    return version("genai-prices")
