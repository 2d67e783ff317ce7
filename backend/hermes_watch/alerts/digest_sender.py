"""Sends the digest to each channel at the set hour, once.

A channel's digest is entered in the store before it is sent, and taken out again if that fails. So
neither a restart nor a second instance repeats it.
"""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta, tzinfo
from functools import cache
from typing import get_args

from hermes_watch.alerts.channels import Channel, Notice
from hermes_watch.alerts.delivery import Delivery
from hermes_watch.alerts.digest import Digest, digest_of
from hermes_watch.alerts.digest_text import MOST_LINES, DigestText
from hermes_watch.core.collector import is_partial
from hermes_watch.core.core import Core
from hermes_watch.core.model import Problem
from hermes_watch.core.store import StoreError
from hermes_watch.settings import Alerts, Weekday
from hermes_watch.units import HOUR_S

# A channel that has never had a digest gets none that is older than this.
_FIRST_WITHIN_S = HOUR_S
# A digest waits this long for a scan of the home, and then says that it is incomplete.
_WAITS_FOR_SCAN_S = HOUR_S / 2


def last_two_due(settings: Alerts, zone: tzinfo, now: float) -> tuple[float, float]:
    """Steps back by the calendar, so that a change of the clocks neither skips nor repeats one."""
    assert settings.digest_at is not None
    today, weekdays = datetime.fromtimestamp(now, zone).date(), get_args(Weekday)
    days = (today - timedelta(back) for back in range(15))
    times = (
        datetime.combine(day, settings.digest_at, zone).timestamp()
        for day in days
        if settings.digest_on in (None, weekdays[day.weekday()])
    )
    latest, before, *_ = (at for at in times if at <= now)
    return before, latest


class DigestSender:
    def __init__(self, core: Core, channels: Sequence[Channel], place: str) -> None:
        self._core, self._place = core, place
        self.deliveries = [Delivery(channel, "The digest") for channel in channels]
        self._done: dict[str, float] = {}
        self._waiting_since: float | None = None

    def problems(self) -> list[Problem]:
        return [problem for each in self.deliveries for problem in each.problems()]

    def step(self, now: float) -> None:
        core = self._core
        since, due_at = last_two_due(core.settings.alerts, core.zone(None), now)
        digest = cache(lambda: digest_of(core, None, since, now))
        for delivery in self.deliveries:
            key = delivery.channel.key
            if self._done.get(key, 0) >= due_at or now < delivery.retry_at:
                continue
            last = self._last_sent(key)
            if last is None and now - due_at > _FIRST_WITHIN_S and not delivery.failures:
                self._enter(key, due_at)
            elif (last or 0) < due_at:
                self._waiting_since = self._waiting_since or now
                if is_partial(digest().problems) and now - self._waiting_since < _WAITS_FOR_SCAN_S:
                    return
                if self._enter(key, due_at) and not delivery.attempt(self._notice(digest()), now):
                    self._take_out(key, since)
                    continue
            self._done[key] = due_at
        self._waiting_since = None

    def _notice(self, digest: Digest) -> Notice:
        text, url = DigestText(digest, quotes=False), self._core.settings.alerts.dashboard_url
        parts, link = text.parts(), url and f"{url.rstrip('/')}/activity/timeline"

        def body(most: int) -> str:
            lines = [[part.heading, *(f"- {line}" for line in part.cut(most))] for part in parts]
            blocks = [[text.period()], *lines, [*text.notes()], [link] if link else []]
            return ("\n\n" if most else "\n").join("\n".join(each) for each in blocks if each)

        bodies = [*map(body, range(MOST_LINES, -1, -1)), " ".join(p.heading for p in parts)]
        return Notice(f"Digest from {self._place}", bodies[0], "info", bodies[1:])

    def _last_sent(self, key: str) -> float | None:
        with suppress(StoreError), self._core.store.transaction() as connection:
            sql = "SELECT max(due_at) FROM sent_digests WHERE channel = ?"
            due_at: float | None = connection.execute(sql, [key]).fetchone()[0]
            return due_at
        return None

    def _enter(self, key: str, due_at: float) -> bool:
        """Returns False if another instance was first. With no store, a repeat beats silence."""
        with suppress(StoreError), self._core.store.transaction() as connection:
            sql = (
                "INSERT INTO sent_digests VALUES (?1, ?2) "
                "ON CONFLICT (channel) DO UPDATE SET due_at = ?2 WHERE due_at < ?2"
            )
            return connection.execute(sql, (key, due_at)).rowcount > 0
        return True

    def _take_out(self, key: str, due_before: float) -> None:
        with suppress(StoreError), self._core.store.transaction() as connection:
            connection.execute("REPLACE INTO sent_digests VALUES (?, ?)", (key, due_before))
