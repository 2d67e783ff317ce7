"""The background jobs that contact other hosts. Each has its own thread, so none delays another."""

import socket
import threading
import time

from hermes_watch.alerts.channels import open_channels
from hermes_watch.alerts.digest_sender import DigestSender
from hermes_watch.alerts.heartbeat import Heartbeat
from hermes_watch.alerts.sender import Alerter
from hermes_watch.core.core import Core
from hermes_watch.core.feature import Feature
from hermes_watch.core.scheduler import Job
from hermes_watch.findings.runner import FINDINGS_TOPIC, CheckRunner


class _Senders:
    def __init__(self, core: Core) -> None:
        self.settings = settings = core.settings.alerts
        self.channels, place = open_channels(settings), socket.gethostname()
        self.alerter = Alerter(self.channels, settings, core.store, place)
        self.digest = DigestSender(core, self.channels, place)
        self.heartbeat = Heartbeat(settings.heartbeat_url) if settings.heartbeat_url else None


class _CurrentSenders:
    """Makes them anew when [alerts] changes. The store tells the new ones what has been sent."""

    def __init__(self, core: Core) -> None:
        self._core, self._lock = core, threading.Lock()
        self._senders: _Senders | None = None

    def get(self) -> _Senders:
        with self._lock:
            if not self._senders or self._senders.settings != self._core.settings.alerts:
                self._senders = _Senders(self._core)
            return self._senders


def _send_alerts(core: Core) -> None:
    runner, senders = core.service(CheckRunner), core.service(_CurrentSenders).get()
    if senders.channels or senders.heartbeat:
        senders.alerter.step(runner.report, time.monotonic(), len(core.home.profiles()) > 1)
        core.scheduler.run_again_in(SEND_ALERTS, 1)
    parts = senders.alerter, senders.digest, senders.heartbeat
    runner.alert_problems = [problem for each in parts if each for problem in each.problems()]


def _send_digest(core: Core) -> None:
    senders = core.service(_CurrentSenders).get()
    if senders.channels and senders.settings.digest_at is not None:
        senders.digest.step(time.time())


def _send_heartbeat(core: Core) -> None:
    """Findings do not stop it, since it says that trouble would be noticed and told."""
    senders = core.service(_CurrentSenders).get()
    if not senders.heartbeat:
        return
    states = {check.state for check in core.service(CheckRunner).statuses()}
    again_in_s = 1 if "pending" in states else senders.settings.heartbeat_every_s
    core.scheduler.run_again_in(SEND_HEARTBEAT, again_in_s)
    is_mute = 0 < len(senders.channels) == len(senders.alerter.problems())
    if states == {"ok"} and not is_mute and not core.scheduler.stalled():
        senders.heartbeat.call()


SEND_ALERTS = Job(
    "send_alerts", _send_alerts, topics={FINDINGS_TOPIC}, cpu_share=None, reads_settings=True
)
SEND_DIGEST = Job("send_digest", _send_digest, every_s=30, start_after_s=2)
SEND_HEARTBEAT = Job("send_heartbeat", _send_heartbeat, cpu_share=None, reads_settings=True)
ALERTS = Feature("alerts", jobs=[SEND_ALERTS, SEND_DIGEST, SEND_HEARTBEAT])
