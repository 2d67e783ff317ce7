"""Calls a URL for as long as the home is being watched, so that its owner notices the silence."""

import logging

from pydantic import SecretStr

from hermes_watch.alerts.delivery import FAILURES_TO_REPORT
from hermes_watch.core.model import Problem

NAME = "alerts.heartbeat_url"
_TIMEOUT_S = 10

log = logging.getLogger(__name__)


class Heartbeat:
    def __init__(self, url: SecretStr) -> None:
        # httpx is imported here, so that a user with no heartbeat does not pay for it.
        import httpx

        # httpx logs each URL, and this one is a credential.
        logging.getLogger("httpx").setLevel(logging.WARNING)
        self._url, self._failures = url, 0
        self._client = httpx.Client(timeout=_TIMEOUT_S, headers={"Connection": "close"})

    def call(self) -> bool:
        """A redirect counts as a failure, since it leads to a host that the user has not named."""
        import httpx

        try:
            with self._client.stream("GET", self._url.get_secret_value()) as response:
                failure = None if response.is_success else f"HTTP {response.status_code}"
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            failure = type(error).__name__
        if failure and not self._failures:
            log.warning("%s could not be called (%s), and is retried.", NAME, failure)
        self._failures = self._failures + 1 if failure else 0
        return not failure

    def problems(self) -> list[Problem]:
        problem = Problem(source=NAME, message="Cannot be called, and is retried.", kind="stopped")
        return [problem] if self._failures >= FAILURES_TO_REPORT else []
