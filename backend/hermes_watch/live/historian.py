"""Keeps each profile's history while nobody is looking, and does its first scan."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from hermes_watch.collectors.history.profile import HISTORY, History
from hermes_watch.collectors.skills import SKILLS
from hermes_watch.collectors.sources import DatabaseSource, Stamps
from hermes_watch.live.cache import Cache
from hermes_watch.live.worker import Worker

TICK_S = 1.0
# Listing them walks a tree. A page that shows them asks sooner.
SKILLS_EVERY_S = 15.0
# A commit can become visible after the last change to its files.
RECHECK_AFTER_S = (0.5, 15.0)
ROWS_PER_SAVE = 8192
# Between queries, so that a request never waits long for the interpreter.
REST_S = 0.002


@dataclass
class _Watch:
    history: History
    stamps: Stamps | None = None
    rechecks: tuple[float, ...] = ()
    skills_due: float = 0


class Historian(Worker):
    def __init__(self, cache: Cache, announce: Callable[[set[str]], None]) -> None:
        super().__init__("historian")
        self._cache, self._announce = cache, announce
        self._watches: dict[History, _Watch] = {}

    def _run(self) -> None:
        is_behind = False
        while not self._stop.wait(REST_S if is_behind else TICK_S):
            is_behind = self._attempt(self._step) and any(map(_is_behind, self._watches))

    def _step(self) -> None:
        histories = [self._cache.get(HISTORY, p).value for p in self._cache.home.profiles()]
        self._watches = {h: self._watches.get(h) or _Watch(h) for h in histories}
        for watch in self._watches.values():
            self._catch_up(watch)

    def _catch_up(self, watch: _Watch) -> None:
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
        return _is_behind(watch.history)

    def _scan(self, history: History) -> None:
        was_partial = history.progress < 1
        history.scan(ROWS_PER_SAVE, lambda: self._stop.wait(REST_S))
        if was_partial and history.progress == 1:
            history.work_ahead()


def _is_behind(history: History) -> bool:
    return history.progress < 1 and not history.is_stuck
