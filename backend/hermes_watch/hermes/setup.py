"""Reads the names of the model, plugins and MCP servers that a profile is set up with.

Keys, headers, arguments and URLs can all hold secrets, and are dropped here.
"""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

from hermes_watch.hermes.context_config import model_section
from hermes_watch.hermes.files import read_yaml_map, visible_folders
from hermes_watch.hermes.values import as_list, as_map, as_names

_MANIFESTS = "plugin.yaml", "plugin.yml"

Transport = Literal["stdio", "http"]


class ModelChoice(NamedTuple):
    model: str | None
    provider: str | None


class McpEntry(NamedTuple):
    name: str
    transport: Transport | None
    enabled: bool


class Manifest(NamedTuple):
    name: str | None = None
    version: str | None = None
    description: str | None = None
    kind: str | None = None


@dataclass(frozen=True)
class Setup:
    route: ModelChoice = field(default=ModelChoice(None, None))
    fallbacks: list[ModelChoice] = field(default_factory=list)
    plugins_enabled: list[str] = field(default_factory=list)
    plugins_disabled: list[str] = field(default_factory=list)
    mcp_servers: list[McpEntry] = field(default_factory=list)


def read_setup(path: Path) -> Setup:
    config = read_yaml_map(path)
    plugins = as_map(config.get("plugins"))
    fallbacks = [*as_list(config.get("fallback_providers")), *as_list(config.get("fallback_model"))]
    return Setup(
        _route(model_section(config)),
        [route for route in dict.fromkeys(_route(as_map(f)) for f in fallbacks) if all(route)],
        _names(plugins.get("enabled")),
        _names(plugins.get("disabled")),
        [_mcp_entry(str(n), as_map(e)) for n, e in as_map(config.get("mcp_servers")).items()],
    )


def plugin_paths(folder: Path) -> Iterator[str]:
    """Yields each folder where a plugin can be, and each manifest, but nothing inside a plugin."""
    for child in visible_folders(folder):
        yield child
        if manifest := _manifest_in(child):
            yield manifest
            continue
        for grandchild in visible_folders(child):
            yield grandchild
            yield from filter(None, [_manifest_in(grandchild)])


def plugin_manifests(folder: Path) -> list[Path]:
    return [Path(path) for path in plugin_paths(folder) if os.path.basename(path) in _MANIFESTS]


def read_manifest(path: Path) -> Manifest:
    fields = read_yaml_map(path)
    return Manifest(*(_name(fields.get(name)) for name in Manifest._fields))


def _manifest_in(folder: str) -> str | None:
    return next(filter(os.path.lexists, (os.path.join(folder, name) for name in _MANIFESTS)), None)


def _route(fields: dict[Any, Any]) -> ModelChoice:
    return ModelChoice(
        _name(fields.get("default") or fields.get("model")), _name(fields.get("provider"))
    )


def _mcp_entry(name: str, fields: dict[Any, Any]) -> McpEntry:
    is_off = str(fields.get("enabled")).strip().lower() in ("false", "0", "no", "off")
    if fields.get("url"):
        return McpEntry(name, "http", not is_off)
    return McpEntry(name, "stdio" if fields.get("command") else None, not is_off)


def _name(value: object) -> str | None:
    """Accepts only a scalar, since a map that was written out could hold a key."""
    return str(value).strip() or None if isinstance(value, str | int | float) else None


def _names(value: object) -> list[str]:
    return as_names([_name(item) for item in as_list(value)])
