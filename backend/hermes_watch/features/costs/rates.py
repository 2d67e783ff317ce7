"""What each kind of token cost, worked back from a cost that is known only as a whole."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from hermes_watch.features.costs.prices import USUAL_RATES
from hermes_watch.hermes.catalogues import Rates
from hermes_watch.hermes.sessions.usage import Counters

TokenKind = Literal["input", "output", "cache_read", "cache_write"]


class TokenRates(NamedTuple):
    """These are dollars for one token."""

    input: float
    output: float
    cache_read: float
    cache_write: float

    def cost_usd(self, tokens: Sequence[float]) -> float:
        return sum(rate * count for rate, count in zip(self, tokens, strict=True))

    def uncached(self, usage: Counters) -> float:
        """The rate of a prompt token that is not read from the cache, in usage like this."""
        tokens = usage.input_tokens + usage.cache_write_tokens
        written = usage.cache_write_tokens / tokens if tokens else 0
        return self.input + written * (self.cache_write - self.input)


Rated = tuple[Counters, TokenRates]


def tokens_of(usage: Counters) -> tuple[int, int, int, int]:
    """In the order of the rates."""
    return (
        usage.input_tokens,
        usage.output_tokens,
        usage.cache_read_tokens,
        usage.cache_write_tokens,
    )


def rates_paid(usage: Counters, proportions: Rates) -> TokenRates:
    """Returns rates in these proportions that come to the usage's cost."""
    shape = TokenRates._make(
        (proportions.input or 1) * (usual or 0) if rate is None else rate
        for rate, usual in zip(proportions, USUAL_RATES, strict=True)
    )
    whole = shape.cost_usd(tokens_of(usage))
    return TokenRates._make(rate * usage.cost_usd / whole if whole else 0 for rate in shape)


def blend(rated: Sequence[Rated]) -> TokenRates:
    """Returns each kind's mean rate. For a kind that was not used, models count by all tokens."""

    def mean(kind: int) -> float:
        weights = [tokens_of(usage)[kind] for usage, _ in rated]
        weights = weights if any(weights) else [usage.total_tokens for usage, _ in rated]
        paid = sum(weight * rates[kind] for weight, (_, rates) in zip(weights, rated, strict=True))
        return paid / (sum(weights) or 1)

    return TokenRates._make(map(mean, range(len(TokenRates._fields))))
