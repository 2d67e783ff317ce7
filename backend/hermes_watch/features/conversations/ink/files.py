"""Where ink transcripts are, and reading one from a remembered offset."""

import time
from pathlib import Path

from hermes_watch.core.tail import Tail
from hermes_watch.features.conversations.ink.replay import InkReplay
from hermes_watch.hermes.files import Stamp, stamp
from hermes_watch.hermes.messages.text import parse_json

MAX_TRANSCRIPT_BYTES = 128 * 2**20


def transcript_folders(given: Path) -> list[Path]:
    """`given` may hold the files, be a `.ink` folder, or be the working folder above that."""
    return [given, given / "runtime" / "repl", given / ".ink" / "runtime" / "repl"]


class InkFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.read_at: float | None = None
        self.replay = InkReplay(path.stem)
        self.outline = self.replay.outline()
        self.skipped_lines = 0
        self._tail = Tail(path, max_line_bytes=MAX_TRANSCRIPT_BYTES)
        self._stamp: Stamp | None = None

    def refresh(self) -> None:
        if (current := stamp(self.path)) and current == self._stamp:
            return
        with self._tail.open_one(MAX_TRANSCRIPT_BYTES) as file:
            if not file.cursor.offset:
                self.replay, self.skipped_lines = InkReplay(self.path.stem), 0
            for _, block in file.blocks(lambda line: parse_json(line) is not None):
                for line in filter(bytes.strip, block.split(b"\n")):
                    if isinstance(event := parse_json(line), dict):
                        self.replay.apply(event)
                    else:
                        self.skipped_lines += 1
        self._stamp, self.outline, self.read_at = current, self.replay.outline(), time.time()
