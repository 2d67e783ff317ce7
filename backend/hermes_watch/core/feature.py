"""What a feature declares. The watcher, the scheduler, the status page and the API follow it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from fastapi import APIRouter

from hermes_watch.core.collector import Collector
from hermes_watch.core.facts import FactTable
from hermes_watch.core.scheduler import Job
from hermes_watch.core.topics import STATUS_TOPIC

if TYPE_CHECKING:
    from hermes_watch.core.checks import Check


@dataclass(frozen=True)
class Feature:
    name: str
    collectors: Sequence[Collector[Any]] = ()
    routers: Sequence[APIRouter] = ()
    """Where two routes match a request, the earlier one answers."""
    checks: Sequence["Check[Any]"] = ()
    jobs: Sequence[Job] = ()
    tables: str = ""
    """The SQL that creates its tables in the index. Any change to it rebuilds the index."""
    searched: Sequence[str] = ()
    """Each `table.column` of masked text that a request can search or sort by."""
    facts: Sequence[FactTable] = ()
    """These of its tables are also kept in the store."""
    pages: Sequence[str] = ()
    """The first part of the path of each of its pages, such as `costs`."""
    topics: Sequence[str] = ()
    """Topics that it announces by itself. Those of its collectors need not be listed."""
    clock: Collector[Any] | None = None
    """A collector whose value has a `log_clock`, for the feature that can find the log's zone."""


def topics_of(features: Iterable[Feature]) -> set[str]:
    topics = {STATUS_TOPIC}
    for feature in features:
        topics.update(feature.topics, filter(None, (each.topic for each in feature.collectors)))
    return topics
