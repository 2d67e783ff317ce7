"""Works out how much more memory a process can take before its machine or container runs out."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Literal

import psutil

Limit = Literal["machine", "container"]

# Each cgroup version has its own names for the folder, the limit, the use, and the cache that the
# kernel drops first.
_V1 = "memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"
_V2 = "", "memory.max", "memory.current", "inactive_file"


@dataclass(frozen=True)
class Headroom:
    mb: float
    limit: Limit


def headroom(pid: int | None, root: Path = Path("/")) -> Headroom:
    """Returns the tightest of the machine's available memory and each cgroup above the process."""
    limits = [Headroom(psutil.virtual_memory().available / 2**20, "machine")]
    if pid is not None:
        limits += [Headroom(free / 2**20, "container") for free in _free_in_cgroups(pid, root)]
    return min(limits, key=lambda limit: limit.mb)


def _free_in_cgroups(pid: int, root: Path) -> Iterator[int]:
    try:
        memberships = (root / f"proc/{pid}/cgroup").read_text(encoding="utf-8").splitlines()
    except (OSError, ValueError):
        return
    for _, controllers, path in (line.split(":", 2) for line in memberships):
        if controllers and "memory" not in controllers.split(","):
            continue
        mount, limit, usage, cache = _V1 if controllers else _V2
        group = PurePosixPath(path.lstrip("/"))
        # A group outside our namespace cannot be read, and ours says nothing about it.
        for level in () if ".." in group.parts else (group, *group.parents):
            folder = root / "sys/fs/cgroup" / mount / level
            # A level is skipped if it has no limit ("max"), or if a container hides it from us.
            with suppress(OSError, ValueError):
                free = int((folder / limit).read_bytes()) - int((folder / usage).read_bytes())
                words = (folder / "memory.stat").read_text(encoding="utf-8").split()
                yield max(free + int(words[words.index(cache) + 1]), 0)
