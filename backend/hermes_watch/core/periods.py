"""The `since`, `until` and `tz` of a query."""

import re
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import Annotated
from zoneinfo import ZoneInfo

from fastapi import Depends, HTTPException, Query

from hermes_watch.core.core import Core
from hermes_watch.hermes.clock import zone_named


@dataclass(frozen=True)
class Period:
    since: str | None
    until: str | None
    zone: ZoneInfo | None

    def bounds(self, core: Core, profile: str | None) -> tuple[float | None, float | None]:
        """Unix seconds, the end excluded. Dates are read in `tz`, or else in the profile's zone."""
        if not (self.since or self.until):
            return None, None
        zone = self.zone or core.zone(profile)
        since, until = (
            _instant("since", self.since, zone, 0),
            _instant("until", self.until, zone, 1),
        )
        if since is not None and until is not None and since > until:
            raise HTTPException(422, "until: comes before the start of the period.")
        return since, until


ALL_TIME = Period(None, None, None)


def _instant(name: str, text: str | None, zone: ZoneInfo, days_on: int) -> float | None:
    if not text:
        return None
    try:
        if len(text) <= len("2026-01-05"):
            day = min(date.fromisoformat(text), date.max - timedelta(1)) + timedelta(days_on)
            return datetime.combine(day, time(), zone).timestamp()
        # An unescaped "+" in a URL arrives as a space.
        moment = datetime.fromisoformat(re.sub(r"(:[\d.]+) (\d\d:?\d\d)$", r"\1+\2", text))
        return moment.replace(tzinfo=moment.tzinfo or zone).timestamp()
    except (ValueError, OverflowError):
        raise HTTPException(
            422, f"{name}: use a date such as 2026-01-05, or an ISO 8601 time."
        ) from None


async def _period(
    since: Annotated[str | None, Query(description="A date or an ISO 8601 time.")] = None,
    until: Annotated[
        str | None, Query(description="A date, which is included, or a time, which is not.")
    ] = None,
    tz: Annotated[str | None, Query(description="An IANA zone; Hermes's by default.")] = None,
) -> Period:
    return period_of(since, until, tz)


def period_of(since: str | None, until: str | None, tz: str | None) -> Period:
    zone = zone_named(tz) if tz else None
    if tz and zone is None:
        raise HTTPException(422, "tz: use an IANA time zone such as Europe/Lisbon.")
    return Period(since, until, zone)


PeriodArg = Annotated[Period, Depends(_period)]
