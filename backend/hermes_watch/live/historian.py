"""Keeps each profile's history while nobody is looking, and does its first scan."""

import logging
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass

from hermes_watch.collectors.history.profile import HISTORY, History
from hermes_watch.collectors.skills import SKILLS
from hermes_watch.collectors.sources import DatabaseSource, Stamps
from hermes_watch.live.cache import Cache

TICK_S = 1.0
# Listing them walks a tree. A page that shows them asks sooner.
SKILLS_EVERY_S = 15.0
# A commit can become visible after the last change to its files.
RECHECK_AFTER_S = (0.5, 15.0)
ROWS_PER_SAVE = 8192
# Between queries, so that a request never waits long for the interpreter.
REST_S = 0.002

log = logging.getLogger(__name__)


@dataclass
class _Watch:
    history: History
    stamps: Stamps | None = None
    rechecks: tuple[float, ...] = ()
    skills_due: float = 0


class Historian:
    def __init__(self, cache: Cache, announce: Callable[[set[str]], None]) -> None:
        self._cache, self._announce = cache, announce
        self._watches: dict[History, _Watch] = {}
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._run, name="historian", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stop.set()
        self._thread.join()

    def _run(self) -> None:
        is_behind = failing = False
        while not self._stop.wait(REST_S if is_behind else TICK_S):
            try:
                histories = [self._cache.get(HISTORY, p).value for p in self._cache.home.profiles()]
                self._watches = {h: self._watches.get(h) or _Watch(h) for h in histories}
                for watch in self._watches.values():
                    self._step(watch)
                is_behind = any(h.progress < 1 and not h.is_stuck for h in histories)
                failing = False
            except Exception:
                if not failing:
                    log.exception("The history could not be brought up to date.")
                is_behind, failing = False, True

    def _step(self, watch: _Watch) -> None:
        history, now, skills = watch.history, time.monotonic(), None
        if now >= watch.skills_due:
            watch.skills_due = now + SKILLS_EVERY_S
            skills = self._cache.get(SKILLS, history.profile)
        history.take_snapshots(skills)
        if self._is_due(watch, now):
            self._scan(history)
        self._announce(history.take_news())

    def _is_due(self, watch: _Watch, now: float) -> bool:
        stamps = DatabaseSource(watch.history.profile.state_db).stamps()
        if stamps != watch.stamps or (watch.history.is_stuck and not watch.rechecks):
            watch.stamps, watch.rechecks = stamps, tuple(now + s for s in RECHECK_AFTER_S)
            return True
        if watch.rechecks and now >= watch.rechecks[0]:
            watch.rechecks = watch.rechecks[1:]
            return True
        return watch.history.progress < 1 and not watch.history.is_stuck

    def _scan(self, history: History) -> None:
        was_partial = history.progress < 1
        history.scan(ROWS_PER_SAVE, lambda: self._stop.wait(REST_S))
        if was_partial and history.progress == 1:
            history.work_ahead()
