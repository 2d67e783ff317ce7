"""Posts to a Discord channel as a bot, such as Hermes's own. Apprise knows only webhooks."""

import re
from typing import Any

import httpx
from apprise import NotifyBase

_API = "https://discord.com/api/v10"
_NO_LINK_PREVIEWS = 4
_TIMEOUT_S = 10


class DiscordBot(NotifyBase):
    service_name = "Discord bot"  # type: ignore[assignment]
    # With no room for a title, Apprise sets it into the body.
    title_maxlen, body_maxlen = 0, 2000

    def __init__(self, token: str, channel: str) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._token, self._channel = token, channel

    @classmethod
    def of(cls, url: str) -> "DiscordBot | None":
        found = re.fullmatch(r"discordbot://([\w.-]+)/(\d+)/?", url, re.ASCII)
        return cls(found[1], found[2]) if found else None

    def url(self, *_: Any, **__: Any) -> str:
        return f"discordbot://.../{self._channel}"

    def send(self, body: str, *_: Any, **__: Any) -> bool:
        # A job's name must not be able to ping @everyone.
        message = {"content": body, "allowed_mentions": {"parse": []}, "flags": _NO_LINK_PREVIEWS}
        headers = {"Authorization": f"Bot {self._token}", "User-Agent": "DiscordBot (hermes-watch)"}
        url = f"{_API}/channels/{self._channel}/messages"
        try:
            return httpx.post(url, json=message, headers=headers, timeout=_TIMEOUT_S).is_success
        except httpx.HTTPError:
            return False
