"""How long Hermes itself waits for a model or a tool that gives no sign of life."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from hermes_watch.hermes.values import as_map, as_number

_LOCAL_URL = re.compile(
    r"\w+://(?:localhost|127\.|10\.|192\.168\.|172\.(?:1[6-9]|2\d|3[01])\.|\[::1\]"
    r"|[\w.-]+\.(?:local|internal)\b)"
)
_LOCAL_MODEL_S = 900


@dataclass(frozen=True)
class Timeouts:
    model_s: float = 600
    """By the model's kind, Hermes gives up on one that sends nothing after 3 to 10 minutes."""
    command_s: float = 600
    """The agent can ask for this long, whatever the terminal's default is."""
    tool_s: float = 1800
    """The gateway stops an agent that has done nothing for this long."""


def parse_timeouts(config: dict[Any, Any]) -> Timeouts:
    agent, model = as_map(config.get("agent")), as_map(config.get("model"))
    waits_s = [Timeouts.model_s, *_provider_timeouts(as_map(config.get("providers")))]
    if _LOCAL_URL.match(str(model.get("base_url"))):
        waits_s.append(_seconds(agent, "local_stream_stale_timeout") or _LOCAL_MODEL_S)
    return Timeouts(
        model_s=max(waits_s),
        command_s=max(Timeouts.command_s, _seconds(as_map(config.get("terminal")), "timeout")),
        tool_s=_seconds(agent, "gateway_timeout") or Timeouts.tool_s,
    )


def _provider_timeouts(providers: dict[Any, Any]) -> Iterator[float]:
    """Yields them all, since the log does not name the provider of a call until it ends."""
    for provider in map(as_map, providers.values()):
        for section in provider, *as_map(provider.get("models")).values():
            yield _seconds(as_map(section), "stale_timeout_seconds")


def _seconds(section: dict[Any, Any], key: str) -> float:
    return max(as_number(section.get(key)) or 0, 0)
