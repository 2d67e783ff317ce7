"""Reads the lists of models that Hermes caches in a profile: their prices and context windows."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from hermes_watch.hermes.files import Stamp, read_json_map, stamp
from hermes_watch.hermes.home import Profile
from hermes_watch.hermes.values import as_count, as_map, as_number

# models.dev knows these providers by another id than Hermes does.
MODELS_DEV_IDS = {
    "azure-foundry": "azure",
    "bedrock": "amazon-bedrock",
    "copilot": "github-copilot",
    "fireworks": "fireworks-ai",
    "gemini": "google",
    "kilocode": "kilo",
    "kimi": "kimi-for-coding",
    "kimi-coding": "kimi-for-coding",
    "kimi-coding-cn": "kimi-for-coding",
    "minimax-oauth": "minimax",
    "novita": "novita-ai",
    "openai-api": "openai",
    "opencode-zen": "opencode",
    "qwen-oauth": "alibaba",
    "vertex": "google-vertex",
    "xai-oauth": "xai",
}


class Rates(NamedTuple):
    """Rates are US dollars per million tokens, in the order of the counters, or None if unknown."""

    input: float | None
    output: float | None
    cache_read: float | None
    cache_write: float | None


Tiers = tuple[tuple[int, Rates], ...]
"""Tiers rise. Each applies to the whole of a call whose prompt has more tokens than its number."""
Prices = dict[tuple[str, str], Tiers]
"""Prices are keyed by provider and model, in lower case."""
Windows = dict[tuple[str, str], int]
"""Windows are keyed by model and route, which is a provider or a base URL."""


class Catalogue(NamedTuple):
    prices: Prices
    windows: Windows


class _Listed(NamedTuple):
    provider: str
    model: str
    tiers: Tiers
    window: int | None


_Listing = Callable[[dict[str, Any]], Iterator[_Listed]]


# A catalogue is megabytes, and Hermes rewrites it often, so only a file's newest is kept.
_newest: dict[Path, tuple[Stamp | None, Catalogue]] = {}


def models_dev_file(profile: Profile) -> Path:
    return profile.path / "models_dev_cache.json"


def openrouter_file(profile: Profile) -> Path:
    return profile.path / "cache" / "openrouter_model_metadata.json"


def read_models_dev(path: Path) -> Catalogue:
    return _read(path, _list_models_dev)


def read_openrouter(path: Path) -> Catalogue:
    return _read(path, _list_openrouter)


def _read(path: Path, listing: _Listing) -> Catalogue:
    current, known = stamp(path), _newest.get(path)
    if known and known[0] == current:
        return known[1]
    catalogue = Catalogue({}, {})
    for provider, model, tiers, window in listing(read_json_map(path)):
        _, base_rates = tiers[0]
        if base_rates.input is not None and base_rates.output is not None:
            catalogue.prices[provider.lower(), model.lower()] = tiers
        if window:
            catalogue.windows[model, provider] = window
    _newest[path] = current, catalogue
    return catalogue


def _list_models_dev(document: dict[str, Any]) -> Iterator[_Listed]:
    def rates(cost: dict[str, Any]) -> Rates:
        return Rates._make(_rate(cost.get(kind), 1) for kind in Rates._fields)

    for provider, listed in document.items():
        for model, facts in as_map(as_map(listed).get("models")).items():
            cost = as_map(as_map(facts).get("cost"))
            tiers = [(0, rates(cost))]
            if long_context := as_map(cost.get("context_over_200k")):
                tiers.append((200_000, rates(long_context)))
            window = as_count(as_map(as_map(facts).get("limit")).get("context"))
            yield _Listed(provider, model, tuple(tiers), window)


def _list_openrouter(document: dict[str, Any]) -> Iterator[_Listed]:
    names = (
        ("prompt",),
        ("completion",),
        ("input_cache_read", "cache_read", "cached_prompt"),
        ("input_cache_write", "cache_write", "cache_creation"),
    )
    for model, facts in document.items():
        pricing = as_map(as_map(facts).get("pricing"))
        per_token = (next((pricing[n] for n in kind if n in pricing), None) for kind in names)
        rates = Rates._make(_rate(usd, 1e6) for usd in per_token)
        window = as_map(facts).get("context_length")
        yield _Listed("openrouter", model, ((0, rates),), as_count(window))


def _rate(value: Any, scale: float) -> float | None:
    """OpenRouter writes its rates as text, and -1 for a router whose price varies."""
    with suppress(TypeError, ValueError, OverflowError):
        rate = as_number(float(value) * scale)
        return rate if rate is not None and rate >= 0 else None
    return None
