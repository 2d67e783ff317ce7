"""How a conversation's prompt has grown, and what fills it now."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal

from pydantic import Field

from hermes_watch.core.model import Model
from hermes_watch.features.conversations.base import Certainty, Conversation
from hermes_watch.features.costs import CacheMiss
from hermes_watch.hermes.messages.text import preview_of
from hermes_watch.hermes.transcript import SUMMARY_LABEL, Entry, Outline

MOST_CALLS = 5000
HEAVIEST, MOST_MISSES = 8, 500

PartName = Literal[
    "system_prompt", "summary", "user", "injected", "assistant", "tool_calls", "tool_results",
    "unexplained", "tool_schemas",
]  # fmt: skip


class Part(Model):
    part: PartName = Field(
        description="`unexplained` is what a measured prompt has beyond the estimates. It holds "
        "the tool schemas, where their sizes are unknown."
    )
    tokens: int
    messages: int | None


class MessageWeight(Model):
    id: int
    role: str
    label: str | None
    tool: str | None
    tokens: int
    preview: str | None


class ChartedMiss(CacheMiss):
    call: int | None = Field(
        description="Its place in `prompt_tokens`, from 1. Null where that lacks the call."
    )


class ContextReport(Model):
    prompt_tokens: list[int] = Field(
        description="For each call in order, up to the last 5,000. Background reviews are left out."
    )
    prompt_source: Certainty | None = Field(description="`estimated` where no log has the calls.")
    compacted_after: list[int] = Field(
        description="For each compaction, how many of those calls came before it."
    )
    parts: list[Part] = Field(description="Estimates, the largest first.")
    heaviest: list[MessageWeight]
    cache_misses: list[ChartedMiss] = Field(description="The last 500, in order.")


UNREAD = ContextReport(
    prompt_tokens=[], prompt_source=None, compacted_after=[], parts=[], heaviest=[], cache_misses=[]
)


def context_report(conversation: Conversation) -> ContextReport:
    outline, prompts = conversation.outline(), conversation.prompts()
    fixed, size = conversation.fixed_prompt(), conversation.prompt_size()
    sizes, marks = prompts.tokens, [cut.calls_before for cut in prompts.cuts if cut]
    if not sizes:
        sizes, marks = _estimated_prompts(outline, fixed.system_tokens)
    dropped = max(len(sizes) - MOST_CALLS, 0)
    tokens: Counter[PartName] = Counter(
        {"system_prompt": fixed.system_tokens, "tool_schemas": fixed.schema_tokens}
    )
    counts = Counter(map(_part_of, outline.context))
    for entry in outline.context:
        tokens[_part_of(entry)] += entry.tokens
    tokens["unexplained"] = (
        size.tokens - tokens.total() if size and size.basis != "characters" else 0
    )
    heaviest = sorted(outline.context, key=lambda entry: -entry.tokens)[:HEAVIEST]
    places = {wall_s: place for place, wall_s in enumerate(prompts.wall_times[dropped:], 1)}
    missed = list(conversation.cache_misses().items())
    return ContextReport(
        cache_misses=[
            ChartedMiss(**dict(miss), call=places.get(wall_s))
            for wall_s, miss in missed[-MOST_MISSES:]
        ],
        prompt_tokens=sizes[dropped:],
        prompt_source="measured" if prompts.tokens else "estimated",
        compacted_after=[mark - dropped for mark in marks if mark >= dropped],
        parts=[
            Part(part=part, tokens=count, messages=counts.get(part))
            for part, count in tokens.most_common()
            if count > 0
        ],
        heaviest=weigh(conversation, heaviest),
    )


def weigh(conversation: Conversation, entries: Sequence[Entry]) -> list[MessageWeight]:
    bodies = conversation.bodies(entry.id for entry in entries)
    return [
        MessageWeight(
            id=entry.id,
            role=entry.role,
            label=entry.label,
            tool=next((call.name for call in (body.answers, *body.calls) if call), None),
            tokens=entry.tokens,
            preview=preview_of(
                body.summary or body.content or " ".join(call.arguments for call in body.calls)
            ),
        )
        for entry in entries
        if (body := bodies.get(entry.id))
    ]


def _estimated_prompts(outline: Outline, system_tokens: int) -> tuple[list[int], list[int]]:
    """Estimates each prompt's size, taking each reply as one call on the context before it."""
    cuts = {cut.position: cut for cut in outline.cuts}
    sizes: list[int] = []
    marks, tokens = [], 0
    for position, entry in enumerate([*outline.history, None]):
        if cut := cuts.get(position):
            marks.append(len(sizes))
            tokens = cut.tokens_after or 0
        if entry and entry.state != "rewound":
            sizes += [system_tokens + tokens] if entry.role == "assistant" else []
            tokens += entry.tokens
    return sizes, marks


def _part_of(entry: Entry) -> PartName:
    if entry.label == SUMMARY_LABEL:
        return "summary"
    if entry.role == "tool":
        return "tool_results"
    if entry.role == "assistant":
        return "tool_calls" if entry.calls_tools else "assistant"
    return "user" if entry.role == "user" and not entry.label else "injected"
