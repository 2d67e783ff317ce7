"""What kind of thing each of Hermes's tools does, and which argument says to what."""

import json
import re
from typing import Any, Literal

from hermes_watch.hermes.messages.text import parse_json
from hermes_watch.hermes.values import as_list, as_map, as_text

ActivityKind = Literal["command", "file_write", "file_read", "web", "message", "other"]

_TOOLS: dict[str, tuple[ActivityKind, str]] = {
    "terminal": ("command", "command"),
    "execute_code": ("command", "code"),
    "write_file": ("file_write", "path"),
    "patch": ("file_write", "path"),
    "read_file": ("file_read", "path"),
    "search_files": ("file_read", "path"),
    "web_search": ("web", "query"),
    "x_search": ("web", "query"),
    "web_extract": ("web", "urls"),
    "browser_navigate": ("web", "url"),
    "send_message": ("message", "target"),
}
# Newer Hermes has renamed these tools. It still takes an old name, and logs the new one.
_RENAMED = {
    "process": "process_manage",
    "todo": "todo_list",
    "cronjob": "cronjob_manage",
    "tour": "gui_tour",
    "tip": "show_tip",
}
# For any other tool, those of these arguments that it has say best what it did.
_TELLING = ("action", "name", "target", "goal", "question", "query", "url", "path", "session_id")
_PATCHED_FILE = re.compile(r"^\*\*\* *(?:Update|Add|Delete|Move) File: *(.+?)\s*$", re.MULTILINE)


def newest_name(tool: str | None) -> str | None:
    return _RENAMED.get(tool or "", tool)


def targets_of(tool: str, arguments: Any) -> tuple[ActivityKind, list[str | None]]:
    """Returns one target for each file or URL of a call, and None where the call names none."""
    given = as_map(arguments)
    kind, name = _TOOLS.get(tool, ("web" if tool.startswith("browser_") else "other", ""))
    if tool == "send_message" and given.get("action") == "list":
        kind, name = "other", ""
    if tool == "search_files":
        return kind, [f"{given.get('pattern', '')} in {given.get('path') or '.'}"]
    if tool == "patch" and (files := _PATCHED_FILE.findall(as_text(given.get("patch")) or "")):
        return kind, files
    if name == "urls":
        urls = (as_map(each).get("url", each) for each in as_list(given.get(name)))
        return kind, list(map(as_text, urls)) or [None]
    if name:
        return kind, [as_text(given.get(name))]
    steps = operations_in(given) if tool in ("memory", "skill_manage") else [given]
    return kind, [_described(given | step) for step in steps]


def operations_in(arguments: dict[str, Any]) -> list[dict[str, Any]]:
    """Returns the steps of a batch, as `memory` and `skill_manage` take, or else the one call."""
    steps = arguments.get("operations")
    return [as_map(step) for step in as_list(parse_json(steps) or steps)] or [arguments]


def _described(arguments: dict[str, Any]) -> str | None:
    telling = " ".join(filter(None, (as_text(arguments.get(each)) for each in _TELLING)))
    return telling or (json.dumps(arguments, ensure_ascii=False) if arguments else None)


def patch_of_file(patch: str, path: str) -> list[str]:
    """Returns the lines that a patch of several files, in Hermes's V4A form, has for one file."""
    _, *pieces = _PATCHED_FILE.split(patch)
    own = (text for name, text in zip(pieces[::2], pieces[1::2], strict=True) if name == path)
    return [line for text in own for line in text.strip("\n").splitlines() if line[:3] != "***"]
