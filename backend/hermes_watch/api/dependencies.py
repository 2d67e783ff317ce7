"""What most routes take."""

from typing import Annotated

from fastapi import Depends, Query
from starlette.requests import HTTPConnection

from hermes_watch.findings.inspector import Inspector
from hermes_watch.live.hub import Hub
from hermes_watch.settings import Settings


async def _hub(connection: HTTPConnection) -> Hub:
    hub: Hub = connection.app.state.hub
    return hub


async def _inspector(connection: HTTPConnection) -> Inspector:
    inspector: Inspector = connection.app.state.inspector
    return inspector


async def _settings(connection: HTTPConnection) -> Settings:
    settings: Settings = connection.app.state.settings
    return settings


async def _profile(
    profile: Annotated[str | None, Query(description="One profile; all by default.")] = None,
) -> str | None:
    return profile or None


HubArg = Annotated[Hub, Depends(_hub)]
InspectorArg = Annotated[Inspector, Depends(_inspector)]
SettingsArg = Annotated[Settings, Depends(_settings)]
ProfileArg = Annotated[str | None, Depends(_profile)]
