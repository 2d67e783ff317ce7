"""Decides what each channel is told, and when: once as a finding opens, and once as it clears."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from hermes_watch.alerts.channels import Channel
from hermes_watch.alerts.delivery import Delivery
from hermes_watch.alerts.notices import SentAlert, Wording
from hermes_watch.core.checks import gravity
from hermes_watch.core.model import Problem
from hermes_watch.core.store import Store
from hermes_watch.errors import SourceError
from hermes_watch.findings.kinds import URGENT_KINDS, Finding
from hermes_watch.findings.runner import Report
from hermes_watch.settings import Alerts

# More alerts than this at one moment go out as one message.
MOST_SEPARATE = 5

T = TypeVar("T")

log = logging.getLogger(__name__)


@dataclass
class _Outbox:
    delivery: Delivery
    sent: dict[str, SentAlert] | None = None
    """This is None until the sent alerts have been read from the store."""
    unsaved: bool = False
    absent_since: dict[str, float] = field(default_factory=dict)
    pressing: set[str] = field(default_factory=set)
    """These critical or urgent findings were due at the last step."""


class Alerter:
    def __init__(
        self, channels: Sequence[Channel], settings: Alerts, store: Store, place: str
    ) -> None:
        """`place` tells this machine's alerts from another's."""
        self._outboxes = [_Outbox(Delivery(channel, "An alert")) for channel in channels]
        self._settings, self._store, self._place = settings, store, place
        self._present_since: dict[tuple[str, str], float] = {}

    def problems(self) -> list[Problem]:
        return [problem for outbox in self._outboxes for problem in outbox.delivery.problems()]

    def step(self, report: Report, now: float, has_several_profiles: bool = False) -> None:
        wording = Wording(self._place, self._settings.dashboard_url, has_several_profiles)
        least = gravity(self._settings.min_severity)
        eligible = [finding for finding in report.findings if gravity(finding.severity) >= least]
        self._present_since = {
            key: self._present_since.get(key, now)
            for finding in eligible
            for key in ((finding.id, "any"), (finding.id, finding.severity))
        }
        for outbox in self._outboxes:
            self._send_due(outbox, eligible, report, wording, now)

    def _send_due(
        self, outbox: _Outbox, eligible: list[Finding], report: Report, wording: Wording, now: float
    ) -> None:
        delivery = outbox.delivery
        if outbox.sent is None:
            outbox.sent = self._load(delivery.channel)
        sent, present = outbox.sent, {finding.id for finding in eligible}
        # A finding has not cleared just because the config now turns it off or sends less.
        ignored = {kind for each in report.unchecked for kind in each.kinds}
        present |= {alert.finding_id for alert in sent.values() if alert.kind in ignored}
        present |= {
            f.id
            for f in report.findings
            if f.id in sent and gravity(f.severity) >= gravity(sent[f.id].severity)
        }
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
            delivery.failures = 0
        # What cannot wait goes first and by itself, and does not sit out another message's retry.
        pressing = [f for f in opened if f.severity == "critical" or f.kind in URGENT_KINDS]
        if any(finding.id not in outbox.pressing for finding in pressing):
            delivery.retry_at = now
        outbox.pressing = {finding.id for finding in pressing}
        for findings in _batches(pressing) + _batches([f for f in opened if f not in pressing]):
            if delivery.attempt(wording.opening(findings), now):
                sent |= {
                    f.id: SentAlert(f.id, f.kind, f.profile, f.severity, f.message)
                    for f in findings
                }
                self._save(outbox)
        for alerts in _batches(cleared):
            if delivery.attempt(wording.clearing(alerts), now):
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
        key = outbox.delivery.channel.key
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
