"""Replays an ink transcript's events as Inkwell does when it resumes one."""

import hashlib
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace

from hermes_watch.features.conversations.ink.events import (
    InkEvent,
    InkMessage,
    credentials_in,
    kept_entry,
    message_in,
    tool_result,
)
from hermes_watch.hermes.transcript import SUMMARY_LABEL, Body, Cut, Entry, Outline
from hermes_watch.hermes.values import as_count, as_list, as_map, as_text, as_time
from hermes_watch.masking import masked_start

USAGE_FIELDS = {
    "inputTokens": "input_tokens",
    "outputTokens": "output_tokens",
    "cacheReadTokens": "cache_read_tokens",
    "cacheWriteTokens": "cache_write_tokens",
    "reasoningTokens": "reasoning_tokens",
    "totalTokens": "total_tokens",
}
# Text that ends in this much of a credential's start is masked too.
_TELLING_CHARS = 8
_VOIDS_A_SAMPLE = (
    "compaction", "context_trim", "context_evict", "context_budget_changed",
    "backend_session_invalidated", "steering_input",
)  # fmt: skip
_ENDINGS = "session_end", "clone_end", "clone_error"


@dataclass(eq=False, slots=True)
class _InContext:
    entry: Entry
    message: InkMessage
    eid: int | None


class InkReplay:
    def __init__(self, name: str) -> None:
        self.name = name
        self.started_at: float | None = None
        self.last_at: float | None = None
        self.ended = False
        self.models: list[str] = []
        self.usage: Counter[str] = Counter()
        self.measured_tokens: int | None = None
        self.samples: list[int] = []
        self.samples_before_cuts: list[int] = []
        self._history: list[Entry] = []
        self._held: list[_InContext] = []
        self._cuts: list[Cut] = []
        self._bodies: list[Body] = []
        self._credentials: frozenset[str] = frozenset()

    def outline(self) -> Outline:
        return Outline([*self._history], [held.entry for held in self._held], [*self._cuts])

    def bodies(self, ids: Iterable[int]) -> dict[int, Body]:
        """Removes credentials only now, since one can be quoted before its own event."""
        return {i: self._cleaned(self._bodies[i - 1]) for i in ids if 0 < i <= len(self._bodies)}

    def apply(self, event: InkEvent) -> None:
        if at := as_time(event.get("ts")):
            self.started_at, self.last_at = self.started_at or at.timestamp(), at.timestamp()
        self._credentials |= credentials_in(event)
        kind = event.get("type")
        if message := message_in(event):
            self._held.append(self._hold(message, as_count(event.get("eid"))))
            self._history += [] if message.hidden else [self._held[-1].entry]
        if kind in _VOIDS_A_SAMPLE:
            self.measured_tokens = None
        self.ended = kind in _ENDINGS or (self.ended and not message)
        match kind:
            case "assistant":
                self._count(event)
            case "local_tool_call" | "clone_tool_call":
                self._history.append(self._entry("tool", None, 0, tool_result(event)))
            case "compaction":
                self._compact(event)
            case "context_evict":
                self._evict([as_map(ref) for ref in as_list(event.get("refs"))])
            case "provider_sample":
                self.measured_tokens = as_count(event.get("contextTokens")) or None
                self.samples += filter(None, [self.measured_tokens])

    def _count(self, event: InkEvent) -> None:
        if model := as_text(event.get("model")):
            self.models = [*(other for other in self.models if other != model), model]
        for field, value in as_map(event.get("usage")).items():
            if field in USAGE_FIELDS and (count := as_count(value)) is not None:
                self.usage[USAGE_FIELDS[field]] += count

    def _compact(self, event: InkEvent) -> None:
        """Replaces the context with the summary and `keptEntries`, which an older event lacks."""
        if not isinstance(summary := event.get("summary"), str):
            return
        before, unclaimed, kept = self._held, [*self._held], []
        for item in reversed(as_list(event.get("keptEntries"))):
            if message := kept_entry(item):
                eid = as_count(item.get("eid"))
                same = [h for h in unclaimed if eid is not None and h.eid == eid] or [
                    h
                    for h in unclaimed
                    if (h.message.role, h.message.content) == (message.role, message.content)
                ]
                kept.append(
                    _InContext(same[-1].entry, message, eid) if same else self._hold(message, eid)
                )
                unclaimed = [held for held in unclaimed if held not in same[-1:]]
        kept.reverse()
        for entry in self._history:
            entry.state = "compacted"
        for held in kept:
            held.entry.state = "active"
        message = InkMessage("system", summary, SUMMARY_LABEL)
        body, eid = Body(summary, summary, summary), as_count(event.get("eid"))
        entry = self._entry("system", SUMMARY_LABEL, message.tokens, body)
        index = min(as_count(event.get("summaryIndex")) or 0, len(kept))
        self._held = [*kept[:index], _InContext(entry, message, eid), *kept[index:]]
        self.samples_before_cuts.append(len(self.samples))
        removed = as_count(event.get("removedCount"))
        self._cuts.append(
            Cut(
                len(self._history),
                self.last_at,
                removed=len(unclaimed) if removed is None else removed,
                tokens_before=sum(held.message.tokens for held in before),
                tokens_after=sum(held.message.tokens for held in self._held),
                summary_id=entry.id,
            )
        )

    def _evict(self, refs: list[InkEvent]) -> None:
        """References with an eid come first; one with a hash alone takes the oldest match."""
        for ref in sorted(refs, key=lambda ref: ref.get("eid") is None):
            eid, digest = ref.get("eid"), ref.get("hash")
            matches = (
                held
                for held in self._held
                if (eid is not None or digest)
                and eid in (None, held.eid)
                and digest in (None, _digest(held.message))
            )
            if evicted := next(matches, None):
                evicted.entry.state = "compacted"
                self._held = [held for held in self._held if held is not evicted]

    def _hold(self, message: InkMessage, eid: int | None) -> _InContext:
        uncut, content = message.uncut, message.content
        text = masked_start(uncut, len(content)) if uncut else content
        entry = self._entry(message.role, message.label, message.tokens, Body(text, text))
        return _InContext(entry, message, eid)

    def _entry(self, role: str, label: str | None, tokens: int, body: Body) -> Entry:
        self._bodies.append(body)
        return Entry(len(self._bodies), self.name, role, label, self.last_at, "active", tokens)

    def _cleaned(self, body: Body) -> Body:
        def clean(text: str) -> str:
            for credential in self._credentials:
                text = text.replace(credential, "[credential]")
                # An inbox line is cut short, perhaps in the middle of one.
                start = text.rfind(credential[:_TELLING_CHARS])
                if start >= 0 and credential.startswith(text[start:]):
                    text = f"{text[:start]}[credential]"
            return text

        if not self._credentials:
            return body
        return replace(
            body,
            content=clean(body.content),
            sent=clean(body.sent),
            summary=body.summary and clean(body.summary),
            answers=body.answers and replace(body.answers, arguments=clean(body.answers.arguments)),
        )


def _digest(message: InkMessage) -> str:
    text = f"{message.role}|{message.content}".encode(errors="replace")
    return f"sha1:{hashlib.sha1(text, usedforsecurity=False).hexdigest()[:16]}"
