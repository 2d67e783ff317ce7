"""A transcript's compactions and messages, with each tool call joined to its result."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import chain, islice
from typing import Literal

from pydantic import Field

from hermes_watch.core.model import Model, Time, time_of
from hermes_watch.features.conversations.base import Certainty, Conversation
from hermes_watch.features.conversations.subagents import subagents_by_call
from hermes_watch.hermes.transcript import Body, Call, Entry, State, View
from hermes_watch.masking import masked_start

MOST_CHARS = 8000
MOST_ARGUMENT_CHARS = 2000

ToolStatus = Literal["ok", "error", "running", "no_result"]
_Exchange = list[tuple[int, Entry, Body]]
"""An exchange is a message and the results that follow it, each with its position."""


class ToolCall(Model):
    id: str | None
    name: str | None
    arguments: str
    status: ToolStatus
    error: str | None
    message_id: int = Field(description="That of its result, or of the call where it has none.")
    called_at: Time | None
    duration_s: float | None = Field(
        description="From the saving of the call to that of its result."
    )
    subagent_ids: list[str]


class Message(Model):
    id: int
    position: int = Field(description="From 0, in this view.")
    session_id: str
    role: str
    label: str | None = Field(
        description="What a turn is, where the user did not type it: cron, heartbeat, summary and"
        " so on."
    )
    state: State = Field(description="`compacted` has left the context, and `rewound` was undone.")
    created_at: Time | None
    content: str
    content_chars: int = Field(description="Its length before any cut.")
    truncated: bool = Field(
        description="Whether the content, the reasoning or some arguments are cut."
    )
    summary: str | None = Field(
        description="In the context view, the summary within the content, without Hermes's framing."
    )
    reasoning: str | None
    tokens: int = Field(description="An estimate.")
    tool_calls: list[ToolCall]
    tool: ToolCall | None = Field(description="For a tool's result, the call that it answers.")


class MessageReader:
    def __init__(self, conversation: Conversation, view: View, whole: bool = False) -> None:
        self._conversation, self._view, self._whole = conversation, view, whole
        self.outline = conversation.outline()
        self.entries = self.outline.entries(view)
        self._with_long_arguments: set[int] = set()

    def messages(self, start: int, stop: int) -> list[Message]:
        entries, stop = self.entries, min(stop, len(self.entries))
        if start >= stop:
            return []
        # The range is widened to whole exchanges, since results follow their call.
        first, last = start, stop
        while first > 0 and entries[first].role == "tool" and self._conversation.origin == "hermes":
            first -= 1
        while last < len(entries) and entries[last].role == "tool":
            last += 1
        bodies = self._conversation.bodies(entry.id for entry in entries[first:last])
        exchanges: list[_Exchange] = []
        for position, entry in enumerate(entries[first:last], first):
            if entry.id in bodies:
                if entry.role != "tool" or not exchanges:
                    exchanges.append([])
                exchanges[-1].append((position, entry, bodies[entry.id]))
        messages = chain.from_iterable(map(self._build, exchanges))
        return [message for message in messages if start <= message.position < stop]

    def recent_tool_calls(self, most: int) -> list[ToolCall]:
        return list(islice(self._tool_calls_backwards(), most))

    def _tool_calls_backwards(self) -> Iterator[ToolCall]:
        is_ink = self._conversation.origin == "ink"
        for position in reversed(range(len(self.entries))):
            entry = self.entries[position]
            if entry.calls_tools or (is_ink and entry.role == "tool"):
                for message in self.messages(position, position + 1):
                    yield from [message.tool] if message.tool else reversed(message.tool_calls)

    def _build(self, exchange: _Exchange) -> list[Message]:
        bodies = {entry.id: body for _, entry, body in exchange}
        asked, *unanswered = (entry for _, entry, _ in exchange)
        made: dict[int, list[ToolCall]] = defaultdict(list)
        answered: dict[int, ToolCall] = {}
        for call in bodies[asked.id].calls:
            result = next((r for r in unanswered if _answers(bodies[r.id], call)), None)
            joined = self._tool_call(call, asked, result, bodies[result.id] if result else None)
            made[asked.id].append(joined)
            if result:
                unanswered.remove(result)
                answered[result.id] = joined
        for entry in asked, *unanswered:
            if stray := bodies[entry.id].answers:
                answered[entry.id] = self._tool_call(stray, None, entry, bodies[entry.id])
        return [
            self._message(entry, position, bodies[entry.id], made[entry.id], answered.get(entry.id))
            for position, entry, _ in exchange
        ]

    def _tool_call(
        self, call: Call, asked: Entry | None, result: Entry | None, body: Body | None
    ) -> ToolCall:
        known = result or asked
        assert known
        if len(call.arguments) > MOST_ARGUMENT_CHARS:
            self._with_long_arguments.update(entry.id for entry in (asked, result) if entry)
        status: ToolStatus = "error" if body and body.failure else "ok"
        if result is None:
            status = "running" if asked is self._waiting else "no_result"
        # A copy has the time of its compaction.
        timed = self._conversation.times_are_events and known.id not in self.outline.originals
        times = (asked.at, result.at) if asked and result and timed else (None, None)
        return ToolCall(
            id=call.id,
            name=call.name,
            arguments=self._cut(call.arguments, MOST_ARGUMENT_CHARS),
            status=status,
            error=body.failure if body else None,
            message_id=known.id,
            called_at=time_of((asked or known).at),
            duration_s=round(max(times[1] - times[0], 0), 3) if times[0] and times[1] else None,
            subagent_ids=self._subagents(asked, call) if asked and asked.delegates else [],
        )

    @cached_property
    def _waiting(self) -> Entry | None:
        """Returns the message whose calls may still be running."""
        latest = next((entry for entry in reversed(self.entries) if entry.role != "tool"), None)
        return latest if self._conversation.facts().evidence else None

    def _subagents(self, asked: Entry, call: Call) -> list[str]:
        original = self.outline.originals.get(asked.id, asked.id)
        return self._subagents_by_call.get((original, call.id), [])

    @cached_property
    def _subagents_by_call(self) -> dict[tuple[int, str | None], list[str]]:
        return subagents_by_call(self._conversation)

    def _message(
        self, entry: Entry, position: int, body: Body, calls: list[ToolCall], tool: ToolCall | None
    ) -> Message:
        content = body.content if self._view == "history" else body.sent
        longest_text = max(len(content), len(body.reasoning or ""))
        is_long = longest_text > MOST_CHARS or entry.id in self._with_long_arguments
        return Message(
            id=entry.id,
            position=position,
            session_id=entry.session_id,
            role=entry.role,
            label=entry.label,
            state=entry.state,
            created_at=time_of(entry.at),
            content=self._cut(content, MOST_CHARS),
            content_chars=len(content),
            truncated=is_long and not self._whole,
            summary=body.summary if self._view == "context" else None,
            reasoning=body.reasoning and self._cut(body.reasoning, MOST_CHARS),
            tokens=entry.tokens,
            tool_calls=calls,
            tool=tool,
        )

    def _cut(self, text: str, most: int) -> str:
        return text if self._whole else masked_start(text, most)


def _answers(result: Body, call: Call) -> bool:
    answered = result.answers.id if result.answers else None
    return not answered or not call.id or answered == call.id


class Compaction(Model):
    number: int = Field(description="From 1.")
    position: int = Field(description="How many messages of the history come before it.")
    compacted_at: Time | None
    removed: int | None = Field(description="How many entries left the context.")
    tokens_before: int | None
    tokens_after: int | None
    tokens_source: Certainty = Field(
        description="That of `tokens_before`, which is Hermes's estimate where the log has one, and"
        " otherwise ours of the messages alone."
    )
    tokens_after_source: Certainty = Field(description="`measured` is the next call's prompt.")
    message_id: int | None = Field(description="That of the message which carries its summary.")
    summary: str | None


def compactions_between(conversation: Conversation, start: int, stop: int) -> list[Compaction]:
    """Returns the compactions before the messages `start` to `stop`, and any after the last one."""
    outline = conversation.outline()
    if stop >= len(outline.history):
        stop += 1
    chosen = [(n, cut) for n, cut in enumerate(outline.cuts) if start <= cut.position < stop]
    if not chosen:
        return []
    reported = conversation.prompts().cuts
    bodies = conversation.bodies(cut.summary_id for _, cut in chosen if cut.summary_id)
    compactions = []
    for index, cut in chosen:
        sizes = reported[index]
        sizes = sizes if sizes and sizes.tokens_before else None
        body = bodies.get(cut.summary_id or 0)
        compactions.append(
            Compaction(
                number=index + 1,
                position=cut.position,
                compacted_at=time_of(cut.at),
                removed=cut.removed,
                tokens_before=(sizes or cut).tokens_before,
                tokens_after=(sizes or cut).tokens_after,
                tokens_source="estimated",
                tokens_after_source=sizes.after_source if sizes else "estimated",
                message_id=cut.summary_id,
                summary=body and (body.summary or body.content),
            )
        )
    return compactions
