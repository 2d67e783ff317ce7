"""A background thread that outlives its own faults."""

import logging
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable

log = logging.getLogger(__name__)


class Worker(ABC):
    def __init__(self, name: str, stop_timeout_s: float | None = None) -> None:
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._run, name=name, daemon=True)
        self._stop_timeout_s = stop_timeout_s
        self._failing = False

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stop.set()
        self._thread.join(self._stop_timeout_s)

    @abstractmethod
    def _run(self) -> None:
        """Works until `_stop` is set."""

    def _attempt(self, step: Callable[[], None]) -> bool:
        """False if the step failed. Of failures in a row, only the first is logged."""
        try:
            step()
        except Exception:
            if not self._failing:
                log.exception("The %s failed, and will keep trying.", self._thread.name)
            self._failing = True
        else:
            self._failing = False
        return not self._failing
