"""Finds the Telegram, Discord and Slack chats in which Hermes writes to its owner."""

import io
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from dotenv.parser import parse_stream

from hermes_watch.errors import SourceError
from hermes_watch.hermes.files import MAX_FILE_BYTES, read_yaml_map, stat_file
from hermes_watch.hermes.home import Profile
from hermes_watch.hermes.secret_values import decode_env
from hermes_watch.hermes.shared_open import read_shared
from hermes_watch.hermes.values import as_map

PLATFORMS = "telegram", "discord", "slack"


@dataclass(frozen=True)
class HomeChat:
    profile: str
    platform: str
    token: str = field(repr=False)
    chat_id: str
    thread_id: str


def home_chats(profile: Profile) -> Iterator[HomeChat]:
    """`/sethome` chooses each one. As in Hermes, .env wins over config.yaml."""
    config: dict[Any, Any] = {}
    with suppress(SourceError):
        config = read_yaml_map(profile.config_file)
    # Hermes turns the plain keys at the top of config.yaml into variables too.
    variables = config | _read_env(profile)
    for platform in PLATFORMS:
        section = as_map(as_map(config.get("platforms")).get(platform))
        prefix, chat = platform.upper(), as_map(section.get("home_channel"))
        # Slack takes a token for each workspace, and the first is the main one.
        token = _text(variables.get(f"{prefix}_BOT_TOKEN") or section.get("token")).split(",")[0]
        chat_id, thread_id = chat.get("chat_id"), chat.get("thread_id")
        if named := variables.get(f"{prefix}_HOME_CHANNEL"):
            chat_id, thread_id = named, variables.get(f"{prefix}_HOME_CHANNEL_THREAD_ID")
        # On Telegram, a user's id is also that of the chat with them.
        if platform == "telegram" and (user := _text(variables.get("TELEGRAM_ALLOWED_USERS"))):
            chat_id = chat_id or (user if user.isdecimal() else None)
        if token and chat_id:
            yield HomeChat(profile.name, platform, token.strip(), _text(chat_id), _text(thread_id))


def _read_env(profile: Profile) -> dict[str, str]:
    path = profile.path / ".env"
    with suppress(SourceError, OSError):
        if (found := stat_file(path)) and found.st_size <= MAX_FILE_BYTES:
            lines = parse_stream(io.StringIO(decode_env(read_shared(path))))
            return {line.key: line.value for line in lines if line.key and line.value}
    return {}


def _text(value: object) -> str:
    return str(value).strip() if isinstance(value, str | int) else ""
