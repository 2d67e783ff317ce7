"""Turns writes into topics. File events make it quick, and comparing stamps makes it sure."""

import logging
import math
import os
import sys
import threading
import time
from collections import defaultdict
from collections.abc import Iterable
from itertools import product
from typing import TYPE_CHECKING, Any, Literal

from watchfiles import Change

from hermes_watch.core.collector import Collector, Scope
from hermes_watch.core.commit_poller import CommitPoller
from hermes_watch.core.file_events import FolderEvents
from hermes_watch.core.scheduler import Job
from hermes_watch.core.sources import FolderSource, Source
from hermes_watch.core.watched import WatchedSource
from hermes_watch.hermes.home import Profile, profile_folders

if TYPE_CHECKING:
    from hermes_watch.core.core import Core

# watchfiles looks for events at this interval, and short intervals cost CPU. The shortest is for
# clients that have lately seen a write.
BUSY_STEP_MS, QUIET_STEP_MS, UNWATCHED_STEP_MS = 3, 15, 100
BUSY_FOR_S = 10.0
POLL_EVERY_S = 0.25
# Only Linux reports each write to a file that stays open, as a WAL or a log does. Elsewhere those
# few files are looked at this often while a client listens, and otherwise once a second.
POLLS_OPEN_FILES = sys.platform != "linux"
OPEN_FILES_EVERY_S = 0.05
# While events arrive, comparing stamps is only a safety net, and gets about this share of a core.
COMPARE_SHARE = 0.001
COMPARE_EVERY_S, COMPARE_AT_LEAST_EVERY_S = 3.0, 15.0
# Now and then a comparison merely beats the event to a change, so one miss proves nothing.
MISSED_EVENTS_IN_A_ROW = 3

EventTrouble = Literal["silent", "refused"]
log = logging.getLogger(__name__)


class Watcher:
    def __init__(self, core: "Core") -> None:
        self._core = core
        self._stop = threading.Event()
        self._events = FolderEvents(self._stop)
        self._watched: dict[Source, WatchedSource] = {}
        self._pollers: dict[WatchedSource, CommitPoller] = {}
        self._awaiting_recheck: set[WatchedSource] = set()
        self._profiles: list[Profile] = []
        self._compare_at = self._busy_until = 0.0
        self._misses_events = False
        self._recheck_job = Job("recheck_commits", lambda _: self._recheck())
        self.jobs = Job("watch_files", lambda _: self._step(), 0, cpu_share=None), self._recheck_job

    @property
    def polling(self) -> bool:
        return self._core.settings.poll or self._events.failure is not None

    @property
    def trouble(self) -> EventTrouble | None:
        return "refused" if self._events.failure else "silent" if self._misses_events else None

    def start(self) -> None:
        """Any write after this returns is announced, once the scheduler runs our jobs."""
        self._plan()

    def interrupt(self) -> None:
        self._stop.set()

    def close(self) -> None:
        self._events.close()
        for poller in self._pollers.values():
            poller.release()

    def announce_change(self, source: Source) -> None:
        """For a change that something other than the watcher has found."""
        self._publish(filter(None, [self._watched.get(source)]))

    def _step(self) -> None:
        now = time.monotonic()
        ticks_s = (poller.tick_s(now) for poller in self._pollers.values())
        is_eager = POLLS_OPEN_FILES and self._core.topics.clients and not self.polling
        longest_s = OPEN_FILES_EVERY_S if is_eager else 1.0
        # A time-out of zero would mean for ever.
        timeout_s = max(0.001, min(self._compare_at - now, longest_s, *ticks_s))
        events = self._events.wait(timeout_s, min(self._step_ms(), math.ceil(timeout_s * 1000)))
        if POLLS_OPEN_FILES and events is not None:
            events = events.union(*(each.silent_writes() for each in self._watched.values()))
        now = time.monotonic()
        # If this step fails, the next one compares every stamp and so makes up for it.
        compare_at, self._compare_at = self._compare_at, 0.0
        folders = {event: os.path.dirname(event[1]) for event in events or ()}
        changed = [w for w in self._watched.values() if folders and w.on_events(folders, now)]
        for watched in changed:
            watched.changes_without_events = 0
        for watched, poller in self._pollers.items():
            if watched not in changed and poller.poll(now):
                changed.append(watched)
            if poller.recheck_due(now):
                self._awaiting_recheck.add(watched)
                self._core.scheduler.wake(self._recheck_job)
        self._core.scheduler.pause(any(p.writer_may_exit(now) for p in self._pollers.values()))
        self._publish(changed)
        self._compare_at = compare_at
        if now >= compare_at or (events is None and not self.polling):
            self._compare_stamps(now)
        elif events and any(_may_change_plan(*event) for event in events):
            self._plan()

    def _step_ms(self) -> int:
        if not self._core.topics.clients:
            return UNWATCHED_STEP_MS
        return BUSY_STEP_MS if time.monotonic() < self._busy_until else QUIET_STEP_MS

    def _compare_stamps(self, now: float) -> None:
        started = time.thread_time()
        changed = [watched for watched in self._watched.values() if watched.scan(now)]
        self._publish(changed)
        # A comparison that is not yet due makes up for events that are known to be lost.
        if not self.polling and 0 < self._compare_at <= now:
            self._note_missed_events(changed)
        rest_s = max((time.thread_time() - started) / COMPARE_SHARE, COMPARE_EVERY_S)
        rest_s = POLL_EVERY_S if self.polling else min(rest_s, COMPARE_AT_LEAST_EVERY_S)
        self._compare_at = now + rest_s
        self._plan()

    def _note_missed_events(self, changed: Iterable[WatchedSource]) -> None:
        """A network file system accepts watches, and then gives no events."""
        for watched in changed:
            watched.changes_without_events += 1
            if watched.changes_without_events == MISSED_EVENTS_IN_A_ROW and not self._misses_events:
                self._misses_events = True
                log.warning(
                    "%s changes without file events, so it is shown late. Start with --poll.",
                    watched.source.path,
                )

    def _recheck(self) -> None:
        """Looks for commits that landed after their poller had let go of the database."""
        for watched in list(self._awaiting_recheck):
            self._awaiting_recheck.discard(watched)
            try:
                if self._core.cache.changed_unnoticed(watched.source):
                    self._publish([watched])
            except Exception:
                self._awaiting_recheck.add(watched)
                raise

    def _publish(self, changed: Iterable[WatchedSource]) -> None:
        topics: set[str] = set()
        for watched in changed:
            self._core.cache.invalidate(watched.source)
            topics |= watched.topics
            # We write to our own state folder every second, which is no sign of a busy agent.
            if not str(watched.source.path).startswith(f"{self._core.state_dir}{os.sep}"):
                self._busy_until = time.monotonic() + BUSY_FOR_S
        self._core.topics.announce(topics)

    def _plan(self) -> None:
        """Follows profiles, their sources and their folders as they come and go."""
        core, profiles = self._core, self._core.home.profiles()
        wanted: dict[Source, set[str]] = defaultdict(set)
        # This one has no topic. Its events only say when to plan again.
        wanted[FolderSource(core.home.profiles_folder, profile_folders)] = set()
        # Many collectors use the same few, whose sources are listed only once.
        topics_of: dict[tuple[Collector[Any], Scope], set[str]] = defaultdict(set)
        for collector in core.collectors:
            for key in product(collector.with_used, core.scopes(collector, profiles)):
                topics_of[key].update(filter(None, [collector.topic]))
        for (collector, scope), topics in topics_of.items():
            for source in collector.sources(scope):
                wanted[source] |= topics

        before = self._watched
        self._watched = {source: before.get(source) or WatchedSource(source) for source in wanted}
        self._pollers = {each: each.poller for each in self._watched.values() if each.poller}
        for source, topics in wanted.items():
            self._watched[source].topics = topics
        for source in before.keys() - wanted.keys():
            if poller := before[source].poller:
                poller.release()
        added = [self._watched[source] for source in wanted.keys() - before.keys()]
        for watched in added:
            # A commit may be under way in a database that we have not watched until now.
            if watched.poller and watched.poller.was_written_lately():
                watched.poller.expect_late_commit(time.monotonic())
        self._publish(added)

        if profiles != self._profiles:
            self._profiles = profiles
            core.cache.keep_only(profiles, wanted)
            core.topics.announce(core.topics.names)
        if not core.settings.poll and self._events.watch(self._folders()):
            self._compare_at = 0.0

    def _folders(self) -> dict[str, int]:
        return {path: inode for w in self._watched.values() for path, inode in w.folders().items()}


def _may_change_plan(change: int, path: str) -> bool:
    """SQLite makes and removes a rollback journal for each commit, also in our own store."""
    return change != Change.modified and not path.endswith("-journal")
