"""Reads every skill on disk, and works out whether Hermes loads it."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import Field

from hermes_watch.core.collector import Collector, Reading, Scope
from hermes_watch.core.model import Model, Time, time_of
from hermes_watch.core.sources import FolderSource, Source
from hermes_watch.core.wording import listed
from hermes_watch.errors import SourceError
from hermes_watch.hermes.config import config_or_defaults
from hermes_watch.hermes.files import list_folder, modified_at, read_markdown
from hermes_watch.hermes.skill_file import SkillFile, read_skill, split_front_matter
from hermes_watch.hermes.skill_library import (
    SkillLibrary,
    SkillRoot,
    SkillUsage,
    read_bundled_names,
    read_hub_installs,
    read_usage,
    scan_skills,
    skill_tree_paths,
)
from hermes_watch.hermes.skill_names import Candidate, SkillNames
from hermes_watch.units import HOUR_S

UNUSED_AFTER = timedelta(days=30)

SkillStatus = Literal["active", "disabled", "archived", "ignored", "conditional"]
SkillOrigin = Literal["bundled", "hub", "agent", "local", "external", "project"]


class Skill(Model):
    id: str = Field(
        description="Its folder under skills/, or `@N/…` in the Nth of `skills.external_dirs`, "
        "`@created/…` in `skills.create_dir`, or `@projectN/…` in the Nth trusted project."
    )
    profile: str
    name: str
    category: str | None
    description: str | None
    status: SkillStatus
    reason: str | None = Field(
        description="Why Hermes does not use an `ignored` skill, or what a `conditional` one needs."
    )
    warning: str | None = Field(description="A fault in the file that Hermes works around.")
    broken: bool = Field(description="Whether it is `ignored` for a fault in its file.")
    shadowed_by: str | None = Field(
        description="The id of the skill with the same name that Hermes loads instead."
    )
    clashes_with: list[str] = Field(
        description="The other skills or files of its name, for which Hermes refuses them all."
    )
    project: str | None = Field(description="The only folder in which Hermes offers it.")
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
    roots = library.roots(config_or_defaults(scope.profile))
    records = library.usage_file, library.bundled_manifest, library.hub_lock
    return [
        *map(Source, (scope.profile.config_file, *records)),
        *(FolderSource(root.path, skill_tree_paths) for root in roots),
    ]


def _read(reading: Reading[list[Skill]]) -> list[Skill]:
    return list(_SkillReader(reading).skills())


class _Found(NamedTuple):
    candidate: Candidate
    file: SkillFile | None
    """This is None for Markdown that is no skill."""


class _Verdict(NamedTuple):
    status: SkillStatus
    reason: str | None = None
    shadowed_by: str | None = None
    clashes_with: Sequence[str] = ()


class _SkillReader:
    def __init__(self, reading: Reading[list[Skill]]) -> None:
        self._reading = reading
        self._library = library = SkillLibrary(reading.profile)
        self._config = reading.config()
        self._usage = reading.load(library.usage_file, read_usage) or {}
        self._bundled = reading.load(library.bundled_manifest, read_bundled_names) or set()
        self._hub = reading.load(library.hub_lock, read_hub_installs) or {}

    def skills(self) -> Iterator[Skill]:
        found = [
            each
            for root in self._library.roots(self._config)
            for each in self._reading.load(root.path, partial(self._found_in, root)) or ()
        ]
        names = SkillNames((each.candidate for each in found), self._config.is_newer)
        for candidate, file in found:
            if file:
                yield self._skill(candidate, file, self._verdict(candidate, file, names))

    def _found_in(self, root: SkillRoot, folder: Path) -> list[_Found]:
        # A root that cannot be listed must fail, so that its last good skills stay on show.
        list_folder(folder)
        tree, found = scan_skills(folder), []
        for unread, error in tree.errors.items():
            self._reading.report(Path(unread), error.kind, str(error))
        for path in map(Path, tree.skill_files):
            skill_id = root.prefix + ("/".join(path.parent.relative_to(folder).parts) or "@top")
            file = read_skill(path, self._config)
            found.append(_Found(Candidate(skill_id, path, root, file.name), file))
        for path in map(Path, tree.other_markdown):
            file_id = root.prefix + path.relative_to(folder).as_posix()
            found.append(_Found(Candidate(file_id, path, root, path.stem), None))
        return found

    def _verdict(self, candidate: Candidate, file: SkillFile, names: SkillNames) -> _Verdict:
        if candidate.root.kind == "archive":
            return _Verdict("archived")
        if file.dropped_because:
            return _Verdict("ignored", file.dropped_because)
        if candidate.names & self._config.disabled_skills:
            return _Verdict("disabled")
        matches = names.matches(file.name, candidate.root.project)
        if candidate not in matches:
            reason = f"The skill in {matches[0].id} has the same name and comes first."
            return _Verdict("ignored", reason, shadowed_by=matches[0].id)
        if others := [each.id for each in matches if each != candidate]:
            reason = f"Hermes refuses to load it by name, since {listed(others)} has that name too."
            return _Verdict("ignored", reason, clashes_with=others)
        return (
            _Verdict("conditional", file.offered_while)
            if file.offered_while
            else _Verdict("active")
        )

    def _skill(self, candidate: Candidate, file: SkillFile, verdict: _Verdict) -> Skill:
        skill_id, path, root, _ = candidate
        folders, archived = path.parent.relative_to(root.path).parts, root.kind == "archive"
        record = self._usage.get(file.name, SkillUsage())
        usage = asdict(record)
        made_by_agent = usage.pop("made_by_agent")
        return Skill(
            id=skill_id,
            profile=self._reading.profile.name,
            name=file.name,
            category=folders[0] if len(folders) > 1 and not archived else None,
            description=file.description,
            **verdict._asdict(),
            warning=file.warning,
            broken=file.broken and not archived,
            project=root.project,
            unused=verdict.status == "active" and _is_unused(record),
            origin=self._origin(skill_id, root, file.name, made_by_agent),
            disabled_on=[
                p for p, off in self._config.skills_disabled_on.items() if candidate.names & {*off}
            ],
            modified_at=time_of(modified_at(path)),
            path=str(path),
            **usage,
        )

    def _origin(
        self, skill_id: str, root: SkillRoot, name: str, made_by_agent: bool
    ) -> SkillOrigin:
        if root.kind in ("external", "project"):
            return "project" if root.project else "external"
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
