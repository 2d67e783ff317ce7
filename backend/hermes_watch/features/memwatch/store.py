"""Keeps sampled traces as files in Hermes's own format, with a label for each in the store."""

import os
from dataclasses import astuple
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from typing import NamedTuple

from hermes_watch.core.private_files import open_private
from hermes_watch.core.store import Store
from hermes_watch.features.memwatch.saved_trace import TraceCache
from hermes_watch.hermes.processes.records import SAME_START_S, TraceLabel

RECORDED = "recorded"
# Counts seldom change, and would double a trace, so an unchanged one is written only this often.
REPEAT_COUNTS_S = 60


class Counts(NamedTuple):
    threads: int | None
    descriptors: int | None


class TraceStore:
    def __init__(self, state_dir: Path) -> None:
        self.folder = state_dir / "memwatch"
        self.parsed = TraceCache(state_dir / "parsed")
        self.database = Store(state_dir)

    def labels(self) -> dict[str, TraceLabel]:
        if not os.path.exists(self.database.path):
            return {}
        with self.database.transaction() as connection:
            rows = connection.execute(
                "SELECT trace_id, pid, parent_pid, started_at, role, profile, name, hermes_version "
                "FROM sampled_processes"
            )
            return {trace_id: TraceLabel(*fields) for trace_id, *fields in rows}

    def writer(self, label: TraceLabel) -> "TraceWriter":
        """Continues this process's trace, or starts one. A reused PID never joins an old one."""
        with self.database.transaction() as connection:
            rows = connection.execute(
                "SELECT trace_id, started_at FROM sampled_processes "
                "WHERE pid = ? AND (role = ?) = ?",
                (label.pid, RECORDED, label.role == RECORDED),
            )
            taken: dict[str, float] = dict(rows)
            same = (i for i, at in taken.items() if abs(at - label.started_at) < SAME_START_S)
            # A recorded Hermes is sampled as well, and the two traces must not share a file.
            prefix = "record-" if label.role == RECORDED else ""
            names = (prefix + trace_id(label.started_at + 60 * n, label.pid) for n in count())
            chosen = next(same, None) or next(name for name in names if name not in taken)
            connection.execute(
                "INSERT INTO sampled_processes VALUES (?, ?, ?, ?, ?, ?, ?, ?) "
                "ON CONFLICT (trace_id) DO UPDATE SET role = excluded.role, name = excluded.name, "
                "profile = excluded.profile, "
                "hermes_version = coalesce(hermes_version, excluded.hermes_version)",
                (chosen, *astuple(label)),
            )
        self.folder.mkdir(mode=0o700, exist_ok=True)
        return TraceWriter(self.folder / f"{chosen}.jsonl")

    def delete(self, paths: list[Path]) -> None:
        with self.database.transaction() as connection:
            for path in paths:
                path.unlink(missing_ok=True)
                connection.execute("DELETE FROM sampled_processes WHERE trace_id = ?", (path.stem,))


def trace_id(started_at: float, pid: int) -> str:
    return f"{datetime.fromtimestamp(started_at, UTC):%Y-%m-%dT%H%M}-{pid}"


class TraceWriter:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._size: int | None = None
        self._counted: tuple[Counts | None, float] | None = None

    def append(self, t: float, rss_kb: int, counts: Counts | None = None) -> None:
        """Heap figures cannot be measured from outside, so the line leaves them out."""
        counted, fields = (counts, t // REPEAT_COUNTS_S), b""
        if counts and counted != self._counted:
            known = ((name, n) for name, n in counts._asdict().items() if n is not None)
            fields = "".join(f',"{name}":{n}' for name, n in known).encode()
        line = b'{"t":%a,"rss_kb":%d%s}\n' % (t, rss_kb, fields)
        with open(self.path, "a+b", buffering=0, opener=open_private) as file:
            size = file.seek(0, os.SEEK_END)
            if self._size is not None and size > self._size:
                # Another instance samples this process too; we take over when it stops.
                self._size, self._counted = size, None
                return
            if size and size != self._size:
                # A kill or a full disk may have torn the last line.
                file.seek(-1, os.SEEK_END)
                line = line if file.read(1) == b"\n" else b"\n" + line
            file.write(line)
        self._size, self._counted = size + len(line), counted
