"""The entries made from a journal. After a write, only the chains that it touched are redone."""

import sys
from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import tzinfo
from typing import NamedTuple

from hermes_watch.analysis.costs.clock import Clock, Sighting, sightings
from hermes_watch.analysis.costs.days import Day, Days, Packed, pack_by_day
from hermes_watch.analysis.costs.entries import Reconciler
from hermes_watch.analysis.costs.prices import PriceList, Route
from hermes_watch.analysis.costs.records import Batch, KeptSession, Place
from hermes_watch.collectors.costs.journal import Journal
from hermes_watch.collectors.costs.observer import Observer
from hermes_watch.collectors.costs.session_history import SessionHistory
from hermes_watch.hermes.cron.sessions import job_in_id, job_name_in_title
from hermes_watch.hermes.patched import Patched

_CHAINS_AT_ONCE = 200

_PackedDays = tuple[tuple[int | None, Packed], ...]
_Facts = tuple[tuple[KeptSession, ...], list[Batch]]


class Chain(NamedTuple):
    sessions: tuple[KeptSession, ...]
    """Oldest first. None at all for calls that only the log knows of."""
    packed: _PackedDays


class Run(NamedTuple):
    started_at: float
    """0 for a run that only the log knows of. Its id holds its time."""
    id: str
    is_counted: bool
    """False where its provider reported no usage."""


class SavedBooks(NamedTuple):
    routes: list[Route]
    terms: str
    chains: list[tuple[str, tuple[str, ...], _PackedDays]]
    """Each with its id and its members' ids."""
    sightings: dict[str, tuple[Sighting, ...]]
    last_logged: tuple[float, int] | None

    def holds_for(self, prices: PriceList, zones: Sequence[tzinfo]) -> bool:
        return self.terms == _terms(prices, zones, self.routes)


class Books:
    """Readers may hold its public collections, so they are replaced and never changed."""

    def __init__(self, journal: Journal, observer: Observer) -> None:
        self.days: Days = {}
        self.chains: Patched[Chain] = Patched()
        self.places: frozenset[Place] = frozenset({(None, None)})
        self.job_names: Mapping[str, str] = {}
        self.runs: Mapping[str, Sequence[Run]] = {}
        """By job, the oldest first."""
        self.last_logged: tuple[float, int] | None = None
        """The newest call's wall time, and the offset from UTC that most writers had then."""
        self.due: set[str] = set()
        self.unsaved: set[str] = set()
        """The chains that were redone since `saved`."""
        self._journal, self._observer = journal, observer
        self._chain_of: dict[str, str] = {}
        self._members: dict[str, tuple[str, ...]] = {}
        self._sightings: dict[str, tuple[Sighting, ...]] = {}
        """For each chain that has logged calls."""
        self._all_sightings: list[Sighting] = []
        self._offsets_seen: set[int] = set()
        self._named_at: dict[str, float] = {}
        self._prices, self._has_tables = PriceList({}, []), False
        self._zones: Sequence[tzinfo] = ()
        self._routes: set[Route] = set()

    @property
    def clock_is_checked(self) -> bool:
        return bool(self._offsets_seen)

    @property
    def zone_is_named(self) -> bool:
        return len(self._zones) > 1

    def find_due(self, prices: PriceList, zones: Sequence[tzinfo]) -> None:
        """`zones` are ours, and Hermes's where it names one."""
        for session_id in self._journal.touched:
            before, lives = self._chain_of.get(session_id), self._observer.lives(session_id)
            chain_id = self._chain_of[session_id] = lives[-1].chain_id if lives else session_id
            if before != chain_id:
                self._members[chain_id] = (*self._members.get(chain_id, ()), session_id)
                if before is not None:
                    self._members[before] = tuple(set(self._members[before]) - {session_id})
                    self.due.add(before)
            self.due.add(chain_id)
        self._journal.touched = set()
        if (self._prices, self._zones) != (prices, zones):
            # Hermes refreshes its catalogues often, and mostly for models that are not in use.
            if _terms(prices, zones, self._routes) != self._terms():
                self.due.update(self._members)
            self._prices, self._zones = prices, zones
        if self._has_tables != (has_tables := self._observer.has_tables):
            self._has_tables = has_tables
            self.due.update(self._members)

    def redo_due(self) -> Iterator[int]:
        """A slice at a time, the newest first. Yields how many chains are done."""
        done, offsets_before = 0, len(self._offsets_seen)
        unsure: set[str] = set()
        for histories, facts in self._slices(self.due):
            for chain_id, (sessions, batches) in facts.items():
                self._sight(chain_id, sightings(sessions, batches, self._zones[0]), bool(batches))
            unsure.update(filter(self._is_unsure, facts))
            sure = {chain_id: each for chain_id, each in facts.items() if chain_id not in unsure}
            self._redo(sure, histories)
            yield (done := done + len(sure))
        # These go by their neighbours' clocks, which are all known only now.
        if len(self._offsets_seen) > offsets_before:
            unsure.update(filter(self._is_unsure, self._sightings))
        for histories, facts in self._slices(unsure):
            self._redo(facts, histories)
            yield (done := done + len(facts))
        if self.last_logged and len(self._offsets_seen) > 1:
            wall_s, clock = self.last_logged[0], Clock(self._zones, self._all_sightings)
            self.last_logged = wall_s, clock.offsets([])(wall_s)
        self.due = set()
        self._journal.forget_stale_histories()

    def saved(self) -> SavedBooks:
        self.unsaved = set()
        chains = [(i, self._members[i], chain.packed) for i, chain in self.chains.items()]
        routes, seen = list(self._routes), dict(self._sightings)
        return SavedBooks(routes, self._terms(), chains, seen, self.last_logged)

    def restore(self, saved: SavedBooks, prices: PriceList, zones: Sequence[tzinfo]) -> None:
        self._prices, self._zones, self._routes = prices, zones, set(saved.routes)
        self._has_tables, self.last_logged = True, saved.last_logged
        self._sightings = saved.sightings
        self._all_sightings = sorted(s for own in saved.sightings.values() for s in own)
        self._offsets_seen = {sighting.offset_s for sighting in self._all_sightings}
        chains = {}
        for saved_id, members, packed in saved.chains:
            # The sessions hold these ids already.
            chain_id = sys.intern(saved_id)
            self._members[chain_id] = (*map(sys.intern, members),)
            self._chain_of.update(dict.fromkeys(self._members[chain_id], chain_id))
            chains[chain_id] = Chain(self._sessions(chain_id), packed)
        self._enter(chains)

    def _terms(self) -> str:
        return _terms(self._prices, self._zones, self._routes)

    def _sessions(self, chain_id: str) -> tuple[KeptSession, ...]:
        sessions = (s for member in self._members[chain_id] for s in self._observer.lives(member))
        found = tuple(sorted(sessions, key=lambda session: (session.started_at or 0, session.id)))
        # For most chains the journal has this tuple, and two of each take a megabyte.
        return kept if (kept := self._journal.sessions.get(chain_id)) == found else found

    def _slices(
        self, chain_ids: Iterable[str]
    ) -> Iterator[tuple[dict[str, SessionHistory], dict[str, _Facts]]]:
        def last_active_at(chain_id: str) -> float:
            return max((s.last_active_at or 0 for s in self._sessions(chain_id)), default=0)

        ordered = sorted(chain_ids, key=last_active_at, reverse=True)
        for start in range(0, len(ordered), _CHAINS_AT_ONCE):
            chosen = ordered[start : start + _CHAINS_AT_ONCE]
            histories = self._journal.histories([m for i in chosen for m in self._members[i]])
            facts = {}
            for i in chosen:
                batches = [b for m in self._members[i] for b in histories[m].batches.values()]
                batches.sort(key=lambda b: (b.first_wall_s, b.session_id, b.model or ""))
                facts[i] = self._sessions(i), batches
            yield histories, facts

    def _sight(self, chain_id: str, seen: Sequence[Sighting], has_calls: bool) -> None:
        for sighting in self._sightings.pop(chain_id, ()):
            del self._all_sightings[bisect_left(self._all_sightings, sighting)]
        for sighting in seen:
            insort(self._all_sightings, sighting)
            self._offsets_seen.add(sighting.offset_s)
        if has_calls:
            self._sightings[chain_id] = tuple(seen)

    def _is_unsure(self, chain_id: str) -> bool:
        own = self._sightings.get(chain_id)
        return own is not None and not any(sighting.certain for sighting in own)

    def _redo(self, facts: dict[str, _Facts], histories: dict[str, SessionHistory]) -> None:
        reconciler = Reconciler(
            self._prices,
            self._observer.origin,
            lambda session, part: histories[session.id].marks(session, part),
        )
        clock, redone = Clock(self._zones, self._all_sightings), {}
        for chain_id, (sessions, batches) in facts.items():
            offsets = clock.offsets(self._sightings.get(chain_id, ()))
            packed = pack_by_day(reconciler.entries(sessions, batches, offsets))
            redone[chain_id] = Chain(sessions, tuple(packed.items()))
            if batches and (wall_s := batches[-1].first_wall_s) >= (self.last_logged or (0,))[0]:
                self.last_logged = wall_s, offsets(wall_s)
        self._routes.update(self._prices.looked_up)
        self.unsaved.update(redone)
        self._enter(redone)

    def _enter(self, chains: dict[str, Chain]) -> None:
        edits: dict[int | None, dict[str, Packed | None]] = defaultdict(dict)
        for chain_id, chain in chains.items():
            before = dict(self.chains[chain_id].packed) if chain_id in self.chains else {}
            after = dict(chain.packed)
            for number in before.keys() | after.keys():
                if before.get(number) != after.get(number):
                    edits[number][chain_id] = after.get(number)
        sessions = [session for chain in chains.values() for session in chain.sessions]
        self.places = self.places.union(session.place for session in sessions)
        self.job_names = {**self.job_names, **dict(self._newer_names(sessions))}
        self._enter_runs(chains)
        self.chains = self.chains.edited(chains)
        edited = {n: (self.days.get(n) or Day()).edited(changes) for n, changes in edits.items()}
        days = self.days | edited
        for number in (number for number, day in edited.items() if not day.sheets):
            del days[number]
        self.days = days

    def _enter_runs(self, chains: dict[str, Chain]) -> None:
        edited: dict[str, list[Run]] = {}

        def runs_of(job: str) -> list[Run]:
            if job not in edited:
                edited[job] = list(self.runs.get(job, ()))
            return edited[job]

        for chain_id, chain in chains.items():
            if chain_id in self.chains and (old := _run(chain_id, self.chains[chain_id])):
                del runs_of(old[0])[bisect_left(runs_of(old[0]), old[1])]
            if new := _run(chain_id, chain):
                insort(runs_of(new[0]), new[1])
        self.runs = {**self.runs, **edited}

    def _newer_names(self, sessions: Iterable[KeptSession]) -> Iterator[tuple[str, str]]:
        for run in sessions:
            job, at = run.cron_job, run.started_at or 0
            if job and at >= self._named_at.get(job, 0) and (name := job_name_in_title(run.title)):
                self._named_at[job] = at
                yield job, name


def _run(chain_id: str, chain: Chain) -> tuple[str, Run] | None:
    """With its job, where the chain is a cron run and not a subagent of one."""
    if not chain.sessions:
        job = job_in_id(chain_id) if chain.packed else None
        return (job, Run(0, chain_id, True)) if job else None
    first = chain.sessions[0]
    if first.cron_job and first.id == first.conversation_id:
        return first.cron_job, Run(first.started_at or 0, first.id, not first.usage_is_unknown)
    return None


def _terms(prices: PriceList, zones: Sequence[tzinfo], routes: Iterable[Route]) -> str:
    """What entries depend on besides the journal."""
    return f"{prices.terms(routes)} {[str(zone) for zone in zones]}"
