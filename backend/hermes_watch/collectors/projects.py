"""Declared projects, and the repositories and folders that sessions worked in."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath
from typing import Literal

from hermes_watch.analysis.costs.records import Place
from hermes_watch.analysis.workspaces import owning_project
from hermes_watch.collectors.base import Collector, Reading, Scope
from hermes_watch.collectors.checkouts import Checkout, GitState
from hermes_watch.collectors.sessions import SESSIONS
from hermes_watch.collectors.sources import DatabaseSource, Source
from hermes_watch.hermes.git import checkout_of, repository_of
from hermes_watch.hermes.projects import DeclaredProject, read_projects
from hermes_watch.hermes.session_row import SessionRow
from hermes_watch.model import Model, Time, time_of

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
    sessions: list[SessionRow] | None
    declared: DeclaredProject | None = field(default=None, repr=False)

    @property
    def last_active_at(self) -> float | None:
        return max(filter(None, (s.last_active_at for s in self.sessions or ())), default=None)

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
            session_count=None if self.sessions is None else len(self.sessions),
            last_active_at=time_of(self.last_active_at),
            git=next((checkout.git for checkout in own if checkout.git), None),
            checkouts=own,
        )


def _projects_db(scope: Scope) -> Path:
    return scope.profile.path / "projects.db"


def _sources(scope: Scope) -> list[Source]:
    return [*SESSIONS.sources(scope), DatabaseSource(_projects_db(scope))]


def _read(reading: Reading[list[Workspace]]) -> list[Workspace]:
    profile = reading.profile.name
    declared = reading.load(_projects_db(reading.scope), read_projects) or []
    table = reading.use(SESSIONS)
    workspaces = {
        p.id: Workspace(p.id, profile, p.name, "declared", [*p.folders], [] if table else None, p)
        for p in declared
    }
    by_place = defaultdict(list)
    for row in table.rows.values() if table else ():
        by_place[row.cwd, row.git_repo_root].append(row)
    for (cwd, recorded_root), rows in by_place.items():
        found, owner = _locate(profile, cwd, recorded_root, declared)
        workspace = workspaces.setdefault(owner.id if owner else found.id, found)
        workspace.sessions = [*(workspace.sessions or ()), *rows]
        if not owner:
            workspace.paths = list(dict.fromkeys(workspace.paths + found.paths))
    return list(workspaces.values())


def projects_of(places: Iterable[Place], workspaces: list[Workspace]) -> dict[Place, Workspace]:
    """For places that may belong to no session any more. `workspaces` are one profile's."""
    by_id = {workspace.id: workspace for workspace in workspaces}
    declared = [workspace.declared for workspace in workspaces if workspace.declared]
    located = {place: _locate("", *place, declared) for place in places}
    return {place: by_id[owner.id] if owner else found for place, (found, owner) in located.items()}


def _locate(
    profile: str, cwd: str | None, recorded_root: str | None, declared: list[DeclaredProject]
) -> tuple[Workspace, DeclaredProject | None]:
    found = _undeclared(profile, cwd, recorded_root)
    return found, owning_project([cwd, found.id], declared)


def _undeclared(profile: str, cwd: str | None, recorded_root: str | None) -> Workspace:
    """A repository with its worktrees; failing that, the folder itself."""
    checkout = checkout_of(cwd) if cwd else None
    root = recorded_root or (str(repository_of(checkout)) if checkout else None)
    path = root or cwd
    if path is None:
        return Workspace("none", profile, "No project", "none", [], [])
    # Windows rules split on either separator.
    name = PureWindowsPath(path).name or path
    paths = list(dict.fromkeys([path, str(checkout or path)]))
    return Workspace(path, profile, name, "repository" if root else "folder", paths, [])


# Folders outside the home become repositories, or vanish, without any event.
PROJECTS = Collector("projects", _sources, _read, max_age_s=10)
