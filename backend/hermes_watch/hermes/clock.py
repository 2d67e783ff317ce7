"""The time zone that Hermes works in. Its logs and file names do not name it."""

import os
from contextlib import suppress
from zoneinfo import ZoneInfo

import tzlocal

from hermes_watch.hermes.config import Config
from hermes_watch.units import HOUR_S

# Every time zone's offset is a multiple of this, so a slot never lies across midnight.
SLOT_S = 900
WIDEST_OFFSET_S = 14 * HOUR_S


def zone_named(name: str) -> ZoneInfo | None:
    try:
        return ZoneInfo(name)
    except (LookupError, ValueError, OSError):
        return None


def hermes_zone(config: Config) -> ZoneInfo:
    """The zone that Hermes schedules in."""
    return configured_zone(config) or system_zone()


def configured_zone(config: Config) -> ZoneInfo | None:
    """Like Hermes, passes over a name that is not a zone."""
    name = os.environ.get("HERMES_TIMEZONE", "").strip() or config.timezone
    return zone_named(name) if name else None


def system_zone() -> ZoneInfo:
    with suppress(LookupError, ValueError, OSError):
        return tzlocal.get_localzone()
    return ZoneInfo("UTC")
