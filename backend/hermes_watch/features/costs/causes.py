"""Splits the difference between two costs into causes that add up to it.

The calls that both periods have in common are compared call for call. The others are the cause
`calls`, at what such a call cost in its own period.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from hermes_watch.features.costs.prices import Route
from hermes_watch.features.costs.rates import RatedUsage, TokenRates, blend, tokens_of
from hermes_watch.features.sessions import add_up
from hermes_watch.hermes.sessions.usage import Counters

Cause = Literal["calls", "prompt_size", "output_size", "cache", "price"]

# Misses are compared only where the log has at least this share of the prompts.
_LOGGED_SHARE = 0.8


class Calls(NamedTuple):
    """These are some calls of one period, added up."""

    usage: Counters
    rates: TokenRates
    model: str | None
    """This is the one that most of them used."""
    missed_share: float | None
    """This share of their prompts missed the cache."""

    def mean(self, total: float) -> float:
        return total / (self.usage.api_calls or 1)

    def measure(self, cause: Cause) -> float:
        return measure_of(cause, self.usage)


def measure_of(cause: Cause, usage: Counters) -> float:
    """Returns the figure whose change is the cause."""
    return {
        "calls": usage.api_calls,
        "prompt_size": usage.prompt_tokens / (usage.api_calls or 1),
        "output_size": usage.output_tokens / (usage.api_calls or 1),
        "cache": usage.cache_read_tokens / (usage.prompt_tokens or 1),
        "price": usage.cost_usd / (usage.total_tokens or 1) * 1e6,
    }[cause]


class Effect(NamedTuple):
    cause: Cause
    usd: float
    before: Calls
    after: Calls


def effects(before: Sequence[RatedUsage], after: Sequence[RatedUsage]) -> list[Effect]:
    """Takes the usage of one task of one workload. A cause can come more than once."""
    old, new = _by_route(before), _by_route(after)
    found: list[Effect] = []
    lost: list[tuple[Calls, float]] = []
    gained: list[tuple[Calls, float]] = []
    for route in dict.fromkeys([*old, *new]):
        was, now = (each[route].usage.api_calls if route in each else 0 for each in (old, new))
        if common := min(was, now):
            found += _call_for_call(old[route], new[route], common)
        if was > now:
            lost.append((old[route], 1 - now / was))
        elif now > was:
            gained.append((new[route], 1 - was / now))
    if lost and gained:
        # These calls have moved to another model.
        left, arrived = _together(lost), _together(gained)
        found += _call_for_call(left, arrived, min(left.usage.api_calls, arrived.usage.api_calls))
    first, second = (_together([(calls, 1) for calls in each.values()]) for each in (old, new))
    rest_usd = second.usage.cost_usd - first.usage.cost_usd - sum(each.usd for each in found)
    return [*found, Effect("calls", rest_usd, first, second)]


def _call_for_call(old: Calls, new: Calls, count: float) -> Iterator[Effect]:
    """Tokens are valued at the mean of the two periods' rates. What is left is the price."""
    rates = TokenRates._make((a + b) / 2 for a, b in zip(old.rates, new.rates, strict=True))
    pairs = zip(tokens_of(old.usage), tokens_of(new.usage), strict=True)
    plain, output, read, written = (new.mean(b) - old.mean(a) for a, b in pairs)
    uncached, growth = plain + written, plain + written + read
    # Tokens that were added can be cached or not. Any others that are no longer cached are misses.
    # Within those bounds only the log can tell, by the misses that it shows.
    logged = 0.0
    if old.missed_share is not None and new.missed_share is not None:
        prompt = min(old.measure("prompt_size"), new.measure("prompt_size"))
        logged = (new.missed_share - old.missed_share) * prompt
    moved = min(max(logged, uncached - max(growth, 0)), uncached - min(growth, 0))
    uncached_rate = rates.uncached(old.usage.plus(new.usage))
    size_usd = (uncached - moved) * uncached_rate + (read + moved) * rates.cache_read
    cache_usd = moved * (uncached_rate - rates.cache_read)
    # A write to the cache costs more than plain input, and the mix of the two can shift.
    # Between models that is part of the price.
    if old.model == new.model:
        mix_usd = rates.cost_usd((plain, 0, read, written)) - size_usd - cache_usd
        of_size = abs(growth) / (abs(growth) + abs(moved)) if growth else 0
        size_usd, cache_usd = size_usd + mix_usd * of_size, cache_usd + mix_usd * (1 - of_size)
    output_usd = output * rates.output
    whole_usd = new.mean(new.usage.cost_usd) - old.mean(old.usage.cost_usd)
    yield Effect("prompt_size", count * size_usd, old, new)
    yield Effect("cache", count * cache_usd, old, new)
    yield Effect("output_size", count * output_usd, old, new)
    yield Effect("price", count * (whole_usd - size_usd - cache_usd - output_usd), old, new)


def _by_route(rated: Iterable[RatedUsage]) -> dict[Route, Calls]:
    grouped: dict[Route, list[RatedUsage]] = defaultdict(list)
    for each in rated:
        grouped[each.route].append(each)
    found = {}
    for route, own in grouped.items():
        usage = add_up([each.usage for each in own])
        logged = sum(each.cache.logged_tokens for each in own)
        missed = sum(each.cache.missed_tokens for each in own)
        share = missed / logged if logged > usage.prompt_tokens * _LOGGED_SHARE else None
        found[route] = Calls(usage, blend([(e.usage, e.rates) for e in own]), route[0], share)
    return found


def _together(shares: Sequence[tuple[Calls, float]]) -> Calls:
    """Adds up a share of each. Their misses are not compared, as they have different caches."""
    rated = [
        (calls.usage if share == 1 else Counters._make(n * share for n in calls.usage), calls.rates)
        for calls, share in shares
    ]
    most = max(shares, key=lambda pair: pair[0].usage.api_calls * pair[1], default=None)
    usage = add_up([usage for usage, _ in rated])
    return Calls(usage, blend(rated), most[0].model if most else None, None)
