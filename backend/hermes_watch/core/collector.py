"""What a collector declares, what it is given to read with, and what it gives back."""

import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar, cast

from hermes_watch.core.index import Index
from hermes_watch.core.model import Problem, time_of
from hermes_watch.core.sources import Source
from hermes_watch.errors import ProblemKind, SourceError
from hermes_watch.hermes.config import Config, read_config
from hermes_watch.hermes.home import Home, Profile

if TYPE_CHECKING:
    from hermes_watch.core.core import Core

T = TypeVar("T")
V = TypeVar("V")


@dataclass(frozen=True)
class Scope:
    core: "Core"
    profile: Profile

    @property
    def home(self) -> Home:
        return self.core.home


@dataclass(frozen=True, eq=False)
class Collector(Generic[T]):
    topic: str | None
    """What is announced when a source changes. None for a collector that only others use."""
    sources: Callable[[Scope], Sequence[Source]]
    read: Callable[["Reading[T]"], T]
    uses: Sequence["Collector[Any]"] = ()
    """Their sources count as its own, and their problems become its own."""
    max_age_s: float | None = None
    """For a result that depends on the clock, or on something that cannot be watched."""
    per_profile: bool = True
    """If false, it is read once for the whole home, even while the home is missing."""
    outlives_profiles: bool = False
    """If true, it is also gathered for deleted profiles, of which only stored facts are left."""

    @cached_property
    def with_used(self) -> Sequence["Collector[Any]"]:
        """Each collector that it uses, directly or not, once, and then itself."""
        return [*dict.fromkeys(each for used in self.uses for each in used.with_used), self]

    def all_sources(self, scope: Scope) -> list[Source]:
        return list(dict.fromkeys(s for each in self.with_used for s in each.sources(scope)))


def no_sources(scope: Scope) -> list[Source]:
    """For a collector that only works on what others have read."""
    return []


@dataclass(frozen=True)
class Result(Generic[T]):
    """A value always travels with its problems, so that part of it cannot pass for the whole."""

    profile: Profile
    value: T
    problems: list[Problem]
    progress: float = 1
    """The share of a scan that is done."""

    @property
    def is_partial(self) -> bool:
        return is_partial(self.problems)


@dataclass(frozen=True)
class Results(Generic[T]):
    """A collector's results for several profiles."""

    profiles: list[Result[T]]
    problems: list[Problem]

    @property
    def values(self) -> list[T]:
        return [result.value for result in self.profiles]

    @property
    def progress(self) -> float:
        return min((result.progress for result in self.profiles), default=1)


def is_partial(problems: Iterable[Problem]) -> bool:
    return any(problem.kind == "partial" for problem in problems)


@dataclass
class Reading(Generic[T]):
    """One run of a collector. A source that fails becomes a problem, and the run goes on.

    Long work is done in steps. The collector works while `has_time()` is true, and calls
    `unfinished` if work is left. It is then run again, with its last value as `previous`.
    """

    scope: Scope
    index: Index
    previous: T | None
    last_good: dict[Path, tuple[Any, float]]
    has_time: Callable[[], bool]
    result_of: Callable[[Collector[Any], Profile], Result[Any]]
    used: Mapping[Collector[Any], Result[Any]]
    problems: list[Problem]
    progress: float | None = None
    """None unless the collector has called `unfinished`."""

    @property
    def profile(self) -> Profile:
        return self.scope.profile

    def use(self, collector: Collector[V]) -> V:
        """The value of one of the collectors in `uses`."""
        return cast(V, self.used[collector].value)

    def load(self, path: Path, parse: Callable[[Path], V]) -> V | None:
        """Calls `parse`. Any file can be seen half written, so a failure gives the last result."""
        try:
            value = parse(path)
        except SourceError as error:
            if error.kind == "missing":
                self.last_good.pop(path, None)
            kept: V | None
            kept, read_at = self.last_good.get(path, (None, None))
            self.report(path, error.kind, str(error), last_good_at=read_at)
            return kept
        self.last_good[path] = value, time.time()
        return value

    def config(self) -> Config:
        return self.load(self.profile.config_file, read_config) or Config()

    def unfinished(self, path: Path, progress: float, message: str) -> None:
        """Marks the result as partial. The message replaces those of the collectors it uses."""
        self.progress = progress
        self.problems = [problem for problem in self.problems if problem.kind != "partial"]
        self.report(path, "partial", message)

    def report(
        self, path: Path, kind: ProblemKind, message: str, last_good_at: float | None = None
    ) -> None:
        self.problems.append(
            Problem(
                source=self.scope.home.label(path),
                message=message,
                kind=kind,
                profile=self.profile.name,
                last_good_at=time_of(last_good_at),
            )
        )
