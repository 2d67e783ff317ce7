"""Lists the TUI's heap dumps. They hold everything it had in memory, so none is opened."""

import os
import re
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from hermes_watch.hermes.files import list_folder, stamp
from hermes_watch.hermes.home import Home

_NAME = re.compile(
    r"hermes-(?P<time>\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d-\d{3})Z-(?P<pid>\d{1,10})-(?P<trigger>[\w-]+)\..+"
)


@dataclass(frozen=True)
class DumpFile:
    path: Path
    is_snapshot: bool
    size_bytes: int
    written_at: float
    pid: int | None
    trigger: str | None


def dump_folders(home: Home) -> list[Path]:
    """The TUI writes to ~/.hermes whatever its home is, unless HERMES_HEAPDUMP_DIR is set."""
    folders = [profile.path / "heapdumps" for profile in home.profiles()]
    folders.append(Path.home() / ".hermes" / "heapdumps")
    if named := os.environ.get("HERMES_HEAPDUMP_DIR", "").strip():
        folders.append(Path(named))
    # Of two paths to one folder the first is kept, which is the one inside the home.
    return list({os.path.realpath(folder): folder for folder in reversed(folders)}.values())


def list_dumps(folder: Path) -> list[DumpFile]:
    dumps = []
    for entry in list_folder(folder):
        is_snapshot = entry.name.endswith(".heapsnapshot")
        if (is_snapshot or entry.name.endswith(".diagnostics.json")) and (s := stamp(entry.path)):
            named = _NAME.fullmatch(entry.name)
            written_at = (named and _time(named["time"])) or s.mtime_ns / 1e9
            pid, trigger = (int(named["pid"]), named["trigger"]) if named else (None, None)
            dumps.append(DumpFile(Path(entry.path), is_snapshot, s.size, written_at, pid, trigger))
    return dumps


def _time(text: str) -> float | None:
    try:
        return datetime.strptime(text, "%Y-%m-%dT%H-%M-%S-%f").replace(tzinfo=UTC).timestamp()
    except ValueError:
        return None
