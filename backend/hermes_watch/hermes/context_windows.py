"""Works out a model's context window from the home, since Hermes stores none for a session."""

from dataclasses import dataclass
from functools import lru_cache
from hashlib import sha256
from pathlib import Path
from typing import Literal

from hermes_watch.hermes.catalogues import MODELS_DEV_IDS, Windows
from hermes_watch.hermes.context_config import ContextConfig
from hermes_watch.hermes.files import read_yaml_map
from hermes_watch.hermes.home import Profile
from hermes_watch.hermes.values import as_count, as_map

WindowSource = Literal["config", "probe_cache", "models_dev", "openrouter"]

# The two added providers serve another's models, with its windows but not at its prices.
_MODELS_DEV_IDS = MODELS_DEV_IDS | {"openai-codex": "openai", "moonshot": "kimi-for-coding"}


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


def probe_file(profile: Profile) -> Path:
    return profile.path / "context_length_cache.yaml"


@dataclass(frozen=True)
class Catalogues:
    config: ContextConfig
    probed: Windows
    models_dev: Windows
    openrouter: Windows

    def window(self, model: str | None, provider: str | None, route: str | None) -> Window | None:
        """Looks in the same order as Hermes, but returns None where Hermes would assume a size."""
        if not model:
            return None
        config = self.config
        if model == config.model:
            provider, route = provider or config.provider, route or route_of(config.base_url)
        provider = _MODELS_DEV_IDS.get(provider or "", provider or "")
        candidates: list[tuple[int | None, WindowSource]] = [
            (config.context_length if model == config.model else None, "config"),
            (_for_route(config.custom_windows, model, route), "config"),
            (_for_route(self.probed, model, route), "probe_cache"),
            (self.models_dev.get((model, provider)), "models_dev"),
            (self.openrouter.get((model, "openrouter")), "openrouter"),
        ]
        return next((Window(tokens, source) for tokens, source in candidates if tokens), None)


def _for_route(windows: Windows, model: str, route: str | None) -> int | None:
    """Returns the route's window, or with no route, the size that all routes agree on."""
    by_route = {route_of(url): tokens for (name, url), tokens in windows.items() if name == model}
    if route:
        return by_route.get(route) or by_route.get("")
    sizes = set(by_route.values())
    return sizes.pop() if len(sizes) == 1 else None
