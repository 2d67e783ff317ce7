"""What findings keep across a restart: snoozes, the alerts that were sent, and database sizes."""

from collections.abc import Iterable
from typing import NamedTuple

from hermes_watch.settings import FindingKind, Severity
from hermes_watch.store.database import StateDatabase


class Snooze(NamedTuple):
    severity: Severity
    until: float


class SentAlert(NamedTuple):
    """A finding that a channel was told of, and has yet to be told the end of."""

    finding_id: str
    kind: FindingKind
    profile: str | None
    severity: Severity
    message: str


class FindingStore:
    def __init__(self, database: StateDatabase) -> None:
        self.database = database

    def snoozes(self) -> dict[str, Snooze]:
        with self.database.transaction() as connection:
            rows = connection.execute("SELECT finding_id, severity, until FROM snoozes")
            return {finding_id: Snooze(*rest) for finding_id, *rest in rows}

    def set_snooze(self, finding_id: str, snooze: Snooze | None, now: float) -> None:
        with self.database.transaction() as connection:
            connection.execute(
                "DELETE FROM snoozes WHERE finding_id = ? OR until < ?", (finding_id, now)
            )
            if snooze:
                connection.execute("INSERT INTO snoozes VALUES (?, ?, ?)", (finding_id, *snooze))

    def sent_alerts(self, channel: str) -> list[SentAlert]:
        with self.database.transaction() as connection:
            rows = connection.execute(
                f"SELECT {', '.join(SentAlert._fields)} FROM sent_alerts WHERE channel = ?",
                (channel,),
            )
            return list(map(SentAlert._make, rows))

    def set_sent_alerts(self, channel: str, alerts: Iterable[SentAlert]) -> None:
        with self.database.transaction() as connection:
            connection.execute("DELETE FROM sent_alerts WHERE channel = ?", (channel,))
            connection.executemany(
                "INSERT INTO sent_alerts VALUES (?, ?, ?, ?, ?, ?)",
                ((channel, *alert) for alert in alerts),
            )

    def add_size(
        self, profile: str, at: float, size: int, keep_s: float
    ) -> list[tuple[float, int]]:
        """Returns the profile's times and sizes that are kept, this one among them."""
        with self.database.transaction() as connection:
            connection.execute("DELETE FROM database_sizes WHERE at < ?", (at - keep_s,))
            connection.execute("INSERT INTO database_sizes VALUES (?, ?, ?)", (profile, at, size))
            sql = "SELECT at, size_bytes FROM database_sizes WHERE profile = ? ORDER BY at"
            return connection.execute(sql, (profile,)).fetchall()
