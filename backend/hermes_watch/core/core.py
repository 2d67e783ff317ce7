"""One running hermes-watch. The server and the commands both ask it for their data."""

import os
import threading
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from datetime import tzinfo
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, cast
from zoneinfo import ZoneInfo

from hermes_watch.core.cache import Cache
from hermes_watch.core.clocks import FoundClock, zone_of_dates, zone_of_log
from hermes_watch.core.collector import Collector, Result, Results, Scope
from hermes_watch.core.facts import SAVE_FACTS
from hermes_watch.core.feature import Feature, topics_of
from hermes_watch.core.identity import Identities
from hermes_watch.core.index import Index, IndexLostError
from hermes_watch.core.model import Problem
from hermes_watch.core.scheduler import Scheduler
from hermes_watch.core.secrets import FOLLOW_SECRETS, HomeSecrets
from hermes_watch.core.sources import LogSource
from hermes_watch.core.store import Store, default_state_dir
from hermes_watch.core.topics import Topics
from hermes_watch.core.watcher import Watcher
from hermes_watch.errors import SettingsError, SourceError
from hermes_watch.hermes.clock import configured_zone
from hermes_watch.hermes.config import config_or_defaults
from hermes_watch.hermes.files import stamp
from hermes_watch.hermes.home import DEFAULT_PROFILE, Home, Profile
from hermes_watch.hermes.processes.monitor import ProcessMonitor

if TYPE_CHECKING:
    from hermes_watch.settings import Settings

# An index that is lost moves to a temporary file and then to memory, so it is lost at most twice.
INDEX_ATTEMPTS = 4

T = TypeVar("T")


class UnknownProfileError(LookupError):
    pass


class Core:
    def __init__(self, settings: "Settings", features: Sequence[Feature]) -> None:
        self.settings, self.features = settings, features
        self.home = Home.locate(settings.home)
        state_dir = settings.state_dir or default_state_dir(self.home)
        self.state_dir = Path(os.path.realpath(state_dir))
        if self.state_dir.is_relative_to(self.home.root):
            raise SettingsError(
                f"state_dir: {self.state_dir} is inside the Hermes home, which is never written to"
            )
        self.collectors = [each for feature in features for each in feature.collectors]
        self.secrets = HomeSecrets(self.home)
        self.secrets.refresh()
        self.store = Store(self.state_dir)
        self.identities = Identities(self)
        self.topics = Topics(topics_of(features))
        self.processes = ProcessMonitor(self.home)
        self.cache = Cache(self)
        self.watcher = Watcher(self)
        jobs = [FOLLOW_SECRETS, *(job for feature in features for job in feature.jobs)]
        self.scheduler = Scheduler(self, [*self.watcher.jobs, self.cache.job, SAVE_FACTS, *jobs])
        self._index = Index(self.state_dir, self.home, "".join(each.tables for each in features))
        self._clock = next((each.clock for each in features if each.clock), None)
        self._services: dict[Callable[[Core], Any], Any] = {}
        self._lock = threading.RLock()
        self._is_closed = False

    def start(self) -> None:
        """Starts to watch the home and to run jobs. A command reads without this."""
        self.watcher.start()
        self.scheduler.start()

    def close(self) -> None:
        self.watcher.interrupt()
        self.scheduler.stop()
        self.watcher.close()
        self._is_closed = True
        self._index.close()
        self.secrets.close()

    def use_settings(self, settings: "Settings") -> None:
        """Every result is read again. Keep no part of `settings`, since it is replaced here."""
        self.settings = settings
        self.scheduler.wake_for_settings()
        self.topics.announce(self.topics.names)

    def refresh_secrets(self) -> None:
        """This comes before each reading, and takes a few `stat` calls."""
        if self.secrets.refresh():
            self.scheduler.wake(FOLLOW_SECRETS)
            self.topics.announce(self.topics.names)

    @property
    def index(self) -> Index:
        with self._lock:
            if self._index.is_lost and not self._is_closed:
                self._index = self._index.replacement()
            return self._index

    def retrying(self, work: Callable[[], T]) -> T:
        """Does `work` again if the index was lost meanwhile, since it may have seen no data."""
        for _ in range(INDEX_ATTEMPTS):
            index = self.index
            with suppress(IndexLostError):
                done = work()
                if not index.is_lost:
                    return done
        raise IndexLostError

    def service(self, create: Callable[["Core"], T]) -> T:
        """The one object that `create` makes for this core. Features keep their state so."""
        with self._lock:
            if create not in self._services:
                self._services[create] = create(self)
            return cast(T, self._services[create])

    def get(self, collector: Collector[T], profile: Profile, whole: bool = False) -> Result[T]:
        self.refresh_secrets()
        return self.cache.get(collector, profile, whole)

    def gather(
        self, collector: Collector[T], profile: str | None, whole: bool = False
    ) -> Results[T]:
        """The results for one profile, or with None for all of them."""
        profiles = self.profiles(profile)
        if collector.outlives_profiles:
            profiles = [each for each in self.identities.ranked() if profile in (None, each.name)]
        scopes = self.scopes(collector, profiles)
        results = [self.get(collector, scope.profile, whole) for scope in scopes]
        # Reading one profile can put the result of another out of date.
        results = [
            self.get(collector, each.profile, whole)
            if self.cache.is_expired(collector, each.profile)
            else each
            for each in results
        ]
        problems = [problem for result in results for problem in result.problems]
        return Results(results, self.home_problems() + problems)

    def scopes(self, collector: Collector[Any], profiles: Iterable[Profile]) -> list[Scope]:
        chosen = profiles if collector.per_profile else [self.home.default_profile]
        return [Scope(self, profile) for profile in chosen]

    def profiles(self, name: str | None) -> list[Profile]:
        """The profile of that name, or with None all of them. Raises UnknownProfileError."""
        profiles = [p for p in self.home.profiles() if name in (None, p.name)]
        is_known = profiles or name in (None, DEFAULT_PROFILE)
        if not is_known and name not in self.identities.deleted():
            raise UnknownProfileError(f"There is no profile named {name!r}.")
        return profiles

    def zone(self, name: str | None) -> ZoneInfo:
        """The zone in which a profile's dates are read. For all profiles, it is the default's."""
        named = (profile for profile in self.home.profiles() if profile.name == name)
        profile = next(named, self.home.default_profile)
        configured = configured_zone(config_or_defaults(profile))
        return zone_of_dates(configured, lambda: self._log_clock(profile))

    def log_zone(self, profile: Profile, waits: bool = True) -> tzinfo:
        """Unless it `waits`, it reads nothing, and gives our own zone until the log's is known."""
        return zone_of_log(self._log_clock(profile, waits))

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

    def _log_clock(self, profile: Profile, waits: bool = True) -> FoundClock | None:
        """A clock seldom changes, so the last result will do even if it is out of date."""
        if not self._clock:
            return None
        cached = self.cache.peek(self._clock, profile)
        is_known = cached and not cached.result.is_partial
        if not is_known and not (waits and any(map(stamp, LogSource(profile.agent_log).members()))):
            return None
        result = cached.result if cached and is_known else self.get(self._clock, profile)
        return cast(FoundClock | None, result.value.log_clock)
