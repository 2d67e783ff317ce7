"""Prices for the usage that Hermes has no cost for. There is no fallback rate."""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from hermes_watch.analysis.costs.bundled_prices import bundled_tiers
from hermes_watch.analysis.costs.records import PriceSource
from hermes_watch.hermes.price_catalogues import MODELS_DEV_IDS, Catalogue, Rates, Tiers
from hermes_watch.hermes.usage import Counters
from hermes_watch.settings import ConfiguredPrice

# Behind an endpoint of the user's own, only a model that nobody can host has a known price.
_OWN_ENDPOINT = re.compile(r"(custom|local|auto)(:.*)?|")
_MAKERS = {
    "anthropic": re.compile(r"claude-"),
    "openai": re.compile(r"gpt-[3-9]|o[1-9](-|$)"),
    "google": re.compile(r"gemini-"),
    "xai": re.compile(r"grok-[3-9]"),
}


class Price(NamedTuple):
    source: PriceSource
    tiers: Callable[[float | None], Tiers]
    """As they were at a time."""

    def apply(self, counters: Counters, at: float | None, calls: Counters) -> list[Counters]:
        """The usage with its cost, and apart from it the kinds of token that have no rate.

        The tier is that of the mean prompt of `calls`.
        """
        prompt = calls.prompt_tokens / calls.api_calls if calls.api_calls else 0
        rates = [rates for above, rates in self.tiers(at) if prompt > above or not above][-1]
        kinds = list(zip(counters[1:5], rates, strict=True))
        unpriced = Counters(0, *(int(tokens) * (rate is None) for tokens, rate in kinds))
        cost_usd = sum(tokens * (rate or 0) for tokens, rate in kinds) / 1e6
        return [counters.minus(unpriced)._replace(cost_usd=cost_usd), unpriced]


@dataclass
class PriceList:
    configured: Mapping[str, ConfiguredPrice]
    catalogues: list[tuple[PriceSource, Catalogue]]
    _found: dict[tuple[str | None, str | None], Price | None] = field(
        default_factory=dict, compare=False
    )

    def find(self, model: str | None, provider: str | None) -> Price | None:
        if (model, provider) not in self._found:
            listed = self._listed(model.lower(), (provider or "").lower()) if model else None
            self._found[model, provider] = listed
        return self._found[model, provider]

    def users(self, model: str | None, provider: str | None) -> Price | None:
        for name in f"{provider}/{model}", model or "":
            for key, given in self.configured.items():
                if key.lower() == name.lower():
                    rates = Rates(given.input, given.output, given.cache_read, given.cache_write)
                    return _fixed("config", ((0, rates),))
        return None

    def _listed(self, model: str, provider: str) -> Price | None:
        if price := self.users(model, provider):
            return price
        bare = model.rpartition("/")[2]
        if _OWN_ENDPOINT.fullmatch(provider):
            maker = next((name for name, own in _MAKERS.items() if own.match(bare)), None)
            if maker is None:
                return None
            routes = [(maker, bare), ("openrouter", model)]
        else:
            routes = [(provider, model), (provider, bare)]
        for source, catalogue in self.catalogues:
            for seller, name in routes:
                if tiers := catalogue.get((MODELS_DEV_IDS.get(seller, seller), name)):
                    return _fixed(source, tiers)
        bundled = next(filter(None, (bundled_tiers(*route) for route in routes)), None)
        return bundled and Price("genai_prices", bundled)


def _fixed(source: PriceSource, tiers: Tiers) -> Price:
    return Price(source, lambda _: tiers)


def config_to_price(model: str) -> str:
    """TOML for the user to fill in."""
    key = json.dumps(model, ensure_ascii=False).replace("\x7f", "\\u007f")
    return f"[prices.{key}]\n" + "\n".join(f"{kind} = 0" for kind in Rates._fields)
