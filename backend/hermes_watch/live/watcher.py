"""Turns writes into topics. Events make it quick; comparing stamps on a timer makes it sure."""

import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, Literal

from watchfiles import Change

from hermes_watch.collectors.base import Collector
from hermes_watch.collectors.sources import FolderSource, Source
from hermes_watch.hermes.home import Profile, profile_folders
from hermes_watch.live.broadcast import Broadcast
from hermes_watch.live.cache import Cache
from hermes_watch.live.events import FolderEvents
from hermes_watch.live.lease import Lease
from hermes_watch.live.rechecks import Rechecks
from hermes_watch.live.silence import Silence
from hermes_watch.live.watched import Watched
from hermes_watch.live.worker import Worker

STATUS_TOPIC = "status"
# An event takes up to two steps to arrive, and short steps cost CPU. The shortest are for an
# audience that has lately seen a write.
BUSY_STEP_MS, QUIET_STEP_MS, UNWATCHED_STEP_MS = 3, 10, 100
BUSY_FOR_S = 10.0
POLL_EVERY_S = 0.25
# While events arrive a scan is only a safety net, and gets about this share of a core.
SCAN_SHARE = 0.001
SCAN_EVERY_S, SCAN_AT_LEAST_EVERY_S = 3.0, 15.0

EventTrouble = Literal["silent", "refused"]


class Watcher(Worker):
    def __init__(
        self,
        collectors: Sequence[Collector[Any]],
        cache: Cache,
        broadcast: Broadcast,
        poll: bool,
    ) -> None:
        super().__init__("watcher")
        self._collectors = collectors
        self._cache = cache
        self._broadcast = broadcast
        self._poll = poll
        self._events = FolderEvents(self._stop)
        self._silence = Silence()
        self._watched: dict[Source, Watched] = {}
        self._leases: dict[Watched, Lease] = {}
        self._profiles: list[Profile] = []
        self._next_scan = self._busy_until = 0.0
        self._rechecks = Rechecks(cache, self._stop, self._publish)

    @property
    def polling(self) -> bool:
        return self._poll or self._events.failure is not None

    @property
    def trouble(self) -> EventTrouble | None:
        return "refused" if self._events.failure else "silent" if self._silence.noticed else None

    def start(self) -> None:
        """Any write after this returns is announced."""
        self._plan()
        super().start()

    def stop(self) -> None:
        super().stop()
        self._rechecks.close()

    def _run(self) -> None:
        while not self._stop.is_set():
            if not self._attempt(self._step):
                self._next_scan = 0.0
                self._stop.wait(1)
        self._events.close()
        for lease in self._leases.values():
            lease.release()

    def _step(self) -> None:
        now = time.monotonic()
        ticks_s = (lease.tick_s(now) for lease in self._leases.values())
        # A time-out of zero would mean for ever.
        timeout_s = max(0.001, min(self._next_scan - now, 0.5, *ticks_s))
        events = self._events.wait(timeout_s, self._step_ms())
        now = time.monotonic()
        changed: list[Watched] = []
        if events:
            concerned = (w for w in self._watched.values() if w.on_events(events, now))
            changed += self._silence.heard(concerned)
        for watched, lease in self._leases.items():
            if watched not in changed and lease.poll(now):
                changed.append(watched)
            if lease.recheck_due(now):
                self._rechecks.ask(watched)
        if changed:
            self._publish(changed)
        if now >= self._next_scan or (events is None and not self.polling):
            self._scan(now)
        elif events and any(change != Change.modified for change, _ in events):
            self._plan()

    def _step_ms(self) -> int:
        if not self._broadcast.clients:
            return UNWATCHED_STEP_MS
        return BUSY_STEP_MS if time.monotonic() < self._busy_until else QUIET_STEP_MS

    def _scan(self, now: float) -> None:
        started = time.thread_time()
        changed = (w for w in self._watched.values() if w.scan(now))
        # A scan that is not yet due makes up for events that are known to be lost.
        is_routine = not self.polling and 0 < self._next_scan <= now
        self._publish(self._silence.unheard(changed) if is_routine else changed)
        rest_s = max((time.thread_time() - started) / SCAN_SHARE, SCAN_EVERY_S)
        self._next_scan = now + (
            POLL_EVERY_S if self.polling else min(rest_s, SCAN_AT_LEAST_EVERY_S)
        )
        self._plan()

    def _publish(self, changed: Iterable[Watched]) -> None:
        topics: set[str] = set()
        for watched in changed:
            self._cache.invalidate(watched.source)
            topics |= watched.topics
        self._broadcast.announce(topics)
        # The sampler writes a trace every second, for ever.
        if topics - {"memwatch"}:
            self._busy_until = time.monotonic() + BUSY_FOR_S

    def _plan(self) -> None:
        """Follows profiles, their sources and their folders as they come and go."""
        home = self._cache.home
        profiles = home.profiles()
        wanted: dict[Source, set[str]] = defaultdict(set)
        # No topic of its own: it is here for the events that say when to plan again.
        wanted[FolderSource(home.profiles_folder, profile_folders)] = set()
        for collector in self._collectors:
            for scope in self._cache.scopes(collector, profiles):
                for source in collector.sources(scope):
                    wanted[source].add(collector.topic)
        before = self._watched
        self._watched = {source: before.get(source) or Watched(source) for source in wanted}
        self._leases = {w: w.lease for w in self._watched.values() if w.lease}
        for source, topics in wanted.items():
            self._watched[source].topics = topics
        for source in before.keys() - wanted.keys():
            if lease := before[source].lease:
                lease.release()
        added = [self._watched[source] for source in wanted.keys() - before.keys()]
        for watched in added:
            # A commit may be under way in a database that we have not watched until now.
            if watched.lease and watched.lease.was_written_lately():
                watched.lease.expect_late_commit(time.monotonic())
        self._publish(added)
        if profiles != self._profiles:
            self._profiles = profiles
            self._cache.keep_only(profiles, wanted)
            self._broadcast.announce({STATUS_TOPIC, *(each.topic for each in self._collectors)})
        if not self._poll and self._events.watch(self._folders()):
            self._next_scan = 0.0

    def _folders(self) -> dict[str, int]:
        return {path: inode for w in self._watched.values() for path, inode in w.folders().items()}
