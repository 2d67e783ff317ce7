"""Reads plain files, and tells whether one has changed."""

import json
import os
import reprlib
import stat
import time
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from hermes_watch.errors import SourceError
from hermes_watch.hermes.secret_files import refuse_link_to_secret
from hermes_watch.hermes.shared_open import read_shared
from hermes_watch.hermes.typos import likely_typo

MAX_FILE_BYTES = 16 * 2**20
MAX_JSON_BRACKETS = 1_000_000
MAX_YAML_DEPTH = 100
MAX_YAML_NODES = 200_000
_JSON_TOO_LARGE = "Holds JSON too deep or too long to parse."
_YAML_TOO_LARGE = "Holds YAML too deep or too large to parse."
# Hermes parses with libyaml where it can, which accepts tabs that the Python parser refuses.
_YAML_LOADER: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


class Stamp(NamedTuple):
    inode: int
    size: int
    mtime_ns: int
    mode: int
    settled: bool
    """This is false while a file system with whole-second times could hide a second write."""

    @property
    def is_folder(self) -> bool:
        return stat.S_ISDIR(self.mode)


def stamp(path: str | Path) -> Stamp | None:
    try:
        found = os.stat(path)
    except (OSError, ValueError):
        return None
    settled = found.st_mtime_ns % 10**9 != 0 or abs(time.time() - found.st_mtime) > 2
    return Stamp(found.st_ino, found.st_size, found.st_mtime_ns, found.st_mode, settled)


def modified_at(path: Path) -> float | None:
    found = stamp(path)
    return found.mtime_ns / 1e9 if found else None


def stat_file(path: Path) -> os.stat_result | None:
    """Returns None for a missing file, and refuses a special file, since a pipe would block."""
    try:
        found = path.stat()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise SourceError.from_os(error) from None
    if not stat.S_ISREG(found.st_mode):
        raise SourceError("unreadable", "Is not a regular file.")
    return found


def list_folder(path: str | Path) -> list[os.DirEntry[str]]:
    """Returns the entries by name, or none for a missing folder."""
    try:
        with os.scandir(path) as entries:
            return sorted(entries, key=lambda entry: entry.name)
    except FileNotFoundError:
        return []
    except OSError as error:
        raise SourceError.from_os(error) from None


def jsonl_files(folder: Path) -> list[str]:
    return [entry.path for entry in list_folder(folder) if entry.name.endswith(".jsonl")]


def visible_folders(parent: str | Path) -> list[str]:
    """Hermes passes over a name that starts with a dot or an underscore."""
    return [e.path for e in list_folder(parent) if e.name[0] not in "._" and os.path.isdir(e.path)]


def read_text(path: Path, kind: str = "") -> str | None:
    """Returns the text with any line ending read as a newline, or None for a missing file."""
    found = stat_file(path)
    if found is None:
        return None
    refuse_link_to_secret(path, found, kind)
    if found.st_size > MAX_FILE_BYTES:
        raise SourceError("too_large", f"Is larger than the limit of {MAX_FILE_BYTES >> 20} MiB.")
    try:
        return read_shared(path).decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")
    except FileNotFoundError:
        return None
    except UnicodeDecodeError:
        raise SourceError("corrupt", "Is not UTF-8 text. Save it as UTF-8.") from None
    except OSError as error:
        raise SourceError.from_os(error) from None


def read_markdown(path: Path) -> str | None:
    """Reads text that is served whole, so a link must not lead from it to .env or a key."""
    return read_text(path, ".md")


def read_json(path: Path, missing: Any = None) -> Any:
    text = read_text(path)
    if text is None:
        return missing
    if text.count("{") + text.count("[") > MAX_JSON_BRACKETS:
        # An empty object takes twenty times the room in memory.
        raise SourceError("too_large", _JSON_TOO_LARGE)
    try:
        # Hermes accepts raw control characters in strings.
        return json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        reason = f"{error.msg} (line {error.lineno})" if text.strip() else "the file is empty"
        typo = likely_typo(text, error.lineno, "JSON")
        raise SourceError("corrupt", f"Is not valid JSON: {reason}.{typo}") from None
    except (RecursionError, ValueError):
        raise SourceError("too_large", _JSON_TOO_LARGE) from None


def read_json_map(path: Path, expected: str = "a JSON object") -> dict[str, Any]:
    """Returns an empty map for a missing file."""
    if not isinstance(document := read_json(path, missing={}), dict):
        raise SourceError("corrupt", f"Does not hold {expected}.")
    return document


def read_yaml_map(path: Path) -> dict[Any, Any]:
    """Returns an empty map for a missing or empty file."""
    return parse_yaml_map(read_text(path) or "")


def parse_yaml_map(text: str) -> dict[Any, Any]:
    if not isinstance(document := parse_yaml(text) or {}, dict):
        raise SourceError("corrupt", "Does not hold a map of settings.")
    return document


def parse_yaml(text: str) -> Any:
    try:
        _refuse_oversized_yaml(text)
        return yaml.load(text, _YAML_LOADER)
    except (yaml.YAMLError, ValueError, LookupError, AttributeError) as error:
        if "nesting depth" in str(getattr(error, "problem", "")):
            # Newer libyaml has a limit of its own, which it can meet while looking ahead.
            raise SourceError("too_large", _YAML_TOO_LARGE) from None
        # The parser's own message quotes the line, which may hold a key.
        mark = getattr(error, "problem_mark", None)
        where = f" (line {mark.line + 1}, column {mark.column + 1})" if mark else ""
        typo = likely_typo(text, mark.line + 1, "YAML") if mark else ""
        raise SourceError("corrupt", f"Is not valid YAML{where}.{typo}") from None


def _refuse_oversized_yaml(text: str) -> None:
    """Deep nesting overflows libyaml's stack, and nested aliases multiply without bound."""
    nodes = 0
    open_collections: list[tuple[str | None, int]] = []
    anchored_nodes: dict[str | None, int] = {}
    for event in yaml.parse(text, _YAML_LOADER):
        nodes += anchored_nodes.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
        if isinstance(event, yaml.CollectionStartEvent):
            open_collections.append((event.anchor, nodes))
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, nodes_before = open_collections.pop()
            anchored_nodes[anchor] = nodes - nodes_before
        if len(open_collections) > MAX_YAML_DEPTH or nodes > MAX_YAML_NODES:
            raise SourceError("too_large", _YAML_TOO_LARGE)


def describe(value: object) -> str:
    """Returns a parsed value as text, kept short where it is a list or a map."""
    return reprlib.repr(value) if isinstance(value, list | dict) else str(value)
