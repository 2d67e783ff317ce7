"""What each call of a conversation paid for a token, and the cache misses among them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from pydantic import Field

from hermes_watch.core.model import Model, Time, time_of
from hermes_watch.features.costs.cache_use import MissReason, miss_of
from hermes_watch.features.costs.calls import ConversationCosts
from hermes_watch.features.costs.rates import RatedUsage
from hermes_watch.features.costs.records import MINUTE_S
from hermes_watch.features.costs.tables import UNKNOWN_KEY
from hermes_watch.features.costs.totals import CostTotals
from hermes_watch.hermes.sessions.usage import MAIN_TASK


class CacheMiss(Model):
    at: Time = Field(description="When the call ended.")
    reason: MissReason = Field(
        description="The likely one. `prompt_changed` is what is left when no other fits."
    )
    tokens: int = Field(description="Sent by the call before, and not read from the cache.")
    cost_usd: float | None = Field(description="What they cost beyond a read from the cache.")
    idle_s: float = Field(description="Since the call before.")


class RatedCall(NamedTuple):
    wall_s: float
    new_usd: float | None
    """This is the price of a token that the call was the first to send."""
    carried_usd: float | None
    """This is the price of one that the call before had sent."""
    miss: CacheMiss | None


def rated_usage(totals: CostTotals, costs: ConversationCosts) -> list[RatedUsage]:
    """Returns a conversation's own usage, without that of its subagents."""
    return replace(totals, chains=costs.chains).rated()


def rated_calls(totals: CostTotals, session_ids: Sequence[str]) -> Iterator[RatedCall]:
    """`totals` covers the one profile that has these sessions, which are a conversation's."""
    [own] = totals.profiles
    costs = ConversationCosts(totals.tables, own.profile.name, session_ids)
    paid = (each for each in rated_usage(totals, costs) if each.has_cost and each.task == MAIN_TASK)
    rated = {each.route: each for each in sorted(paid, key=lambda each: each.usage.cost_usd)}
    has_cache = cache(lambda route: totals.has_cache(own.profile.name, route))
    offsets, calls = costs.clock_offsets(), costs.logged_calls()
    for before, call in zip([None, *calls], calls, strict=False):
        usage = rated.get(route := (call.model, call.provider or UNKNOWN_KEY))
        new, read = (usage.uncached_rate, usage.rates.cache_read) if usage else (None, None)
        miss, shown = before and miss_of(call, before, own.value.cache_life_s), None
        offset_s = offsets.get(call.wall_s // MINUTE_S)
        if miss and offset_s is not None and has_cache(route):
            shown = CacheMiss(
                at=time_of(call.wall_s + offset_s),
                reason=miss.reason,
                tokens=miss.tokens,
                cost_usd=usage and round(miss.tokens * ((new or 0) - (read or 0)), 10),
                idle_s=round(miss.idle_s, 1),
            )
        yield RatedCall(
            call.wall_s, new, new if miss or not call.cache_read_tokens else read, shown
        )
