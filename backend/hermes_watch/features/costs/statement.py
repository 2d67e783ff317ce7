"""A period's sums, with what they rest on."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple, get_args

from pydantic import Field

from hermes_watch.core.model import Model
from hermes_watch.features.costs.prices import IMPLAUSIBLE_USD_PER_MILLION, config_to_price
from hermes_watch.features.costs.rates import TokenKind, rates_paid, tokens_of
from hermes_watch.features.costs.records import Basis, Origin, PriceSource
from hermes_watch.features.costs.totals import CostTotals, Priced
from hermes_watch.features.sessions import Usage, add_up
from hermes_watch.hermes.sessions.usage import Counters

_ENOUGH_TOKENS = 1000


class LogClock(Model):
    profile: str
    utc_offset_s: int = Field(description="That of the log's times around its newest call.")
    checked: bool = Field(
        description="Whether sessions bore it out. If not, it is that of the dashboard's own zone."
    )


class Dated(Model):
    """`exact_tokens` and `spread_tokens` add up to the total."""

    exact_tokens: int = Field(
        description="Dated to the minute, by a log line or by the growth of a counter."
    )
    logged_tokens: int = Field(description="The part of those that has a log line.")
    spread_tokens: int = Field(description="Shared out over the times of a session's messages.")


class PricedBy(Model):
    source: PriceSource
    cost_usd: float
    total_tokens: int


class UnpricedModel(Model):
    model: str | None
    unpriced_tokens: int
    config: str | None = Field(description="TOML that prices it, once its rates are filled in.")


class UnmatchedPrice(Model):
    name: str = Field(description="As it stands under [prices].")
    nearest: str | None = Field(description="The name in use that is most like it.")


class KindCost(Model):
    kind: TokenKind
    tokens: int
    cost_usd: float


class Statement(Model):
    overall: Usage = Field(description="Our best account of the period. The rows add up to it.")
    recorded: Usage = Field(
        description="What Hermes's tables hold: every session, plus auxiliary calls. Our prices "
        "are not in it, and an absurd cost counts as unpriced."
    )
    missed: Usage = Field(description="Logged calls that are in none of Hermes's sums.")
    pruned: Usage = Field(description="What we saw in sessions that Hermes has since removed.")
    dated: Dated | None = Field(
        description="How exactly the tokens of `overall` are placed in time."
    )
    priced_by: list[PricedBy] = Field(description="`overall`, by where its prices come from.")
    unpriced_models: list[UnpricedModel]
    implausible_models: list[str] = Field(
        description="Those with a stored cost of over $1,000 for a million tokens."
    )
    unmatched_prices: list[UnmatchedPrice] = Field(
        description="Entries under [prices] that fit no model that any profile has used."
    )
    by_kind: list[KindCost] = Field(
        description="The usage that has a cost, by kind of token. A model's cost is divided by its "
        "rates, or in the usual proportions where those are unknown."
    )
    log_clocks: list[LogClock] = Field(description="One for each profile that has logged calls.")
    timezone: str = Field(description="The zone in which days are cut.")


class _ModelTotal(NamedTuple):
    profile: str
    model: str | None
    provider: str
    basis: Basis
    counters: Counters


def statement(totals: CostTotals) -> Statement:
    sums = [
        _ModelTotal(profile, model, provider, Basis(*basis), counters)
        for (profile, model, provider, *basis), counters in totals.sums(
            ["profile", "model", "provider", *Basis._fields]
        )
    ]
    # Where Hermes's tables cannot be read, nobody can say what they hold or lack.
    checked = {each.profile.name for each in totals.profiles if each.value.table}

    def usage_of(origin: Origin) -> Usage:
        own = [*_of_origin((each for each in sums if each.profile in checked), origin)]
        if origin == "recorded" and any(each.basis.stored == "overridden" for each in sums):
            own.append((Counters(cost_usd=totals.overridden_usd()), "priced"))
        return totals.usage(own) if totals.tables_are_readable else Usage()

    dated: Counter[str] = Counter()
    unpriced: Counter[str | None] = Counter()
    by_source: dict[PriceSource, list[Counters]] = defaultdict(list)
    by_model: dict[str, list[Counters]] = defaultdict(list)
    for _, model, _, basis, counters in sums:
        dated[basis.dating] += counters.total_tokens
        if basis.price_source:
            by_source[basis.price_source].append(counters)
            by_model[model or ""].append(counters)
        elif basis.pricing == "unpriced":
            unpriced[model] += counters.total_tokens
    priced_by = [
        PricedBy(source=source, cost_usd=round(own.cost_usd, 10), total_tokens=own.total_tokens)
        for source, own in zip(by_source, map(add_up, by_source.values()), strict=True)
    ]
    return Statement(
        overall=totals.usage((each.counters, each.basis.pricing) for each in sums),
        recorded=usage_of("recorded"),
        missed=usage_of("missed"),
        pruned=usage_of("pruned"),
        dated=Dated(
            exact_tokens=dated["logged"] + dated["timed"],
            logged_tokens=dated["logged"],
            spread_tokens=dated["spread"],
        )
        if totals.is_known
        else None,
        priced_by=sorted(priced_by, key=lambda each: (-each.cost_usd, each.source)),
        unpriced_models=[
            UnpricedModel(model=m, unpriced_tokens=tokens, config=m and config_to_price(m))
            for m, tokens in sorted(unpriced.items(), key=lambda pair: (-pair[1], pair[0] or ""))
            if tokens
        ],
        implausible_models=sorted(
            {model for model, group in by_model.items() if model and _implausible(add_up(group))}
            | {each.model for each in sums if each.model and _is_set_aside(each.basis)}
        ),
        unmatched_prices=unmatched_prices(totals),
        by_kind=_by_kind(totals, sums),
        log_clocks=[
            LogClock(
                profile=each.profile.name, utc_offset_s=found.utc_offset_s, checked=found.checked
            )
            for each in totals.profiles
            if (found := each.value.log_clock)
        ],
        timezone=str(totals.zone),
    )


def unmatched_prices(totals: CostTotals) -> list[UnmatchedPrice]:
    prices = next((each.value.prices for each in totals.profiles), None)
    if not prices or not prices.configured or totals.scans:
        return []
    routes = totals.tables.rows("SELECT DISTINCT model, provider FROM cost_days_by_model")
    return [UnmatchedPrice(name=n, nearest=near) for n, near in prices.unmatched(routes).items()]


def _by_kind(totals: CostTotals, sums: Iterable[_ModelTotal]) -> list[KindCost]:
    kinds = get_args(TokenKind)
    tokens, usd = [0] * len(kinds), [0.0] * len(kinds)
    for profile, model, provider, basis, counters in sums:
        if source := basis.price_source:
            proportions = totals.proportions(profile, (model, provider), source)
            rates = rates_paid(counters, proportions)
            for kind, count in enumerate(tokens_of(counters)):
                tokens[kind] += count
                usd[kind] += count * rates[kind]
    return [
        KindCost(kind=kind, tokens=count, cost_usd=round(cost_usd, 10))
        for kind, count, cost_usd in zip(kinds, tokens, usd, strict=True)
        if any(tokens)
    ]


def _is_set_aside(basis: Basis) -> bool:
    """Once the user has given the model's price, its absurd cost needs no more notice."""
    return basis.stored == "absurd" and basis.price_source != "config"


def _of_origin(sums: Iterable[_ModelTotal], origin: Origin) -> Iterator[Priced]:
    for *_, basis, counters in sums:
        priced_by_us = basis.price_source not in (None, "hermes", "provider")
        if basis.origin == origin == "recorded" and basis.stored == "overridden":
            yield counters._replace(cost_usd=0.0), "priced"
        elif basis.origin == origin == "recorded" and priced_by_us:
            yield counters._replace(cost_usd=0.0), "unpriced"
        elif basis.origin == origin:
            yield counters, basis.pricing


def _implausible(usage: Counters) -> bool:
    tokens = usage.total_tokens
    return tokens >= _ENOUGH_TOKENS and usage.cost_usd * 1e6 / tokens > IMPLAUSIBLE_USD_PER_MILLION
