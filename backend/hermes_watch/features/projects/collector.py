"""Lists declared projects, and the repositories and folders that sessions worked in."""

from dataclasses import dataclass, field, replace
from pathlib import Path, PureWindowsPath
from typing import Literal, NamedTuple

from pydantic import Field

from hermes_watch.core.checks import Check
from hermes_watch.core.collector import Collector, Reading, Scope, no_sources
from hermes_watch.core.model import Model, Section, Time, time_of
from hermes_watch.core.sources import DatabaseSource
from hermes_watch.features.projects.checkouts import Checkout, GitState
from hermes_watch.features.sessions import SESSIONS, Place
from hermes_watch.hermes.git import checkout_of, repository_of
from hermes_watch.hermes.projects import DeclaredProject, owning_project, read_projects

# Folders outside the home become repositories, or vanish, without any event.
LOCATE_EVERY_S = 10

ProjectKind = Literal["declared", "repository", "folder", "none"]


class Project(Model):
    id: str = Field(
        description="Hermes's id, the path of an undeclared one, or `none`. Filters /api/sessions."
    )
    profile: str
    name: str
    kind: ProjectKind = Field(
        description="`none` holds the sessions with no working folder, such as most gateway and "
        "cron ones."
    )
    description: str | None
    archived: bool
    paths: list[str]
    session_count: int | None
    last_active_at: Time | None
    git: GitState | None = Field(description="Of the first path that has one.")
    checkouts: list[Checkout] = Field(description="Each of `paths`, with its own git state.")


class PlaceActivity(NamedTuple):
    sessions: int
    last_active_at: float
    """This is 0 where none of the sessions has a time."""


@dataclass
class Workspace:
    id: str
    profile: str
    name: str
    kind: ProjectKind
    paths: list[str]
    declared: DeclaredProject | None = field(default=None, repr=False)
    use: dict[Place, PlaceActivity] = field(default_factory=dict)
    is_counted: bool = True
    """This is false where the sessions cannot be read."""

    @property
    def last_active_at(self) -> float | None:
        return max((use.last_active_at for use in self.use.values()), default=0) or None

    def project(self, checkouts: dict[str, Checkout]) -> Project:
        own = [checkouts[path] for path in self.paths]
        return Project(
            id=self.id,
            profile=self.profile,
            name=self.name,
            kind=self.kind,
            description=self.declared and self.declared.description,
            archived=bool(self.declared and self.declared.archived),
            paths=self.paths,
            session_count=sum(use.sessions for use in self.use.values())
            if self.is_counted
            else None,
            last_active_at=time_of(self.last_active_at),
            git=next((checkout.git for checkout in own if checkout.git), None),
            checkouts=own,
        )


@dataclass(eq=False)
class ProjectFinder:
    """Remembers which workspace a place is in, since finding out looks at the disk."""

    profile: str
    declared: list[DeclaredProject]
    _found: dict[Place, Workspace] = field(default_factory=dict)

    def locate(self, place: Place) -> Workspace:
        if place not in self._found:
            found = _undeclared(self.profile, *place)
            owner = owning_project([place[0], found.id], self.declared)
            self._found[place] = _declared(self.profile, owner) if owner else found
        return self._found[place]


def _projects_db(scope: Scope) -> Path:
    return scope.profile.path / "projects.db"


def _read(reading: Reading[list[Workspace]]) -> list[Workspace]:
    profile, finder = reading.profile.name, reading.use(PROJECT_FINDER)
    is_counted = reading.use(SESSIONS) is not None
    with reading.index.reading() as tables:
        places = tables.rows(
            "SELECT cwd, git_repo_root, count(*), max(last_active_at) FROM sessions "
            "WHERE profile = ? GROUP BY cwd, git_repo_root",
            profile,
        )
    workspaces = {project.id: _declared(profile, project) for project in finder.declared}
    for cwd, root, sessions, last_active_at in places if is_counted else ():
        found = finder.locate((cwd, root))
        workspace = workspaces.setdefault(found.id, replace(found, use={}))
        workspace.use[cwd, root] = PlaceActivity(sessions, last_active_at or 0)
        workspace.paths = list(dict.fromkeys(workspace.paths + found.paths))
    return [replace(workspace, is_counted=is_counted) for workspace in workspaces.values()]


def _declared(profile: str, project: DeclaredProject) -> Workspace:
    return Workspace(project.id, profile, project.name, "declared", [*project.folders], project)


def _undeclared(profile: str, cwd: str | None, recorded_root: str | None) -> Workspace:
    """Returns the repository around `cwd` with its worktrees, or else the folder itself."""
    checkout = checkout_of(cwd) if cwd else None
    root = recorded_root or (str(repository_of(checkout)) if checkout else None)
    path = root or cwd
    if path is None:
        return Workspace("none", profile, "No project", "none", [])
    # Windows rules split on either separator.
    name = PureWindowsPath(path).name or path
    paths = list(dict.fromkeys([path, str(checkout or path)]))
    return Workspace(path, profile, name, "repository" if root else "folder", paths)


DECLARED_PROJECTS: Collector[list[DeclaredProject]] = Collector(
    None,
    lambda scope: [DatabaseSource(_projects_db(scope))],
    lambda reading: reading.load(_projects_db(reading.scope), read_projects) or [],
)
PROJECT_FINDER: Collector[ProjectFinder] = Collector(
    None,
    no_sources,
    lambda reading: ProjectFinder(reading.profile.name, reading.use(DECLARED_PROJECTS)),
    uses=[DECLARED_PROJECTS],
    max_age_s=LOCATE_EVERY_S,
)
PROJECTS = Collector("projects", no_sources, _read, uses=[SESSIONS, PROJECT_FINDER])
# No rule needs projects.db, but a check that uses it has its damage reported as a finding.
CHECK_PROJECTS = Check("projects", lambda _: (), [], [DECLARED_PROJECTS], Section)
