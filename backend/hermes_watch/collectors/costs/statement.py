"""An account's sums, with what they rest on."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from hermes_watch.analysis.costs.prices import config_to_price
from hermes_watch.analysis.costs.records import Origin, PriceSource
from hermes_watch.analysis.tally import Usage, add_up
from hermes_watch.collectors.costs.account import Account, Priced
from hermes_watch.collectors.costs.spending import LogClock
from hermes_watch.hermes.sessions.usage import Counters
from hermes_watch.model import Model

# Above the dearest list price, which is $600 for a million output tokens.
IMPLAUSIBLE_USD_PER_MILLION = 1000
_ENOUGH_TOKENS = 1000


class Dated(Model):
    """`exact_tokens` and `spread_tokens` add up to the total."""

    exact_tokens: int
    """Dated to the minute, by a log line or by the growth of a counter."""
    logged_tokens: int
    """The part of those that has a log line."""
    spread_tokens: int
    """Shared out over the times of a session's messages."""


class PricedBy(Model):
    source: PriceSource
    cost_usd: float
    total_tokens: int


class UnpricedModel(Model):
    model: str | None
    unpriced_tokens: int
    config: str | None
    """TOML that prices it, once its rates are filled in."""


class Statement(Model):
    overall: Usage
    """Our best account of the period. The rows add up to it."""
    recorded: Usage
    """What Hermes's tables hold: every session, plus auxiliary calls. Our prices are not in it."""
    missed: Usage
    """Logged calls that are in none of Hermes's sums."""
    pruned: Usage
    """What we saw in sessions that Hermes has since removed."""
    dated: Dated | None
    """How exactly the tokens of `overall` are placed in time."""
    priced_by: list[PricedBy]
    """`overall`, by where its prices come from."""
    unpriced_models: list[UnpricedModel]
    implausible_models: list[str]
    """Those whose cost comes to over $1,000 for a million tokens."""
    log_clocks: list[LogClock]
    """One for each profile that has logged calls."""
    timezone: str
    """The zone in which days are cut."""


def statement(account: Account) -> Statement:
    def usage_of(origin: Origin) -> Usage:
        known = account.tables_are_readable and account.is_known
        return Usage(**account.tally(_of_origin(account, origin))) if known else Usage()

    dated: Counter[str] = Counter()
    unpriced: Counter[str | None] = Counter()
    by_source: dict[PriceSource, list[Counters]] = defaultdict(list)
    by_model: dict[str, list[Counters]] = defaultdict(list)
    for (model, basis), counters in account.by_basis.items():
        dated[basis.dating] += counters.total_tokens
        if basis.price_source:
            by_source[basis.price_source].append(counters)
            by_model[model or ""].append(counters)
        elif basis.pricing == "unpriced":
            unpriced[model] += counters.total_tokens
    priced_by = [
        PricedBy(source=source, cost_usd=round(sums.cost_usd, 10), total_tokens=sums.total_tokens)
        for source, sums in zip(by_source, map(add_up, by_source.values()), strict=True)
    ]
    return Statement(
        overall=account.total(),
        recorded=usage_of("recorded"),
        missed=usage_of("missed"),
        pruned=usage_of("pruned"),
        dated=Dated(
            exact_tokens=dated["logged"] + dated["timed"],
            logged_tokens=dated["logged"],
            spread_tokens=dated["spread"],
        )
        if account.is_known
        else None,
        priced_by=sorted(priced_by, key=lambda each: (-each.cost_usd, each.source)),
        unpriced_models=[
            UnpricedModel(model=m, unpriced_tokens=tokens, config=m and config_to_price(m))
            for m, tokens in sorted(unpriced.items(), key=lambda pair: (-pair[1], pair[0] or ""))
            if tokens
        ],
        implausible_models=sorted(
            model for model, group in by_model.items() if model and _implausible(add_up(group))
        ),
        log_clocks=[p.value.log_clock for p in account.profiles if p.value.log_clock],
        timezone=str(account.zone),
    )


def _of_origin(account: Account, origin: Origin) -> Iterator[Priced]:
    for (_, basis), counters in account.by_basis.items():
        priced_by_us = basis.price_source not in (None, "hermes", "provider")
        if basis.origin == origin == "recorded" and priced_by_us:
            yield counters._replace(cost_usd=0.0), "unpriced"
        elif basis.origin == origin:
            yield counters, basis.pricing


def _implausible(usage: Counters) -> bool:
    tokens = usage.total_tokens
    return tokens >= _ENOUGH_TOKENS and usage.cost_usd * 1e6 / tokens > IMPLAUSIBLE_USD_PER_MILLION
