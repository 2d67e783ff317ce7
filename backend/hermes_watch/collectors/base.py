"""What a collector is, and what it is given to work with."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, Protocol, TypeVar

from hermes_watch.collectors.sources import Source
from hermes_watch.hermes.config import Config, read_config
from hermes_watch.hermes.home import Home, Profile
from hermes_watch.model import time_of
from hermes_watch.problems import Problem, ProblemKind, SourceError
from hermes_watch.settings import ConfiguredPrice
from hermes_watch.store.traces import TraceStore

T = TypeVar("T")
V = TypeVar("V")


@dataclass(frozen=True)
class Scope:
    home: Home
    profile: Profile
    store: TraceStore
    ink_dirs: Sequence[Path]
    prices: Mapping[str, ConfiguredPrice]


@dataclass(frozen=True)
class Collector(Generic[T]):
    topic: str
    sources: Callable[[Scope], Sequence[Source]]
    read: Callable[["Reading[T]"], T]
    max_age_s: float | None = None
    """For an answer that depends on the clock, or on something that cannot be watched."""
    per_profile: bool = True
    """If false it is read once for the whole home, even while the home is missing."""
    audit: Callable[[Scope, T], bool] | None = None
    """Whether short cuts have missed something. It can be slow, since no request waits for it."""


@dataclass(frozen=True)
class Collected(Generic[T]):
    profile: Profile
    value: T
    problems: list[Problem]


class Collect(Protocol):
    def __call__(self, collector: Collector[V], profile: Profile) -> Collected[V]: ...


@dataclass
class Reading(Generic[T]):
    """One run of a collector. A source that fails becomes a problem, and the run goes on."""

    scope: Scope
    previous: T | None
    collect: Collect
    last_good: dict[Path, tuple[Any, float]]
    thorough: bool
    """False just after a write, when a short cut is allowed: a thorough run will follow."""
    progress: Callable[[float], None]
    """Takes the share of a long read that is done."""
    problems: list[Problem] = field(default_factory=list)

    @property
    def profile(self) -> Profile:
        return self.scope.profile

    def load(self, path: Path, parse: Callable[[Path], V]) -> V | None:
        """`parse(path)`. Any file can be seen half written, so on failure: its last good result."""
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

    def use(self, collector: Collector[V]) -> V:
        """Another collector's cached answer. The caller must declare that one's sources too."""
        collected = self.collect(collector, self.profile)
        self.problems += collected.problems
        return collected.value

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
