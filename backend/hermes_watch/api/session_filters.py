"""The filters that sessions and conversations share."""

from typing import Annotated, Literal

from fastapi import Query

from hermes_watch.collectors.projects.workspaces import PROJECTS
from hermes_watch.live.hub import Hub

SourceArg = Annotated[str | None, Query(description="Where it began, such as `cli` or `cron`.")]
ModelArg = Annotated[str | None, Query(description="Only those that used this model.")]
ProjectArg = Annotated[str | None, Query(description="An id from /api/projects.")]
RunningArg = Annotated[bool | None, Query(description="Only the running, or only the others.")]
ArchivedArg = Annotated[bool | None, Query(description="Only the archived, or only the others.")]
OrderArg = Annotated[Literal["asc", "desc"], Query(description="The direction of `sort`.")]


def sessions_of(project: str, hub: Hub, profile: str | None) -> frozenset[tuple[str, str]]:
    return frozenset(
        (workspace.profile, row.id)
        for workspaces in hub.gather(PROJECTS, profile).values
        for workspace in workspaces
        if workspace.id == project
        for row in workspace.sessions or ()
    )
