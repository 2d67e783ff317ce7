"""Turns a chat that Hermes already uses into an alert channel."""

from contextlib import suppress
from typing import NamedTuple

from hermes_watch.alerts.channels import Channel
from hermes_watch.errors import SettingsError
from hermes_watch.hermes.home import DEFAULT_PROFILE, Home
from hermes_watch.hermes.home_chats import HomeChat, home_chats


class Offer(NamedTuple):
    platform: str
    label: str
    url: str


def offers(home: Home) -> list[Offer]:
    """Leaves out a chat whose token cannot be one, such as the placeholder in a sample file."""
    found: dict[str, Offer] = {}
    for chat in (chat for profile in home.profiles() for chat in home_chats(profile)):
        owner = "Hermes" if chat.profile == DEFAULT_PROFILE else f"the profile {chat.profile}"
        label = f"{chat.platform.title()} chat {chat.chat_id}, which {owner} uses"
        with suppress(SettingsError):
            Channel(url := _url(chat), 1)
            found.setdefault(url, Offer(chat.platform, label, url))
    return list(found.values())


def shown(url: str) -> str:
    """Any part of a URL can be its credential."""
    return f"{url.partition('://')[0]}://..." if "://" in url else "..."


def _url(chat: HomeChat) -> str:
    if chat.platform == "discord":
        # A thread is a channel of its own there.
        return f"discordbot://{chat.token}/{chat.thread_id or chat.chat_id}"
    target = f"{chat.chat_id}:{chat.thread_id}" if chat.thread_id else chat.chat_id
    if chat.platform == "telegram":
        return f"tgram://{chat.token}/{target}"
    # The encoded plus marks an id, where Apprise would take a channel's name.
    return f"slack://{chat.token}/%2B{target}"
