"""The finding for a source that cannot be read, whichever check has met it."""

from collections.abc import Iterator
from pathlib import PurePath

from hermes_watch.core.checks import Finding, Kind, Severity, identify
from hermes_watch.core.model import Model, Problem
from hermes_watch.core.wording import hermes, link
from hermes_watch.errors import ProblemKind

_VITAL_FILES = ("state.db", "jobs.json", "config.yaml")


class SourceFacts(Model):
    source: str
    problem: ProblemKind
    reason: str


SOURCE_UNREADABLE = Kind("source_unreadable", SourceFacts, rank=30)


def source_unreadable(problem: Problem) -> Iterator[Finding]:
    """A file that Hermes has yet to make is no fault, but a missing home is."""
    is_yet_to_be_made = problem.kind == "missing" and problem.profile and not problem.last_good_at
    if is_yet_to_be_made or problem.kind == "partial":
        return
    name = PurePath(problem.source).name
    needs_repair = name == "state.db" and problem.kind == "corrupt"
    fixes = {
        "corrupt": "Repair it, or restore it from a backup.",
        "missing": "Check the path and its mount.",
        "busy": "If this lasts, find the program that holds the lock.",
        "too_large": "Make it smaller.",
        "unknown_version": "Upgrade hermes-watch.",
        "stopped": "See the log of hermes-watch.",
    }
    yield Finding(
        id=identify("source_unreadable", None, problem.source),
        kind="source_unreadable",
        severity=_severity(problem, name),
        profile=problem.profile,
        subject=problem.source,
        message=f"{problem.source}: {problem.message}",
        facts=SourceFacts(source=problem.source, problem=problem.kind, reason=problem.message),
        link=link("system"),
        fix=fixes.get(problem.kind, "Check its permissions and the free space on its disk."),
        command=hermes(problem.profile, "sessions", "repair") if needs_repair else None,
    )


def _severity(problem: Problem, name: str) -> Severity:
    if problem.kind == "missing":
        return "critical"
    if name in _VITAL_FILES and problem.kind in ("corrupt", "unreadable"):
        return "critical"
    is_read_anyway = problem.kind == "unknown_version" and "schema version" in problem.message
    is_only_a_log = name.endswith((".log", ".jsonl")) and problem.kind != "unreadable"
    return "info" if is_read_anyway or is_only_a_log else "warning"
