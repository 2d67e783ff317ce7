from pydantic import Field

from hermes_watch.core.collector import Result
from hermes_watch.core.core import Core
from hermes_watch.core.model import Model, Problem
from hermes_watch.core.paging import Page, PagingArg, profile_order
from hermes_watch.core.routing import CoreArg, ProfileArg, new_router
from hermes_watch.features.sessions import SESSIONS
from hermes_watch.features.system.footprint import (
    DashboardCost,
    DashboardMeter,
    DatabaseSize,
    database_size,
)
from hermes_watch.features.system.gateway import GATEWAY, Gateway
from hermes_watch.features.system.kanban import KANBAN, Board
from hermes_watch.features.system.log_corrections import current_providers, with_current_platforms
from hermes_watch.features.system.setup import SETUP, Plugin, ProfileSetup, Provider
from hermes_watch.hermes.setup import Transport

router = new_router("/api/system")

_METER = DashboardMeter()


class Fallback(Model):
    model: str | None
    provider: str | None


class McpServer(Model):
    name: str
    transport: Transport | None
    enabled: bool = Field(description="In the config, which does not mean that it is connected.")
    processes: int | None = Field(
        description="Those of its own that are running. Null for one reached over HTTP."
    )


class ProfileSystem(Model):
    profile: str
    path: str
    active: bool = Field(description="Whether `hermes` uses it when it is given no profile.")
    config_known: bool = Field(
        description="False while config.yaml has never been readable, so its settings are unknown."
    )
    model: str | None
    provider: str | None
    fallbacks: list[Fallback]
    gateway: Gateway
    providers: list[Provider]
    plugins: list[Plugin]
    mcp_servers: list[McpServer]
    database: DatabaseSize | None


class SystemPage(Page[ProfileSystem]):
    boards: list[Board] = Field(description="The kanban boards, which all profiles share.")
    dashboard: DashboardCost = Field(description="What hermes-watch itself uses.")


@router.get("")
def list_systems(core: CoreArg, profile: ProfileArg, paging: PagingArg) -> SystemPage:
    """Each profile's gateway, model, providers, plugins, MCP servers and database."""
    setups, boards = core.gather(SETUP, profile), core.gather(KANBAN, None)
    found = [_system(core, setup) for setup in setups.profiles]
    page = paging.cut((system for system, _ in found), lambda s: (profile_order(s.profile),))
    problems = [*setups.problems, *boards.problems, *(p for _, own in found for p in own)]
    return SystemPage(
        **vars(page),
        problems=list({(p.source, p.message): p for p in problems}.values()),
        boards=boards.values[0],
        dashboard=_METER.read(core.store.path),
    )


def _system(core: Core, setup: Result[ProfileSetup]) -> tuple[ProfileSystem, list[Problem]]:
    profile, config = setup.profile, setup.value.config
    gateway, sessions = core.get(GATEWAY, profile), core.get(SESSIONS, profile)
    running = [
        p.name for p, *_ in core.processes.running() if (p.role, p.profile) == ("mcp", profile.name)
    ]
    system = ProfileSystem(
        profile=profile.name,
        path=str(profile.path),
        active=profile.name == core.home.active_profile(),
        config_known=setup.value.is_config_known,
        model=config.route.model,
        provider=setup.value.provider,
        fallbacks=[Fallback(**route._asdict()) for route in config.fallbacks],
        gateway=with_current_platforms(core, gateway.value.gateway),
        providers=current_providers(core, gateway.value.gateway, setup.value.providers),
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
