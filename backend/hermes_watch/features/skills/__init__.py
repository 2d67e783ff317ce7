"""This feature shows the skills on disk, and whether Hermes loads them."""

from hermes_watch.core.feature import Feature
from hermes_watch.features.skills import routes
from hermes_watch.features.skills.checks import CHECK_SKILLS
from hermes_watch.features.skills.collector import SKILLS, Skill

__all__ = ["FEATURE", "SKILLS", "Skill"]

FEATURE = Feature(
    "skills", collectors=[SKILLS], routers=[routes.router], checks=[CHECK_SKILLS], pages=["skills"]
)
