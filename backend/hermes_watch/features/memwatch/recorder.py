"""Traces the summed RSS of a command and its descendants."""

import signal
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from hermes_watch.features.memwatch.store import RECORDED, Counts, TraceWriter
from hermes_watch.hermes.processes.records import TraceLabel
from hermes_watch.hermes.processes.resources import descriptors, threads
from hermes_watch.hermes.values import encodable

# The first wait is short, so that a brief command still has the two samples that a trace needs.
_FIRST_WAIT_S = 0.05


class Recording:
    def __init__(self, command: Sequence[str], name: str | None) -> None:
        # Open descriptors are passed on, as a shell would.
        self._child = subprocess.Popen(command, close_fds=False)
        root = psutil.Process(self._child.pid)
        self._followed = [root]
        name = encodable(name or Path(command[0]).name)
        self.label = TraceLabel(root.pid, root.ppid(), root.create_time(), RECORDED, None, name)

    @contextmanager
    def running(self) -> Iterator[None]:
        """Waits for the command when the block is left, since a failure of ours must not end it."""
        # The terminal sends Ctrl-C to the command itself, which decides what it means.
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        signal.signal(signal.SIGTERM, lambda *_: self._child.terminate())
        try:
            yield
        finally:
            self._child.wait()

    @property
    def exit_status(self) -> int:
        """Returns the status as a shell reports it, which is 128 plus the number for a signal."""
        code = self._child.returncode
        return 128 - code if code < 0 else code

    def sample_until_exit(self, writer: TraceWriter, interval_s: float) -> None:
        wait_s = min(_FIRST_WAIT_S, interval_s)
        while self._child.returncode is None:
            began = time.monotonic()
            if rss_kb := self._rss_kb():
                writer.append(round(time.time(), 3), rss_kb, self._counts())
            with suppress(subprocess.TimeoutExpired):
                self._child.wait(max(began + wait_s - time.monotonic(), 0))
            wait_s = min(wait_s * 2, interval_s)

    def _counts(self) -> Counts:
        """A descendant that has just exited, or is closed to us, adds nothing."""
        sums = (
            sum(count(each) or 0 for each in self._followed) for count in (threads, descriptors)
        )
        return Counts(*(total or None for total in sums))

    def _rss_kb(self) -> int:
        """A descendant stays in the sum after its parent has gone."""
        # Processes stay in the order they were found, so that a parent covers its descendants.
        alive: dict[psutil.Process, None] = {}
        for process in self._followed:
            with suppress(psutil.Error):
                if process not in alive and process.is_running():
                    alive |= dict.fromkeys([process, *process.children(recursive=True)])
        self._followed = list(alive)
        rss = 0
        for process in alive:
            with suppress(psutil.Error):
                rss += process.memory_info().rss
        return rss // 1024
