"""Declared projects, and the repositories and folders that sessions worked in."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path, PureWindowsPath
from typing import Literal

from hermes_watch.analysis.costs.records import Place
from hermes_watch.analysis.project_folders import owning_project
from hermes_watch.collectors.base import Collector, Reading, Scope
from hermes_watch.collectors.projects.checkouts import Checkout, GitState
from hermes_watch.collectors.projects.folder_use import Use, count_use
from hermes_watch.collectors.sessions.table import SESSIONS
from hermes_watch.collectors.sources import DatabaseSource, Source
from hermes_watch.hermes.git import checkout_of, repository_of
from hermes_watch.hermes.projects import DeclaredProject, read_projects
from hermes_watch.hermes.sessions.row import SessionRow
from hermes_watch.hermes.sessions.table import SessionTable
from hermes_watch.model import Model, Time, time_of

# Folders outside the home become repositories, or vanish, without any event.
LOCATE_EVERY_S = 10

ProjectKind = Literal["declared", "repository", "folder", "none"]


class Project(Model):
    id: str
    """Hermes's id, the path of an undeclared one, or `none`. Filters /api/sessions."""
    profile: str
    name: str
    kind: ProjectKind
    """`none` holds the sessions with no working folder, such as most gateway and cron ones."""
    description: str | None
    archived: bool
    paths: list[str]
    session_count: int | None
    last_active_at: Time | None
    git: GitState | None
    """Of the first path that has one."""
    checkouts: list[Checkout]
    """Each of `paths`, with its own git state."""


@dataclass
class Workspace:
    id: str
    profile: str
    name: str
    kind: ProjectKind
    paths: list[str]
    declared: DeclaredProject | None = field(default=None, repr=False)
    use: dict[Place, Use] = field(default_factory=dict)
    table: SessionTable | None = field(default=None, repr=False, compare=False)

    @property
    def sessions(self) -> Iterator[SessionRow]:
        rows = self.table.rows.values() if self.table else ()
        return (row for row in rows if (row.cwd, row.git_repo_root) in self.use)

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
            session_count=sum(use.sessions for use in self.use.values()) if self.table else None,
            last_active_at=time_of(self.last_active_at),
            git=next((checkout.git for checkout in own if checkout.git), None),
            checkouts=own,
        )


@dataclass
class _Locator:
    """Remembers which workspace a place is in, since finding out looks at the disk."""

    profile: str
    declared: list[DeclaredProject]
    began: float = field(default_factory=time.monotonic)
    _found: dict[Place, Workspace] = field(default_factory=dict)

    def locate(self, place: Place) -> Workspace:
        if place not in self._found:
            found = _undeclared(self.profile, *place)
            owner = owning_project([place[0], found.id], self.declared)
            self._found[place] = _declared(self.profile, owner) if owner else found
        return self._found[place]


@dataclass(frozen=True)
class Workspaces:
    """One profile's."""

    listed: list[Workspace]
    use: dict[Place, Use] | None
    """None where the sessions cannot be read."""
    table: SessionTable | None = field(compare=False)
    locator: _Locator = field(compare=False)

    def __iter__(self) -> Iterator[Workspace]:
        return iter(self.listed)

    def of(self, places: Iterable[Place]) -> dict[Place, Workspace]:
        """For places that may belong to no session any more."""
        return {place: self.locator.locate(place) for place in places}


def _projects_db(scope: Scope) -> Path:
    return scope.profile.path / "projects.db"


def _sources(scope: Scope) -> list[Source]:
    return [*SESSIONS.sources(scope), DatabaseSource(_projects_db(scope))]


def _read(reading: Reading[Workspaces]) -> Workspaces:
    profile, previous = reading.profile.name, reading.previous
    declared = reading.load(_projects_db(reading.scope), read_projects) or []
    table = reading.use(SESSIONS)
    locator = _Locator(profile, declared)
    if previous and not reading.thorough and previous.locator.declared == declared:
        is_fresh = locator.began - previous.locator.began < LOCATE_EVERY_S
        locator = previous.locator if is_fresh else locator
    earlier = (
        (previous.table, previous.use) if previous and previous.table and previous.use else None
    )
    use = count_use(table, earlier) if table else None
    workspaces = {project.id: _declared(profile, project) for project in declared}
    for place, own in (use or {}).items():
        found = locator.locate(place)
        workspace = workspaces.setdefault(found.id, replace(found, use={}))
        workspace.use[place] = own
        workspace.paths = list(dict.fromkeys(workspace.paths + found.paths))
    listed = [replace(workspace, table=table) for workspace in workspaces.values()]
    return Workspaces(listed, use, table, locator)


def _declared(profile: str, project: DeclaredProject) -> Workspace:
    return Workspace(project.id, profile, project.name, "declared", [*project.folders], project)


def _undeclared(profile: str, cwd: str | None, recorded_root: str | None) -> Workspace:
    """A repository with its worktrees; failing that, the folder itself."""
    checkout = checkout_of(cwd) if cwd else None
    root = recorded_root or (str(repository_of(checkout)) if checkout else None)
    path = root or cwd
    if path is None:
        return Workspace("none", profile, "No project", "none", [])
    # Windows rules split on either separator.
    name = PureWindowsPath(path).name or path
    paths = list(dict.fromkeys([path, str(checkout or path)]))
    return Workspace(path, profile, name, "repository" if root else "folder", paths)


PROJECTS = Collector("projects", _sources, _read, max_age_s=LOCATE_EVERY_S)
DECLARED_PROJECTS: Collector[list[DeclaredProject] | None] = Collector(
    "declared projects",
    lambda scope: [DatabaseSource(_projects_db(scope))],
    lambda reading: reading.load(_projects_db(reading.scope), read_projects),
)
