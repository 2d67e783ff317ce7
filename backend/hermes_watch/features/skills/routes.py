from typing import Annotated

from fastapi import HTTPException, Path, Query

from hermes_watch.core.paging import Page, PagingArg, profile_order
from hermes_watch.core.routing import CoreArg, ProfileArg, new_router
from hermes_watch.features.skills.collector import (
    SKILLS,
    Skill,
    SkillDetail,
    SkillStatus,
    with_text,
)

router = new_router("/api/skills")

_SkillId = Annotated[str, Path(description="A skill's `id`, or else its name.")]


class SkillPage(Page[Skill]):
    pass


@router.get("")
def list_skills(
    core: CoreArg,
    profile: ProfileArg,
    paging: PagingArg,
    status: Annotated[SkillStatus | None, Query(description="Only those with this status.")] = None,
) -> SkillPage:
    """Every skill on disk by name, those that Hermes does not load included."""
    found = core.gather(SKILLS, profile)
    skills = (s for skills in found.values for s in skills if status in (None, s.status))
    page = paging.cut(skills, lambda s: (s.name.casefold(), profile_order(s.profile), s.id))
    return SkillPage(**vars(page), problems=found.problems)


@router.get("/{skill_id:path}")
def get_skill(core: CoreArg, profile: ProfileArg, skill_id: _SkillId) -> SkillDetail:
    """One skill with its SKILL.md, found by its id or else by its name."""
    skills = [skill for skills in core.gather(SKILLS, profile).values for skill in skills]
    matches = [s for s in skills if s.id == skill_id] or [s for s in skills if s.name == skill_id]
    if not matches:
        raise HTTPException(404, "There is no such skill.")
    return with_text(matches[0])
