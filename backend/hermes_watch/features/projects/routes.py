from hermes_watch.core.paging import Page, PagingArg
from hermes_watch.core.routing import CoreArg, ProfileArg, new_router
from hermes_watch.features.projects.checkouts import Checkouts
from hermes_watch.features.projects.collector import PROJECTS, Project

router = new_router("/api/projects")


class ProjectPage(Page[Project]):
    pass


@router.get("")
def list_projects(core: CoreArg, profile: ProfileArg, paging: PagingArg) -> ProjectPage:
    """Projects, repositories and folders, the most recently used first."""
    found = core.gather(PROJECTS, profile)
    page = paging.cut(
        (workspace for workspaces in found.values for workspace in workspaces),
        lambda w: (w.kind == "none", -(w.last_active_at or 0), w.profile, w.id),
    )
    checkouts = core.service(Checkouts).look(
        path for workspace in page.items for path in workspace.paths
    )
    projects = page.map(lambda workspace: workspace.project(checkouts))
    return ProjectPage(**vars(projects), problems=found.problems)
