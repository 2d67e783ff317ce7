"""Lists a period's events, with the changes to memory and skills that the history already holds."""

from collections.abc import Collection
from operator import itemgetter

from pydantic import Field

from hermes_watch.core.core import Core
from hermes_watch.core.model import Problem, Time, time_of
from hermes_watch.core.paging import Page, encode_cursor
from hermes_watch.core.store import StoreError
from hermes_watch.core.wording import link
from hermes_watch.features.events.models import EVENT_KINDS, Event, EventKind
from hermes_watch.features.events.store import Position, open_events
from hermes_watch.features.history import ChangeFilter, StoredChange, newest_changes

WATCHED_SINCE = "When the timeline began. Before it, only what left a date behind is known."


class EventPage(Page[Event]):
    watched_since: Time | None = Field(description=WATCHED_SINCE)


def events_between(
    core: Core,
    profile: str | None,
    since: float | None,
    until: float | None,
    kinds: Collection[EventKind] = EVENT_KINDS,
    limit: int = 1000,
    before: Position | None = None,
) -> EventPage:
    """Returns the newest first, of one profile or with None of all. `until` is excluded."""
    core.profiles(profile)  # This refuses a profile that does not exist.
    problems = core.home_problems()
    found: list[tuple[Position, Event]] = []
    total, watched_since = 0, None
    has_memory, has_skills = "memory_changed" in kinds, "skill_changed" in kinds
    if has_memory or has_skills:
        wanted = ChangeFilter(since=since, until=until)
        if has_memory != has_skills:
            wanted = wanted._replace(kind="memory" if has_memory else "skill")
        changes, total = newest_changes(core, profile, wanted, before, limit + 1, problems)
        found += [(change[:3], _event_of(name, change)) for name, change in changes]
    try:
        with open_events(core) as store:
            stored, count = store.newest(profile, kinds, (since, until), before, limit + 1)
            found, total, watched_since = found + stored, total + count, store.watched_since()
    except StoreError as error:
        problems.append(Problem(source=str(core.store.path), message=str(error), kind=error.kind))
    found.sort(key=itemgetter(0), reverse=True)
    return EventPage(
        items=[event for _, event in found[:limit]],
        total=total,
        next=encode_cursor(found[limit - 1][0]) if len(found) > limit else None,
        problems=list({problem.source: problem for problem in problems}.values()),
        watched_since=time_of(watched_since),
    )


def _event_of(profile: str, change: StoredChange) -> Event:
    facts: dict[str, str] = {"action": "changed"}
    if change.skill:
        is_whole = change.file == "SKILL.md" and change.action in ("added", "removed")
        facts["action"] = change.action if is_whole else "changed"
        message = f"The skill {change.skill} was {facts['action']}."
    elif change.file == "SOUL.md":
        message = "SOUL.md changed."
    else:
        facts["entry"] = change.action
        message = f"An entry of {change.file} was {change.action}."
    return Event(
        id=f"{change.fact}-{change.number}",
        kind="skill_changed" if change.skill else "memory_changed",
        profile=profile,
        at=time_of(change.at),
        not_before=None,
        severity=None,
        subject=change.skill or change.file,
        message=message,
        link=link("skills" if change.skill else "memory", profile=profile),
        facts=facts,
    )
