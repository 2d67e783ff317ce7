"""Reads the settings in config.yaml that decide the window, and when and how Hermes compacts."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from hermes_watch.hermes.values import as_list, as_map, as_number, as_text


@dataclass(frozen=True)
class ContextConfig:
    """The defaults are Hermes's."""

    model: str | None = None
    provider: str | None = None
    base_url: str | None = field(default=None, repr=False)
    context_length: int | None = None
    max_tokens: int | None = None
    custom_windows: dict[tuple[str, str], int] = field(default_factory=dict, repr=False)
    """These are keyed by model and base URL. The model "" stands for any that the URL serves."""
    compacts: bool = True
    """This is false if compaction is off, or if another context engine decides."""
    threshold: float = 0.5
    model_thresholds: dict[str, float] = field(default_factory=dict)
    threshold_tokens: int | None = None
    raises_codex_threshold: bool = True
    lean_tail: bool = True
    target_ratio: float = 0.2
    protect_first_n: int = 3
    protect_last_n: int = 20
    summariser: str | None = None
    summariser_provider: str | None = None
    summariser_window: int | None = None


def model_section(config: dict[Any, Any]) -> dict[Any, Any]:
    """Returns `model` as a flat map. Newer Hermes lets its default name a provider too."""
    named = config.get("model")
    model = {"default": named} if isinstance(named, str) else as_map(named)
    if paired := as_map(model.get("default") or model.get("model")):
        name = paired.get("model") or paired.get("default")
        return model | {
            "default": name,
            "provider": paired.get("provider") or model.get("provider"),
        }
    return model


def parse_context_config(config: dict[Any, Any]) -> ContextConfig:
    model = model_section(config)
    compression = as_map(config.get("compression"))
    summariser = as_map(as_map(config.get("auxiliary")).get("compression"))
    endpoints = _endpoints(config)
    named_endpoint = (as_text(model.get("provider")) or "").removeprefix("custom:").lower()
    engine = as_text(as_map(config.get("context")).get("engine"))

    def setting(name: str) -> float:
        given = _number(compression.get(name))
        return getattr(ContextConfig, name) if given is None else given

    def is_on(name: str) -> bool:
        return str(compression.get(name, True)).lower() in ("true", "1", "yes")

    return ContextConfig(
        model=as_text(model.get("default") or model.get("model")),
        provider=as_text(model.get("provider")),
        base_url=as_text(model.get("base_url"))
        or next((_url_of(each) for name, each in endpoints if name == named_endpoint), None),
        context_length=_size(model.get("context_length")),
        max_tokens=_size(model.get("max_tokens")),
        custom_windows={
            (name, _url_of(endpoint)): tokens
            for _, endpoint in reversed(endpoints)
            for name, listed in _models_of(endpoint).items()
            if (tokens := _size(as_map(listed).get("context_length")))
        },
        compacts=is_on("enabled") and engine in (None, "compressor"),
        threshold=setting("threshold"),
        model_thresholds={
            str(part): share
            for part, given in as_map(compression.get("model_thresholds")).items()
            if (share := _number(given))
        },
        threshold_tokens=_size(compression.get("threshold_tokens")),
        raises_codex_threshold=is_on("codex_gpt55_autoraise"),
        lean_tail=str(compression.get("tail_mode")).strip().lower() != "legacy",
        target_ratio=min(max(setting("target_ratio"), 0.1), 0.8),
        protect_first_n=int(setting("protect_first_n")),
        protect_last_n=int(setting("protect_last_n")),
        summariser=as_text(summariser.get("model")),
        summariser_provider=as_text(summariser.get("provider")),
        summariser_window=_size(summariser.get("context_length")),
    )


def _endpoints(config: dict[Any, Any]) -> list[tuple[str, dict[Any, Any]]]:
    """Returns the user's own providers by name, from the older list and then the newer map."""
    listed = [(as_map(each).get("name"), each) for each in as_list(config.get("custom_providers"))]
    named = [*listed, *as_map(config.get("providers")).items()]
    return [((as_text(name) or "?").lower(), as_map(each)) for name, each in named]


def _url_of(endpoint: dict[Any, Any]) -> str:
    urls = (as_text(endpoint.get(key)) for key in ("base_url", "baseUrl", "url", "api"))
    return next(filter(None, urls), "").rstrip("/")


def _models_of(endpoint: dict[Any, Any]) -> dict[str, Any]:
    models = endpoint.get("models")
    if isinstance(models, list):
        models = {as_text(each.get("id") or each.get("name")): each for each in map(as_map, models)}
    any_model = {"": endpoint} if _url_of(endpoint) else {}
    return any_model | {str(name): listed for name, listed in as_map(models).items()}


def _number(value: object) -> float | None:
    """Accepts a number in quotes too, as Hermes does."""
    with suppress(ValueError):
        number = as_number(float(value) if isinstance(value, str) else value)
        return number if number is not None and number >= 0 else None
    return None


def _size(value: object) -> int | None:
    return int(_number(value) or 0) or None
