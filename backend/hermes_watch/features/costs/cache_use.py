"""What each call of a conversation read from the prompt cache, and what it should have read."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Literal, NamedTuple

from hermes_watch.features.costs.records import MINUTE_S, NO_CACHE_USE, Batch, CacheUse, LoggedCall
from hermes_watch.hermes.prompt_config import CACHE_LIFE_S, LONG_CACHE_LIFE_S

# Providers cache nothing shorter than this.
_LEAST_CACHED_TOKENS = 1024
# They also cache in blocks, so a hit falls a little short of the prompt before it.
_BLOCK_TOKENS, _LEAST_MISSED_SHARE = 512, 0.2
_COMPACTED_SHARE = 0.9

# Hermes compacts at this size where the window has 128,000 tokens.
EARLY_COMPACTION_TOKENS = 96_000
# A compaction keeps a fifth of that, and adds a summary, whose tokens cost five times as much.
_SUMMARY_TOKENS, _OUTPUT_WEIGHT = 3000, 5
_KEPT_TOKENS = EARLY_COMPACTION_TOKENS // 5 + _SUMMARY_TOKENS
# It keeps the last eight messages however large they are. About this many calls added them.
_KEPT_CALLS = 5
# A first prompt that is larger than this holds more than the fixed prompt.
_MOST_FIXED_TOKENS = 30_000

MissReason = Literal["idle", "compaction", "prompt_changed", "model"]


class Miss(NamedTuple):
    reason: MissReason
    tokens: int
    idle_s: float


def miss_of(call: LoggedCall, before: LoggedCall, life_s: float = CACHE_LIFE_S) -> Miss | None:
    prompt, earlier = call.prompt_tokens or 0, before.prompt_tokens or 0
    expected = min(prompt, earlier)
    missed = expected - call.cache_read_tokens
    if missed < max(_LEAST_CACHED_TOKENS, expected * _LEAST_MISSED_SHARE):
        return None
    # A cache's life counts from the start of the call that last used it.
    idle_s = call.wall_s - (call.latency_s or 0) - before.wall_s + (before.latency_s or 0)
    reason: MissReason = "idle" if idle_s > life_s else "prompt_changed"
    if (call.model, call.provider) != (before.model, before.provider):
        reason = "model"
    elif prompt < earlier * _COMPACTED_SHARE:
        reason = "compaction"
    return Miss(reason, missed, max(idle_s, 0))


def is_of_conversation(call: LoggedCall) -> bool:
    """A review has a prompt of its own, and a call with no usage tells nothing."""
    return bool(call.prompt_tokens) and not call.is_review


def batches_of(calls: Sequence[LoggedCall], stays_apart: Callable[[float], bool]) -> list[Batch]:
    """Takes all the calls of one chain, by time.

    A call is a batch of its own if `stays_apart` is true of its minute. This runs for the whole
    chain after each write, so the calls are grouped first and each group is added up once.
    """
    groups: dict[object, tuple[list[LoggedCall], list[tuple[float, ...]]]] = {}
    uses, is_apart = _cache_uses(list(filter(is_of_conversation, calls))), cache(stays_apart)
    for call in calls:
        minute = call.wall_s // MINUTE_S * MINUTE_S
        when = call.digest if is_apart(minute) else minute
        key = call.session_id, when, call.model, call.provider, call.is_review
        own_calls, own_uses = groups.get(key) or groups.setdefault(key, ([], [NO_CACHE_USE]))
        own_calls.append(call)
        if is_of_conversation(call):
            own_uses.append(next(uses))
    return [
        Batch.of(*own_calls, cache=CacheUse._make(map(sum, zip(*own_uses, strict=True))))
        for own_calls, own_uses in groups.values()
    ]


def _cache_uses(calls: Sequence[LoggedCall]) -> Iterator[tuple[float, ...]]:
    """Yields the fields of each call's `CacheUse`."""
    before = calls[0]
    first = size = before.prompt_tokens or 0
    fixed = min(first, _MOST_FIXED_TOKENS)
    added: deque[int] = deque(maxlen=_KEPT_CALLS)
    for call in calls:
        prompt, read = call.prompt_tokens or 0, call.cache_read_tokens
        miss = None if call is before else miss_of(call, before)
        reason, missed, idle_s = miss or (None, 0, 0)
        is_cold = read < _LEAST_CACHED_TOKENS
        is_partial = not is_cold and read < first - _BLOCK_TOKENS
        # `size` follows the prompt as it would have been with early compaction.
        added.append(max(prompt - (before.prompt_tokens or 0), 0))
        size, compacting = min(size + added[-1], prompt), 0
        if size > EARLY_COMPACTION_TOKENS:
            # What is not kept is read to summarise it, and what is kept is cached anew.
            compacting = size - fixed + _SUMMARY_TOKENS * (1 + _OUTPUT_WEIGHT)
            size = min(size, fixed + max(_KEPT_TOKENS, sum(added) + _SUMMARY_TOKENS))
        excess_read = min(prompt - size, max(read - fixed, 0))
        yield (
            1, prompt, is_cold, is_partial, read * is_partial, missed,
            missed * (reason == "idle" and idle_s <= LONG_CACHE_LIFE_S),
            missed * (reason == "prompt_changed"),
            excess_read, prompt - size - excess_read - compacting,
        )  # fmt: skip
        before = call
