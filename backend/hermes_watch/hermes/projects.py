"""Reads the projects that the user declared in projects.db. Hermes before 0.19 has none."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from hermes_watch.errors import SourceError
from hermes_watch.hermes.database import ColumnType, Database

_PROJECT_COLUMNS: dict[str, ColumnType] = {
    "id": "text",
    "name": "text",
    "slug": "text",
    "description": "text",
    "primary_path": "text",
    "archived": "integer",
}


@dataclass(frozen=True)
class DeclaredProject:
    id: str
    name: str
    description: str | None
    folders: tuple[str, ...]
    """The primary folder comes first."""
    archived: bool


def read_projects(path: Path) -> list[DeclaredProject]:
    if not os.path.lexists(path):
        return []
    with Database(path) as database:
        if "id" not in database.columns("projects"):
            raise SourceError("unknown_version", "Has no projects table in a known form.")
        projects = database.records("projects", _PROJECT_COLUMNS)
        folders = database.records("project_folders", {"project_id": "text", "path": "text"})
    declared = []
    for project in projects:
        paths = [folder["path"] for folder in folders if folder["project_id"] == project["id"]]
        declared.append(
            DeclaredProject(
                id=str(project["id"]),
                name=project["name"] or project["slug"] or str(project["id"]),
                description=project["description"] or None,
                folders=tuple(dict.fromkeys(filter(None, [project["primary_path"], *paths]))),
                archived=bool(project["archived"]),
            )
        )
    return declared


def owning_project(
    paths: Iterable[str | None], projects: Sequence[DeclaredProject]
) -> DeclaredProject | None:
    """Returns the project whose folder is closest around the first path that has one.

    An archived project keeps only the folders that no other claims.
    """
    for archived, path in product((False, True), filter(None, paths)):
        owners = [
            (len(folder), project)
            for project in projects
            if project.archived == archived
            for folder in project.folders
            if _contains(folder, path)
        ]
        if owners:
            return max(owners, key=lambda owner: owner[0])[1]
    return None


def _contains(folder: str, path: str) -> bool:
    """Compares whole components, with either separator, as the home may be from another system."""
    stem = folder.rstrip("/\\")
    return path == stem or path.startswith((f"{stem}/", f"{stem}\\"))
