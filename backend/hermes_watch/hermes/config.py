"""Reads the few settings that we need from config.yaml. The rest is dropped."""

from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

from hermes_watch.errors import SourceError
from hermes_watch.hermes.context_config import ContextConfig, parse_context_config
from hermes_watch.hermes.files import parse_yaml_map, read_text
from hermes_watch.hermes.home import Profile
from hermes_watch.hermes.prompt_config import PromptConfig, parse_prompt_config
from hermes_watch.hermes.secret_values import secrets_in
from hermes_watch.hermes.timeouts import Timeouts, parse_timeouts
from hermes_watch.hermes.values import as_count, as_literal, as_map, as_names, as_text

_VERSION_OF_0_19 = 33
_NEWER_APPROVAL_TIMEOUT_S = 300
# Newer Hermes does not let this skill be disabled.
_ESSENTIAL_SKILL = "hermes-agent"
_MOST_DAYS = 10**6


@dataclass(frozen=True)
class Config:
    """The defaults are Hermes's. A limit is None where the file sets it to something else."""

    is_newer: bool = False
    """This tells whether a Hermes after 0.19 wrote the file."""
    memory_char_limit: int | None = 2200
    user_char_limit: int | None = 1375
    memory_enabled: bool = True
    user_profile_enabled: bool = True
    memory_provider: str | None = None
    disabled_skills: frozenset[str] = frozenset()
    skills_disabled_on: dict[str, list[str]] = field(default_factory=dict)
    external_skill_dirs: tuple[str, ...] = ()
    skill_create_dir: str | None = None
    trusted_projects: tuple[str, ...] = ()
    """Newer Hermes loads the skills that these folders carry, in the sessions that work there."""
    toolsets: tuple[str, ...] = ()
    platform_toolsets: dict[str, list[str]] = field(default_factory=dict)
    disabled_toolsets: tuple[str, ...] = ()
    has_extensions: bool = False
    """Plugins and MCP servers bring toolsets of their own."""
    cron_provider: str | None = None
    timezone: str | None = None
    approval_timeout_s: int = 60
    auto_prune: bool | None = None
    """This is None where the file leaves it to Hermes's default, which depends on the version."""
    retention_days: int = 90
    timeouts: Timeouts = field(default_factory=Timeouts)
    context: ContextConfig = field(default_factory=ContextConfig)
    prompt: PromptConfig = field(default_factory=PromptConfig)
    mcp_commands: dict[str, list[str]] = field(default_factory=dict, repr=False)
    """These serve to recognise MCP processes. Arguments can hold keys, so they are never served."""
    secrets: frozenset[str] = field(default=frozenset(), repr=False)
    """These are kept only to be masked."""


def read_config(path: Path) -> Config:
    return _parse_config(read_text(path) or "")


def config_or_defaults(profile: Profile) -> Config:
    """Returns the defaults for a broken file, as Hermes does, where no problem can be reported."""
    with suppress(SourceError):
        return read_config(profile.config_file)
    return Config()


@lru_cache(maxsize=32)
def _parse_config(text: str) -> Config:
    parsed = parse_yaml_map(text)
    memory, skills = as_map(parsed.get("memory")), as_map(parsed.get("skills"))
    is_newer = (as_count(parsed.get("_config_version")) or 0) > _VERSION_OF_0_19 or any(
        skills.get(key) for key in ("create_dir", "trusted_project_dirs")
    )
    skill_names = _newer_skill_names if is_newer else as_names
    sessions = as_map(parsed.get("sessions"))
    return Config(
        is_newer=is_newer,
        memory_char_limit=as_count(memory.get("memory_char_limit", Config.memory_char_limit)),
        user_char_limit=as_count(memory.get("user_char_limit", Config.user_char_limit)),
        memory_enabled=bool(memory.get("memory_enabled", True)),
        user_profile_enabled=bool(memory.get("user_profile_enabled", True)),
        memory_provider=as_text(memory.get("provider")),
        disabled_skills=frozenset(skill_names(skills.get("disabled"))),
        skills_disabled_on={
            str(platform): skill_names(names)
            for platform, names in as_map(skills.get("platform_disabled")).items()
        },
        external_skill_dirs=tuple(as_names(skills.get("external_dirs"))),
        skill_create_dir=as_text(skills.get("create_dir")),
        trusted_projects=tuple(as_names(skills.get("trusted_project_dirs")))
        if skills.get("project_discovery") is not False
        else (),
        toolsets=tuple(as_names(parsed.get("toolsets"))),
        platform_toolsets={
            str(platform): as_names(names)
            for platform, names in as_map(parsed.get("platform_toolsets")).items()
            if isinstance(names, list)
        },
        disabled_toolsets=tuple(as_names(as_map(parsed.get("agent")).get("disabled_toolsets"))),
        has_extensions=any(
            [parsed.get("mcp_servers"), as_map(parsed.get("plugins")).get("enabled")]
        ),
        cron_provider=as_text(as_map(parsed.get("cron")).get("provider")),
        timezone=as_text(parsed.get("timezone")),
        approval_timeout_s=as_count(as_map(parsed.get("approvals")).get("timeout"))
        or (_NEWER_APPROVAL_TIMEOUT_S if is_newer else Config.approval_timeout_s),
        auto_prune=bool(sessions["auto_prune"]) if "auto_prune" in sessions else None,
        retention_days=_days(sessions.get("retention_days")),
        timeouts=parse_timeouts(parsed),
        context=parse_context_config(parsed),
        prompt=parse_prompt_config(parsed),
        mcp_commands={
            str(name): [*as_names(server["command"]), *as_names(server.get("args"))]
            for name, server in as_map(parsed.get("mcp_servers")).items()
            if as_names(as_map(server).get("command"))
        },
        secrets=frozenset(secrets_in(parsed)),
    )


def _newer_skill_names(value: object) -> list[str]:
    """Accepts a list in quotes too, which is how `hermes config set` stores one."""
    listed = as_literal(value.strip()) if isinstance(value, str) else None
    names = as_names(listed if isinstance(listed, list) else value)
    return [name for name in names if name != _ESSENTIAL_SKILL]


def _days(value: Any) -> int:
    """Hermes takes whatever `int` does, such as a number in quotes."""
    with suppress(TypeError, ValueError, OverflowError):
        return min(int(value), _MOST_DAYS)
    return Config.retention_days
