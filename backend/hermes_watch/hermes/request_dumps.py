"""The requests that Hermes saves when a call fails, or with HERMES_DUMP_REQUESTS.

They hold whole prompts, so only the error and the sizes of the tool schemas are taken from them.
"""

import json
import re
from pathlib import Path

from hermes_watch.hermes.files import list_folder, read_json_map
from hermes_watch.hermes.home import Profile
from hermes_watch.hermes.values import as_count, as_list, as_map, as_text

_NAME = re.compile(r"request_dump_(.+)_\d{8}_\d{6}_\d+\.json")


def newest_dumps(profile: Profile) -> dict[str, Path]:
    """By session."""
    return {session: paths[-1] for session, paths in all_dumps(profile).items()}


def all_dumps(profile: Profile) -> dict[str, list[Path]]:
    """By session, oldest first."""
    folder = profile.path / "sessions"
    names = sorted(each.name for each in list_folder(folder) if each.name.startswith("request_"))
    dumps: dict[str, list[Path]] = {}
    for found in filter(None, map(_NAME.fullmatch, names)):
        dumps.setdefault(found[1], []).append(folder / found[0])
    return dumps


def read_failure(path: Path) -> str | None:
    """Returns why Hermes gave up on the request, or None if it was saved before it was sent."""
    dump = read_json_map(path)
    if not (error := as_map(dump.get("error"))):
        return None
    status = as_count(error.get("status_code"))
    return f"HTTP {status}" if status else as_text(error.get("type")) or as_text(dump.get("reason"))


def read_schema_sizes(path: Path) -> dict[str, int]:
    """Returns the characters of each tool's schema, counted as the plugin counts them."""
    body = as_map(as_map(read_json_map(path).get("request")).get("body"))
    return {
        name: len(json.dumps(schema, ensure_ascii=False))
        for schema in map(as_map, as_list(body.get("tools")))
        if (name := as_text(as_map(schema.get("function", schema)).get("name")))
    }
