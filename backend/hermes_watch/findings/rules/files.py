"""The home's files: memory, skills, the database, and whatever cannot be read."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import Literal

from hermes_watch.collectors.memory import MemoryStore
from hermes_watch.collectors.skills import Skill
from hermes_watch.findings.facts import DatabaseFacts, MemoryFacts, SkillFacts, SourceFacts
from hermes_watch.findings.finding import Finding, identify
from hermes_watch.findings.wording import hermes, link, size
from hermes_watch.model import time_of
from hermes_watch.problems import Problem
from hermes_watch.settings import Severity, Thresholds

_MB = 2**20
_VITAL_FILES = ("state.db", "jobs.json", "config.yaml")


@dataclass(frozen=True)
class DatabaseSize:
    profile: str
    size_bytes: int
    wal_bytes: int = 0
    free_bytes: int | None = None
    earlier: Sequence[tuple[float, int]] = ()
    """Times and sizes within the last day."""


def memory_full(store: MemoryStore, limits: Thresholds) -> Iterator[Finding]:
    chars, limit = store.chars, store.limit
    if not store.enabled or not chars or not limit or chars * 100 < limit * limits.memory_percent:
        return
    file, setting = f"{store.store.upper()}.md", f"memory.{store.store}_char_limit"
    yield Finding(
        id=identify("memory_full", store.profile, store.store),
        kind="memory_full",
        severity="warning",
        profile=store.profile,
        subject=file,
        message=f"{file} is {chars * 100 // limit}% full: {chars:,} of {limit:,} characters.",
        facts=MemoryFacts(store=store.store, chars=chars, limit=limit),
        since=store.modified_at,
        link=link("memory", profile=store.profile),
        fix="Ask the agent to consolidate it, or raise the limit.",
        command=hermes(store.profile, "config", "set", setting, str(max(chars, limit) * 3 // 2)),
    )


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


def database_growth(database: DatabaseSize, limits: Thresholds) -> Iterator[Finding]:
    profile, free = database.profile, database.free_bytes
    since, smallest = min(database.earlier, key=lambda s: (s[1], -s[0]), default=(None, None))
    grown = None if smallest is None else max(database.size_bytes - smallest, 0)
    cause: Literal["growth", "wal", "size"]
    fix = "Prune old sessions, then run `hermes sessions optimize` to give the space back."
    command = hermes(profile, "sessions", "prune", "--older-than", "30")
    if grown and grown >= limits.database_mb_per_day * _MB:
        cause = "growth"
        message = f"state.db grew by {size(grown)} within a day, to {size(database.size_bytes)}."
    elif database.wal_bytes >= limits.wal_mb * _MB:
        cause, since = "wal", None
        message = f"The write-ahead log of state.db has reached {size(database.wal_bytes)}."
        fix = "Close any program that keeps the database open, then restart the gateway."
        command = hermes(profile, "gateway", "restart")
    elif database.size_bytes >= limits.database_mb * _MB:
        cause, since = "size", None
        message = f"state.db has reached {size(database.size_bytes)}."
    else:
        return
    fills_the_disk = free is not None and free < (grown or 0)
    yield Finding(
        id=identify("database_growth", profile),
        kind="database_growth",
        severity="critical" if fills_the_disk else "warning",
        profile=profile,
        subject="state.db",
        message=message,
        facts=DatabaseFacts(
            cause=cause,
            size_bytes=database.size_bytes,
            wal_bytes=database.wal_bytes,
            grown_bytes=grown,
            free_bytes=free,
        ),
        since=time_of(since),
        link=link("system", profile=profile),
        fix=fix,
        command=command,
    )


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
