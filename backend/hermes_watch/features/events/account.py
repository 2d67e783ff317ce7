"""Tells a period in a few lines, for the Overview and the digest: one line for each subject."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import timedelta
from typing import Any

from pydantic import Field

from hermes_watch.core.checks import gravity
from hermes_watch.core.core import Core
from hermes_watch.core.model import Model, Problem, Time
from hermes_watch.core.paging import MAX_LIMIT
from hermes_watch.features.events.config_changes import config_sentence
from hermes_watch.features.events.listing import WATCHED_SINCE, events_between
from hermes_watch.features.events.models import EVENT_KINDS, Event
from hermes_watch.features.events.removals import removal_sentence

# A finding is dated by its own evidence, which can be this much later than the crash.
_SLACK = timedelta(minutes=3)


class AccountLine(Event):
    """The latest of the events that it stands for. Settings and sessions are those of them all."""

    count: int = Field(description="How often it happened.")
    cleared_at: Time | None = Field(description="For trouble that had ended by the end.")


class Account(Model):
    lines: list[AccountLine] = Field(description="The gravest first.")
    events: int = Field(description="All that the period holds.")
    truncated: bool = Field(description=f"Only the newest {MAX_LIMIT:,} events are told.")
    watched_since: Time | None = Field(description=WATCHED_SINCE)
    problems: list[Problem]


def account_of(
    core: Core, profile: str | None, since: float | None, until: float | None
) -> Account:
    page = events_between(core, profile, since, until, limit=MAX_LIMIT)
    groups: dict[object, list[Event]] = defaultdict(list)
    for event in reversed(page.items):
        kind = event.facts.get("finding_kind", event.kind)
        groups[kind, event.profile, event.subject, event.facts.get("verb")].append(event)
    lines = _with_outages_told_once([*map(_line, groups.values())], page.items)
    return Account(
        lines=sorted(lines, key=_rank),
        events=page.total,
        truncated=page.next is not None,
        watched_since=page.watched_since,
        problems=page.problems,
    )


def _line(events: Sequence[Event]) -> AccountLine:
    """The events are in order of time."""
    last = events[-1]
    fields: dict[str, Any] = dict(last) | {"count": len(events), "cleared_at": None}
    if "finding_id" in last.facts:
        raised = [event for event in events if event.kind != "finding_cleared"]
        states = {event.facts["finding_id"]: event.kind for event in events}
        has_cleared = bool(raised) and set(states.values()) == {"finding_cleared"}
        fields |= dict((raised or events)[-1]) | {
            "count": sum(event.kind == "finding_opened" for event in events) or 1,
            "cleared_at": last.at if has_cleared else None,
        }
    elif last.kind == "sessions_removed":
        removed = sum(event.facts["count"] for event in events)
        fields |= {"count": 1, "facts": {"count": removed}, "message": removal_sentence(removed)}
    elif last.kind == "config_changed" and last.facts and len(events) > 1:
        keys = sorted({key for event in events for key in event.facts["keys"]})
        facts = {"keys": keys, "values": {}}
        fields |= {"count": 1, "facts": facts, "message": config_sentence(keys, {})}
    return AccountLine(**fields)


def _with_outages_told_once(
    lines: Sequence[AccountLine], events: Sequence[Event]
) -> Iterator[AccountLine]:
    """A crash lasts until the next start, and stands for the finding that it raised."""
    crashes = {line.profile: line.at for line in lines if line.kind == "gateway_crashed"}
    for line in lines:
        if line.kind == "gateway_crashed":
            starts = (
                e.at for e in events if (e.kind, e.profile) == ("gateway_started", line.profile)
            )
            back_at = min((at for at in starts if at >= line.at), default=None)
            yield line.model_copy(update={"cleared_at": back_at})
        elif not (
            (line.facts.get("finding_kind"), line.severity) == ("gateway_down", "critical")
            and line.profile in crashes
            and line.at - _SLACK
            < crashes[line.profile]
            <= (line.cleared_at or crashes[line.profile])
        ):
            yield line


def _rank(line: AccountLine) -> tuple[int, bool, bool, int, float]:
    is_trouble = line.severity and line.kind != "finding_cleared"
    weight = gravity(line.severity) if line.severity and is_trouble else 0
    # A change that somebody made matters more than a plain start or stop, and a note least.
    is_routine = line.kind in ("gateway_started", "gateway_stopped")
    place = 0 if weight else EVENT_KINDS.index(line.kind)
    return -weight, line.severity == "info", is_routine, place, line.at.timestamp()
