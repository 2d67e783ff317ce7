"""Finds the time zone that Hermes works in, since its logs and file names do not name it."""

import os
from contextlib import suppress
from datetime import UTC, datetime, tzinfo
from functools import lru_cache
from zoneinfo import ZoneInfo

import tzlocal

from hermes_watch.hermes.config import Config
from hermes_watch.units import HOUR_S

# Every time zone's offset is a multiple of this, so a slot never lies across midnight.
SLOT_S = 900
WIDEST_OFFSET_S = 14 * HOUR_S
_ZONES_OFF_THE_HOUR = (
    "Asia/Kolkata", "Asia/Kathmandu", "Asia/Tehran", "Asia/Kabul", "Asia/Yangon",
    "Australia/Adelaide", "Australia/Darwin", "Australia/Eucla", "Australia/Lord_Howe",
    "America/St_Johns", "Pacific/Chatham", "Pacific/Marquesas",
)  # fmt: skip


def zone_named(name: str) -> ZoneInfo | None:
    try:
        return ZoneInfo(name)
    except (LookupError, ValueError, OSError):
        return None


def hermes_zone(config: Config) -> ZoneInfo:
    """Returns the zone that Hermes schedules in."""
    return configured_zone(config) or system_zone()


def configured_zone(config: Config) -> ZoneInfo | None:
    """Passes over a name that is not a zone, as Hermes does."""
    name = os.environ.get("HERMES_TIMEZONE", "").strip() or config.timezone
    return zone_named(name) if name else None


def system_zone() -> ZoneInfo:
    with suppress(LookupError, ValueError, OSError):
        return tzlocal.get_localzone()
    return ZoneInfo("UTC")


def zone_with(offset_s: int, wall_s: float) -> ZoneInfo | None:
    """Returns a named zone that had this offset at that local time."""
    hours, rest = divmod(offset_s, HOUR_S)
    # These names have their signs the other way round.
    names = _ZONES_OFF_THE_HOUR if rest else [f"Etc/GMT{-hours:+}" if hours else "UTC"]
    zones = filter(None, map(zone_named, names))
    return next((zone for zone in zones if offset_in(zone, wall_s) == offset_s), None)


def offset_in(zone: tzinfo, wall_s: float) -> int:
    return offsets_in(zone, wall_s)[0]


def offsets_in(zone: tzinfo, wall_s: float) -> tuple[int, ...]:
    """A time that the clock shows twice has two offsets, and that of its first time comes first."""
    return _offsets_in_slot(zone, wall_s // SLOT_S)


@lru_cache(maxsize=64)
def _offsets_in_slot(zone: tzinfo, slot: float) -> tuple[int, ...]:
    wall = datetime.fromtimestamp(slot * SLOT_S, UTC)
    offsets = (zone.utcoffset(wall.replace(tzinfo=None, fold=fold)) for fold in (0, 1))
    first, second = (int(each.total_seconds()) if each else 0 for each in offsets)
    return (first, second) if second < first else (first,)


def repeated_span(zone: tzinfo, wall_s: float) -> tuple[float, float] | None:
    """Returns the stretch around this time that the clock shows twice, as when summer time ends."""
    start = end = wall_s // SLOT_S * SLOT_S
    while len(offsets_in(zone, end)) > 1:
        end += SLOT_S
    while start < end and len(offsets_in(zone, start - SLOT_S)) > 1:
        start -= SLOT_S
    return (start, end) if start < end else None


def real_time(zone: tzinfo, wall_s: float) -> float:
    """Takes the time on a clock in that zone, read as if it were UTC."""
    return wall_s - offset_in(zone, wall_s)


def wall_time(zone: tzinfo, at: float) -> float:
    return datetime.fromtimestamp(min(max(at, 1), 10**10), zone).replace(tzinfo=UTC).timestamp()
