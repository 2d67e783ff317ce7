"""One cached answer for each collector and profile, kept until a source changes."""

import threading
import time
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, Generic, TypeVar

from hermes_watch.collectors.base import Collected, Collector, Reading, Scope
from hermes_watch.collectors.sources import Source, Stamps
from hermes_watch.hermes.home import Home, Profile
from hermes_watch.settings import ConfiguredPrice
from hermes_watch.store.traces import TraceStore

# A lock or a full descriptor table passes without any file changing.
RETRY_PROBLEMS_AFTER_S = 2.0
# For the request that starts a background read, and would share the interpreter with it.
_HEAD_START_S = 0.25

T = TypeVar("T")
_Key = dict[Source, tuple[int, Stamps]]


@dataclass(frozen=True)
class Entry(Generic[T]):
    collected: Collected[T]
    key: _Key
    started: float
    """On the monotonic clock."""
    read_at: float
    duration_s: float


@dataclass
class _Slot(Generic[T]):
    collector: Collector[T]
    scope: Scope
    lock: threading.Lock = field(default_factory=threading.Lock)
    entry: Entry[T] | None = None
    last_good: dict[Path, tuple[Any, float]] = field(default_factory=dict)
    owes_thorough_read: bool = True
    progress: float = 0


class Cache:
    def __init__(
        self,
        home: Home,
        store: TraceStore,
        ink_dirs: Sequence[Path] = (),
        prices: Mapping[str, ConfiguredPrice] | None = None,
    ) -> None:
        self.home = home
        self._scope = partial(Scope, home, store=store, ink_dirs=ink_dirs, prices=prices or {})
        self._slots: dict[tuple[Collector[Any], str], _Slot[Any]] = {}
        # For changes that a stamp does not show: a commit that lands after its last write,
        # and a rewrite within one tick of the file system's clock.
        self._generations: Counter[Source] = Counter()

    def scopes(self, collector: Collector[Any], profiles: Iterable[Profile]) -> list[Scope]:
        chosen = profiles if collector.per_profile else [self.home.default_profile]
        return [self._scope(profile) for profile in chosen]

    def get(self, collector: Collector[T], profile: Profile) -> Collected[T]:
        """Blocks while reading. Callers that arrive during a read share the next one."""
        asked = time.monotonic()
        slot = self._slot(collector, profile)
        with slot.lock:
            entry = slot.entry
            if entry and entry.started > asked:
                return entry.collected
            started, key = time.monotonic(), self._key(slot)
            if entry and entry.key == key:
                if not _too_old(entry, collector):
                    return entry.collected
                slot.owes_thorough_read |= not collector.audit
            return self._read(slot, key, started).collected

    def peek(self, collector: Collector[T], profile: Profile) -> Entry[T] | None:
        slot = self._slots.get((collector, profile.name))
        return slot.entry if slot else None

    def read_in_background(self, collector: Collector[T], profile: Profile) -> float:
        """Starts a read unless one is under way, and tells what share of it is done."""
        slot = self._slot(collector, profile)
        if not slot.lock.locked():
            timer = threading.Timer(_HEAD_START_S, self.get, (collector, profile))
            timer.daemon = True
            timer.start()
        return slot.progress

    def reads_under_way(self) -> list[tuple[str, str, float]]:
        """The topic, the profile and the share done of each, in the order of their first use."""
        return [
            (collector.topic, profile, slot.progress)
            for (collector, profile), slot in list(self._slots.items())
            if slot.lock.locked()
        ]

    def invalidate(self, source: Source) -> None:
        self._generations[source] += 1

    def keep_only(self, profiles: Iterable[Profile], sources: Iterable[Source]) -> None:
        names = {profile.name for profile in profiles}
        for slot_key, slot in list(self._slots.items()):
            if slot.collector.per_profile and slot.scope.profile.name not in names:
                del self._slots[slot_key]
        for source in self._generations.keys() - set(sources):
            del self._generations[source]

    def changed_unnoticed(self, source: Source) -> bool:
        """Reads again what looks current, and tells whether it has changed after all."""
        changed = False
        for slot in self._slots_on(source):
            with slot.lock:
                entry = slot.entry
                assert entry
                slot.owes_thorough_read |= not slot.collector.audit
                started, key = time.monotonic(), self._key(slot)
                if key == entry.key:
                    changed |= self._read(slot, key, started).collected != entry.collected
                else:
                    # Stale, and nobody was told: the write had yet to commit.
                    changed |= entry.key[source][0] == self._generations[source]
        return changed

    def fails_audit(self, source: Source) -> bool:
        """If so, the next read is thorough."""
        failed = False
        for slot in self._slots_on(source):
            if audit := slot.collector.audit:
                current = self.get(slot.collector, slot.scope.profile)
                if audit(slot.scope, current.value):
                    with slot.lock:
                        slot.owes_thorough_read = failed = True
        return failed

    def _slots_on(self, source: Source) -> list[_Slot[Any]]:
        return [s for s in list(self._slots.values()) if s.entry and source in s.entry.key]

    def _slot(self, collector: Collector[T], profile: Profile) -> _Slot[T]:
        name = collector, profile.name
        return self._slots.get(name) or self._slots.setdefault(
            name, _Slot(collector, self._scope(profile))
        )

    def _key(self, slot: _Slot[T]) -> _Key:
        sources = slot.collector.sources(slot.scope)
        return {source: (self._generations[source], source.stamps()) for source in sources}

    def _read(self, slot: _Slot[T], key: _Key, started: float) -> Entry[T]:
        previous = slot.entry.collected.value if slot.entry else None
        thorough, progress = slot.owes_thorough_read, partial(setattr, slot, "progress")
        reading = Reading(slot.scope, previous, self.get, slot.last_good, thorough, progress)
        collected = Collected(slot.scope.profile, slot.collector.read(reading), reading.problems)
        slot.entry = Entry(collected, key, started, time.time(), time.monotonic() - started)
        slot.owes_thorough_read = False
        return slot.entry


def _too_old(entry: Entry[T], collector: Collector[T]) -> bool:
    age_s = time.monotonic() - entry.started - entry.duration_s
    may_pass = any(p.kind in ("busy", "unreadable") for p in entry.collected.problems)
    limit_s = RETRY_PROBLEMS_AFTER_S if may_pass else collector.max_age_s
    return limit_s is not None and age_s > limit_s
