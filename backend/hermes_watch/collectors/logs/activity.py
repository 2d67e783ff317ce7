"""What agent.log says of each session. Other topics draw on it; it has no route of its own."""

from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from hermes_watch.collectors.base import Collector, Reading, Scope
from hermes_watch.collectors.sources import Source
from hermes_watch.hermes.change_log import ChangeLog
from hermes_watch.hermes.logs.events import (
    CompactionLogged,
    LogEvent,
    Reviews,
    TurnEnded,
    TurnStarted,
    parse_line,
)
from hermes_watch.hermes.logs.follower import LogFollower

_LATEST_BYTES = 2**18


@dataclass
class Activity:
    """It grows in place, and starts afresh when rotation drops a file, which bounds it."""

    follower: LogFollower
    reviews: Reviews = field(default_factory=Reviews)
    events: dict[str, list[LogEvent]] = field(default_factory=lambda: defaultdict(list))
    """By session, without those of background reviews."""
    compactions: list[CompactionLogged] = field(default_factory=list)
    """Those among the events that were finished."""
    changes: ChangeLog = field(default_factory=ChangeLog)

    def catch_up(self) -> None:
        touched = set()
        for event in filter(None, map(parse_line, self.follower.new_lines())):
            if not self.reviews.follow(event) and event.session_id:
                self.events[event.session_id].append(event)
                touched.add(event.session_id)
                if isinstance(event, CompactionLogged) and event.messages_after is not None:
                    self.compactions.append(event)
        self.changes.note(touched)

    def turn_is_over(self, session_id: str) -> bool:
        """A turn that fails leaves a transcript that looks like one in progress."""
        events = self.events.get(session_id, ())
        turns = [event for event in events if isinstance(event, TurnStarted | TurnEnded)]
        # Above level INFO the log has failures but no starts, and so proves nothing.
        return any(isinstance(t, TurnStarted) for t in turns) and isinstance(turns[-1], TurnEnded)


def latest_activity(path: Path) -> Activity:
    """For a first look. A full log takes a second to read."""
    activity = Activity(LogFollower(path))
    activity.follower.skip_to_last(_LATEST_BYTES)
    activity.catch_up()
    return activity


def _sources(scope: Scope) -> list[Source]:
    return [Source(scope.profile.agent_log)]


def _read(reading: Reading[Activity]) -> Activity:
    def follow(path: Path) -> Activity:
        activity = reading.previous
        if activity is None or activity.follower.lost_its_place():
            activity = Activity(LogFollower(path))
        activity.catch_up()
        return activity

    path = reading.profile.agent_log
    return reading.load(path, follow) or Activity(LogFollower(path))


ACTIVITY = Collector("activity", _sources, _read)
