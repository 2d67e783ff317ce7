"""What the API asks for data: every profile's answer, with the problems met on the way."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar
from zoneinfo import ZoneInfo

from hermes_watch.collectors.base import Collected, Collector
from hermes_watch.collectors.conversations.from_hermes import Shelf
from hermes_watch.collectors.conversations.from_ink import INK, InkConversation
from hermes_watch.collectors.conversations.index import CONVERSATIONS, Index, new_index
from hermes_watch.collectors.conversations.library import Library
from hermes_watch.collectors.costs.spending import COSTS
from hermes_watch.collectors.logs.activity import latest_activity
from hermes_watch.collectors.projects.checkouts import Checkouts
from hermes_watch.collectors.sessions.query import running_sessions
from hermes_watch.collectors.sessions.table import SESSIONS
from hermes_watch.hermes.clock import hermes_zone
from hermes_watch.hermes.config import config_or_defaults
from hermes_watch.hermes.home import DEFAULT_PROFILE, Home, Profile
from hermes_watch.hermes.sessions.reader import read_newest_sessions
from hermes_watch.live.broadcast import Broadcast
from hermes_watch.live.cache import Cache
from hermes_watch.live.sampler import Sampler
from hermes_watch.live.watcher import Watcher
from hermes_watch.problems import Problem, SourceError

T = TypeVar("T")


class UnknownProfileError(LookupError):
    pass


@dataclass(frozen=True)
class Gathered(Generic[T]):
    profiles: list[Collected[T]]
    problems: list[Problem]

    @property
    def values(self) -> list[T]:
        return [collected.value for collected in self.profiles]


@dataclass(frozen=True)
class Hub:
    home: Home
    state_dir: Path
    cache: Cache
    broadcast: Broadcast
    watcher: Watcher
    sampler: Sampler
    checkouts: Checkouts

    def gather(self, collector: Collector[T], profile: str | None) -> Gathered[T]:
        """For one profile, or with None for all of them."""
        scopes = self.cache.scopes(collector, self.profiles(profile))
        return self._gathered([self.cache.get(collector, scope.profile) for scope in scopes])

    def profiles(self, name: str | None) -> list[Profile]:
        """The one of that name, or with None all of them. Raises UnknownProfileError."""
        profiles = [p for p in self.home.profiles() if name in (None, p.name)]
        if not profiles and name not in (None, DEFAULT_PROFILE):
            raise UnknownProfileError(f"There is no profile named {name!r}.")
        return profiles

    def _gathered(self, answers: list[Collected[T]]) -> Gathered[T]:
        problems = [problem for answer in answers for problem in answer.problems]
        return Gathered(answers, self.home_problems() + problems)

    def _first_look(self, profile: Profile) -> Collected[Index] | None:
        """The newest conversations of a large database, while the rest are being read."""
        with suppress(SourceError):
            if not self.cache.peek(SESSIONS, profile) and (
                table := read_newest_sessions(profile.state_db)
            ):
                activity = latest_activity(profile.agent_log)
                index = new_index(table, activity, profile, self.cache.get)
                done = self.cache.read_in_background(SESSIONS, profile)
                problem = Problem(
                    source=self.home.label(profile.state_db),
                    message=f"Is being read, {done:.0%} so far. Only the newest are listed.",
                    kind="partial",
                    profile=profile.name,
                )
                return Collected(profile, index, [problem])
        return None

    def library(self, profile: str | None, at_once: bool = False) -> Library:
        """Use it in a `with` block. Ink transcripts belong to no profile."""
        indexes = self._gathered(
            [
                (at_once and self._first_look(each)) or self.cache.get(CONVERSATIONS, each)
                for each in self.profiles(profile)
            ]
        )
        ink = self.cache.get(INK, self.home.default_profile)
        shelves = [
            Shelf(
                each.profile,
                each.value,
                running_sessions(
                    each.profile, each.value.table, self.sampler.sightings, each.value.activity
                ),
            )
            for each in indexes.profiles
        ]
        if profile:
            return Library(self.home, shelves, [], indexes.problems)
        transcripts = [InkConversation(file) for file in ink.value.values() if file.outline.history]
        problems = [problem.model_copy(update={"profile": None}) for problem in ink.problems]
        return Library(self.home, shelves, transcripts, indexes.problems + problems)

    def zone(self, profile: str | None) -> ZoneInfo:
        """The profile's time zone; for all profiles, the default one's."""
        named = (p for p in self.home.profiles() if p.name == profile)
        chosen = next(named, self.home.default_profile)
        costs = self.cache.peek(COSTS, chosen)
        return (costs and costs.collected.value.log_zone) or hermes_zone(config_or_defaults(chosen))

    def home_problems(self) -> list[Problem]:
        if not self.home.exists:
            message = "There is no Hermes home here. Give another with --home, or try --demo."
            return [Problem(source=str(self.home.root), message=message, kind="missing")]
        try:
            self.home.named_profiles()
        except SourceError as error:
            source = self.home.label(self.home.profiles_folder)
            return [Problem(source=source, message=str(error), kind=error.kind)]
        return []
