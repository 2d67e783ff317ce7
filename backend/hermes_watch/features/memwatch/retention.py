"""Keeps the sampled traces within their age, number and size."""

import re
import shutil
from collections.abc import Set
from dataclasses import dataclass
from pathlib import Path

from hermes_watch.core.private_files import replacing
from hermes_watch.features.memwatch.store import TraceStore
from hermes_watch.units import DAY_S


@dataclass(frozen=True)
class Retention:
    max_age_s: float = 14 * DAY_S
    max_bytes: int = 256 * 2**20
    max_traces: int = 1000

    def apply(self, store: TraceStore, in_use: Set[Path], now: float) -> None:
        files = {path: path.stat() for path in store.folder.glob("*.jsonl")}
        sizes = {path: found.st_size for path, found in files.items()}
        finished = sorted(files.keys() - in_use, key=lambda path: files[path].st_mtime)
        to_delete = []

        def drop(path: Path) -> None:
            to_delete.append(path)
            finished.remove(path)
            del sizes[path]

        while finished and files[finished[0]].st_mtime < now - self.max_age_s:
            drop(finished[0])
        # The shortest go first, so that a busy day of shell commands does not push out last week's
        # gateway.
        for path in sorted(finished, key=sizes.__getitem__)[: max(len(sizes) - self.max_traces, 0)]:
            drop(path)
        while finished and sum(sizes.values()) > self.max_bytes:
            drop(finished[0])
        if to_delete:
            store.delete(to_delete)
        for path in sizes:
            sizes[path] = self._drop_old_samples(path, now) or sizes[path]
        while sum(sizes.values()) > self.max_bytes:
            largest = max(sizes, key=sizes.__getitem__)
            sizes[largest] = _keep_from(largest, sizes[largest] // 2)

    def _drop_old_samples(self, path: Path, now: float) -> int | None:
        """Returns the new size if the file was cut. A day's slack limits it to a rewrite a day."""
        cutoff = now - self.max_age_s
        offset = 0
        with path.open("rb") as file:
            for line in file:
                found = re.match(rb'{"t":(\d+)', line)
                if found and int(found[1]) >= cutoff - (0 if offset else DAY_S):
                    break
                offset += len(line)
        return _keep_from(path, offset - 1) if offset else None


def _keep_from(path: Path, offset: int) -> int:
    """Drops everything up to the end of the line at `offset`, and returns the new size."""
    with replacing(path) as target, path.open("rb") as source:
        source.seek(offset)
        source.readline()
        shutil.copyfileobj(source, target)
    return path.stat().st_size
