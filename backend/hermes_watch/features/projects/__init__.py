"""This feature shows where the agent worked: projects, their sessions and their git state."""

from hermes_watch.core.feature import Feature
from hermes_watch.features.projects import routes
from hermes_watch.features.projects.collector import (
    CHECK_PROJECTS,
    DECLARED_PROJECTS,
    PROJECT_FINDER,
    PROJECTS,
    ProjectFinder,
    Workspace,
)

__all__ = ["FEATURE", "PROJECTS", "PROJECT_FINDER", "ProjectFinder", "Workspace"]

FEATURE = Feature(
    "projects",
    collectors=[DECLARED_PROJECTS, PROJECT_FINDER, PROJECTS],
    routers=[routes.router],
    checks=[CHECK_PROJECTS],
    pages=["projects"],
)
