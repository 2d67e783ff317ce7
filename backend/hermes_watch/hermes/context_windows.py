"""A model's context window, from what the home holds. Hermes does not store it per session."""

from dataclasses import dataclass
from functools import lru_cache
from hashlib import sha256
from pathlib import Path
from typing import Literal

from hermes_watch.hermes.context_config import ContextConfig
from hermes_watch.hermes.files import read_json_map, read_yaml_map
from hermes_watch.hermes.home import Profile
from hermes_watch.hermes.values import as_count, as_map

WindowSource = Literal["config", "probe_cache", "models_dev", "openrouter"]
Windows = dict[tuple[str, str], int]
"""By model and route: a base URL, a provider, or "" for any."""

_MODELS_DEV_PROVIDERS = {
    "gemini": "google", "copilot": "github-copilot", "openai-codex": "openai",
    "xai-oauth": "xai", "qwen-oauth": "alibaba", "minimax-oauth": "minimax",
    "kimi": "kimi-for-coding", "kimi-coding": "kimi-for-coding", "moonshot": "kimi-for-coding",
    "kimi-coding-cn": "kimi-for-coding", "novita": "novita-ai", "fireworks": "fireworks-ai",
    "opencode-zen": "opencode", "kilocode": "kilo",
}  # fmt: skip


@dataclass(frozen=True)
class Window:
    tokens: int
    source: WindowSource


@lru_cache(64)
def route_of(base_url: str | None) -> str:
    """Tells one endpoint from another, without the key that its URL can hold."""
    url = (base_url or "").rstrip("/")
    return url and sha256(url.encode(errors="replace")).hexdigest()[:16]


def read_probed(path: Path) -> Windows:
    lengths = as_map(read_yaml_map(path).get("context_lengths"))
    found = ((str(key).rpartition("@http"), as_count(tokens)) for key, tokens in lengths.items())
    return {(model, f"http{url}".rstrip("/")): n for (model, _, url), n in found if n}


def read_models_dev(path: Path) -> Windows:
    return {
        (name, provider): tokens
        for provider, listing in read_json_map(path).items()
        for name, model in as_map(as_map(listing).get("models")).items()
        if (tokens := as_count(as_map(as_map(model).get("limit")).get("context")))
    }


def read_openrouter(path: Path) -> Windows:
    return {
        (name, ""): tokens
        for name, model in read_json_map(path).items()
        if (tokens := as_count(as_map(model).get("context_length")))
    }


def catalogue_files(profile: Profile) -> tuple[Path, Path, Path]:
    return (
        profile.path / "context_length_cache.yaml",
        profile.path / "models_dev_cache.json",
        profile.path / "cache" / "openrouter_model_metadata.json",
    )


@dataclass(frozen=True)
class Catalogues:
    config: ContextConfig
    probed: Windows
    models_dev: Windows
    openrouter: Windows

    def window(self, model: str | None, provider: str | None, route: str | None) -> Window | None:
        """In Hermes's order, but where it would assume a size, this stays unknown."""
        if not model:
            return None
        config = self.config
        if model == config.model:
            provider, route = provider or config.provider, route or route_of(config.base_url)
        provider = _MODELS_DEV_PROVIDERS.get(provider or "", provider or "")
        candidates: list[tuple[int | None, WindowSource]] = [
            (config.context_length if model == config.model else None, "config"),
            (_for_route(config.custom_windows, model, route), "config"),
            (_for_route(self.probed, model, route), "probe_cache"),
            (self.models_dev.get((model, provider)), "models_dev"),
            (self.openrouter.get((model, "")), "openrouter"),
        ]
        return next((Window(tokens, source) for tokens, source in candidates if tokens), None)


def _for_route(windows: Windows, model: str, route: str | None) -> int | None:
    """With no URL on record, a size that all of the model's routes agree on."""
    by_route = {route_of(url): tokens for (name, url), tokens in windows.items() if name == model}
    if route:
        return by_route.get(route) or by_route.get("")
    sizes = set(by_route.values())
    return sizes.pop() if len(sizes) == 1 else None
