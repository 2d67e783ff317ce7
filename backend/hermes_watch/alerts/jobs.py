"""The background jobs that contact other hosts. Each has its own thread, so none delays another."""

import socket
import time
from collections.abc import Sequence

from hermes_watch.alerts.channels import Channel
from hermes_watch.alerts.digest_sender import DigestSender
from hermes_watch.alerts.heartbeat import Heartbeat
from hermes_watch.alerts.sender import Alerter
from hermes_watch.core.core import Core
from hermes_watch.core.feature import Feature
from hermes_watch.core.scheduler import Job
from hermes_watch.findings.runner import FINDINGS_TOPIC, CheckRunner
from hermes_watch.settings import Alerts


def alerts_to(channels: Sequence[Channel], settings: Alerts) -> Feature:
    place = socket.gethostname()
    heartbeat = Heartbeat(settings.heartbeat_url) if settings.heartbeat_url else None

    def new_alerter(core: Core) -> Alerter:
        return Alerter(channels, settings, core.store, place)

    def new_digest_sender(core: Core) -> DigestSender:
        return DigestSender(core, channels, place)

    def send_alerts(core: Core) -> None:
        runner, alerter = core.service(CheckRunner), core.service(new_alerter)
        alerter.step(runner.report, time.monotonic(), len(core.home.profiles()) > 1)
        senders = alerter, core.service(new_digest_sender), heartbeat
        runner.alert_problems = [p for each in senders if each for p in each.problems()]

    def send_digest(core: Core) -> None:
        core.service(new_digest_sender).step(time.time())

    def send_heartbeat(core: Core) -> None:
        """Findings do not stop it, since it says that trouble would be noticed and told."""
        states = {check.state for check in core.service(CheckRunner).statuses()}
        is_mute = 0 < len(channels) == len(core.service(new_alerter).problems())
        if heartbeat and states == {"ok"} and not is_mute and not core.scheduler.stalled():
            heartbeat.call()
        elif "pending" in states:
            core.scheduler.run_again_in(heartbeat_job, 1)

    heartbeat_job = Job("send_heartbeat", send_heartbeat, every_s=settings.heartbeat_every_s)
    jobs = [Job("send_alerts", send_alerts, every_s=1, topics={FINDINGS_TOPIC}, cpu_share=None)]
    if channels and settings.digest_at is not None:
        jobs.append(Job("send_digest", send_digest, every_s=30, start_after_s=2))
    return Feature("alerts", jobs=[*jobs, heartbeat_job] if heartbeat else jobs)
