import time
from typing import Annotated

from fastapi import Query
from pydantic import Field, TypeAdapter

from hermes_watch.core.paging import PagingArg
from hermes_watch.core.periods import PeriodArg
from hermes_watch.core.routing import CoreArg, ProfileArg, new_router
from hermes_watch.features.events.account import Account, account_of
from hermes_watch.features.events.listing import EventPage, events_between
from hermes_watch.features.events.models import EVENT_KINDS, EventKind
from hermes_watch.units import DAY_S

DEFAULT_LIMIT = 100
_Id = Annotated[int, Field(ge=0, lt=2**63)]
_CURSOR = TypeAdapter(tuple[float, _Id, _Id])

router = new_router("/api/events")


@router.get("")
def list_events(
    core: CoreArg,
    profile: ProfileArg,
    paging: PagingArg,
    period: PeriodArg,
    kind: Annotated[
        list[EventKind] | None, Query(description="Only those of this kind. May be repeated.")
    ] = None,
) -> EventPage:
    """What happened, newest first: findings, starts and stops, upgrades, and changes."""
    since, until = period.bounds(core, profile)
    limit, before = paging.limit or DEFAULT_LIMIT, paging.cursor_as(_CURSOR)
    return events_between(core, profile, since, until, kind or EVENT_KINDS, limit, before)


@router.get("/account")
def get_account(core: CoreArg, profile: ProfileArg, period: PeriodArg) -> Account:
    """A period's events in a few lines. By default it is the last 24 hours."""
    since, until = period.bounds(core, profile)
    if since is None:
        since = (time.time() if until is None else until) - DAY_S
    return account_of(core, profile, since, until)
