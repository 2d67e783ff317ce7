"""Which declared project a folder belongs to."""

from collections.abc import Iterable, Sequence

from hermes_watch.hermes.projects import DeclaredProject


def owning_project(
    paths: Iterable[str | None], projects: Sequence[DeclaredProject]
) -> DeclaredProject | None:
    """Returns the unarchived project whose folder is closest around the first path that has one."""
    for path in filter(None, paths):
        owners = [
            (len(folder), project)
            for project in projects
            if not project.archived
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
