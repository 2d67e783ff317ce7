from typing import Any, Literal

from hermes_watch import __version__
from hermes_watch.api.dependencies import HubArg, SettingsArg
from hermes_watch.api.routing import new_router
from hermes_watch.collectors import COLLECTORS
from hermes_watch.collectors.base import Collector, Scope
from hermes_watch.live.hub import Hub
from hermes_watch.live.sampler import SamplerStatus
from hermes_watch.live.watcher import EventTrouble
from hermes_watch.model import Model, Time, time_of
from hermes_watch.problems import Problem

router = new_router()


class Health(Model):
    status: Literal["ok"] = "ok"


class CollectorStatus(Model):
    topic: str
    profile: str | None
    sources: list[str]
    read_at: Time | None
    """Null until something asks for this topic."""
    read_ms: float | None
    problems: list[Problem]
    """As of that read."""


class Status(Model):
    version: str
    home: str
    home_exists: bool
    demo: bool
    needs_token: bool
    state_dir: str
    ink_dirs: list[str]
    profiles: list[str]
    timezone: str
    """Hermes's, in which dates are read by default."""
    watching: Literal["events", "polling"]
    """How changes are noticed."""
    event_trouble: EventTrouble | None
    """`silent`: files change without events, and show late. `refused`: no watches are to be had."""
    clients: int
    """Open WebSockets."""
    sampler: SamplerStatus
    collectors: list[CollectorStatus]


@router.get("/healthz")
async def get_health() -> Health:
    """Whether the server answers. It says nothing about the home."""
    return Health()


@router.get("/api/status")
def get_status(hub: HubArg, settings: SettingsArg) -> Status:
    """Which home is being read, and how the reading is going."""
    profiles = hub.home.profiles()
    return Status(
        version=__version__,
        home=str(hub.home.root),
        home_exists=hub.home.exists,
        demo=settings.demo,
        needs_token=settings.token is not None,
        state_dir=str(hub.state_dir),
        ink_dirs=list(map(str, settings.ink_dir)),
        profiles=[profile.name for profile in profiles],
        timezone=str(hub.zone(None)),
        watching="polling" if hub.watcher.polling else "events",
        event_trouble=hub.watcher.trouble,
        clients=hub.broadcast.clients,
        sampler=hub.sampler.status,
        collectors=[
            _collector_status(collector, scope, hub)
            for collector in COLLECTORS
            for scope in hub.cache.scopes(collector, profiles)
            if collector.sources(scope)
        ],
    )


def _collector_status(collector: Collector[Any], scope: Scope, hub: Hub) -> CollectorStatus:
    entry = hub.cache.peek(collector, scope.profile)
    return CollectorStatus(
        topic=collector.topic,
        profile=scope.profile.name if collector.per_profile else None,
        sources=[hub.home.label(source.path) for source in collector.sources(scope)],
        read_at=time_of(entry.read_at) if entry else None,
        read_ms=round(entry.duration_s * 1000, 1) if entry else None,
        problems=entry.collected.problems if entry else [],
    )
