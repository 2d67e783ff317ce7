"""Which time zone a profile's dates and log lines are in. Hermes does not always say."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from typing import NamedTuple
from zoneinfo import ZoneInfo

from hermes_watch.hermes.clock import offset_in, system_zone, zone_with


class FoundClock(NamedTuple):
    """How far ahead of UTC the log's clock was at its newest call."""

    wall_s: float
    utc_offset_s: int
    checked: bool
    """Whether sessions bore it out. If not, the offset is that of our own zone."""


def zone_of_dates(configured: ZoneInfo | None, clock: Callable[[], FoundClock | None]) -> ZoneInfo:
    """The zone that Hermes names, or else one that fits its log, or else ours."""
    if configured:
        return configured
    found, ours = clock(), system_zone()
    if found is None or found.utc_offset_s == offset_in(ours, found.wall_s):
        return ours
    return zone_with(found.utc_offset_s, found.wall_s) or ours


def zone_of_log(clock: FoundClock | None) -> tzinfo:
    """Our own zone, unless sessions have shown that the log's clock differs from it."""
    if clock is None or not clock.checked:
        return system_zone()
    offset, now = timedelta(seconds=clock.utc_offset_s), datetime.now(UTC)
    # The call that was checked can be from before the clocks changed.
    ours = {(now - timedelta(days)).astimezone(system_zone()).utcoffset() for days in (0, 30)}
    return system_zone() if offset in ours else timezone(offset)
