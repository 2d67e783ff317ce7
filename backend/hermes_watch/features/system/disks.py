"""Raises the finding for a disk that holds a profile and is nearly full."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

import psutil
from pydantic import Field

from hermes_watch.core.checks import Amount, Check, CheckContext, Finding, Kind, Percent, identify
from hermes_watch.core.model import Model, Section
from hermes_watch.core.wording import link, size

# With a tenth of what a warning allows, the next download or database repair fails.
_CRITICAL_SHARE = 0.1
_FEW_FILES = 50_000


class DiskFacts(Model):
    path: str
    lacks: Literal["space", "inodes"]
    free: int = Field(description="Bytes, or files that can still be made.")
    used_percent: int


class DiskLimits(Section):
    disk_percent: Percent = 90
    disk_free_mb: Amount = 2048


class Disk(NamedTuple):
    used_bytes: int
    free_bytes: int
    used_files: int = 0
    free_files: int = 0


def disk_full(profile: str | None, path: Path, disk: Disk, limits: DiskLimits) -> Iterator[Finding]:
    """Both limits count, since a large disk can spare a tenth and a small one never has much."""
    measures: dict[Literal["space", "inodes"], tuple[int, int, float]] = {
        "space": (disk.used_bytes, disk.free_bytes, limits.disk_free_mb * 2**20),
        "inodes": (disk.used_files, disk.free_files, _FEW_FILES),
    }
    for lacks, (used, free, least) in measures.items():
        percent = used * 100 // (used + free) if used else 0
        if percent < limits.disk_percent or free >= least:
            continue
        left = size(free) if lacks == "space" else f"room for {free:,} more files"
        yield Finding(
            id=identify("disk_full", profile),
            kind="disk_full",
            severity="critical" if free < least * _CRITICAL_SHARE else "warning",
            profile=profile,
            subject=str(path),
            message=f"The disk that Hermes writes to is {percent}% full, and has {left} left.",
            facts=DiskFacts(path=str(path), lacks=lacks, free=free, used_percent=percent),
            link=link("system", profile=profile),
            fix="Delete what you do not need, such as old backups and caches. On a full disk "
            "Hermes cannot save messages.",
        )
        return


def _measure(path: Path) -> Disk:
    usage = psutil.disk_usage(str(path))
    if not hasattr(os, "statvfs"):
        return Disk(usage.used, usage.free)
    files = os.statvfs(path)
    return Disk(usage.used, usage.free, files.f_files - files.f_ffree, files.f_favail)


def _check(context: CheckContext[DiskLimits]) -> Iterator[Finding]:
    """The root's disk concerns the whole home. A profile can be on another."""
    home, seen = context.core.home, set()
    for profile, path in [(None, home.root), *((p.name, p.path) for p in home.profiles())]:
        # Other checks name a home that is missing or cannot be read.
        with suppress(OSError):
            if (device := path.stat().st_dev) not in seen:
                seen.add(device)
                yield from disk_full(profile, path, _measure(path), context.limits)


CHECK_DISKS = Check("disks", _check, [Kind("disk_full", DiskFacts, rank=85)], [], DiskLimits)
