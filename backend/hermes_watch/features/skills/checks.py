"""Raises the finding for a skill that Hermes cannot load as it is written."""

from collections.abc import Iterator

from hermes_watch.core.checks import Check, CheckContext, Finding, Kind, identify
from hermes_watch.core.model import Model, Section
from hermes_watch.core.wording import link
from hermes_watch.features.skills.collector import SKILLS, Skill


class SkillFacts(Model):
    skill_id: str
    name: str
    path: str
    loaded: bool
    shadowed_by: str | None
    clashes_with: list[str]
    reason: str


def skill_broken(skill: Skill) -> Iterator[Finding]:
    loaded = skill.status in ("active", "conditional")
    reason = skill.warning if loaded else skill.reason
    if not reason or not (
        skill.origin != "bundled"
        if loaded
        else skill.broken or skill.shadowed_by or skill.clashes_with
    ):
        return
    # Overriding another folder's skill with one's own is what the order of folders is for.
    is_minor = loaded or (skill.origin == "external" and not skill.clashes_with)
    predicate = "has a fault in its front matter" if loaded else "is not loaded by Hermes"
    yield Finding(
        id=identify("skill_broken", skill.profile, skill.id),
        kind="skill_broken",
        severity="info" if is_minor else "warning",
        profile=skill.profile,
        subject=skill.name,
        message=f"The skill “{skill.name}” {predicate}.",
        detail=reason,
        facts=SkillFacts(
            skill_id=skill.id,
            name=skill.name,
            path=skill.path,
            loaded=loaded,
            shadowed_by=skill.shadowed_by,
            clashes_with=skill.clashes_with,
            reason=reason,
        ),
        since=skill.modified_at,
        link=link("skills", skill.id, of=skill.profile),
        fix="Rename or remove one of them." if skill.clashes_with else f"Edit {skill.path}.",
    )


def _check(context: CheckContext[Section]) -> Iterator[Finding]:
    for result in context.use(SKILLS):
        # The skills that clash over a name are one fault.
        distinct = {(s.name, None if s.clashes_with else s.id): s for s in reversed(result.value)}
        for skill in distinct.values():
            yield from skill_broken(skill)


CHECK_SKILLS = Check(
    "skills", _check, [Kind("skill_broken", SkillFacts, rank=190)], [SKILLS], Section
)
