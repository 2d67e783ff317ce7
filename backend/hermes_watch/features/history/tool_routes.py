"""Reports how often each tool was called, and how often it failed."""

import re
import time
from collections.abc import Iterator
from typing import Annotated

from fastapi import Query
from pydantic import Field

from hermes_watch.core.core import Core
from hermes_watch.core.model import Model, Problem, Time, time_of
from hermes_watch.core.paging import Page, PagingArg, profile_order
from hermes_watch.core.routing import CoreArg, ProfileArg, new_router
from hermes_watch.features.history.store import ask_history
from hermes_watch.features.history.tool_calls import TOOL_CALLS
from hermes_watch.features.sessions import surviving_sessions
from hermes_watch.features.system import SETUP
from hermes_watch.hermes.home import Profile
from hermes_watch.hermes.setup import Setup
from hermes_watch.units import DAY_S

router = new_router("/api/system")


class ToolUse(Model):
    profile: str
    tool: str
    mcp_server: str | None
    calls: int
    failures: int
    failure_rate: float = Field(description="From 0 to 1.")
    last_called_at: Time
    last_failed_at: Time | None
    last_error: str | None
    conversation_id: str | None = Field(
        description="That of the last failure, unless Hermes has deleted it."
    )
    message_id: int | None


class ToolUsePage(Page[ToolUse]):
    partial: bool = Field(description="True until every message has been read.")
    progress: float = Field(
        description="The share of the messages that has been read, oldest first."
    )


@router.get("/tools")
def list_tool_use(
    core: CoreArg,
    profile: ProfileArg,
    paging: PagingArg,
    days: Annotated[int, Query(ge=1, le=36_500, description="UTC days, today included.")] = 30,
) -> ToolUsePage:
    """How often each tool was called and how often it failed, the most used first."""
    found, since = core.gather(TOOL_CALLS, profile), time.time() - (days - 1) * DAY_S
    problems = list(found.problems)
    uses = [use for each in found.profiles for use in _uses(core, each.profile, since, problems)]
    return ToolUsePage(
        **vars(paging.cut(uses, lambda use: (-use.calls, use.tool, profile_order(use.profile)))),
        problems=problems,
        partial=found.progress < 1,
        progress=found.progress,
    )


def _uses(core: Core, profile: Profile, since: float, problems: list[Problem]) -> Iterator[ToolUse]:
    config = core.get(SETUP, profile).value.config
    counts = ask_history(core, profile, problems, lambda store: store.tool_counts(since)) or []
    surviving = surviving_sessions(core, profile, (count.session_id for count in counts))
    for count in counts:
        is_kept = count.session_id in surviving
        yield ToolUse(
            profile=profile.name,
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
