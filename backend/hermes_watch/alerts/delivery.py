"""Tries a channel again and again, ever more slowly and with an ever shorter message."""

import logging
from dataclasses import dataclass

from hermes_watch.alerts.channels import Channel, Notice
from hermes_watch.core.model import Problem

FIRST_RETRY_S, LAST_RETRY_S = 5, 600
# One failure is not reported, since it would be a finding that every other channel hears of.
FAILURES_TO_REPORT = 3
# A webhook can have a limit that Apprise does not know, so a refused body is halved down to an SMS.
_FIRST_GUESS_BYTES, _LAST_GUESS_BYTES = 1000, 160

log = logging.getLogger(__name__)


@dataclass
class Delivery:
    channel: Channel
    what: str
    failures: int = 0
    retry_at: float = 0

    def attempt(self, notice: Notice, now: float) -> bool:
        if now < self.retry_at:
            return False
        whole = self.channel.fitted(notice)
        brief = self.channel.fitted(
            notice, max(_FIRST_GUESS_BYTES >> self.failures, _LAST_GUESS_BYTES)
        )
        if any(map(self.channel.send, dict.fromkeys([whole, brief]))):
            self.failures = 0
            return True
        if not self.failures:
            log.warning("%s could not be sent to %s, and is retried.", self.what, self.channel.name)
        self.retry_at = now + min(FIRST_RETRY_S * 2 ** min(self.failures, 10), LAST_RETRY_S)
        self.failures += 1
        return False

    def problems(self) -> list[Problem]:
        message = f"{self.what} cannot be delivered there, and is being retried."
        problem = Problem(source=self.channel.name, message=message, kind="stopped")
        return [problem] if self.failures >= FAILURES_TO_REPORT else []
