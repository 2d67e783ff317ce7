"""Raises findings for processes that grow, run short of descriptors, or that should have ended."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta

from pydantic import Field

from hermes_watch.core.checks import (
    Amount,
    Check,
    CheckContext,
    Finding,
    Kind,
    Percent,
    RepeatCount,
    identify,
)
from hermes_watch.core.model import Model, Section, time_of
from hermes_watch.core.wording import hermes, link, listed, plural, size
from hermes_watch.features.memwatch.collector import MEMWATCH
from hermes_watch.features.memwatch.process_tree import RunningProcess, process_tree
from hermes_watch.features.memwatch.sampler import Sampler
from hermes_watch.features.memwatch.summary import TraceSummary
from hermes_watch.features.memwatch.verdict import LEAKS
from hermes_watch.hermes.processes.commands import HERMES_ROLES, process_in_words
from hermes_watch.hermes.processes.headroom import Limit
from hermes_watch.hermes.processes.resources import descriptor_limit
from hermes_watch.units import HOUR_S

_CRITICAL_DESCRIPTOR_PERCENT = 95
_SETTLES_IN = timedelta(seconds=60)
# Nobody can talk to a process in one of these roles once its parent is gone.
_USELESS_AS_ORPHANS = ("mcp", "tui_backend")


class LeakFacts(Model):
    trace_id: str
    role: str | None
    name: str | None
    pid: int | None
    rss_kb: int
    growth_mb_per_hour: float
    runs_out_in_s: float | None
    runs_out_of: Limit | None
    verdict: str
    reason: str


class OrphanFacts(Model):
    pids: list[int]
    names: list[str]
    orphaned: int = Field(
        description="Those whose parent has exited. The rest are surplus copies of an MCP server."
    )
    rss_kb: int


class DescriptorFacts(Model):
    pid: int
    role: str
    name: str
    descriptors: int
    limit: int


class ProcessLimits(Section):
    leak_mb_per_hour: Amount = 5
    leak_critical_hours: Amount = 6
    orphan_mb: Amount = 200
    mcp_copies: RepeatCount = 3
    descriptor_percent: Percent = 80


def memory_leak(
    trace: TraceSummary, limits: ProcessLimits, since: float | None = None
) -> Iterator[Finding]:
    rate, left_s = trace.growth_mb_per_hour, trace.runs_out_in_s
    if not trace.live or trace.verdict not in LEAKS or rate is None:
        return
    is_soon = left_s is not None and left_s < limits.leak_critical_hours * HOUR_S
    if rate < limits.leak_mb_per_hour and not is_soon:
        return
    name, is_gateway = trace.name or trace.role or trace.id, trace.role == "gateway"
    who = re.sub("^the ", "The ", process_in_words(trace.role, name))
    yield Finding(
        id=identify("memory_leak", trace.profile, trace.id),
        kind="memory_leak",
        severity="critical" if is_soon else "warning",
        profile=trace.profile,
        subject=trace.role if trace.role and trace.role in HERMES_ROLES else name,
        message=f"{who} is growing by {rate:,.0f} MB an hour, "
        f"and holds {size(trace.last_kb * 1024)}.",
        detail=trace.verdict_reason,
        facts=LeakFacts(
            trace_id=trace.id,
            role=trace.role,
            name=trace.name,
            pid=trace.pid,
            rss_kb=trace.last_kb,
            growth_mb_per_hour=rate,
            runs_out_in_s=left_s,
            runs_out_of=trace.runs_out_of,
            verdict=trace.verdict,
            reason=trace.verdict_reason,
        ),
        since=time_of(since),
        link=link("processes", trace.id, of=trace.profile),
        fix="Restart it to get the memory back.",
        command=hermes(trace.profile, "gateway", "restart") if is_gateway else None,
    )


def orphan_processes(
    profile: str, processes: Sequence[RunningProcess], limits: ProcessLimits, now: datetime
) -> Iterator[Finding]:
    """A command can be left running on purpose, so orphaned commands count only once large."""
    settled = [p for p in processes if not p.started_at or now - p.started_at > _SETTLES_IN]
    orphans = [p for p in settled if p.orphaned]
    if sum(p.tree.rss_kb for p in orphans) < limits.orphan_mb * 1024:
        orphans = [p for p in orphans if p.role in _USELESS_AS_ORPHANS]
    copies = [
        p for p in processes if p.role == "mcp" and not p.orphaned and p.copies >= limits.mcp_copies
    ]
    # The newest copy is the one in use.
    in_use = {p.first_copy_pid: p for p in copies}.values()
    left = orphans + [p for p in copies if p not in in_use and p in settled]
    if not left:
        return
    pids, names = sorted(p.pid for p in left), sorted({p.name for p in left})
    rss_kb = sum(p.tree.rss_kb for p in left)
    roles = sorted({process_in_words(p.role, p.name) for p in left})
    yield Finding(
        id=identify("orphan_processes", profile),
        kind="orphan_processes",
        severity="warning",
        profile=profile,
        subject=listed(names),
        message=f"Hermes has left {plural(len(left), 'process', 'processes')} behind, "
        f"holding {size(rss_kb * 1024)}: {listed(roles)}.",
        facts=OrphanFacts(pids=pids, names=names, orphaned=len(orphans), rss_kb=rss_kb),
        link=link("processes", profile=profile),
        fix="End those that you did not mean to keep.",
        command=f"kill {' '.join(map(str, pids))}",
    )


def descriptors_high(
    process: RunningProcess, limit: int | None, limits: ProcessLimits
) -> Iterator[Finding]:
    used = process.own.descriptors
    if not used or not limit or used * 100 < limit * limits.descriptor_percent:
        return
    who = re.sub("^the ", "The ", process_in_words(process.role, process.name))
    is_gateway = process.role == "gateway"
    yield Finding(
        id=identify("descriptors_high", process.profile, str(process.pid)),
        kind="descriptors_high",
        severity="critical" if used * 100 >= limit * _CRITICAL_DESCRIPTOR_PERCENT else "warning",
        profile=process.profile,
        subject=process.role if process.role in HERMES_ROLES else process.name,
        message=f"{who} has {used:,} files and sockets open, of the {limit:,} that it may.",
        facts=DescriptorFacts(
            pid=process.pid, role=process.role, name=process.name, descriptors=used, limit=limit
        ),
        link=link("processes", profile=process.profile),
        fix="At the limit it can neither connect nor save. Restart it, and raise its limit on "
        "open files if this comes back.",
        command=hermes(process.profile, "gateway", "restart") if is_gateway else None,
    )


def _check(context: CheckContext[ProcessLimits]) -> Iterator[Finding]:
    [listing] = context.use(MEMWATCH)
    now, sampler = context.now.timestamp(), context.core.service(Sampler)
    context.problems += sampler.problems()
    for trace in listing.value.traces:
        if trace.judgement.verdict in LEAKS and trace.file.is_live(now):
            yield from memory_leak(
                trace.summary(now), context.limits, trace.judgement.growing_since
            )
    tree = process_tree(sampler.running(), ())
    for process in tree:
        yield from descriptors_high(process, descriptor_limit(process.pid), context.limits)
    for profile in {process.profile for process in tree if process.profile}:
        own = [process for process in tree if process.profile == profile]
        yield from orphan_processes(profile, own, context.limits, context.now)


CHECK_PROCESSES = Check(
    "processes",
    _check,
    [
        Kind("memory_leak", LeakFacts, rank=90),
        Kind("orphan_processes", OrphanFacts, rank=160),
        Kind("descriptors_high", DescriptorFacts, rank=88),
    ],
    uses=[MEMWATCH],
    limits=ProcessLimits,
    least_gap_s=10,
)
