"""Where ink transcripts are, and reading one from a remembered offset."""

import time
from pathlib import Path

from hermes_watch.hermes.bookmark import Bookmark
from hermes_watch.hermes.files import stat_file
from hermes_watch.hermes.messages.text import parse_json
from hermes_watch.hermes.secret_files import refuse_link_to_secret
from hermes_watch.ink.replay import Replay
from hermes_watch.problems import SourceError

MAX_TRANSCRIPT_BYTES = 128 * 2**20


def transcript_folders(given: Path) -> list[Path]:
    """`given` may hold the files, be a `.ink` folder, or be the working folder above that."""
    return [given, given / "runtime" / "repl", given / ".ink" / "runtime" / "repl"]


class InkFile:
    _version: tuple[int, int, int] | None

    def __init__(self, path: Path) -> None:
        self.path = path
        self.read_at: float | None = None
        self._start_over()

    def refresh(self) -> None:
        if (found := stat_file(self.path)) is None:
            raise SourceError("missing", "Does not exist.")
        if found.st_size > MAX_TRANSCRIPT_BYTES:
            limit = f"{MAX_TRANSCRIPT_BYTES >> 20} MiB"
            raise SourceError("too_large", f"Is over the limit of {limit}.")
        if (version := (found.st_ino, found.st_size, found.st_mtime_ns)) == self._version:
            return
        refuse_link_to_secret(self.path, found)
        try:
            self._read()
        except OSError as error:
            raise SourceError.from_os(error) from None
        self._version, self.outline, self.read_at = version, self.replay.outline(), time.time()

    def _start_over(self) -> None:
        self.replay = Replay(self.path.stem)
        self.outline = self.replay.outline()
        self.bookmark = Bookmark()
        self._version = None

    def _read(self) -> None:
        with self.path.open("rb") as file:
            if not self.bookmark.resume(file):
                self._start_over()
                file.seek(0)
            for line in file:
                event = parse_json(line)
                if event is None and not line.endswith(b"\n"):
                    # Its writer may yet finish it.
                    return
                self.bookmark.advance(line)
                if isinstance(event, dict):
                    self.replay.apply(event)
                else:
                    self.bookmark.skipped_lines += bool(line.strip())
