"""Keeps the ledger up to date while nobody is looking, and saves it away from any request."""

import time

from hermes_watch.collectors.costs.scan import scanner_of
from hermes_watch.collectors.costs.spending import COSTS
from hermes_watch.live.cache import Cache
from hermes_watch.live.worker import Worker

SAVE_EVERY_S = 1.0
READ_EVERY_S = 5.0


class Bookkeeper(Worker):
    def __init__(self, cache: Cache) -> None:
        super().__init__("bookkeeper")
        self._cache = cache
        self._next_read = 0.0

    def start(self) -> None:
        for scope in self._cache.scopes(COSTS, [self._cache.home.default_profile]):
            scanner_of(scope.store).is_on = True
        super().start()

    def _run(self) -> None:
        while not self._stop.wait(SAVE_EVERY_S):
            self._attempt(self._step)
        # What was counted in the last second is saved too.
        self._attempt(self._step)

    def _step(self) -> None:
        if read := not self._stop.is_set() and time.monotonic() >= self._next_read:
            self._next_read = time.monotonic() + READ_EVERY_S
        for profile in self._cache.home.profiles():
            if read:
                self._cache.get(COSTS, profile)
            if entry := self._cache.peek(COSTS, profile):
                entry.collected.value.ledger.save()
