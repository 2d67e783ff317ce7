import re
import time
from collections.abc import Iterator
from typing import Annotated

from fastapi import Query

from hermes_watch.api.dependencies import HubArg, ProfileArg
from hermes_watch.api.paging import Page, PagingArg, profile_order
from hermes_watch.api.routing import new_router
from hermes_watch.collectors.base import Collected
from hermes_watch.collectors.history.profile import HISTORY, History
from hermes_watch.collectors.sessions.table import SESSIONS
from hermes_watch.collectors.system.footprint import (
    DashboardCost,
    DatabaseSize,
    OwnCost,
    database_size,
)
from hermes_watch.collectors.system.gateway import GATEWAY, Gateway
from hermes_watch.collectors.system.kanban import KANBAN, Board
from hermes_watch.collectors.system.setup import SETUP, Plugin, ProfileSetup, Provider
from hermes_watch.hermes.setup import Setup, Transport
from hermes_watch.live.hub import Hub
from hermes_watch.model import Model, Time, time_of
from hermes_watch.problems import Problem
from hermes_watch.store.database import StateDatabase
from hermes_watch.units import DAY_S

router = new_router("/api/system")

_OWN_COST = OwnCost()


class Fallback(Model):
    model: str | None
    provider: str | None


class McpServer(Model):
    name: str
    transport: Transport | None
    enabled: bool
    """In the config, which does not mean that it is connected."""
    processes: int | None
    """Those of its own that are running. Null for one reached over HTTP."""


class ProfileSystem(Model):
    profile: str
    path: str
    active: bool
    """Whether `hermes` uses it when it is given no profile."""
    model: str | None
    provider: str | None
    fallbacks: list[Fallback]
    gateway: Gateway
    providers: list[Provider]
    plugins: list[Plugin]
    mcp_servers: list[McpServer]
    database: DatabaseSize | None


class SystemPage(Page[ProfileSystem]):
    boards: list[Board]
    """The kanban boards, which all profiles share."""
    dashboard: DashboardCost
    """What hermes-watch itself uses."""


class ToolUse(Model):
    profile: str
    tool: str
    mcp_server: str | None
    calls: int
    failures: int
    failure_rate: float
    """From 0 to 1."""
    last_called_at: Time
    last_failed_at: Time | None
    last_error: str | None
    conversation_id: str | None
    """That of the last failure, unless Hermes has deleted it."""
    message_id: int | None


class ToolUsePage(Page[ToolUse]):
    partial: bool
    """True until every message has been read."""
    progress: float
    """The share of the messages that has been read, oldest first."""


@router.get("")
def list_systems(hub: HubArg, profile: ProfileArg, paging: PagingArg) -> SystemPage:
    """Each profile's gateway, model, providers, plugins, MCP servers and database."""
    setups, boards = hub.gather(SETUP, profile), hub.gather(KANBAN, None)
    found = [_system(hub, setup) for setup in setups.profiles]
    page = paging.cut((system for system, _ in found), lambda s: (profile_order(s.profile),))
    problems = [*setups.problems, *boards.problems, *(p for _, own in found for p in own)]
    return SystemPage(
        **vars(page),
        problems=list({(p.source, p.message): p for p in problems}.values()),
        boards=boards.values[0],
        dashboard=_OWN_COST.read(StateDatabase(hub.state_dir).path),
    )


def _system(hub: Hub, setup: Collected[ProfileSetup]) -> tuple[ProfileSystem, list[Problem]]:
    profile, config = setup.profile, setup.value.config
    gateway, sessions = hub.cache.get(GATEWAY, profile), hub.cache.get(SESSIONS, profile)
    running = [
        p.name for p, *_ in hub.sampler.running() if (p.role, p.profile) == ("mcp", profile.name)
    ]
    system = ProfileSystem(
        profile=profile.name,
        path=str(profile.path),
        active=profile.name == hub.home.active_profile(),
        model=config.route.model,
        provider=setup.value.provider,
        fallbacks=[Fallback(**route._asdict()) for route in config.fallbacks],
        gateway=gateway.value.gateway,
        providers=setup.value.providers,
        plugins=setup.value.plugins,
        mcp_servers=[
            McpServer(
                **entry._asdict(),
                processes=running.count(entry.name) if entry.transport == "stdio" else None,
            )
            for entry in config.mcp_servers
        ],
        database=database_size(profile.state_db, sessions.value),
    )
    return system, [*gateway.problems, *(p for p in sessions.problems if p.kind != "missing")]


@router.get("/tools")
def list_tool_use(
    hub: HubArg,
    profile: ProfileArg,
    paging: PagingArg,
    days: Annotated[int, Query(ge=1, le=36_500, description="UTC days, today included.")] = 30,
) -> ToolUsePage:
    """How often each tool was called and how often it failed, the most used first."""
    found, since = hub.gather(HISTORY, profile), time.time() - (days - 1) * DAY_S
    uses = [use for history in found.values for use in _uses(hub, history, since)]
    progress = min((history.progress for history in found.values), default=1)
    return ToolUsePage(
        **vars(paging.cut(uses, lambda use: (-use.calls, use.tool, profile_order(use.profile)))),
        problems=found.problems + [p for history in found.values for p in history.problems],
        partial=progress < 1,
        progress=progress,
    )


def _uses(hub: Hub, history: History, since: float) -> Iterator[ToolUse]:
    history.scan()
    config = hub.cache.get(SETUP, history.profile).value.config
    table = hub.cache.get(SESSIONS, history.profile).value
    for count in history.tool_counts(since):
        is_kept = table is not None and count.session_id in table.rows
        yield ToolUse(
            profile=history.profile.name,
            tool=count.tool,
            mcp_server=_server_of(count.tool, config),
            calls=count.calls,
            failures=count.failures,
            failure_rate=count.failures / count.calls,
            last_called_at=time_of(count.last_at),
            last_failed_at=time_of(count.failed_at),
            last_error=count.failure,
            conversation_id=count.session_id if is_kept else None,
            message_id=count.message_id if is_kept else None,
        )


def _server_of(tool: str, config: Setup) -> str | None:
    """Hermes names its tools mcp__server__tool, and once did so with single underscores."""
    for name in sorted((entry.name for entry in config.mcp_servers), key=len, reverse=True):
        plain = re.sub(r"[^A-Za-z0-9_]", "_", name)
        if tool.startswith((f"mcp__{plain}__", f"mcp_{plain}_")):
            return name
    return None
