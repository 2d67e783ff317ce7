"""Finds skills where Hermes does, and reads the records that it keeps about them."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Literal, NamedTuple

from hermes_watch.errors import SourceError
from hermes_watch.hermes.config import Config
from hermes_watch.hermes.files import list_folder, read_json_map, read_text, stamp
from hermes_watch.hermes.home import Profile
from hermes_watch.hermes.values import as_count, as_map, as_names, as_text, as_time

SKILL_FILE = "SKILL.md"
MAX_FOLDERS = 10_000
_SKIPPED = {
    ".git", ".github", ".hub", ".archive", ".venv", "venv", "node_modules", "site-packages",
    "__pycache__", ".tox", ".nox", ".pytest_cache", ".mypy_cache", ".ruff_cache",
    ".curator_backups", ".locks", ".hermes-dist",
}  # fmt: skip
_SKIPPED_INSIDE_A_SKILL = _SKIPPED | {"references", "templates", "assets", "scripts"}


class SkillRoot(NamedTuple):
    path: Path
    kind: Literal["own", "created", "external", "project", "archive"]
    prefix: str
    """The ids of its skills start with this."""
    project: str | None = None


class SkillLibrary:
    def __init__(self, profile: Profile) -> None:
        self.profile = profile
        self.folder = profile.path / "skills"
        self.archive = self.folder / ".archive"
        self.usage_file = self.folder / ".usage.json"
        self.bundled_manifest = self.folder / ".bundled_manifest"
        self.hub_lock = self.folder / ".hub" / "lock.json"

    def roots(self, config: Config) -> list[SkillRoot]:
        """Returns each folder that can hold skills, once."""
        own, created = Path(os.path.realpath(self.folder)), as_names(config.skill_create_dir)
        external = [path for path in self._resolved(config.external_skill_dirs) if path != own]
        others = [
            *(SkillRoot(path, "created", "@created/") for path in self._resolved(created)),
            *(SkillRoot(path, "external", f"@{n}/") for n, path in enumerate(external, 1)),
            *(
                SkillRoot(path / name / "skills", "project", f"@project{n}/{name}/", str(path))
                for n, path in enumerate(self._resolved(config.trusted_projects), 1)
                for name in (".hermes", ".agents")
            ),
        ]
        distinct: dict[Path, SkillRoot] = {own: SkillRoot(self.folder, "own", "")}
        for root in others:
            distinct.setdefault(root.path, root)
        return [*distinct.values(), SkillRoot(self.archive, "archive", ".archive/")]

    def _resolved(self, names: Iterable[str]) -> list[Path]:
        named = (os.path.expanduser(os.path.expandvars(name)) for name in names)
        folders = (os.path.realpath(self.profile.path / name) for name in named if "\0" not in name)
        return [*map(Path, dict.fromkeys(folders))]


@dataclass
class SkillTree:
    folders: list[str] = field(default_factory=list)
    skill_files: list[str] = field(default_factory=list)
    other_markdown: list[str] = field(default_factory=list)
    """Hermes never offers these, but takes one for a skill when it looks up the file's name."""
    errors: dict[str, SourceError] = field(default_factory=dict)


def scan_skills(root: Path) -> SkillTree:
    """Follows links as Hermes does, but never round a loop."""
    tree = SkillTree()
    pending: list[tuple[str, tuple[int, ...]]] = [(str(root), ())]
    while pending:
        folder, ancestors = pending.pop()
        found = stamp(folder)
        if found is None or found.inode in ancestors:
            continue
        if len(tree.folders) == MAX_FOLDERS:
            message = f"Has more than {MAX_FOLDERS:,} folders; the rest are not searched."
            tree.errors[str(root)] = SourceError("too_large", message)
            break
        tree.folders.append(folder)
        try:
            entries = list_folder(folder)
        except SourceError as error:
            tree.errors[folder] = error
            continue
        is_skill = any(entry.name == SKILL_FILE for entry in entries)
        if is_skill:
            tree.skill_files.append(os.path.join(folder, SKILL_FILE))
        tree.other_markdown += [
            entry.path
            for entry in entries
            if entry.name.endswith(".md") and entry.name != SKILL_FILE
        ]
        skipped = _SKIPPED_INSIDE_A_SKILL if is_skill else _SKIPPED
        pending += [
            (entry.path, (*ancestors, found.inode))
            for entry in entries
            if entry.name not in skipped and os.path.isdir(entry.path)
        ]
    tree.skill_files.sort()
    return tree


def skill_tree_paths(root: Path) -> Iterator[str]:
    tree = scan_skills(root)
    yield from tree.folders
    yield from tree.skill_files


@dataclass(frozen=True)
class SkillUsage:
    """A skill with no record has unknown counts: that does not prove it was never used."""

    use_count: int | None = None
    view_count: int | None = None
    patch_count: int | None = None
    last_used_at: datetime | None = None
    last_patched_at: datetime | None = None
    created_at: datetime | None = None
    made_by_agent: bool = False
    pinned: bool = False
    stale: bool = False


def read_usage(path: Path) -> dict[str, SkillUsage]:
    """Returns the records by each skill's declared name."""
    return {
        name: SkillUsage(
            use_count=as_count(record.get("use_count")),
            view_count=as_count(record.get("view_count")),
            patch_count=as_count(record.get("patch_count")),
            last_used_at=as_time(record.get("last_used_at")),
            last_patched_at=as_time(record.get("last_patched_at")),
            created_at=as_time(record.get("created_at")),
            made_by_agent=record.get("created_by") == "agent"
            or record.get("agent_created") is True,
            pinned=bool(record.get("pinned")),
            stale=record.get("state") == "stale",
        )
        for name, record in read_json_map(path, "a map of skills").items()
        if isinstance(record, dict)
    }


def read_bundled_names(path: Path) -> set[str]:
    return {line.split(":")[0].strip() for line in (read_text(path) or "").splitlines()}


def read_hub_installs(path: Path) -> dict[str, str | None]:
    """Returns each installed name, with its folder under skills/."""
    installed = as_map(read_json_map(path).get("installed"))
    return {name: as_text(as_map(entry).get("install_path")) for name, entry in installed.items()}
