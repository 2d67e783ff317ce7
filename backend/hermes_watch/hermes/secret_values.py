"""Picks the secrets out of .env, auth.json and the config, so that they can be masked anywhere."""

import codecs
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

from hermes_watch.errors import SourceError
from hermes_watch.hermes.files import MAX_FILE_BYTES, read_json, stat_file
from hermes_watch.hermes.shared_open import read_shared
from hermes_watch.masking import find_by_pattern, is_secret_setting

# A line that is commented out counts too, since it often holds the previous key.
_ASSIGNMENT = re.compile(
    r"""^[ \t#]*(?:export[ \t]+)?([\w.-]+)[ \t]*=[ \t]*"""
    r"""(?:"((?:\\.|[^"\\])*)"|'([^']*)'|(.*?)(?:[ \t]+\#.*)?[ \t]*$)""",
    re.MULTILINE,
)
_SCHEME = re.compile(r"(?i:bearer|basic|token) +")


def secrets_in_env(path: Path) -> set[str]:
    """Reads the file in any encoding that Hermes accepts. An unreadable file has no secrets."""
    with suppress(SourceError, OSError):
        if (found := stat_file(path)) and found.st_size <= MAX_FILE_BYTES:
            pairs = _ASSIGNMENT.findall(re.sub(r"\r\n?", "\n", decode_env(read_shared(path))))
            return {
                secret
                for name, quoted, literal, bare in pairs
                for secret in secrets_in(
                    re.sub(r"\\([\\\"])", r"\1", quoted) or literal or bare, name
                )
            }
    return set()


def secrets_in_auth(path: Path) -> tuple[set[str], set[str]]:
    """Returns all secrets in auth.json, and those of them that a provider issued at a login."""
    with suppress(SourceError, RecursionError):
        parsed = read_json(path)
        return set(secrets_in(parsed)), set(_issued(parsed))
    return set(), set()


def _issued(value: object) -> Iterator[str]:
    if isinstance(value, dict) and value.get("refresh_token"):
        yield from secrets_in(value)
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _issued(item)


def secrets_in(value: object, name: str = "") -> Iterator[str]:
    """Yields the secrets in a parsed document."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from secrets_in(item, str(key))
    elif isinstance(value, list):
        # In a command's arguments, a flag names the value after it.
        for before, item in zip([None, *value], value, strict=False):
            is_flag = isinstance(before, str) and before.startswith("--")
            yield from secrets_in(item, str(before) if is_flag else name)
    elif isinstance(value, str | int):
        text = str(value).strip()
        text = text[scheme.end() :] if (scheme := _SCHEME.match(text)) else text
        if is_secret_setting(name, text):
            yield text
        elif "://" in text or text.startswith("--"):
            parts = (unquote(text[start:stop]) for start, stop in find_by_pattern(text))
            yield from (part for part in parts if is_secret_setting("password", part))


def decode_env(data: bytes) -> str:
    is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        return data.decode("utf-16" if is_wide else "utf-8-sig")
    except UnicodeDecodeError:
        return data.decode("latin-1")
