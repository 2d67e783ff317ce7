"""A conversation in an ink transcript, and the collector that follows those files."""

import os
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from hermes_watch.core.collector import Collector, Reading, Scope
from hermes_watch.core.sources import FolderSource, Source
from hermes_watch.core.tail import Tail
from hermes_watch.errors import SourceError
from hermes_watch.features.conversations.base import (
    Conversation,
    ConversationInfo,
    CutSizes,
    Prompts,
    PromptSize,
)
from hermes_watch.features.conversations.ink.replay import InkReplay
from hermes_watch.features.conversations.running import UNSEEN_HORIZON_S
from hermes_watch.hermes.files import Stamp, jsonl_files, stamp
from hermes_watch.hermes.messages.text import parse_json, preview_of
from hermes_watch.hermes.transcript import Body, Outline

MAX_TRANSCRIPT_BYTES = 128 * 2**20


def _transcript_folders(given: Path) -> list[Path]:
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


class InkConversation(Conversation):
    origin, profile = "ink", None

    def __init__(self, file: InkFile) -> None:
        self.id, self._replay, self._outline = file.path.stem, file.replay, file.outline

    def last_active_at(self) -> float | None:
        return self._replay.last_at

    def facts(self) -> ConversationInfo:
        replay, history = self._replay, self._outline.history
        opening = self.bodies([entry.id for entry in history if entry.role == "user"][:1])
        is_recent = abs(time.time() - (replay.last_at or 0)) < UNSEEN_HORIZON_S
        mid_turn = not replay.ended and history and history[-1].role in ("user", "tool")
        return ConversationInfo(
            title=None,
            preview=next((preview_of(body.content) for body in opening.values()), None),
            source="ink",
            model=replay.models[-1] if replay.models else None,
            models=replay.models,
            session_ids=[self.id],
            started_at=replay.started_at,
            ended_at=replay.last_at if replay.ended else None,
            evidence="recent_activity" if mid_turn and is_recent else None,
        )

    def usage(self, with_subagents: bool = False) -> dict[str, Any]:
        return {**self._replay.usage, "unpriced_tokens": self._replay.usage.get("total_tokens")}

    def outline(self) -> Outline:
        return self._outline

    def bodies(self, ids: Iterable[int]) -> dict[int, Body]:
        return self._replay.bodies(ids)

    def prompt_size(self) -> PromptSize | None:
        if measured := self._replay.measured_tokens:
            return PromptSize(measured, "provider_sample")
        context = self._outline.context
        return PromptSize(sum(entry.tokens for entry in context), "characters") if context else None

    def prompts(self) -> Prompts:
        counts = self._replay.samples_before_cuts[: len(self._outline.cuts)]
        return Prompts(self._replay.samples, [], [CutSizes(count, None, None) for count in counts])


def _ink_dirs(scope: Scope) -> list[Path]:
    return [Path(os.path.realpath(folder)) for folder in scope.core.settings.ink_dir]


def _folders(scope: Scope) -> list[Path]:
    return [folder for given in _ink_dirs(scope) for folder in _transcript_folders(given)]


def _sources(scope: Scope) -> list[Source]:
    return [FolderSource(folder, jsonl_files) for folder in _folders(scope)]


def _read(reading: Reading[dict[str, InkFile]]) -> dict[str, InkFile]:
    for given in _ink_dirs(reading.scope):
        if not os.path.lexists(given):
            reading.report(given, "missing", "Does not exist, so it has no ink transcripts.")
    known, files = reading.previous or {}, {}
    for folder in _folders(reading.scope):
        for path in reading.load(folder, jsonl_files) or ():
            file = files[path] = known.get(path) or InkFile(Path(path))
            try:
                file.refresh()
            except SourceError as error:
                reading.report(file.path, error.kind, str(error), last_good_at=file.read_at)
            if file.skipped_lines and not file.outline.history:
                reading.report(file.path, "corrupt", "Has no line that is an ink event.")
    return files


INK = Collector("conversations", _sources, _read, per_profile=False)
