"""Opening the logs that a request asks about."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime, timedelta, timezone, tzinfo

from hermes_watch.collectors.base import Collected
from hermes_watch.collectors.costs.spending import COSTS, LogClock
from hermes_watch.collectors.logs.index import LOGS, Log
from hermes_watch.collectors.logs.query import LogView, during
from hermes_watch.hermes.clock import system_zone
from hermes_watch.hermes.logs.index import LogFilter
from hermes_watch.live.hub import Hub
from hermes_watch.problems import Problem


@contextmanager
def log_views(
    hub: Hub,
    profile: str | None,
    wanted: LogFilter,
    since: float | None = None,
    until: float | None = None,
) -> Iterator[tuple[list[LogView], list[Problem]]]:
    found = hub.gather(LOGS, profile)
    views = []
    for each in found.profiles:
        zone = _log_zone(hub, each)
        views.append(
            LogView(each.profile.name, each.value, zone, during(wanted, zone, since, until))
        )
    with ExitStack() as locks:
        for view in views:
            locks.enter_context(view.log.lock)
        yield views, found.problems


def _log_zone(hub: Hub, log: Collected[Log]) -> tzinfo:
    if not log.value.agent.files:
        return system_zone()
    entry = hub.cache.peek(COSTS, log.profile)
    costs = entry.collected if entry else hub.cache.get(COSTS, log.profile)
    return zone_of(costs.value.log_clock)


def zone_of(clock: LogClock | None) -> tzinfo:
    """Ours, unless the cost ledger has found the log's clock to differ from it."""
    if clock is None or not clock.checked:
        return system_zone()
    offset, now = timedelta(seconds=clock.utc_offset_s), datetime.now(UTC)
    # The call that was checked can be from before the clocks changed.
    ours = {(now - timedelta(days)).astimezone(system_zone()).utcoffset() for days in (0, 30)}
    return system_zone() if offset in ours else timezone(offset)
