"""This is the one place where text leaves for another host."""

import hashlib
import logging
from typing import NamedTuple

from hermes_watch.core.checks import Severity
from hermes_watch.errors import SettingsError
from hermes_watch.settings import Alerts


class Notice(NamedTuple):
    title: str
    body: str
    severity: Severity | None
    """This is None for good news."""


class Channel:
    def __init__(self, url: str, number: int) -> None:
        # Apprise is imported here, since it takes 20 MB that a user with no alerts should not pay.
        import apprise

        # Apprise's log is silenced, since it can quote a URL, and a URL holds the credential.
        logging.getLogger("apprise").propagate = False
        # Without images, no message points at a third party's host.
        asset = apprise.AppriseAsset(
            app_id="hermes-watch", app_desc="hermes-watch", app_url="", async_mode=False,
            image_url_mask="", image_url_logo="", image_path_mask="",
        )  # fmt: skip
        self._apprise = apprise.Apprise(asset=asset)
        if not self._apprise.add(url) or len(self._apprise) != 1:
            raise SettingsError(
                f"alerts.urls: number {number} is not one URL that Apprise knows, "
                "such as ntfy://TOPIC or json://HOST/PATH"
            )
        self.name = f"alerts.urls, number {number} ({url.partition(':')[0]})"
        self.key = hashlib.sha256(url.encode()).hexdigest()[:16]
        """This names the channel in the store, which must not hold the URL."""

    def send(self, notice: Notice) -> bool:
        types = {None: "success", "info": "info", "warning": "warning", "critical": "failure"}
        # A body that is declared as text is escaped for a service that reads HTML or Markdown.
        return bool(
            self._apprise.notify(
                notice.body, notice.title, types[notice.severity], body_format="text"
            )
        )


def open_channels(settings: Alerts) -> list[Channel]:
    urls = [url.get_secret_value().strip() for url in settings.urls]
    return [Channel(url, urls.index(url) + 1) for url in dict.fromkeys(urls)]
