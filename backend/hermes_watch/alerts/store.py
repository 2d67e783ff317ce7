"""The alerts that were sent, kept so that a restart does not repeat them."""

from collections.abc import Iterable
from typing import NamedTuple

from hermes_watch.core.checks import Severity
from hermes_watch.core.store import Store


class SentAlert(NamedTuple):
    """A channel was told of this finding, and has yet to be told that it cleared."""

    finding_id: str
    kind: str
    profile: str | None
    severity: Severity
    message: str


def sent_alerts(store: Store, channel: str) -> list[SentAlert]:
    with store.transaction() as connection:
        rows = connection.execute(
            f"SELECT {', '.join(SentAlert._fields)} FROM sent_alerts WHERE channel = ?",
            (channel,),
        )
        return list(map(SentAlert._make, rows))


def set_sent_alerts(store: Store, channel: str, alerts: Iterable[SentAlert]) -> None:
    with store.transaction() as connection:
        connection.execute("DELETE FROM sent_alerts WHERE channel = ?", (channel,))
        connection.executemany(
            "INSERT INTO sent_alerts VALUES (?, ?, ?, ?, ?, ?)",
            ((channel, *alert) for alert in alerts),
        )
