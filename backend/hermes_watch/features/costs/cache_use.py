"""What each call of a conversation read from the prompt cache, and what it should have read."""

from collections import deque
from collections.abc import Sequence
from typing import Literal, NamedTuple

from hermes_watch.features.costs.records import LoggedCall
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


class EarlierPrompts(NamedTuple):
    """This is all that the cache use of a conversation's next call depends on."""

    last: LoggedCall
    first_tokens: int
    compacted_tokens: int
    """This is the size that the last prompt would have had with early compaction."""
    added: tuple[int, ...] = ()
    """The last few calls each added this many tokens."""


def cache_uses(
    calls: Sequence[LoggedCall], earlier: EarlierPrompts | None
) -> tuple[list[tuple[float, ...]], EarlierPrompts | None]:
    """Returns the fields of each call's `CacheUse`, and what to go on from with later calls."""
    if not calls:
        return [], earlier
    opening = calls[0].prompt_tokens or 0
    before, first, size, last_added = earlier or EarlierPrompts(calls[0], opening, opening)
    fixed, added = min(first, _MOST_FIXED_TOKENS), deque(last_added, maxlen=_KEPT_CALLS)
    uses: list[tuple[float, ...]] = []
    for call in calls:
        prompt, read = call.prompt_tokens or 0, call.cache_read_tokens
        miss = None if call is before else miss_of(call, before)
        reason, missed, idle_s = miss or (None, 0, 0)
        is_cold = read < _LEAST_CACHED_TOKENS
        is_partial = not is_cold and read < first - _BLOCK_TOKENS
        added.append(max(prompt - (before.prompt_tokens or 0), 0))
        size, compacting = min(size + added[-1], prompt), 0
        if size > EARLY_COMPACTION_TOKENS:
            # What is not kept is read to summarise it, and what is kept is cached anew.
            compacting = size - fixed + _SUMMARY_TOKENS * (1 + _OUTPUT_WEIGHT)
            size = min(size, fixed + max(_KEPT_TOKENS, sum(added) + _SUMMARY_TOKENS))
        excess_read = min(prompt - size, max(read - fixed, 0))
        uses.append((
            1, prompt, is_cold, is_partial, read * is_partial, missed,
            missed * (reason == "idle" and idle_s <= LONG_CACHE_LIFE_S),
            missed * (reason == "prompt_changed"),
            excess_read, prompt - size - excess_read - compacting,
        ))  # fmt: skip
        before = call
    return uses, EarlierPrompts(before, first, size, tuple(added))
