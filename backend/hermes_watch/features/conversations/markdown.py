"""A conversation as a Markdown document."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from hermes_watch.features.conversations.base import Certainty, Kept
from hermes_watch.features.conversations.messages import Compaction, Message, ToolCall
from hermes_watch.features.conversations.summary import ConversationSummary

GAPS: dict[Kept | None, str] = {
    "none": "Hermes has removed it, and no copy of its messages was kept.",
    "partial": "Hermes has removed it, and the copy lacks some of its messages.",
}


def as_markdown(
    conversation: ConversationSummary,
    messages: Sequence[Message],
    compactions: Sequence[Compaction],
    note: str | None,
) -> str:
    title = conversation.title or conversation.preview or conversation.id
    facts = conversation.id, conversation.profile, conversation.source, conversation.model
    blocks = [f"# {_inline(title)}", " · ".join(_inline(fact) for fact in facts if fact)]
    blocks += filter(None, [GAPS.get(conversation.kept_transcript), note])
    before: dict[int, list[str]] = defaultdict(list)
    for compaction in compactions:
        before[compaction.position] += _compaction(compaction)
    for message in messages:
        blocks += [*before.pop(message.position, ()), *_message(message)]
    blocks += [block for rest in before.values() for block in rest]
    return "\n\n".join(blocks) + "\n"


def _message(message: Message) -> Iterator[str]:
    if message.tool:
        yield from _tool_call(message.tool)
        yield _fenced(message.content)
        return
    if message.content or message.reasoning:
        at = message.created_at and message.created_at.isoformat(timespec="seconds")
        speaker = (message.label or message.role).capitalize()
        undone = "undone" if message.state == "rewound" else None
        yield f"## {' · '.join(_inline(part) for part in (speaker, at, undone) if part)}"
    if message.reasoning:
        yield f"Reasoning:\n\n{_quoted(message.reasoning)}"
    if message.content:
        # Only the agent writes Markdown. It is quoted, so that an open fence ends with it.
        yield (_quoted if message.role == "assistant" else _fenced)(message.content)
    for call in message.tool_calls:
        if call.message_id == message.id:
            yield from _tool_call(call)


def _tool_call(call: ToolCall) -> Iterator[str]:
    yield f"**Tool {_inline(call.name or 'unknown')}** · {call.status.replace('_', ' ')}"
    if call.arguments:
        yield _fenced(call.arguments)


def _compaction(compaction: Compaction) -> list[str]:
    removed = "unknown" if compaction.removed is None else f"{compaction.removed:,}"
    before = _size(compaction.tokens_before, compaction.tokens_source)
    after = _size(compaction.tokens_after, compaction.tokens_after_source)
    heading = f"## Compaction {compaction.number}"
    line = f"Entries removed: {removed}. Tokens: {before} to {after}."
    return [heading, line, *([_quoted(compaction.summary)] if compaction.summary else [])]


def _size(tokens: int | None, source: Certainty) -> str:
    return "unknown" if tokens is None else f"{tokens:,} ({source})"


def _inline(text: str) -> str:
    return re.sub(r"[\\`*~\[\]<>]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", " ".join(text.split()))


def _quoted(text: str) -> str:
    return "\n".join(f"> {line}".rstrip() for line in text.splitlines())


def _fenced(text: str) -> str:
    fence = "`" * max(3, 1 + max(map(len, re.findall(r"`+", text)), default=0))
    return f"{fence}\n{text}\n{fence}"
