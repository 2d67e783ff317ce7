"""Reads the settings in config.yaml that decide what a call carries, and who answers it."""

from dataclasses import dataclass, field
from typing import Any

from hermes_watch.hermes.values import as_map, as_text

CACHE_LIFE_S, LONG_CACHE_LIFE_S = 300, 3600


@dataclass(frozen=True)
class PromptConfig:
    """The defaults are Hermes's."""

    cache_life_s: int = CACHE_LIFE_S
    mcp_servers: tuple[str, ...] = ()
    """These are the names of those that are switched on."""
    side_models: dict[str, str] = field(default_factory=dict)
    """By task, this holds the models that are set for side tasks."""


def parse_prompt_config(config: dict[Any, Any]) -> PromptConfig:
    is_long = as_map(config.get("prompt_caching")).get("cache_ttl") == "1h"
    return PromptConfig(
        cache_life_s=LONG_CACHE_LIFE_S if is_long else CACHE_LIFE_S,
        mcp_servers=tuple(
            str(name)
            for name, server in as_map(config.get("mcp_servers")).items()
            if str(as_map(server).get("enabled")).lower() not in ("false", "0", "no", "off")
        ),
        side_models={
            str(task): model
            for task, settings in as_map(config.get("auxiliary")).items()
            if (model := as_text(as_map(settings).get("model")))
        },
    )
