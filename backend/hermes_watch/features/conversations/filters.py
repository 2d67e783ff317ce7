"""The arguments that the routes of sessions and conversations share."""

from typing import Annotated, Literal

from fastapi import Path, Query

from hermes_watch.core.core import Core
from hermes_watch.features.projects import PROJECTS
from hermes_watch.features.sessions import Place

SourceArg = Annotated[str | None, Query(description="Where it began, such as `cli` or `cron`.")]
ModelArg = Annotated[str | None, Query(description="Only those that used this model.")]
ProjectArg = Annotated[str | None, Query(description="An id from /api/projects.")]
RunningArg = Annotated[bool | None, Query(description="Only the running, or only the others.")]
ArchivedArg = Annotated[bool | None, Query(description="Only the archived, or only the others.")]
OrderArg = Annotated[Literal["asc", "desc"], Query(description="The direction of `sort`.")]


ConversationId = Annotated[str, Path(description="The id of any of its sessions.")]


def places_of(
    project: str | None, core: Core, profile: str | None
) -> dict[str, list[Place]] | None:
    """Returns, by profile, the folders that sessions of this project worked in."""
    if not project:
        return None
    workspaces = (each for own in core.gather(PROJECTS, profile).values for each in own)
    return {each.profile: list(each.use) for each in workspaces if each.id == project}
