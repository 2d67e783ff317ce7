"""Adds up a chain's logged calls by the minute. After a write, only the new calls are read."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache

from hermes_watch.core.recent import Recent
from hermes_watch.features.costs.cache_use import EarlierPrompts, cache_uses, is_of_conversation
from hermes_watch.features.costs.facts import UsageFacts
from hermes_watch.features.costs.records import MINUTE_S, NO_CACHE_USE, Batch, CacheUse, LoggedCall

_MOST_KEPT_BATCHES = 2000


@dataclass(frozen=True)
class ChainBatches:
    by_key: Mapping[object, Batch] = field(default_factory=dict)
    prompts: EarlierPrompts | None = None
    reports: int = 0
    """The batches were made from this many lines of the log and of the plugin."""
    until_wall_s: float = 0
    """This is the time of the last of those lines."""

    def in_order(self) -> list[Batch]:
        batches = self.by_key.values()
        return sorted(batches, key=lambda b: (b.first_wall_s, b.session_id, b.model or ""))


RecentBatches = Recent[object, ChainBatches]


def recent_batches() -> RecentBatches:
    return Recent(_MOST_KEPT_BATCHES, lambda chain: len(chain.by_key) + 10)


def batches_of(
    facts: UsageFacts,
    session_ids: Sequence[str],
    stays_apart: Callable[[float], bool],
    known: ChainBatches,
) -> ChainBatches:
    """Goes on from `known` if it can. A call is a batch alone if its minute `stays_apart`."""
    reports = facts.reports(session_ids, known.until_wall_s)
    if reports is None or reports.settled != known.reports:
        known = ChainBatches()
    calls = facts.calls_of_chain(session_ids, math.nextafter(known.until_wall_s, math.inf))
    uses, prompts = cache_uses(list(filter(is_of_conversation, calls)), known.prompts)
    next_use, is_apart = iter(uses), cache(stays_apart)
    groups: dict[object, tuple[list[LoggedCall], list[tuple[float, ...]]]] = {}
    for call in calls:
        key = call if is_apart(call.wall_s // MINUTE_S * MINUTE_S) else call.batch_key
        own_calls, own_uses = groups.get(key) or groups.setdefault(key, ([], [NO_CACHE_USE]))
        own_calls.append(call)
        if is_of_conversation(call):
            own_uses.append(next(next_use))
    by_key = dict(known.by_key)
    for key, (own_calls, own_uses) in groups.items():
        batch = Batch.of(*own_calls, cache=CacheUse._make(map(sum, zip(*own_uses, strict=True))))
        by_key[key] = by_key[key].plus(batch) if key in by_key else batch
    if reports is None:
        return ChainBatches(by_key, reports=-1)
    return ChainBatches(by_key, prompts, reports.total, reports.last_wall_s)
