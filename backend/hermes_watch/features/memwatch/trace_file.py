"""Follows one trace file. Its figures stay in memory, and its samples only while needed."""

import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from hermes_watch.core.tail import Tail
from hermes_watch.errors import SourceError
from hermes_watch.features.memwatch.floor import bucket_size
from hermes_watch.features.memwatch.saved_trace import (
    TraceCache,
    TraceStats,
)
from hermes_watch.features.memwatch.series import Columns, Series, downsample, growth_kb
from hermes_watch.features.memwatch.trace import Trace
from hermes_watch.features.memwatch.verdict import Judgement, judge
from hermes_watch.hermes.files import Stamp, stamp
from hermes_watch.hermes.traces import MAX_TRACE_BYTES, parse_sample, parse_samples

LIVE_FOR_S = 30
LONG_READ_BYTES = 2**16
_JUDGE_EVERY_S = 30
# This many samples are enough for a chart of the last ten minutes.
TAIL_SAMPLES = 1000
# A trace that is cut to its tail is read whole after one to two times this, so that many such
# traces do not all fall due at once.
CATCH_UP_S = 300
# Saving rewrites the whole trace, so a growing one is saved only when it is this much longer.
_SAVE_AFTER_GROWTH = 1.05


@dataclass(frozen=True)
class _Trimmed:
    """This describes a trace of which only the latest samples are in memory."""

    samples: int
    """This counts the samples that come before those in memory."""
    until_t: float


class TraceFile:
    def __init__(self, path: Path, parsed: TraceCache) -> None:
        self.path = path
        self.stats = TraceStats()
        self.read_at: float | None = None
        self.failed = False
        """This is true once a read has failed. A scan does not wait for such a file."""
        self.used_at = 0.0
        """This is when the trace was last charted or seen to grow."""
        self._parsed = parsed
        self._charted_whole_at = 0.0
        self._lock = threading.Lock()
        self._stamp: Stamp | None = None
        self._saved_stamp: Stamp | None = None
        self._start_over()

    def _start_over(self) -> None:
        self._tail, self._trace = Tail(self.path), Trace()
        self._bad_lines, self._ends_torn = 0, False
        self._judged: tuple[int, float] | None = None
        self._trimmed: _Trimmed | None = None

    @property
    def samples_held(self) -> int:
        return len(self._trace)

    def is_live(self, now: float) -> bool:
        """Judges by the last sample alone, since the PID may belong to another container."""
        if (figures := self.stats.figures) is None or self._stamp is None:
            return False
        # A sample from the future is as old as the write that brought it.
        return now - min(figures.last_t, self._stamp.mtime_ns / 1e9) < LIVE_FOR_S

    def needs_long_read(self) -> bool:
        """Whether it is large, and has never been parsed."""
        with self._lock:
            current = None if self._stamp else stamp(self.path)
            if current:
                self._restore(current, with_samples=False)
            size = current.size if current and not self._stamp else 0
            return LONG_READ_BYTES < size <= MAX_TRACE_BYTES

    def refresh(self) -> None:
        with self._lock:
            current = stamp(self.path)
            if current and not self._stamp:
                self._restore(current, with_samples=False)
            if current != self._stamp or current is None:
                self.used_at = time.time() if self._stamp else 0
                self._read(current)

    def series(self, since: float, until: float, points: int) -> Series:
        with self._lock:
            return downsample(self._samples_from(since), since, until, points)

    def growths_kb(self, stretches: Sequence[tuple[float, float | None]]) -> list[int | None]:
        if not stretches:
            return []
        with self._lock:
            samples = self._samples_from(min(start for start, _ in stretches))
            return [growth_kb(samples, *stretch) for stretch in stretches]

    def _samples_from(self, since: float) -> Trace | Columns:
        self.used_at, current = time.time(), stamp(self.path)
        saved = None if self._trace else self._parsed.find(self.path)
        if saved and saved.header.stamp == current:
            return saved.columns()
        self._read(current)
        if self._trimmed and since <= self._trace.t[0]:
            self._start_over()
            self._read(current)
        if self._trace and since <= self._trace.t[-min(TAIL_SAMPLES, len(self._trace))]:
            self._charted_whole_at = self.used_at
        return self._trace

    def release_samples(self) -> None:
        """Moves the samples to the state folder. Charts read them there until the file grows."""
        with self._lock:
            if self._trimmed and self._stamp != self._saved_stamp:
                with suppress(SourceError):
                    self._start_over()
                    self._read(stamp(self.path))
            self._save()
            self._start_over()

    def cut_to_tail(self, now: float) -> None:
        """Keeps a live trace's tail only. Its slope, plateau and verdict then lag by minutes."""
        with self._lock:
            is_on_show = now - self._charted_whole_at < LIVE_FOR_S
            if (
                self._trimmed
                or is_on_show
                or len(self._trace) < 2 * TAIL_SAMPLES
                or not self._stamp
            ):
                return
            saved = self._saved_stamp
            if not saved or self._stamp.size > saved.size * _SAVE_AFTER_GROWTH:
                self._save()
            until_t = self._trace.t[-1] + CATCH_UP_S + hash(self.path) % CATCH_UP_S
            self._trimmed = _Trimmed(len(self._trace) - TAIL_SAMPLES, until_t)
            self._trace = self._trace.tail(TAIL_SAMPLES)

    def _save(self) -> None:
        if self._stamp and self._stamp != self._saved_stamp and self._trace and not self._trimmed:
            self._saved_stamp, cursors = self._stamp, self._tail.cursors
            self._parsed.save(self.path, self._stamp, self.stats, cursors, self._trace)

    def _restore(self, current: Stamp, with_samples: bool) -> None:
        if not (saved := self._parsed.find(self.path)):
            return
        header, then = saved.header, saved.header.stamp
        if then == current or (then.inode == current.inode and then.size < current.size):
            if with_samples:
                self._tail, self._trace = Tail(self.path, header.cursors), saved.trace()
                self._bad_lines, self._ends_torn = header.stats.bad_lines, header.stats.ends_torn
            self.stats, self._stamp, self._saved_stamp = header.stats, then, then

    def _read(self, current: Stamp | None) -> None:
        if current and not self._tail.cursors:
            self._saved_stamp = None
            self._restore(current, with_samples=True)
        if current and current == self._stamp and self._trace:
            return
        self._read_new()
        if self._trimmed and (
            self._trace.t[-1] >= self._trimmed.until_t or self._trace.totals.out_of_order
        ):
            self._start_over()
            self._read(current)
            return
        self._stamp = current
        self.stats = self._stats_of_tail(self._trimmed) if self._trimmed else self._stats()

    def _stats_of_tail(self, trimmed: _Trimmed) -> TraceStats:
        whole, tail = self.stats.figures, self._trace.figures()
        assert whole
        assert tail
        figures = replace(
            whole,
            samples=trimmed.samples + tail.samples,
            last_t=tail.last_t,
            last_kb=tail.last_kb,
            peak_kb=max(whole.peak_kb, tail.peak_kb),
            peak_mounted=tail.peak_mounted,
        )
        return replace(
            self.stats, figures=figures, bad_lines=self._bad_lines, ends_torn=self._ends_torn
        )

    def _stats(self) -> TraceStats:
        return TraceStats(
            self._trace.figures(),
            self._judgement(),
            self._bad_lines,
            self._trace.totals.out_of_order,
            self._ends_torn,
        )

    def _read_new(self) -> None:
        with self._tail.open_one(MAX_TRACE_BYTES) as file:
            if not file.cursor.offset:
                self._trace, self._bad_lines, self._judged, self._trimmed = Trace(), 0, None, None
            for _, block in file.blocks(lambda line: parse_sample(line) is not None):
                parsed = parse_samples(block)
                samples = [sample for sample in parsed if sample is not None]
                self._bad_lines += len(parsed) - len(samples)
                self._trace.extend(samples)
            self._ends_torn = file.ends_torn

    def _judgement(self) -> Judgement | None:
        """One more sample cannot move the verdict on a long trace, so the last one is kept."""
        trace, last = self._trace, self.stats.judgement
        if len(trace) < 2:
            return None
        if self._judged and last and last.verdict != "too_short":
            samples, t = self._judged
            has_few_new = 0 <= len(trace) - samples < bucket_size(samples)
            if has_few_new and trace.t[-1] - t < _JUDGE_EVERY_S:
                return last
        self._judged = len(trace), trace.t[-1]
        return judge(trace)
