"""Reads what a profile is set up with: its model, providers, plugins and MCP servers."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import Field

from hermes_watch.core.collector import Collector, Reading, Scope
from hermes_watch.core.model import Model, Time, time_of
from hermes_watch.core.sources import FolderSource, Source
from hermes_watch.hermes.credentials import AuthType, Credential, Credentials, read_credentials
from hermes_watch.hermes.setup import (
    Manifest,
    Setup,
    plugin_manifests,
    plugin_paths,
    read_manifest,
    read_setup,
)

ProviderState = Literal["ok", "no_errors", "cooling_down", "dead", "unknown"]
PluginState = Literal["enabled", "disabled", "not_enabled", "broken"]


class Provider(Model):
    name: str
    in_use: bool = Field(description="Whether it serves the configured model.")
    state: ProviderState = Field(
        description="That of its best credential, or `ok` if a call has succeeded since. `unknown` "
        "where auth.json holds none, as for a key in .env."
    )
    auth_types: list[AuthType]
    credentials: int | None
    usable_credentials: int | None
    last_error_code: int | None = Field(
        description="The HTTP status that last put a credential out of use."
    )
    last_error_at: Time | None
    cooling_down_until: Time | None


class Plugin(Model):
    id: str = Field(
        description="Its folder under plugins/, or the name that the config gives it by."
    )
    name: str
    version: str | None
    description: str | None
    state: PluginState
    in_home: bool = Field(
        description="If not, only the config names it: it is bundled with Hermes, installed by "
        "pip, or gone."
    )


@dataclass(frozen=True)
class ProfileSetup:
    config: Setup
    provider: str | None
    providers: list[Provider]
    plugins: list[Plugin]
    is_config_known: bool


def _sources(scope: Scope) -> list[Source]:
    path = scope.profile.path
    return [
        Source(scope.profile.config_file),
        Source(path / "auth.json"),
        FolderSource(path / "plugins", plugin_paths),
    ]


def _read(reading: Reading[ProfileSetup]) -> ProfileSetup:
    config_file, auth_file, plugins = (source.path for source in _sources(reading.scope))
    loaded = reading.load(config_file, read_setup)
    config = loaded or Setup()
    stored = reading.load(auth_file, read_credentials) or Credentials()
    named = config.route.provider
    in_use = stored.active_provider if named in (None, "auto") else named
    names = filter(None, [in_use, *(r.provider for r in config.fallbacks), *stored.by_provider])
    return ProfileSetup(
        config,
        in_use,
        [_provider(n, n == in_use, stored.by_provider.get(n, ())) for n in dict.fromkeys(names)],
        list(_plugins(reading, plugins, config)),
        loaded is not None,
    )


def _provider(name: str, in_use: bool, pool: Sequence[Credential]) -> Provider:
    now = time.time()
    resting = [c for c in pool if c.status == "exhausted" and (c.rests_until or 0) > now]
    usable = [c for c in pool if c.status != "dead" and c not in resting]
    failed = (c for c in pool if c.status in ("exhausted", "dead"))
    last_failed = max(failed, key=lambda c: c.status_at or 0, default=Credential(None))
    holds: dict[ProviderState, object] = {
        "ok": any(c.status == "ok" for c in usable),
        "no_errors": usable,
        "cooling_down": resting,
        "dead": pool,
    }
    back_at = None if usable else min((c.rests_until or 0 for c in resting), default=None)
    return Provider(
        name=name,
        in_use=in_use,
        state=next((state for state, evidence in holds.items() if evidence), "unknown"),
        auth_types=sorted({c.auth_type for c in pool if c.auth_type}),
        credentials=len(pool) or None,
        usable_credentials=len(usable) if pool else None,
        last_error_code=last_failed.error_code,
        last_error_at=time_of(last_failed.status_at),
        cooling_down_until=time_of(back_at),
    )


def _plugins(reading: Reading[ProfileSetup], folder: Path, config: Setup) -> Iterator[Plugin]:
    unseen = dict.fromkeys([*config.plugins_enabled, *config.plugins_disabled])
    for path in reading.load(folder, plugin_manifests) or ():
        plugin_id = path.parent.relative_to(folder).as_posix()
        plugin = _plugin(plugin_id, reading.load(path, read_manifest), config, in_home=True)
        unseen = {name: None for name in unseen if name not in (plugin.id, plugin.name)}
        yield plugin
    yield from (_plugin(name, Manifest(name), config, in_home=False) for name in unseen)


def _plugin(plugin_id: str, manifest: Manifest | None, config: Setup, in_home: bool) -> Plugin:
    name, version, description, kind = manifest or Manifest()
    name = name or plugin_id.rpartition("/")[2]
    holds: dict[PluginState, object] = {
        "disabled": {plugin_id, name} & {*config.plugins_disabled},
        "broken": manifest is None,
        # Hermes loads a model provider without being asked to.
        "enabled": {plugin_id, name} & {*config.plugins_enabled} or kind == "model-provider",
    }
    return Plugin(
        id=plugin_id,
        name=name,
        version=version,
        description=description,
        state=next((state for state, evidence in holds.items() if evidence), "not_enabled"),
        in_home=in_home,
    )


SETUP = Collector("system", _sources, _read, max_age_s=10)
