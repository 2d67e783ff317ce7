"""Reads one SKILL.md as Hermes 0.19 does, and says why Hermes would silently drop it."""

import os
import re
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hermes_watch.errors import SourceError
from hermes_watch.hermes.config import Config
from hermes_watch.hermes.files import describe, parse_yaml, read_markdown
from hermes_watch.hermes.values import as_list, as_names
from hermes_watch.masking import mask

LISTED_CHARS = 4000
MAX_NAME_CHARS = 64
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


def read_skill(path: Path, config: Config) -> SkillFile:
    folder_name = path.parent.name
    try:
        text = (read_markdown(path) or "")[:LISTED_CHARS]
    except SourceError as error:
        return SkillFile(folder_name, dropped_because=f"SKILL.md: {error}", broken=True)
    header, body = split_front_matter(text)
    fields, warning = _parse_header(header)
    if header is None and text.startswith("---"):
        warning = (
            f"The front matter does not close within {LISTED_CHARS:,} characters, "
            "so Hermes ignores it."
        )
    name = fields.get("name", folder_name)
    description = (
        fields.get("description", "") or _first_line(body) or fields.get("description", "")
    )
    elsewhere, fault = _why_not_here(fields, config), _fault(name, description)
    return SkillFile(
        name=name[:MAX_NAME_CHARS] if isinstance(name, str) else folder_name,
        description=_shorten(describe(description)) if description else None,
        dropped_because=elsewhere or fault,
        broken=bool(fault and not elsewhere),
        warning=warning,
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


def _fault(name: object, description: object) -> str | None:
    if not isinstance(name, str):
        return "Its name is empty or not text. Give one, in quotes if it looks like a number."
    if not isinstance(description, str | bytes | list | dict):
        return (
            "Its description is empty or not text. Give one, in quotes if it looks like a number."
        )
    return None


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
