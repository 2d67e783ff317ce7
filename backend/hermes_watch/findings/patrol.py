"""Runs the checks in the background, and announces the `findings` topic when they change.

A stream of writes must not cost a full inspection each. So only the checks that a change concerns
are run, and each then rests in proportion to what it cost.
"""

import threading
import time
from collections.abc import Callable

from hermes_watch.findings.checks import CHECKS, Check
from hermes_watch.findings.inspector import Inspector, Report
from hermes_watch.live.broadcast import Broadcast
from hermes_watch.live.worker import Worker

# The first page loads before the first inspection competes with it.
START_AFTER_S = 2.0
# Findings also come with the clock, as when a job falls due.
EVERY_S, UNWATCHED_EVERY_S = 15.0, 60.0
# Each check gets at most a hundredth of a core, and can save up 100 ms of it.
_REST_PER_CPU_S, _SAVED_UP_S = 100, 10


class OverheardBroadcast(Broadcast):
    """A broadcast that the patrol hears too, without counting as a client."""

    overhear: Callable[[set[str]], None] | None = None

    def announce(self, topics: set[str]) -> None:
        super().announce(topics)
        if self.overhear:
            self.overhear(topics)


class Patrol(Worker):
    def __init__(self, inspector: Inspector, on_report: Callable[[Report], None] | None) -> None:
        # It may be waiting for the first scan of a large home.
        super().__init__("patrol", stop_timeout_s=2)
        self._inspector, self._on_report = inspector, on_report
        self._broadcast = inspector.hub.broadcast
        self._changed_at = dict.fromkeys(CHECKS, 0.0)
        self._rested_at = dict.fromkeys(CHECKS, 0.0)
        self._wake = threading.Event()

    def start(self) -> None:
        self._inspector.is_patrolled = True
        super().start()

    def stop(self) -> None:
        self._stop.set()
        self._wake.set()
        super().stop()

    def note(self, topics: set[str]) -> None:
        for check in CHECKS:
            if not topics.isdisjoint(check.topics):
                was_current = not self._is_stale(check)
                self._changed_at[check] = time.monotonic()
                if was_current and self._has_audience:
                    self._wake.set()

    @property
    def _has_audience(self) -> bool:
        return bool(self._on_report or self._broadcast.clients)

    def _is_stale(self, check: Check) -> bool:
        outcome = self._inspector.outcomes.get(check)
        return outcome is None or outcome.started <= self._changed_at[check]

    def _due_at(self, check: Check) -> float:
        if not (outcome := self._inspector.outcomes.get(check)):
            return 0
        if not self._has_audience:
            return outcome.started + UNWATCHED_EVERY_S
        latest = outcome.started + EVERY_S
        soonest = max(outcome.started + check.rest_s, self._rested_at[check])
        return min(soonest, latest) if self._is_stale(check) else latest

    def _run(self) -> None:
        first_at = time.monotonic() + START_AFTER_S
        while not self._stop.wait(0.1) and not self._broadcast.clients:
            if time.monotonic() >= first_at:
                break
        while not self._stop.is_set():
            self._wake.clear()
            self._attempt(self._step)
            # A request can run a check too, and a client can arrive, without waking us.
            self._wake.wait(min(max(min(map(self._due_at, CHECKS)) - time.monotonic(), 0.01), 1))

    def _step(self) -> None:
        # A request makes a report of its own.
        if not self._has_audience and min(map(self._due_at, CHECKS)) > time.monotonic():
            return
        for check in CHECKS:
            if self._due_at(check) <= (now := time.monotonic()) and not self._stop.is_set():
                self._run_check(check, now)
        if self._stop.is_set():
            return
        report = self._inspector.publish()
        if self._on_report:
            self._on_report(report)

    def _run_check(self, check: Check, now: float) -> None:
        is_first, cpu_s = check not in self._inspector.outcomes, time.thread_time()
        self._inspector.run(check, now)
        if not is_first:
            rest_s = (time.thread_time() - cpu_s) * _REST_PER_CPU_S
            rested_at = max(self._rested_at[check], now - _SAVED_UP_S) + rest_s
            self._rested_at[check] = min(rested_at, now + EVERY_S)
