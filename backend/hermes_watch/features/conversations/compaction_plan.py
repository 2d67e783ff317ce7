"""What a compaction would keep and what it would summarise. Nothing is ever changed."""

from collections.abc import Sequence
from dataclasses import dataclass

from hermes_watch.hermes.context_config import ContextConfig
from hermes_watch.hermes.sessions.reader import Era
from hermes_watch.hermes.transcript import SUMMARY_LABEL, Entry

# Hermes adds this to each message when it sizes the tail.
_OVERHEAD_TOKENS = 10
_LONGEST_GUARANTEED_TAIL = 8
_TRIM_KEEPS = 6


@dataclass(frozen=True)
class CompactionPlan:
    head: Sequence[Entry]
    summarised: Sequence[Entry]
    tail: Sequence[Entry]

    @classmethod
    def cut(cls, context: Sequence[Entry], start: int, stop: int) -> "CompactionPlan":
        return cls(context[:start], context[start:stop], context[max(start, stop) :])


def tokens_of(entries: Sequence[Entry]) -> int:
    return sum(entry.tokens for entry in entries)


def summary_allowance(summarised: Sequence[Entry], window: int) -> int:
    """Returns the size that Hermes asks a summary to have."""
    replaced = tokens_of(summarised)
    return min(max(2000, min(replaced // 5, window // 20, 10_000)), replaced)


def fixed_plan(context: Sequence[Entry], keep_last: int) -> CompactionPlan:
    return CompactionPlan.cut(context, 0, max(len(context) - keep_last, 0))


def trimmed(context: Sequence[Entry], excess_tokens: int) -> Sequence[Entry]:
    """Returns the oldest entries that must go to remove the excess. The last few always stay."""
    count = 0
    while excess_tokens > 0 and count < len(context) - _TRIM_KEEPS:
        excess_tokens -= context[count].tokens
        count += 1
    return context[:count]


def hermes_plan(
    context: Sequence[Entry], threshold: int, config: ContextConfig, era: Era, window: int
) -> CompactionPlan:
    """Follows Hermes's compressor, which never parts a call from its results."""
    compacted_before = any(entry.label == SUMMARY_LABEL for entry in context)
    head = 0 if compacted_before and era != "0.13" else config.protect_first_n
    if len(context) <= head + 4:
        return CompactionPlan.cut(context, len(context), len(context))
    head = _past_results(context, head)
    available = len(context) - head - 1
    least = 3
    if era != "0.13":
        least = max(3, min(config.protect_last_n, _LONGEST_GUARANTEED_TAIL, available - 2))
    least = min(least, available) if available > 1 else 0
    budget, ceiling = _tail_tokens(threshold, config, era, window)
    start = _tail_within(context, head, least, ceiling)
    if start <= head and era != "0.13":
        start = _tail_within(context, head, least, budget) - 1
    start = min(start, len(context) - least)
    start = _to_call(context, start if start > head else max(len(context) - least, head + 1))
    start = _with_last_turn(context, head, start, era)
    return CompactionPlan.cut(context, head, _past_results(context, max(start, head + 1)))


def _tail_tokens(threshold: int, config: ContextConfig, era: Era, window: int) -> tuple[int, int]:
    """Returns the size that the tail is meant to have, and the most that it may have."""
    budget = int(threshold * config.target_ratio)
    if era != "later":
        return budget, int(budget * 1.5)
    if config.lean_tail:
        budget = min(max(window // 40, 10_000), 25_000)
    return min(budget, window // 5), min(int(budget * 1.5), window // 5)


def _tail_within(context: Sequence[Entry], head: int, least: int, budget: int) -> int:
    for index in range(len(context) - 1, head - 1, -1):
        budget -= context[index].tokens + _OVERHEAD_TOKENS
        if budget < 0 and len(context) - index >= least:
            return index + 1
    return head


def _with_last_turn(context: Sequence[Entry], head: int, start: int, era: Era) -> int:
    """The tail reaches back to the last request and, since 0.19, to the last reply."""
    newest_first = range(len(context) - 1, head - 1, -1)
    asked = next((i for i in newest_first if context[i].starts_turn), start)
    if asked < start:
        start = max(asked, head + 1)
        # A request just after the head is summarised together with its answer.
        if asked == head and era != "0.13" and context[start].role == "assistant":
            start = _past_results(context, start + 1)
    if era == "0.13":
        return start
    replies = [i for i in newest_first if context[i].role == "assistant"]
    spoken = (i for i in replies if context[i].has_text or context[i].label == SUMMARY_LABEL)
    replied = next(spoken, replies[0] if replies else start)
    return _to_call(context, replied) if replied < start else start


def _past_results(context: Sequence[Entry], index: int) -> int:
    while index < len(context) and context[index].role == "tool":
        index += 1
    return index


def _to_call(context: Sequence[Entry], index: int) -> int:
    if index >= len(context):
        return index
    before = next((i for i in range(index - 1, -1, -1) if context[i].role != "tool"), None)
    return before if before is not None and context[before].calls_tools else index
