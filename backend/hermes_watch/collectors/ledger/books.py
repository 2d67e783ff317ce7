"""The entries made from a journal. After a write, only the chains that it touched are redone."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import tzinfo
from functools import cache

from hermes_watch.analysis.costs.clock import Clock, Sighting, sightings
from hermes_watch.analysis.costs.days import Day, Days, by_day
from hermes_watch.analysis.costs.entries import Reconciler
from hermes_watch.analysis.costs.prices import PriceList
from hermes_watch.analysis.costs.records import Batch, Entry, KeptSession
from hermes_watch.collectors.ledger.journal import Journal
from hermes_watch.collectors.ledger.observer import Observer


@dataclass(frozen=True, slots=True)
class Chain:
    sessions: list[KeptSession]
    """Oldest first. None at all for calls that only the log knows of."""
    days: dict[int | None, list[Entry]]


class Books:
    def __init__(self, journal: Journal, observer: Observer) -> None:
        self.days: Days = {}
        self.chains: dict[str, Chain] = {}
        self.last_logged: tuple[float, int] | None = None
        """The newest call's wall time, and the offset from UTC that most writers had then."""
        self._journal, self._observer = journal, observer
        self._chain_of: dict[str, str] = {}
        self._members: dict[str, set[str]] = defaultdict(set)
        self._sightings: dict[str, list[Sighting]] = {}
        self._offsets_seen: set[int] = set()
        self._inputs: object = None

    @property
    def clock_is_checked(self) -> bool:
        return bool(self._offsets_seen)

    def update(self, prices: PriceList, zones: Sequence[tzinfo]) -> bool:
        """Replaces `days` and `chains`, which readers may hold, and tells whether it had to."""
        due = self._touched_chains()
        if self._inputs != (prices, zones):
            self._inputs = prices, zones
            due |= self._members.keys()
        if not due:
            return False
        facts = {chain_id: self._facts(chain_id) for chain_id in due}
        for chain_id, (sessions, batches) in facts.items():
            if batches:
                self._sightings[chain_id] = sightings(sessions, batches, zones[0])
            else:
                self._sightings.pop(chain_id, None)
        offsets = {s.offset_s for chain_id in due for s in self._sightings.get(chain_id, ())}
        if not offsets <= self._offsets_seen:
            # Chains that are not sure of their clock go by their neighbours'.
            self._offsets_seen |= offsets
            for chain_id, own in self._sightings.items():
                if not any(sighting.certain for sighting in own):
                    facts[chain_id] = self._facts(chain_id)
        self._redo(facts, prices, zones)
        return True

    def _touched_chains(self) -> set[str]:
        due = set()
        for session_id in self._journal.touched:
            if (before := self._chain_of.get(session_id)) is not None:
                self._members[before].discard(session_id)
                due.add(before)
            lives = self._observer.lives(session_id)
            chain_id = self._chain_of[session_id] = lives[-1].chain_id if lives else session_id
            self._members[chain_id].add(session_id)
            due.add(chain_id)
        self._journal.touched.clear()
        return due

    def _facts(self, chain_id: str) -> tuple[list[KeptSession], list[Batch]]:
        members = self._members[chain_id]
        sessions = [session for member in members for session in self._observer.lives(member)]
        batches = [b for member in members for b in self._journal.batches.get(member, {}).values()]
        sessions.sort(key=lambda session: (session.started_at or 0, session.id))
        batches.sort(key=lambda batch: (batch.first_wall_s, batch.session_id, batch.model or ""))
        return sessions, batches

    def _redo(
        self,
        facts: dict[str, tuple[list[KeptSession], list[Batch]]],
        prices: PriceList,
        zones: Sequence[tzinfo],
    ) -> None:
        @cache
        def shared_clock() -> Clock:
            return Clock(zones, (s for own in self._sightings.values() for s in own))

        reconciler = Reconciler(prices, self._observer.origin, self._journal.marks)
        chains = dict(self.chains)
        edited: dict[int | None, dict[str, list[Entry]]] = {}
        for chain_id, (sessions, batches) in facts.items():
            own = self._sightings.get(chain_id, [])
            sure = not batches or any(sighting.certain for sighting in own)
            offsets = (Clock(zones, ()) if sure else shared_clock()).offsets(own)
            days = by_day(reconciler.entries(sessions, batches, offsets))
            if batches and (wall_s := batches[-1].first_wall_s) >= (self.last_logged or (0,))[0]:
                self.last_logged = wall_s, offsets(wall_s)
            before = chains[chain_id].days if chain_id in chains else {}
            chains[chain_id] = Chain(sessions, days)
            for number in days.keys() | before.keys():
                if days.get(number) == before.get(number):
                    continue
                if number not in edited:
                    edited[number] = dict(self.days[number].by_chain) if number in self.days else {}
                if number in days:
                    edited[number][chain_id] = days[number]
                else:
                    del edited[number][chain_id]
        if self.last_logged and len(self._offsets_seen) > 1:
            wall_s = self.last_logged[0]
            self.last_logged = wall_s, shared_clock().offsets([])(wall_s)
        self.chains = chains
        every = self.days | {number: Day(by_chain) for number, by_chain in edited.items()}
        self.days = {number: day for number, day in every.items() if day.by_chain}
