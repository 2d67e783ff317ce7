"""Measures one run of a command: its elapsed time and its peak RSS as the kernel counted it."""

import ctypes
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import BinaryIO

import psutil

_PR_SET_CHILD_SUBREAPER = 36
# The subshell says that it exists, waits to be told, and becomes the command.
_LAUNCHER = '(echo; read go && exec "$@" </dev/null >&2); :'
_MAXRSS_PER_KB = 1024 if sys.platform == "darwin" else 1


@dataclass(frozen=True)
class Measurement:
    exit_code: int
    """This is negative if a signal ended the command."""
    timed_out: bool
    elapsed_s: float
    peak_rss_kb: int


def measure(
    command: Sequence[str], environment: Mapping[str, str], log: BinaryIO, timeout_s: float
) -> Measurement:
    """However it ends, the command leaves no process behind. Start no other child meanwhile."""
    others = set(psutil.Process().children(recursive=True))
    expired = threading.Event()
    try:
        process, began = _start(command, environment, log)

        def expire() -> None:
            expired.set()
            with suppress(psutil.NoSuchProcess):
                process.kill()

        timer = threading.Timer(timeout_s, expire)
        timer.daemon = True
        timer.start()
        try:
            _, status, usage = os.wait4(process.pid, 0)
            elapsed_s = time.perf_counter() - began
        finally:
            timer.cancel()
            if sys.platform != "linux":
                with suppress(OSError):
                    os.killpg(process.pid, signal.SIGKILL)
    finally:
        peaks = _end_descendants(others)
    peak_kb = max([usage.ru_maxrss, *peaks]) // _MAXRSS_PER_KB
    return Measurement(os.waitstatus_to_exitcode(status), expired.is_set(), elapsed_s, peak_kb)


def _start(
    command: Sequence[str], environment: Mapping[str, str], log: BinaryIO
) -> tuple[psutil.Process, float]:
    """Starts the command as our own child, and returns it with the time when it began.

    On Linux a child's peak starts at the RSS of whatever forked it, which here would be tens of
    megabytes. So a small shell forks it and is then killed, and we inherit the orphan.
    """
    if sys.platform != "linux":
        began = time.perf_counter()
        return psutil.Popen(
            command, env=environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log,
            start_new_session=True,
        ), began  # fmt: skip
    libc = ctypes.CDLL(None, use_errno=True)
    if libc.prctl(_PR_SET_CHILD_SUBREAPER, *map(ctypes.c_ulong, (1, 0, 0, 0))):
        raise OSError(ctypes.get_errno(), "cannot adopt the command's orphans")
    with subprocess.Popen(
        ["/bin/sh", "-c", _LAUNCHER, "sh", *command],
        env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log, bufsize=0,
        start_new_session=True,
    ) as shell:  # fmt: skip
        assert shell.stdin
        assert shell.stdout
        shell.stdout.readline()
        [process] = psutil.Process(shell.pid).children()
        shell.kill()
        shell.wait()
        began = time.perf_counter()
        shell.stdin.write(b"\n")
    return process, began


def _end_descendants(others: set[psutil.Process]) -> list[int]:
    """Kills and reaps our new descendants, even in other sessions, and returns their peak RSS."""
    peaks = []
    while left := set(psutil.Process().children(recursive=True)) - others:
        for process in left:
            try:
                process.kill()
            except psutil.AccessDenied:
                others = others | {process}
            except psutil.NoSuchProcess:
                pass
        for process in left - others:
            # A grandchild becomes ours to reap only once its parent is gone.
            with suppress(ChildProcessError):
                peaks.append(os.wait4(process.pid, 0)[2].ru_maxrss)
    return peaks
