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
    reason: str


def skill_broken(skill: Skill) -> Iterator[Finding]:
    loaded = skill.status == "active"
    reason = skill.warning if loaded else skill.reason
    if not reason or not (
        skill.origin != "bundled" if loaded else skill.broken or skill.shadowed_by
    ):
        return
    predicate = "has a fault in its front matter" if loaded else "is not loaded by Hermes"
    yield Finding(
        id=identify("skill_broken", skill.profile, skill.id),
        kind="skill_broken",
        # Overriding an external skill with one's own is what the order of folders is for.
        severity="info" if loaded or skill.origin == "external" else "warning",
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
            reason=reason,
        ),
        since=skill.modified_at,
        link=link("skills", skill.id, of=skill.profile),
        fix=f"Edit {skill.path}.",
    )


def _check(context: CheckContext[Section]) -> Iterator[Finding]:
    for result in context.use(SKILLS):
        for skill in result.value:
            yield from skill_broken(skill)


CHECK_SKILLS = Check(
    "skills", _check, [Kind("skill_broken", SkillFacts, rank=190)], [SKILLS], Section
)
