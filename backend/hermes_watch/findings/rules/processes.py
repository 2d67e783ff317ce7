"""Processes that grow, or that should have ended."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta

from hermes_watch.analysis.memwatch.verdict import LEAKS
from hermes_watch.collectors.memwatch.process_tree import RunningProcess
from hermes_watch.collectors.memwatch.summary import TraceSummary
from hermes_watch.findings.facts import LeakFacts, OrphanFacts
from hermes_watch.findings.finding import Finding, identify
from hermes_watch.findings.wording import hermes, link, listed, plural, size
from hermes_watch.settings import Thresholds
from hermes_watch.units import HOUR_S

_SETTLES_IN = timedelta(seconds=60)
# Nobody can talk to one of these once its parent is gone.
_SERVANTS = ("mcp", "tui_backend")


def memory_leak(trace: TraceSummary, limits: Thresholds) -> Iterator[Finding]:
    rate, left_s = trace.growth_mb_per_hour, trace.runs_out_in_s
    if not trace.live or trace.verdict not in LEAKS or rate is None:
        return
    is_soon = left_s is not None and left_s < limits.leak_critical_hours * HOUR_S
    if rate < limits.leak_mb_per_hour and not is_soon:
        return
    name, is_gateway = trace.name or trace.role or trace.id, trace.role == "gateway"
    yield Finding(
        id=identify("memory_leak", trace.profile, trace.id),
        kind="memory_leak",
        severity="critical" if is_soon else "warning",
        profile=trace.profile,
        subject=name,
        message=f"The process {name} is growing by {rate:,.0f} MB an hour, "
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
        link=link("processes", trace.id, of=trace.profile),
        fix="Restart it to get the memory back.",
        command=hermes(trace.profile, "gateway", "restart") if is_gateway else None,
    )


def orphan_processes(
    profile: str, processes: Sequence[RunningProcess], limits: Thresholds, now: datetime
) -> Iterator[Finding]:
    """A command can be left running on purpose, so those count only once they are large."""
    settled = [p for p in processes if not p.started_at or now - p.started_at > _SETTLES_IN]
    orphans = [p for p in settled if p.orphaned]
    if sum(p.tree.rss_kb for p in orphans) < limits.orphan_mb * 1024:
        orphans = [p for p in orphans if p.role in _SERVANTS]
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
    yield Finding(
        id=identify("orphan_processes", profile),
        kind="orphan_processes",
        severity="warning",
        profile=profile,
        subject=listed(names),
        message=f"Hermes has left {plural(len(left), 'process', 'processes')} behind, "
        f"holding {size(rss_kb * 1024)}: {listed(names)}.",
        facts=OrphanFacts(pids=pids, names=names, orphaned=len(orphans), rss_kb=rss_kb),
        link=link("processes", profile=profile),
        fix="End those that you did not mean to keep.",
        command=f"kill {' '.join(map(str, pids))}",
    )
