"""Keeps the ledger up to date while nobody is looking, and saves it away from any request."""

import logging
import threading
import time

from hermes_watch.collectors.costs.scan import scanner_of
from hermes_watch.collectors.costs.spending import COSTS
from hermes_watch.live.cache import Cache

SAVE_EVERY_S = 1.0
READ_EVERY_S = 5.0

log = logging.getLogger(__name__)


class Bookkeeper:
    def __init__(self, cache: Cache) -> None:
        self._cache = cache
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._run, name="bookkeeper", daemon=True)

    def start(self) -> None:
        for scope in self._cache.scopes(COSTS, [self._cache.home.default_profile]):
            scanner_of(scope.store).is_on = True
        self._thread.start()

    def stop(self) -> None:
        self._stop.set()
        self._thread.join()

    def _run(self) -> None:
        next_read, failing, stopping = 0.0, False, False
        while not stopping:
            stopping = self._stop.wait(SAVE_EVERY_S)
            if read := not stopping and time.monotonic() >= next_read:
                next_read = time.monotonic() + READ_EVERY_S
            try:
                self._step(read)
                failing = False
            except Exception:
                if not failing:
                    log.exception("The ledger could not be brought up to date.")
                failing = True

    def _step(self, read: bool) -> None:
        for profile in self._cache.home.profiles():
            if read:
                self._cache.get(COSTS, profile)
            if entry := self._cache.peek(COSTS, profile):
                entry.collected.value.ledger.save()
