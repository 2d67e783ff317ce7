"""Counts how many tasks each kanban board has in each state."""

from contextlib import suppress
from pathlib import Path

from pydantic import Field

from hermes_watch.core.collector import Collector, Reading, Scope
from hermes_watch.core.model import Model
from hermes_watch.core.sources import DatabaseSource, FolderSource, Source
from hermes_watch.errors import SourceError
from hermes_watch.hermes.files import visible_folders
from hermes_watch.hermes.kanban import boards_folder, count_tasks


class Board(Model):
    name: str
    tasks: dict[str, int] = Field(description="By status.")


def _databases(root: Path) -> list[tuple[str, Path]]:
    folders = []
    with suppress(SourceError):
        folders = [Path(folder) for folder in visible_folders(boards_folder(root))]
    named = [(folder.name, folder / "kanban.db") for folder in folders]
    return [("default", root / "kanban.db"), *named]


def _sources(scope: Scope) -> list[Source]:
    databases = (DatabaseSource(path) for _, path in _databases(scope.home.root))
    return [*databases, FolderSource(boards_folder(scope.home.root), visible_folders)]


def _read(reading: Reading[list[Board]]) -> list[Board]:
    root = reading.scope.home.root
    reading.load(boards_folder(root), visible_folders)
    counts = ((name, reading.load(path, count_tasks)) for name, path in _databases(root))
    return [Board(name=name, tasks=tasks) for name, tasks in counts if tasks is not None]


KANBAN = Collector("system", _sources, _read, per_profile=False)
