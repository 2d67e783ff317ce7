"""Reads every skill on disk, and works out whether Hermes loads it."""

from collections.abc import Iterator
from dataclasses import asdict
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from typing import Literal

from pydantic import Field

from hermes_watch.core.collector import Collector, Reading, Scope
from hermes_watch.core.model import Model, Time, time_of
from hermes_watch.core.sources import FolderSource, Source
from hermes_watch.errors import SourceError
from hermes_watch.hermes.config import config_or_defaults
from hermes_watch.hermes.files import list_folder, modified_at, read_markdown
from hermes_watch.hermes.skill_file import SkillFile, read_skill, split_front_matter
from hermes_watch.hermes.skill_library import (
    SkillLibrary,
    SkillUsage,
    read_bundled_names,
    read_hub_installs,
    read_usage,
    scan_skills,
    skill_tree_paths,
)
from hermes_watch.units import HOUR_S

UNUSED_AFTER = timedelta(days=30)

SkillStatus = Literal["active", "disabled", "archived", "ignored"]
SkillOrigin = Literal["bundled", "hub", "agent", "local", "external"]


class Skill(Model):
    id: str = Field(
        description="Its folder under skills/, or `@N/folder` in the Nth of `skills.external_dirs`."
    )
    profile: str
    name: str
    category: str | None
    description: str | None
    status: SkillStatus
    reason: str | None = Field(description="Why Hermes does not load an `ignored` skill.")
    warning: str | None = Field(description="A fault in the file that Hermes works around.")
    broken: bool = Field(description="Whether it is `ignored` for a fault in its file.")
    shadowed_by: str | None = Field(
        description="The id of the skill with the same name that Hermes loads instead."
    )
    unused: bool | None = Field(
        description="Active, but not used in 30 days, or never. Null where Hermes has no record."
    )
    origin: SkillOrigin = Field(
        description="`agent` only where Hermes recorded it; it often does not, and those skills "
        "are `local`."
    )
    disabled_on: list[str] = Field(description="Platforms on which it is switched off.")
    use_count: int | None = Field(
        description="Null where Hermes has no record, which does not prove that it was never used."
    )
    view_count: int | None
    patch_count: int | None
    last_used_at: Time | None
    last_patched_at: Time | None
    created_at: Time | None
    modified_at: Time | None
    pinned: bool
    stale: bool
    path: str


class SkillDetail(Skill):
    front_matter: str | None
    body: str | None = Field(
        description="The Markdown after the front matter. Null if the file cannot be read."
    )


def with_text(skill: Skill) -> SkillDetail:
    try:
        text = read_markdown(Path(skill.path))
    except SourceError:
        text = None
    header, body = (None, None) if text is None else split_front_matter(text)
    return SkillDetail(**dict(skill), front_matter=header and header.strip(), body=body)


def _sources(scope: Scope) -> list[Source]:
    library = SkillLibrary(scope.profile)
    external = library.external_folders(config_or_defaults(scope.profile))
    records = library.usage_file, library.bundled_manifest, library.hub_lock
    return [
        *map(Source, (scope.profile.config_file, *records)),
        *(FolderSource(f, skill_tree_paths) for f in (library.folder, library.archive, *external)),
    ]


def _read(reading: Reading[list[Skill]]) -> list[Skill]:
    return list(_SkillReader(reading).skills())


class _SkillReader:
    def __init__(self, reading: Reading[list[Skill]]) -> None:
        self._reading = reading
        self._library = library = SkillLibrary(reading.profile)
        self._config = reading.config()
        self._usage = reading.load(library.usage_file, read_usage) or {}
        self._bundled = reading.load(library.bundled_manifest, read_bundled_names) or set()
        self._hub = reading.load(library.hub_lock, read_hub_installs) or {}
        self._loaded_from: dict[str, str] = {}

    def skills(self) -> Iterator[Skill]:
        external = self._library.external_folders(self._config)
        roots = {
            self._library.folder: "",
            **{folder: f"@{number}/" for number, folder in enumerate(external, 1)},
            self._library.archive: ".archive/",
        }
        for root, prefix in roots.items():
            yield from self._reading.load(root, partial(self._skills_in, prefix)) or ()

    def _skills_in(self, prefix: str, root: Path) -> list[Skill]:
        # A root that cannot be listed must fail, so that its last good skills stay on show.
        list_folder(root)
        tree, archived, skills = scan_skills(root), root == self._library.archive, []
        for folder, error in tree.errors.items():
            self._reading.report(Path(folder), error.kind, str(error))
        for path in map(Path, tree.skill_files):
            folders = path.parent.relative_to(root).parts
            category = folders[0] if len(folders) > 1 and not archived else None
            skill_id = prefix + ("/".join(folders) or "@top")
            skills.append(self._skill(skill_id, path, category, archived))
        return skills

    def _skill(self, skill_id: str, path: Path, category: str | None, archived: bool) -> Skill:
        file = read_skill(path, self._config)
        status, reason = ("archived", None) if archived else self._status(skill_id, file)
        record = self._usage.get(file.name, SkillUsage())
        usage = asdict(record)
        is_shadowed = status == "ignored" and not file.dropped_because
        made_by_agent = usage.pop("made_by_agent")
        return Skill(
            id=skill_id,
            profile=self._reading.profile.name,
            name=file.name,
            category=category,
            description=file.description,
            status=status,
            reason=reason,
            warning=file.warning,
            broken=file.broken and not archived,
            shadowed_by=self._loaded_from[file.name] if is_shadowed else None,
            unused=status == "active" and _is_unused(record),
            origin=self._origin(skill_id, path, file.name, made_by_agent),
            disabled_on=[
                p for p, off in self._config.skills_disabled_on.items() if file.name in off
            ],
            modified_at=time_of(modified_at(path)),
            path=str(path),
            **usage,
        )

    def _status(self, skill_id: str, file: SkillFile) -> tuple[SkillStatus, str | None]:
        if file.dropped_because:
            return "ignored", file.dropped_because
        if (first := self._loaded_from.setdefault(file.name, skill_id)) != skill_id:
            return "ignored", f"The skill in {first} has the same name and comes first."
        return "disabled" if file.name in self._config.disabled_skills else "active", None

    def _origin(self, skill_id: str, path: Path, name: str, made_by_agent: bool) -> SkillOrigin:
        if not path.is_relative_to(self._library.folder):
            return "external"
        if name in self._hub or skill_id in self._hub.values():
            return "hub"
        if name in self._bundled:
            return "bundled"
        return "agent" if made_by_agent else "local"


def _is_unused(usage: SkillUsage) -> bool | None:
    if usage.last_used_at:
        return datetime.now(UTC) - usage.last_used_at > UNUSED_AFTER
    return True if usage.use_count == 0 else None


SKILLS = Collector("skills", _sources, _read, max_age_s=HOUR_S)
