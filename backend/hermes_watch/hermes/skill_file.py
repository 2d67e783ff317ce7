"""Reads one SKILL.md as Hermes 0.19 does, and says why Hermes would not offer or load it."""

import os
import re
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hermes_watch.errors import SourceError
from hermes_watch.hermes.config import Config
from hermes_watch.hermes.files import describe, parse_yaml, read_markdown
from hermes_watch.hermes.skill_conditions import conditions_of
from hermes_watch.hermes.values import as_list, as_names
from hermes_watch.masking import mask

# Hermes itself writes no longer skill.
MOST_CHARS = 100_000
MAX_DESCRIPTION_CHARS = 1024
_PLATFORMS = {"macos": "darwin", "windows": "win32"}
_FRONT_MATTER = re.compile(r"---(.*?)\n---\s*\n", re.DOTALL)


@dataclass(frozen=True)
class SkillFile:
    name: str
    description: str | None = None
    dropped_because: str | None = None
    warning: str | None = None
    broken: bool = False
    """This is true if it was dropped for a fault, and not for being meant for another system."""
    offered_while: str | None = None
    """This is a condition of which we cannot tell whether it holds."""


def read_skill(path: Path, config: Config) -> SkillFile:
    folder_name = path.parent.name
    try:
        text = read_markdown(path)
    except SourceError as error:
        return SkillFile(folder_name, dropped_because=f"SKILL.md: {error}", broken=True)
    if text is None:
        reason = "SKILL.md is a link to a file that is not there."
        return SkillFile(folder_name, dropped_because=reason, broken=True)
    header, body = split_front_matter(text[:MOST_CHARS])
    fields, warning = _parse_header(header)
    if header is None and text.startswith("---"):
        warning = "The front matter does not close, so Hermes ignores it."
    name = fields.get("name", folder_name)
    description = (
        fields.get("description", "") or _first_line(body) or fields.get("description", "")
    )
    conditions = list(conditions_of(fields, config))
    unmet = _offered_while([each.words for each in conditions if each.is_met is False])
    elsewhere, fault = _why_not_here(fields, config) or unmet, _fault(name, folder_name)
    return SkillFile(
        name=name if isinstance(name, str) else folder_name,
        description=_shorten(describe(description)) if description else None,
        dropped_because=elsewhere or fault,
        broken=bool(fault and not elsewhere),
        warning=warning or _why_unlisted(name, description),
        offered_while=_offered_while([each.words for each in conditions if each.is_met is None]),
    )


def split_front_matter(text: str) -> tuple[str | None, str]:
    found = _FRONT_MATTER.match(text)
    return (found[1], text[found.end() :]) if found else (None, text)


def _parse_header(header: str | None) -> tuple[dict[Any, Any], str | None]:
    try:
        fields = parse_yaml(header or "") or {}
    except SourceError:
        pairs = (line.split(":", 1) for line in (header or "").split("\n") if ":" in line)
        return (
            {key.strip(): value.strip() for key, value in pairs},
            "The front matter is not valid YAML, so Hermes reads it as plain key: value lines.",
        )
    if not isinstance(fields, dict):
        return {}, "The front matter is not a map, so Hermes ignores it."
    return fields, None


def _why_not_here(fields: dict[Any, Any], config: Config) -> str | None:
    platforms = [
        describe(item).strip().lower() for item in as_list(fields.get("platforms") or None)
    ]
    if platforms and not any(sys.platform.startswith(_PLATFORMS.get(p, p)) for p in platforms):
        return f"It is for {', '.join(platforms)}, and this system is {sys.platform}."
    environments = as_names(fields.get("environments") or None)
    if environments and not any(_in_environment(e.lower(), config) for e in environments):
        return f"It is offered only in these environments: {', '.join(environments)}."
    return None


def _offered_while(conditions: list[str]) -> str | None:
    return f"It is offered only while {' and '.join(conditions)}." if conditions else None


def _fault(name: object, folder_name: str) -> str | None:
    """A name that is not text is looked up only among the folders."""
    if name != "" and (isinstance(name, str) or describe(name) == folder_name):
        return None
    return (
        f"The prompt offers it as “{describe(name)}”, and Hermes finds no skill by that name. "
        "Give it a name, in quotes if it looks like a number."
    )


def _why_unlisted(name: object, description: object) -> str | None:
    if isinstance(name, str) and isinstance(description, str | bytes | list | dict):
        return None
    return (
        f"Its {'description' if isinstance(name, str) else 'name'} is empty or not text. It is in "
        "the prompt and loads, but `hermes skills list` leaves it out."
    )


def _in_environment(name: str, config: Config) -> bool:
    match name:
        case "kanban":
            return "kanban" in config.toolsets
        case "docker":
            return os.path.exists("/.dockerenv") or os.path.exists("/run/.containerenv")
        case "s6":
            return os.path.isdir("/run/s6") or os.path.isdir("/package/admin/s6-overlay")
    return True


def _first_line(body: str) -> str | None:
    lines = (line.strip() for line in body.split("\n"))
    return next((line for line in lines if line and not line.startswith("#")), None)


def _shorten(text: str) -> str:
    text = mask(text)
    return text if len(text) <= MAX_DESCRIPTION_CHARS else f"{text[: MAX_DESCRIPTION_CHARS - 3]}..."
