"""One thing that needs attention."""

import hashlib
from collections.abc import Iterable
from typing import get_args

from hermes_watch.findings.facts import Facts
from hermes_watch.model import Model, Time
from hermes_watch.settings import FindingKind, Severity

KINDS: tuple[FindingKind, ...] = get_args(FindingKind)
SEVERITIES: tuple[Severity, ...] = get_args(Severity)
MOST_ERROR_CHARS = 1000


class Finding(Model):
    id: str
    """The same for as long as its kind and its subject are, also after a restart."""
    kind: FindingKind
    severity: Severity
    profile: str | None
    """Null for one that concerns the whole home."""
    subject: str
    """The name of the job, file, model or process, or the id of the conversation."""
    message: str
    """An English sentence. It never quotes a transcript, a title or an error."""
    detail: str | None = None
    """The error or the title that goes with it."""
    facts: Facts
    """The evidence as values. Its type follows from `kind`."""
    since: Time | None = None
    """It has been so at least since then: by the evidence, or else since it was first seen."""
    link: str
    """The page with the evidence, without the base path."""
    fix: str
    """What to do, in English."""
    command: str | None = None
    """For a shell."""
    snoozed_until: Time | None = None
    """Null unless it is snoozed."""


def identify(kind: FindingKind, profile: str | None, key: str = "") -> str:
    return hashlib.blake2b(ascii((kind, profile, key)).encode(), digest_size=6).hexdigest()


def gravity(severity: Severity) -> int:
    """0 for info, 1 for a warning and 2 for critical."""
    return SEVERITIES.index(severity)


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
