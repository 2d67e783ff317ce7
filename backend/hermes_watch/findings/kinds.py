"""The kinds of finding, their facts and their thresholds, gathered from the features."""

from collections.abc import Collection, Iterable
from functools import reduce
from operator import attrgetter, or_
from typing import TYPE_CHECKING, Literal

from pydantic import Field, create_model

from hermes_watch.core import checks
from hermes_watch.core.checks import gravity
from hermes_watch.core.model import Model, Section
from hermes_watch.features import FEATURES
from hermes_watch.features.actions import ActionOffer
from hermes_watch.findings.config_edits import CONFIG_INVALID, CONFIG_NEEDS_RESTART
from hermes_watch.findings.unreadable import SOURCE_UNREADABLE

CHECKS = [check for feature in FEATURES for check in feature.checks]
_OWN_KINDS = SOURCE_UNREADABLE, CONFIG_INVALID, CONFIG_NEEDS_RESTART
_KINDS = sorted(
    {*_OWN_KINDS, *(kind for check in CHECKS for kind in check.kinds)}, key=attrgetter("rank")
)
KINDS = [kind.name for kind in _KINDS]
URGENT_KINDS = {kind.name for kind in _KINDS if kind.is_urgent}
_BY_NAME = {kind.name: kind for kind in _KINDS}

if TYPE_CHECKING:
    FindingKind = str
    Facts = Model
    _Limits = Section
else:
    FindingKind = Literal[*KINDS]
    Facts = reduce(or_, dict.fromkeys(kind.facts for kind in _KINDS))
    _sections = dict.fromkeys(check.limits for check in CHECKS if check.limits is not Section)
    _Limits = create_model("_Limits", __base__=tuple(_sections))


class Thresholds(_Limits):
    """The config's [findings] section."""

    ignore: list[FindingKind] = Field(default_factory=list)


class Finding(checks.Finding):
    kind: FindingKind
    facts: Facts = Field(description="The evidence as values. Its type follows from `kind`.")
    actions: list[ActionOffer] = Field(
        default_factory=list, description="Those that can mend it, under --allow-actions."
    )


def rank(finding: Finding) -> tuple[bool, int, int, str, str, str]:
    return (
        finding.snoozed_until is not None,
        -gravity(finding.severity),
        KINDS.index(finding.kind),
        finding.profile or "",
        finding.subject,
        finding.id,
    )


def awake(findings: Iterable[Finding]) -> list[Finding]:
    return [finding for finding in findings if finding.snoozed_until is None]


def is_explained(finding: Finding, findings: Collection[Finding]) -> bool:
    """Returns whether another finding names its cause, since one outage must not be told twice."""
    kind = _BY_NAME[finding.kind]
    return bool(kind.explained_by) and any(
        other.kind in kind.explained_by
        and other.profile in (None, finding.profile)
        and gravity(other.severity) >= gravity(finding.severity)
        and kind.is_about(finding, other)
        for other in findings
    )
