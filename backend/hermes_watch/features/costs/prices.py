"""The user's prices, and those for usage that Hermes has no cost for. There is no fallback rate."""

import json
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from difflib import get_close_matches
from functools import lru_cache
from typing import Any, NamedTuple

from hermes_watch.features.costs.records import PriceSource
from hermes_watch.features.costs.settings import ConfiguredPrice
from hermes_watch.hermes.catalogues import MODELS_DEV_IDS, Prices, Rates, Tiers
from hermes_watch.hermes.clock import SLOT_S
from hermes_watch.hermes.sessions.usage import Counters

# Behind an endpoint of the user's own, only a model that nobody can host has a known price.
_OWN_ENDPOINT = re.compile(r"(custom|local|auto)(:.*)?|")
_MAKERS = {
    "anthropic": re.compile(r"claude-"),
    "openai": re.compile(r"gpt-[3-9]|o[1-9](-|$)"),
    "google": re.compile(r"gemini-"),
    "xai": re.compile(r"grok-[3-9]"),
}
# genai-prices knows these providers by another id than Hermes does.
_BUNDLED_IDS = {"azure-foundry": "azure", "bedrock": "aws", "vertex": "google"}
# These are the usual proportions between rates. They only divide a cost that is already known.
USUAL_RATES = Rates(1, 5, 0.1, 1.25)
# This is above the dearest list price, which is $600 for a million output tokens.
IMPLAUSIBLE_USD_PER_MILLION = 1000
# A provider can also charge for searches, images and videos, which have no tokens.
_MOST_FEES_USD = 50
_MOST_USD = 1e6


Route = tuple[str | None, str | None]
"""This pair holds a model, and its provider."""


class Price(NamedTuple):
    source: PriceSource
    tiers: Callable[[float | None], Tiers]
    """This gives the rates that applied at a time."""

    def apply(self, counters: Counters, at: float | None, calls: Counters) -> list[Counters]:
        """Returns the usage with its cost, and then the kinds of token that have no rate.

        The tier is that of the mean prompt of `calls`.
        """
        prompt = calls.prompt_tokens / calls.api_calls if calls.api_calls else 0
        rates = [rates for above, rates in self.tiers(at) if prompt > above or not above][-1]
        # The slice holds the four kinds of token, from input to cache write.
        kinds = list(zip(counters[1:5], rates, strict=True))
        unpriced = Counters(0, *(int(tokens) * (rate is None) for tokens, rate in kinds))
        cost_usd = sum(tokens * (rate or 0) for tokens, rate in kinds) / 1e6
        return [counters.minus(unpriced)._replace(cost_usd=cost_usd), unpriced]


@dataclass
class PriceList:
    configured: Mapping[str, ConfiguredPrice]
    catalogues: list[tuple[PriceSource, Prices]]
    _found: dict[Route, Price | None] = field(default_factory=dict, compare=False)

    @property
    def looked_up(self) -> Iterable[Route]:
        return self._found.keys()

    def terms(self, routes: Iterable[Route]) -> str:
        """Returns a key that is equal for two lists that price `routes` alike."""
        listed = sorted(repr((route, self._catalogued(_listings(*route)))) for route in routes)
        return repr((sorted(self.configured.items()), listed))

    def find(self, model: str | None, provider: str | None) -> Price | None:
        if (model, provider) not in self._found:
            price = self.from_config(model, provider) if model else None
            self._found[model, provider] = price or self._listed(_listings(model, provider))
        return self._found[model, provider]

    def from_config(self, model: str | None, provider: str | None) -> Price | None:
        for name in f"{provider}/{model}", model or "":
            for key, given in self.configured.items():
                if key.lower() == name.lower():
                    rates = Rates(given.input, given.output, given.cache_read, given.cache_write)
                    return _fixed("config", ((0, rates),))
        return None

    def names_provider(self, model: str | None, provider: str | None) -> bool:
        return f"{provider}/{model}".lower() in map(str.lower, self.configured)

    def rates(self, route: Route, may_load_bundle: bool = False) -> Rates | None:
        """Returns today's rates for a short prompt. The bundled prices are large to load."""
        catalogued = self._catalogued(_listings(*route))
        price = self.from_config(*route) or (catalogued and _fixed(*catalogued))
        price = price or (self._listed(_listings(*route)) if may_load_bundle else None)
        return price.tiers(None)[0][1] if price else None

    def unmatched(self, routes: Iterable[Route]) -> dict[str, str | None]:
        """Returns each configured name that fits none of `routes`, with the nearest that does."""
        names = {
            name.lower(): name
            for model, provider in routes
            if model
            for name in (model, f"{provider}/{model}")
        }
        nearest = {
            key: get_close_matches(key.lower(), names, n=1, cutoff=0.5)
            for key in self.configured
            if names and key.lower() not in names
        }
        return {key: names[near[0]] if near else None for key, near in nearest.items()}

    def _listed(self, listings: list[tuple[str, str]]) -> Price | None:
        if found := self._catalogued(listings):
            return _fixed(*found)
        bundled = next(filter(None, (_bundled_tiers(*listing) for listing in listings)), None)
        return bundled and Price("genai_prices", bundled)

    def _catalogued(self, listings: list[tuple[str, str]]) -> tuple[PriceSource, Tiers] | None:
        for source, catalogue in self.catalogues:
            for seller, name in listings:
                if tiers := catalogue.get((MODELS_DEV_IDS.get(seller, seller), name)):
                    return source, tiers
        return None


def is_absurd(cost_usd: float, tokens: int) -> bool:
    """Tells whether no price list could give this cost. With no tokens, only its size can tell."""
    most_usd = tokens * IMPLAUSIBLE_USD_PER_MILLION / 1e6 + _MOST_FEES_USD
    return cost_usd > (min(most_usd, _MOST_USD) if tokens else _MOST_USD)


def _listings(model: str | None, provider: str | None) -> list[tuple[str, str]]:
    """Returns the sellers and names under which a price list may have the model."""
    model, provider = (model or "").lower(), (provider or "").lower()
    bare = model.rpartition("/")[2]
    if model and not _OWN_ENDPOINT.fullmatch(provider):
        return [(provider, model), (provider, bare)]
    maker = next((name for name, own in _MAKERS.items() if own.match(bare)), None)
    return [(maker, bare), ("openrouter", model)] if maker else []


def _fixed(source: PriceSource, tiers: Tiers) -> Price:
    return Price(source, lambda _: tiers)


def config_to_price(model: str) -> str:
    """Returns TOML for the user to fill in."""
    key = json.dumps(model, ensure_ascii=False).replace("\x7f", "\\u007f")
    return f"[prices.{key}]\n" + "\n".join(f"{kind} = 0" for kind in Rates._fields)


@lru_cache(maxsize=256)
def _bundled_tiers(provider: str, model: str) -> Callable[[float | None], Tiers] | None:
    """Returns a model's rates by time. They are copied out, as the library takes 0.5 ms a sum."""
    # The updater of genai-prices, which would go online, is never started.
    # Loading the data takes half a second and 13 MB, and most homes never need it.
    from genai_prices.data_snapshot import get_snapshot

    try:
        _, listed = get_snapshot().find_provider_model(
            model, None, _BUNDLED_IDS.get(provider, provider), None
        )
    except LookupError:
        return None

    @lru_cache(maxsize=256)
    def in_slot(slot: float | None) -> Tiers:
        moment = datetime.now(UTC) if slot is None else datetime.fromtimestamp(slot * SLOT_S, UTC)
        return _tiers(listed.get_prices(moment))

    # A model that is listed with no rates may be free, or sold only by subscription.
    if in_slot(None)[0][1].input is None:
        return None
    return lambda at: in_slot(at and max(at, 0) // SLOT_S)


def _tiers(price: object) -> Tiers:
    given = {kind: getattr(price, f"{kind}_mtok", None) for kind in Rates._fields}
    # In this library a cached token with no rate of its own is an input token.
    for kind in "cache_read", "cache_write":
        given[kind] = given["input"] if given[kind] is None else given[kind]
    starts = {tier.start for rate in given.values() for tier in getattr(rate, "tiers", ())}
    return tuple(
        (start, Rates._make(_rate_above(rate, start) for rate in given.values()))
        for start in sorted({0, *starts})
    )


def _rate_above(rate: Any, start: int) -> float | None:
    if hasattr(rate, "tiers"):
        rate = [rate.base, *(tier.price for tier in rate.tiers if tier.start <= start)][-1]
    return None if rate is None else float(rate)
