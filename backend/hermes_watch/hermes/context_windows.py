"""Works out a model's context window from the home, since Hermes stores none for a session."""

import re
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

WindowSource = Literal["config", "probe_cache", "codex", "models_dev", "openrouter"]

CODEX = "openai-codex"
# A Codex subscription caps these models far below their windows in the API. The first match counts.
_CODEX_WINDOWS = {"-900k$": 900_000, "codex-spark": 128_000, "gpt-[56]|gpt-daybreak": 272_000}
# Hermes drops a probed size of this much for Codex, as one that came from the API.
_STALE_FOR_CODEX = 400_000

# The two added providers serve another's models, with its windows but not at its prices.
_MODELS_DEV_IDS = MODELS_DEV_IDS | {CODEX: "openai", "moonshot": "kimi-for-coding"}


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
        probed = _for_route(self.probed, model, route)
        codex = _codex_window(model) if provider == CODEX else None
        if codex and probed and max(codex, probed) >= _STALE_FOR_CODEX:
            probed = None
        provider = _MODELS_DEV_IDS.get(provider or "", provider or "")
        candidates: list[tuple[int | None, WindowSource]] = [
            (config.context_length if model == config.model else None, "config"),
            (_for_route(config.custom_windows, model, route), "config"),
            (_for_route(config.custom_windows, "", route) if route else None, "config"),
            (probed, "probe_cache"),
            (codex, "codex"),
            (self.models_dev.get((model, provider)), "models_dev"),
            (self.openrouter.get((model, "openrouter")), "openrouter"),
        ]
        return next((Window(tokens, source) for tokens, source in candidates if tokens), None)


def _codex_window(model: str) -> int | None:
    return next((n for name, n in _CODEX_WINDOWS.items() if re.search(name, model.lower())), None)


def _for_route(windows: Windows, model: str, route: str | None) -> int | None:
    """Returns the route's window, or with no route, the size that all routes agree on."""
    by_route = {route_of(url): tokens for (name, url), tokens in windows.items() if name == model}
    if route:
        return by_route.get(route) or by_route.get("")
    sizes = set(by_route.values())
    return sizes.pop() if len(sizes) == 1 else None
