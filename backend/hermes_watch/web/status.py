"""Tells clients how the server is doing, and over a WebSocket, which topics have changed."""

from enum import StrEnum
from typing import TYPE_CHECKING, Any, Literal

from fastapi import Response, WebSocket
from pydantic import Field

from hermes_watch import __version__
from hermes_watch.core.collector import Collector, Scope
from hermes_watch.core.core import Core
from hermes_watch.core.feature import topics_of
from hermes_watch.core.model import Model, Problem, Time, time_of
from hermes_watch.core.routing import CoreArg, new_router
from hermes_watch.core.scheduler import JobStatus
from hermes_watch.core.sockets import serve_client
from hermes_watch.core.topics import Subscription
from hermes_watch.core.watcher import EventTrouble
from hermes_watch.features import FEATURES
from hermes_watch.features.machines import home_id
from hermes_watch.features.memwatch.sampler import Sampler, SamplerStatus
from hermes_watch.findings.routes import FINDINGS
from hermes_watch.findings.runner import CheckRunner, CheckStatus

router = new_router()

if TYPE_CHECKING:
    Topic = str
else:
    Topic = StrEnum("Topic", sorted(topics_of([*FEATURES, FINDINGS])))
    Topic.__doc__ = f"One of {', '.join(Topic)}."


class Health(Model):
    status: Literal["ok", "stalled"] = Field(
        "ok", description="`stalled` comes with the code 503. /api/status names the job."
    )


class CollectorStatus(Model):
    topic: str
    profile: str | None
    sources: list[str]
    read_at: Time | None = Field(description="Null until something asks for this topic.")
    read_ms: float | None
    problems: list[Problem] = Field(description="As of that read.")


class Status(Model):
    version: str
    home: str
    home_exists: bool
    home_id: str = Field(description="The same for all that watch this home on this host.")
    demo: bool
    needs_token: bool
    allows_actions: bool
    state_dir: str
    ink_dirs: list[str]
    profiles: list[str]
    timezone: str = Field(description="Hermes's, in which dates are read by default.")
    watching: Literal["events", "polling"] = Field(description="How changes are noticed.")
    event_trouble: EventTrouble | None = Field(
        description="`silent`: files change without events, and show late. `refused`: no watches "
        "are to be had."
    )
    clients: int = Field(description="Open WebSockets.")
    sampler: SamplerStatus
    collectors: list[CollectorStatus]
    checks: list[CheckStatus]
    jobs: list[JobStatus] = Field(description="The work that runs in the background.")
    topics: list[Topic] = Field(description="Every topic that the WebSocket can name.")


@router.get("/healthz")
async def get_health(core: CoreArg, response: Response) -> Health:
    """Whether the server answers, and no background job is stuck. It says nothing of the home."""
    if core.scheduler.stalled():
        response.status_code = 503
        return Health(status="stalled")
    return Health()


@router.get("/api/status")
def get_status(core: CoreArg) -> Status:
    """Which home is being read, and how the reading is going."""
    profiles, settings = core.home.profiles(), core.settings
    return Status(
        version=__version__,
        home=str(core.home.root),
        home_exists=core.home.exists,
        home_id=home_id(core.home),
        demo=settings.demo,
        needs_token=settings.token is not None,
        allows_actions=settings.allow_actions,
        state_dir=str(core.state_dir),
        ink_dirs=list(map(str, settings.ink_dir)),
        profiles=[profile.name for profile in profiles],
        timezone=str(core.zone(None)),
        watching="polling" if core.watcher.polling else "events",
        event_trouble=core.watcher.trouble,
        clients=core.topics.clients,
        sampler=core.service(Sampler).status,
        collectors=[
            _collector_status(collector, scope, core)
            for collector in core.collectors
            for scope in core.scopes(collector, profiles)
            if collector.topic and collector.all_sources(scope)
        ],
        checks=core.service(CheckRunner).statuses(),
        jobs=core.scheduler.status(),
        topics=sorted(core.topics.names),
    )


def _collector_status(collector: Collector[Any], scope: Scope, core: Core) -> CollectorStatus:
    cached = core.cache.peek(collector, scope.profile)
    return CollectorStatus(
        topic=collector.topic,
        profile=scope.profile.name if collector.per_profile else None,
        sources=[core.home.label(source.path) for source in collector.all_sources(scope)],
        read_at=time_of(cached.read_at) if cached else None,
        read_ms=round(cached.duration_s * 1000, 1) if cached else None,
        problems=cached.result.problems if cached else [],
    )


@router.websocket("/ws")
async def changes(socket: WebSocket, core: CoreArg) -> None:
    async def send_changes(subscription: Subscription) -> None:
        while True:
            await socket.send_json({"type": "changed", "topics": await subscription.next()})

    await serve_client(socket, core.topics, send_changes)
