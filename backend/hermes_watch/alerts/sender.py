"""Decides what each channel is told, and when: once as a finding opens, and once as it clears."""

import logging
import socket
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from hermes_watch.alerts.channels import Channel, Notice
from hermes_watch.core.checks import Severity, gravity
from hermes_watch.core.core import Core
from hermes_watch.core.feature import Feature
from hermes_watch.core.model import Problem
from hermes_watch.core.scheduler import Job
from hermes_watch.core.store import Store
from hermes_watch.core.wording import plural
from hermes_watch.errors import SourceError
from hermes_watch.findings.kinds import URGENT_KINDS, Finding
from hermes_watch.findings.runner import FINDINGS_TOPIC, CheckRunner, Report
from hermes_watch.hermes.home import DEFAULT_PROFILE
from hermes_watch.settings import Alerts

FIRST_RETRY_S, LAST_RETRY_S = 5, 600
# More alerts than this at one moment go out as one message.
MOST_SEPARATE = 5
_MOST_LISTED = 20
# One failure is not reported, since it would be a finding that every other channel hears of.
_FAILURES_TO_REPORT = 3

T = TypeVar("T")

log = logging.getLogger(__name__)


class SentAlert(NamedTuple):
    """A channel was told of this finding, and has yet to be told that it cleared."""

    finding_id: str
    kind: str
    profile: str | None
    severity: Severity
    message: str


@dataclass
class _Outbox:
    channel: Channel
    sent: dict[str, SentAlert] | None = None
    """This is None until the sent alerts have been read from the store."""
    unsaved: bool = False
    failures: int = 0
    retry_at: float = 0
    absent_since: dict[str, float] = field(default_factory=dict)


class Alerter:
    def __init__(
        self, channels: Sequence[Channel], settings: Alerts, store: Store, place: str
    ) -> None:
        """`place` tells this machine's alerts from another's."""
        self._outboxes = [_Outbox(channel) for channel in channels]
        self._settings, self._store, self._place = settings, store, place
        self._present_since: dict[tuple[str, str], float] = {}

    def problems(self) -> list[Problem]:
        message = "Alerts cannot be delivered there, and are being retried."
        return [
            Problem(source=outbox.channel.name, message=message, kind="stopped")
            for outbox in self._outboxes
            if outbox.failures >= _FAILURES_TO_REPORT
        ]

    def step(self, report: Report, now: float) -> None:
        least = gravity(self._settings.min_severity)
        eligible = [finding for finding in report.findings if gravity(finding.severity) >= least]
        self._present_since = {
            key: self._present_since.get(key, now)
            for finding in eligible
            for key in ((finding.id, "any"), (finding.id, finding.severity))
        }
        for outbox in self._outboxes:
            self._send_due(outbox, eligible, report, now)

    def _send_due(
        self, outbox: _Outbox, eligible: list[Finding], report: Report, now: float
    ) -> None:
        if outbox.sent is None:
            outbox.sent = self._load(outbox.channel)
        sent, present = outbox.sent, {finding.id for finding in eligible}
        outbox.absent_since = {
            alert.finding_id: outbox.absent_since.get(alert.finding_id, now)
            for alert in sent.values()
            if alert.finding_id not in present and report.is_sure_of(alert.kind, alert.profile)
        }
        cleared = [
            sent[finding_id]
            for finding_id, since in outbox.absent_since.items()
            if now - since >= self._settings.clear_after_s
        ]
        opened = [
            finding for finding in eligible if self._is_due(finding, sent.get(finding.id), now)
        ]
        if not opened and not cleared:
            outbox.failures = 0
        for findings in _batches(opened):
            if self._deliver(outbox, self._opening(findings), now):
                sent |= {
                    f.id: SentAlert(f.id, f.kind, f.profile, f.severity, f.message)
                    for f in findings
                }
                self._save(outbox)
        for alerts in _batches(cleared):
            if self._deliver(outbox, self._clearing(alerts), now):
                for alert in alerts:
                    del sent[alert.finding_id]
                self._save(outbox)
        if outbox.unsaved:
            self._save(outbox)

    def _is_due(self, finding: Finding, sent: SentAlert | None, now: float) -> bool:
        """A finding that was already sent is sent once more if its severity rises."""
        if finding.snoozed_until or (sent and gravity(finding.severity) <= gravity(sent.severity)):
            return False
        since = self._present_since[finding.id, finding.severity if sent else "any"]
        return finding.kind in URGENT_KINDS or now - since >= self._settings.open_after_s

    def _deliver(self, outbox: _Outbox, notice: Notice, now: float) -> bool:
        if now < outbox.retry_at:
            return False
        if outbox.channel.send(notice):
            outbox.failures = 0
            return True
        if not outbox.failures:
            log.warning("An alert could not be sent to %s, and is retried.", outbox.channel.name)
        outbox.retry_at = now + min(FIRST_RETRY_S * 2 ** min(outbox.failures, 10), LAST_RETRY_S)
        outbox.failures += 1
        return False

    def _opening(self, findings: Sequence[Finding]) -> Notice:
        first, base = findings[0], (self._settings.dashboard_url or "").rstrip("/")
        if len(findings) > 1:
            title = f"{plural(len(findings), 'finding')} on {self._place}"
            return Notice(title, "\n".join(filter(None, [_lines(findings), base])), first.severity)
        lines = _lines(findings), first.fix, first.command, base and base + first.link
        title = f"{first.severity.capitalize()} on {self._place}: {first.kind}"
        return Notice(title, "\n".join(filter(None, lines)), first.severity)

    def _clearing(self, alerts: Sequence[SentAlert]) -> Notice:
        what = alerts[0].kind if len(alerts) == 1 else plural(len(alerts), "finding")
        return Notice(f"Cleared on {self._place}: {what}", _lines(alerts, "No longer so: "), None)

    def _load(self, channel: Channel) -> dict[str, SentAlert]:
        """Reads what the channel was told before a restart, so that it is not told again."""
        sql = f"SELECT {', '.join(SentAlert._fields)} FROM sent_alerts WHERE channel = ?"
        try:
            with self._store.transaction() as connection:
                return {row[0]: SentAlert(*row) for row in connection.execute(sql, [channel.key])}
        except SourceError as error:
            # A repeat is better than silence.
            log.warning("Earlier alerts may be repeated. store.db: %s", error)
            return {}

    def _save(self, outbox: _Outbox) -> None:
        key = outbox.channel.key
        rows = [(key, *alert) for alert in (outbox.sent or {}).values()]
        try:
            with self._store.transaction() as connection:
                connection.execute("DELETE FROM sent_alerts WHERE channel = ?", [key])
                connection.executemany("INSERT INTO sent_alerts VALUES (?, ?, ?, ?, ?, ?)", rows)
            outbox.unsaved = False
        except SourceError:
            outbox.unsaved = True


def _batches(items: list[T]) -> list[list[T]]:
    return [items] if len(items) > MOST_SEPARATE else [[item] for item in items]


def _lines(items: Sequence[Finding] | Sequence[SentAlert], prefix: str = "") -> str:
    """Uses `message` alone, since a finding's detail and facts can quote a transcript."""
    lines = [
        prefix
        + item.message
        + (f" (profile {item.profile})" if item.profile not in (None, DEFAULT_PROFILE) else "")
        for item in items[:_MOST_LISTED]
    ]
    rest = len(items) - len(lines)
    return "\n".join(lines) + (f"\nAnd {rest} more." if rest else "")


def alerts_to(channels: Sequence[Channel]) -> Feature:
    def new_alerter(core: Core) -> Alerter:
        return Alerter(channels, core.settings.alerts, core.store, socket.gethostname())

    def send(core: Core) -> None:
        runner, alerter = core.service(CheckRunner), core.service(new_alerter)
        alerter.step(runner.report, time.monotonic())
        runner.alert_problems = alerter.problems()

    job = Job("send_alerts", send, every_s=1, topics={FINDINGS_TOPIC}, cpu_share=None)
    return Feature("alerts", jobs=[job])
