"""Guards the files that hold credentials. No route names them, but a link could lead there."""

import os
import re
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path

from hermes_watch.errors import SourceError

# Files with these names hold credentials wherever they are.
_FILES = (
    ".env", "auth.json", ".anthropic_oauth.json", "webhook_subscriptions.json", "slack_tokens.json",
    "bws_cache.json", "honcho.json", "mem0.json",
)  # fmt: skip
_PATTERNS = (*_FILES, ".env.*", "*.env", "google_chat_user_*", "*.heapsnapshot")
# These paths hold credentials, and start at the top of a home or a profile.
_PLACES = (
    "auth", "mcp-tokens", "pairing", "platforms", "whatsapp/session", "matrix/store", "shared",
    "hindsight/config.json", "home", "chrome-debug", "backups", "state-snapshots",
)  # fmt: skip
_KINDS = {".md": re.compile(r"(?i)\.md$"), ".log": re.compile(r"(?i)\.log(?:\.\d+)?$")}
_SIGNS_OF_A_HOME = ("state.db", "config.yaml", "auth.json")


def refuse_link_to_secret(path: Path, found: os.stat_result, kind: str = "") -> None:
    """`kind`, such as ".md", is for a file whose text is served whole: a link must keep it."""
    if path.name in _FILES:
        return
    target = Path(os.path.realpath(path))
    if (target != path and _is_secret(target, path)) or (found.st_nlink > 1 and _has_twin(path)):
        raise SourceError("unreadable", "Links to a file of credentials, so it is not shown.")
    if kind and not _KINDS[kind].search(target.name):
        raise SourceError("unreadable", f"Links to a file that is not {kind}, so it is not shown.")


def _is_secret(target: Path, link: Path) -> bool:
    if any(fnmatch(target.name.lower(), pattern) for pattern in _PATTERNS):
        return True
    for home in _homes_above(link):
        if target.is_relative_to(home):
            parts = target.relative_to(home).parts
            place = "/".join(parts[2:] if parts[0] == "profiles" else parts).lower()
            if f"{place}/".startswith(tuple(f"{each}/" for each in _PLACES)):
                return True
    return False


def _has_twin(path: Path) -> bool:
    """Looks for a credentials file with the same inode, since a hard link names no target."""
    for folder in path.parents:
        for name in _FILES:
            with suppress(OSError):
                if path.samefile(folder / name):
                    return True
    return False


def _homes_above(path: Path) -> list[Path]:
    return [
        Path(os.path.realpath(folder))
        for folder in path.parents[:-1]
        if any(os.path.exists(folder / sign) for sign in _SIGNS_OF_A_HOME)
    ]
