"""What each kind of token cost, worked back from a cost that is known only as a whole."""

import math
from collections.abc import Sequence
from functools import lru_cache
from operator import mul
from typing import Literal, NamedTuple

from hermes_watch.features.costs.prices import USUAL_RATES
from hermes_watch.features.costs.records import CacheUse
from hermes_watch.hermes.catalogues import Rates
from hermes_watch.hermes.sessions.usage import MAIN_TASK, REVIEW_TASK, Counters, Pricing

TokenKind = Literal["input", "output", "cache_read", "cache_write"]

# Rates are taken as found if they give each of Hermes's estimates to within this share.
_FIT_TOLERANCE = 1e-4
# Where the estimates leave a rate open, this keeps it near its usual proportion.
_FIT_DAMPING = 1e-10


class TokenRates(NamedTuple):
    """These are dollars for one token."""

    input: float
    output: float
    cache_read: float
    cache_write: float

    def cost_usd(self, tokens: Sequence[float]) -> float:
        return _dot(self, tokens)

    def uncached(self, usage: Counters) -> float:
        """The rate of a prompt token that is not read from the cache, in usage like this."""
        tokens = usage.input_tokens + usage.cache_write_tokens
        written = usage.cache_write_tokens / tokens if tokens else 0
        return self.input + written * (self.cache_write - self.input)


Rated = tuple[Counters, TokenRates]


class RatedUsage(NamedTuple):
    """This is what one kind of work used of one model, with the rates that it paid."""

    profile: str
    source: str
    cron_job: str
    place: str
    model: str | None
    provider: str
    task: str
    pricing: Pricing
    conversation: str | None
    """This is set only where the sums were asked for by conversation."""
    usage: Counters
    cache: CacheUse
    rates: TokenRates

    @property
    def owner(self) -> tuple[str, str, str]:
        return self.source, self.cron_job, self.place

    @property
    def route(self) -> tuple[str | None, str]:
        return self.model, self.provider

    @property
    def has_cost(self) -> bool:
        return self.pricing not in ("included", "unpriced")

    @property
    def carries_fixed_prompt(self) -> bool:
        return self.task in (MAIN_TASK, REVIEW_TASK)

    @property
    def uncached_rate(self) -> float:
        return self.rates.uncached(self.usage)

    def carrying_usd(self, start: int, tokens: int) -> float:
        """Returns what these calls paid for `tokens` of the fixed prompt, from its `start`th on.

        The place matters, since a cache holds a prompt from its beginning up to some point.
        """
        usage, cache = self.usage, self.cache
        uncached = 1 - usage.cache_read_tokens / (usage.prompt_tokens or 1)
        if cache.logged_calls and tokens:
            reached = cache.partial_read_tokens / (cache.partial_calls or 1)
            beyond = min(max(start + tokens - reached, 0) / tokens, 1)
            uncached = (cache.cold_calls + cache.partial_calls * beyond) / cache.logged_calls
        rate = uncached * self.uncached_rate + (1 - uncached) * self.rates.cache_read
        return usage.api_calls * tokens * rate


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
    shape = _filled(proportions)
    whole = shape.cost_usd(tokens_of(usage))
    factor = usage.cost_usd / whole if whole else 0
    return TokenRates(*[rate * factor for rate in shape])


@lru_cache(maxsize=128)
def _filled(proportions: Rates) -> TokenRates:
    """A rate that is missing gets its usual proportion to that of the input."""
    return TokenRates._make(
        (proportions.input or 1) * (usual or 0) if rate is None else rate
        for rate, usual in zip(proportions, USUAL_RATES, strict=True)
    )


def blend(rated: Sequence[Rated]) -> TokenRates:
    """Returns each kind's mean rate. For a kind that was not used, models count by all tokens."""

    if len(rated) == 1:
        return rated[0][1]

    totals = [usage.total_tokens for usage, _ in rated]

    def mean(kind: int) -> float:
        weights = [tokens_of(usage)[kind] for usage, _ in rated]
        weights = weights if any(weights) else totals
        return _dot(weights, [rates[kind] for _, rates in rated]) / (sum(weights) or 1)

    return TokenRates._make(map(mean, range(len(TokenRates._fields))))


@lru_cache(maxsize=128)
def fitted_rates(estimates: tuple[Counters, ...]) -> Rates | None:
    """Finds the rates that Hermes used for a model, from some of its estimates, by least squares.

    Returns None unless plausible rates give every estimate, as they do not after a change of price.
    """
    usual = rates_paid(estimates[0], USUAL_RATES) if estimates else None
    if not usual:
        return None
    # Each row holds the shares of an estimate that the usual rates give to each kind of token.
    rows = [[*map(mul, tokens_of(each), (r / each.cost_usd for r in usual))] for each in estimates]
    columns, gaps = list(zip(*rows, strict=True)), [1 - sum(row) for row in rows]
    equations = [
        [_dot(a, b) + _FIT_DAMPING * (i == j) for j, b in enumerate(columns)] + [_dot(a, gaps)]
        for i, a in enumerate(columns)
    ]
    factors = [1 + step for step in _solved(equations)]
    if any(abs(_dot(row, factors) - 1) > _FIT_TOLERANCE for row in rows):
        return None
    found = TokenRates._make(rate * f * 1e6 for rate, f in zip(usual, factors, strict=True))
    base, slack = found.input, 1.01
    rates = Rates._make(
        r if any(column) else None for r, column in zip(found, columns, strict=True)
    )
    bounds = (0, base), (base, 20 * base), (0, base), (0, 2 * base)
    is_plausible = base > 0 and all(
        rate is None or least / slack <= rate <= most * slack
        for rate, (least, most) in zip(rates, bounds, strict=True)
    )
    return rates._replace(input=base) if is_plausible else None


def _dot(one: Sequence[float], other: Sequence[float]) -> float:
    return math.fsum(map(mul, one, other))


def _solved(equations: list[list[float]]) -> list[float]:
    """Uses Gauss-Jordan elimination. These equations are positive definite, so no pivot is 0."""
    for place in range(len(equations)):
        unit = [value / equations[place][place] for value in equations[place]]
        equations = [
            [a - row[place] * b for a, b in zip(row, unit, strict=True)] for row in equations
        ]
        equations[place] = unit
    return [row[-1] for row in equations]
