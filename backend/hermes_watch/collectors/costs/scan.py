"""Long work on a ledger, done in a thread so that a server answers meanwhile."""

import logging
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Literal, NamedTuple
from weakref import WeakKeyDictionary

from hermes_watch.model import Model
from hermes_watch.store.ledger import StoreReplacedError
from hermes_watch.store.traces import TraceStore

PATIENCE_S = 1.5
# A request gives up the GIL at each system call, and would wait 5 ms each time to get it back.
_SWITCH_INTERVAL_S = 0.0002

log = logging.getLogger(__name__)


class Scan(Model):
    profile: str
    step: Literal["sessions", "log", "reconciling"]
    """In this order. Usage appears in the last step, the newest first."""
    done: int | None = None
    """Calls in the second step, and conversations and subagents in the last."""
    total: int | None = None

    def message(self) -> str:
        stage = "its sessions are being read"
        if self.step == "log":
            stage = f"{self.done:,} logged calls are read so far"
        elif self.total:
            stage = f"{(self.done or 0) * 100 // self.total}% is counted, the newest first"
        return f"Costs are partial: {stage}."


class _Running(NamedTuple):
    thread: threading.Thread
    started: float
    progress: Callable[[], Scan]


class Scanner:
    """A server's scans, by profile path."""

    def __init__(self) -> None:
        self.is_on = False
        """True in a server, which also saves in the background. A command waits for both."""
        self.finished = 0
        self._running: dict[Path, _Running] = {}
        self._lock = threading.Lock()
        self._usual_interval_s = sys.getswitchinterval()

    def start(self, profile: Path, work: Callable[[], None], progress: Callable[[], Scan]) -> None:
        def run() -> None:
            try:
                work()
            except StoreReplacedError:
                pass  # The next read finds that too, and starts again.
            except Exception:
                log.exception("The scan of %s failed.", profile)
            with self._lock:
                self.finished += 1
                if self._running.get(profile) is running:
                    del self._running[profile]
                if not self._running:
                    sys.setswitchinterval(self._usual_interval_s)

        thread = threading.Thread(target=run, name="scan", daemon=True)
        with self._lock:
            running = self._running[profile] = _Running(thread, time.monotonic(), progress)
            sys.setswitchinterval(_SWITCH_INTERVAL_S)
            thread.start()

    def progress(self, profile: Path) -> Scan | None:
        running = self._running.get(profile)
        return running.progress() if running else None

    def wait(self, profile: Path) -> Scan | None:
        """For a scan's first moments only. None once it is over."""
        if running := self._running.get(profile):
            running.thread.join(max(running.started + PATIENCE_S - time.monotonic(), 0))
        return self.progress(profile)


_SCANNERS: WeakKeyDictionary[TraceStore, Scanner] = WeakKeyDictionary()


def scanner_of(store: TraceStore) -> Scanner:
    """Each server has a store of its own."""
    return _SCANNERS.get(store) or _SCANNERS.setdefault(store, Scanner())
