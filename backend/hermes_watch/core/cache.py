"""Keeps each collector's result until a source changes, and sees long scans to their end."""

import threading
import time
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar

from hermes_watch.core.collector import Collector, Reading, Result, Scope
from hermes_watch.core.index import Index
from hermes_watch.core.model import Problem
from hermes_watch.core.questions import asked_at
from hermes_watch.core.scheduler import GIVE_WAY_S, Job
from hermes_watch.core.sources import DatabaseSource, Source, Stamps
from hermes_watch.hermes.home import Profile

if TYPE_CHECKING:
    from hermes_watch.core.core import Core

# A lock or a full descriptor table can pass without any file changing.
RETRY_PROBLEMS_AFTER_S = 2.0
# Sources smaller than this are scanned within a few seconds, so a request waits for all of it.
LARGE_BYTES = 32 * 2**20
# A folder's own size says nothing of the files in it, so it counts as this much.
FOLDER_BYTES = 2**15
# The CPU time that a request spends on catching up, and that one step of a scan takes.
CATCH_UP_S, STEP_S = 0.1, 0.25
ANNOUNCE_PROGRESS_EVERY_S = 1.0
# A commit becomes visible a moment after its last write, with no change of a stamp. A read this
# soon after a write therefore answers only the questions that were asked before it.
COMMIT_LANDS_WITHIN_S = 0.02

T = TypeVar("T")


class _Key(NamedTuple):
    """Everything that a result was read from."""

    index_in_use: Index
    settings: object
    secrets: int
    sources: dict[Source, tuple[int, Stamps]]
    used: tuple[int, ...]


@dataclass(frozen=True)
class CachedResult(Generic[T]):
    result: Result[T]
    key: _Key
    version: int
    """A new number for each result that differs from the one before."""
    source_bytes: int
    has_work_left: bool
    started: float
    """On the monotonic clock."""
    read_at: float
    duration_s: float


@dataclass
class _Slot(Generic[T]):
    collector: Collector[T]
    scope: Scope
    lock: threading.Lock = field(default_factory=threading.Lock)
    cached: CachedResult[T] | None = None
    last_good: dict[Path, tuple[Any, float]] = field(default_factory=dict)
    stamped_at: float = 0
    """The stamps of its cached result were last found to be current at this monotonic time."""
    is_expired: bool = False
    was_served_partial: bool = False


class Cache:
    def __init__(self, core: "Core") -> None:
        self._core = core
        self._slots: dict[tuple[Collector[Any], str], _Slot[Any]] = {}
        self._versions = count()
        # These count the changes that a stamp does not show: a commit that lands after its last
        # write, and a rewrite within one tick of the file system's clock.
        self._invalidations: Counter[Source] = Counter()
        self._announce_at = self._scanned_at = 0.0
        self.job = Job("finish_scans", lambda _: self._continue_scan(), cpu_share=None)

    def get(self, collector: Collector[T], profile: Profile, whole: bool = False) -> Result[T]:
        """The current result. Unless `whole` is set, it is partial during a large scan."""
        self._core.identities.refresh()
        scheduler, slot = self._core.scheduler, self._slot(collector, profile)
        cached = self._current(slot, False, asked_at())
        if not cached.result.is_partial:
            return cached.result
        if whole or cached.source_bytes < LARGE_BYTES or not scheduler.is_started:
            with scheduler.waiting():
                while cached.result.is_partial and not scheduler.is_stopping:
                    cached = self._scan_step(slot)
        else:
            slot.was_served_partial = True
            scheduler.wake(self.job)
        return cached.result

    def peek(self, collector: Collector[T], profile: Profile) -> CachedResult[T] | None:
        slot = self._slots.get((collector, profile.name))
        return slot.cached if slot else None

    def scans(self) -> list[Problem]:
        """What each scan that is under way says of its progress."""
        cached = (slot.cached for slot in self._partial_slots() if slot.cached)
        return [p for each in cached for p in each.result.problems if p.kind == "partial"]

    def invalidate(self, source: Source) -> None:
        self._invalidations[source] += 1

    def expire(self, collector: Collector[Any], profile: Profile) -> None:
        """For a change that is in none of the collector's sources."""
        self._slot(collector, profile).is_expired = True

    def expire_profile(self, profile: Profile) -> None:
        for slot in list(self._slots.values()):
            if slot.scope.profile == profile:
                slot.is_expired = True

    def is_expired(self, collector: Collector[Any], profile: Profile) -> bool:
        return self._slot(collector, profile).is_expired

    def keep_only(self, profiles: Iterable[Profile], sources: Iterable[Source]) -> None:
        names = {profile.name for profile in profiles}
        for name, slot in list(self._slots.items()):
            if slot.collector.per_profile and slot.scope.profile.name not in names:
                del self._slots[name]
        for source in self._invalidations.keys() - set(sources):
            del self._invalidations[source]

    def changed_unnoticed(self, source: Source) -> bool:
        """Reads again whatever was read from `source`, and tells whether anything differs."""
        self._core.identities.refresh()
        changed = False
        for slot in list(self._slots.values()):
            before = slot.cached
            seen = before.key.sources.get(source) if before else None
            # After an invalidation, clients have been told already.
            if before and seen and seen[0] == self._invalidations[source]:
                slot.is_expired = True
                after = self._current(slot, False, time.monotonic())
                changed |= after.version != before.version or seen[1] != source.stamps()
        return changed

    def _continue_scan(self) -> None:
        """Takes one scan at a time, since threads that compute only slow each other down."""
        for slot in self._partial_slots()[:1]:
            self._scan_step(slot)
            self._core.scheduler.wake(self.job)

    def _partial_slots(self) -> list[_Slot[Any]]:
        order = {collector: place for place, collector in enumerate(self._core.collectors)}
        slots = (s for s in list(self._slots.values()) if s.cached and s.cached.result.is_partial)
        return sorted(slots, key=lambda slot: order.get(slot.collector, 0))

    def _scan_step(self, slot: _Slot[T]) -> CachedResult[T]:
        self._core.scheduler.give_way()
        self._core.identities.refresh()
        return self._current(slot, True, time.monotonic())

    def _slot(self, collector: Collector[T], profile: Profile) -> _Slot[T]:
        name = collector, profile.name
        return self._slots.get(name) or self._slots.setdefault(
            name, _Slot(collector, Scope(self._core, profile))
        )

    def _current(self, slot: _Slot[T], scanning: bool, asked: float) -> CachedResult[T]:
        """Reads if it must. Callers that arrive during a read share the next one."""
        called, collector, profile = time.monotonic(), slot.collector, slot.scope.profile
        with slot.lock:
            cached, started, index = slot.cached, time.monotonic(), self._core.index
            settings, secrets = self._core.settings, self._core.secrets.generation
            if cached and slot.stamped_at > asked:
                sources, stamped_at = cached.key.sources, slot.stamped_at
            else:
                listed, stamped_at = collector.sources(slot.scope), started
                sources = {each: (self._invalidations[each], each.stamps()) for each in listed}
            used = {
                c: self._current(self._slot(c, profile), scanning, asked) for c in collector.uses
            }
            versions = tuple(each.version for each in used.values())
            key = _Key(index, settings, secrets, sources, versions)
            must_scan = scanning and cached and cached.has_work_left
            is_old = cached and cached.started <= called and _is_too_old(cached, collector)
            is_old = is_old or (cached and cached.started <= asked and _may_lack_a_commit(cached))
            if not cached or cached.key != key or must_scan or is_old or slot.is_expired:
                slot.is_expired = False
                cached = slot.cached = self._read(slot, key, used, started, scanning)
                self._announce_progress(slot, cached.result)
            slot.stamped_at = stamped_at
            return cached

    def _read(
        self,
        slot: _Slot[T],
        key: _Key,
        used: Mapping[Collector[Any], CachedResult[Any]],
        started: float,
        scanning: bool,
    ) -> CachedResult[T]:
        before = slot.cached
        if before and before.key.index_in_use is not key.index_in_use:
            # Values describe what is in the index, so they are lost with it.
            before, slot.last_good = None, {}
        if before and before.key.secrets != key.secrets:
            # A collector carries text over from its last value, and that may show the new secret.
            before = None
        results = {collector: each.result for collector, each in used.items()}
        borrowed: dict[object, CachedResult[Any]] = {}

        def result_of(other: Collector[Any], profile: Profile) -> Result[Any]:
            # It is not part of our key, so it must be at least as new as our own stamps.
            borrowed[other, profile] = self._current(self._slot(other, profile), scanning, started)
            return borrowed[other, profile].result

        reading = Reading(
            slot.scope,
            key.index_in_use,
            before.result.value if before else None,
            slot.last_good,
            self._time_limit(before, scanning),
            result_of,
            results,
            [problem for result in results.values() for problem in result.problems],
        )
        value = slot.collector.read(reading)
        shares = [each.progress for each in results.values()]
        progress = min(shares, default=1) if reading.progress is None else reading.progress
        result = Result(slot.scope.profile, value, list(dict.fromkeys(reading.problems)), progress)
        stamps = (stamp for _, stamps in key.sources.values() for stamp in stamps.values() if stamp)
        return CachedResult(
            result,
            key,
            before.version if before and before.result == result else next(self._versions),
            sum(FOLDER_BYTES if stamp.is_folder else stamp.size for stamp in stamps)
            + sum(each.source_bytes for each in (*used.values(), *borrowed.values())),
            reading.progress is not None,
            started,
            time.time(),
            time.monotonic() - started,
        )

    def _time_limit(self, before: CachedResult[Any] | None, scanning: bool) -> Callable[[], bool]:
        """A request catches up after a write, but leaves a scan to the job that runs it."""
        if before and not before.result.is_partial:
            caught_up_by = time.thread_time() + CATCH_UP_S
            return lambda: time.thread_time() < caught_up_by
        deadline, calls, scheduler = time.thread_time() + STEP_S, count(), self._core.scheduler

        def may_scan() -> bool:
            # A scan pauses for requests, but a stream of them must not stop it.
            is_overdue = not next(calls) and time.monotonic() - self._scanned_at >= GIVE_WAY_S
            if may := is_overdue or (scheduler.is_idle and time.thread_time() < deadline):
                self._scanned_at = time.monotonic()
            return may

        return may_scan if scanning else lambda: False

    def _announce_progress(self, slot: _Slot[T], result: Result[T]) -> None:
        """Any page may have been given the partial result, so all of them are told."""
        now = time.monotonic()
        if slot.was_served_partial and (now >= self._announce_at or not result.is_partial):
            slot.was_served_partial = result.is_partial
            self._announce_at = now + ANNOUNCE_PROGRESS_EVERY_S
            topics = self._core.topics
            # Jobs need the whole result, so the steps on the way to it would wake them in vain.
            (topics.tell_clients if result.is_partial else topics.announce)(topics.names)


def _may_lack_a_commit(cached: CachedResult[T]) -> bool:
    began_at = cached.read_at - cached.duration_s
    return any(
        stamp and abs(began_at - stamp.mtime_ns / 1e9) < COMMIT_LANDS_WITHIN_S
        for source, (_, stamps) in cached.key.sources.items()
        if isinstance(source, DatabaseSource)
        for stamp in stamps.values()
    )


def _is_too_old(cached: CachedResult[T], collector: Collector[T]) -> bool:
    age_s = time.monotonic() - cached.started - cached.duration_s
    may_pass = any(p.kind in ("busy", "unreadable") for p in cached.result.problems)
    is_retry_due = may_pass and age_s > RETRY_PROBLEMS_AFTER_S
    return is_retry_due or (collector.max_age_s is not None and age_s >= collector.max_age_s)
