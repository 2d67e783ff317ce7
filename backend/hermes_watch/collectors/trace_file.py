"""One trace file: its figures always, and its samples while they are wanted."""

import threading
import time
from pathlib import Path

from hermes_watch.analysis.series import Series, reduce
from hermes_watch.analysis.trace import Figures, Trace
from hermes_watch.hermes.files import Stamp, stamp
from hermes_watch.hermes.traces import TraceReader, TraceReplacedError

LIVE_FOR_S = 30


class TraceFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.figures: Figures | None = None
        self.skipped_lines = 0
        self.charted_at = 0.0
        self._lock = threading.Lock()
        self._stamp: Stamp | None = None
        self._reader, self._trace = TraceReader(path), Trace()

    @property
    def samples_held(self) -> int:
        return len(self._trace)

    def is_live(self, now: float) -> bool:
        """By its last sample alone: the PID may belong to another container."""
        if self.figures is None or self._stamp is None:
            return False
        # A sample from the future is as old as the write that brought it.
        return now - min(self.figures.last_t, self._stamp.mtime_ns / 1e9) < LIVE_FOR_S

    def refresh(self) -> None:
        with self._lock:
            if (current := stamp(self.path)) != self._stamp or current is None:
                self._read(current)

    def series(self, since: float, until: float, points: int) -> Series:
        with self._lock:
            self.charted_at = time.time()
            self._read(stamp(self.path))
            return reduce(self._trace, since, until, points)

    def release_samples(self) -> None:
        """The figures stay. If the file grows again or is charted, it is read from its start."""
        with self._lock:
            self._start_over()

    def _start_over(self) -> None:
        self._reader, self._trace = TraceReader(self.path), Trace()

    def _read(self, current: Stamp | None) -> None:
        if current and self._stamp and current.inode != self._stamp.inode:
            self._start_over()
        try:
            for samples in self._reader.read_new():
                self._trace.extend(samples)
        except TraceReplacedError:
            self._start_over()
            self._read(current)
        self._stamp = current
        self.figures = self._trace.figures()
        self.skipped_lines = self._reader.skipped_lines
