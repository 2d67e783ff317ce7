"""Sends text through Apprise, in the longest wording that the service will take."""

import hashlib
import logging
import math
import socket
import threading
from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple

from hermes_watch.core.checks import Severity
from hermes_watch.errors import SettingsError
from hermes_watch.settings import Alerts

# An ellipsis of one character would make an SMS Unicode, and so less than half as long.
_CUT = "..."


class Notice(NamedTuple):
    title: str
    body: str
    severity: Severity | None
    """This is None for good news."""
    shorter: Sequence[str] = ()
    """These bodies say less and less. The last is cut if even that does not fit."""


class Channel:
    def __init__(self, url: str, number: int) -> None:
        # Apprise is imported here, since it takes 20 MB that a user with no alerts should not pay.
        import apprise

        from hermes_watch.alerts.discord_bot import DiscordBot

        # Apprise's log is silenced, since it can quote a URL, and a URL holds the credential.
        logging.getLogger("apprise").propagate = False
        # Without images, no message points at a third party's host.
        asset = apprise.AppriseAsset(
            app_id="hermes-watch", app_desc="hermes-watch", app_url="", async_mode=False,
            image_url_mask="", image_url_logo="", image_path_mask="",
        )  # fmt: skip
        self._apprise = apprise.Apprise(asset=asset)
        if not self._apprise.add(DiscordBot.of(url) or url) or len(self._apprise) != 1:
            raise SettingsError(
                f"alerts.urls: number {number} is not one URL that Apprise knows, "
                "such as ntfy://TOPIC or json://HOST/PATH"
            )
        self._service = self._apprise[0]
        self._sending = threading.Lock()
        self.name = f"alerts.urls, number {number} ({url.partition(':')[0]})"
        self.key = hashlib.sha256(url.encode()).hexdigest()[:16]
        """This names the channel in the store, which must not hold the URL."""

    def send(self, notice: Notice) -> bool:
        types = {None: "success", "info": "info", "warning": "warning", "critical": "failure"}
        title, body, severity, _ = self.fitted(notice)
        with self._sending:
            # A body that is declared as text is escaped for a service that reads HTML or Markdown.
            return bool(self._apprise.notify(body, title, types[severity], body_format="text"))

    def send_test(self) -> bool:
        title = f"Test from {socket.gethostname()}"
        return self.send(Notice(title, "hermes-watch can reach you here.", "info"))

    def fitted(self, notice: Notice, most_bytes: float = math.inf) -> Notice:
        """Keeps to the service's own limits, and to `most_bytes` for the body."""
        service, title = self._service, notice.title
        if service.overflow_mode != "split":
            shares_room = service.title_maxlen <= 0 or service.overflow_amalgamate_title
            room = service.body_maxlen - service.overflow_buffer
            title = self._cut(title, room // 2 if shares_room else math.inf)
            title = self._cut(title, service.title_maxlen or math.inf)
            # Apprise sets a title into the body with a line break, and tags for HTML.
            joint = len("<b></b><br />\r\n" if service.resolve_format("text") != "text" else "\r\n")
            most_bytes = min(most_bytes, room - shares_room * (self._size(title) + joint))
        most_lines = service.body_max_line_count or math.inf
        for body in notice.body, *notice.shorter:
            if self._size(body) <= most_bytes and body.count("\n") < most_lines:
                break
        return Notice(title, self._cut(body, most_bytes), notice.severity)

    def _size(self, text: str) -> int:
        """Some services count characters and others bytes, so bytes are safe with all."""
        from apprise.conversion import convert_between

        wanted = self._service.resolve_format("text")
        return len(convert_between("text", wanted, text).encode())  # type: ignore[no-untyped-call]

    def _cut(self, text: str, most_bytes: float) -> str:
        if self._size(text) <= most_bytes:
            return text
        kept = bisect_right(
            range(1, len(text)), most_bytes, key=lambda n: self._size(text[:n] + _CUT)
        )
        return text[:kept] + _CUT


def open_channels(settings: Alerts) -> list[Channel]:
    urls = [url.get_secret_value().strip() for url in settings.urls]
    return [Channel(url, urls.index(url) + 1) for url in dict.fromkeys(urls)]
