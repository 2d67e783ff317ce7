"""Gathers a period's digest: what broke and mended, spend, jobs, and what was learned."""

import time
from collections import Counter, defaultdict
from collections.abc import Sequence

from pydantic import Field

from hermes_watch.core.checks import Unchecked
from hermes_watch.core.core import Core
from hermes_watch.core.model import Model, Problem, Time, time_of
from hermes_watch.core.paging import MAX_LIMIT, Paging
from hermes_watch.core.periods import Period
from hermes_watch.features import events
from hermes_watch.features.costs import querying_costs
from hermes_watch.features.cron.routes import list_cron_runs
from hermes_watch.features.cron.runs import CronRun
from hermes_watch.features.events import AccountLine, account_of
from hermes_watch.features.history.changes import Change
from hermes_watch.features.history.routes import list_changes
from hermes_watch.features.sessions import Usage
from hermes_watch.findings.kinds import Finding, awake
from hermes_watch.findings.runner import CheckRunner
from hermes_watch.findings.timeline import recorded_span

_MOST_CHANGES = 200


class JobRuns(Model):
    profile: str
    name: str
    outcomes: dict[str, int] = Field(description="Runs by outcome. `undelivered` is one too.")


class Digest(Model):
    since: Time
    until: Time
    timezone: str
    findings: list[Finding] = Field(description="Those that are open now, and not snoozed.")
    snoozed: int
    unchecked: list[Unchecked]
    events: list[AccountLine] = Field(description="Without the changes to memory and skills.")
    recorded_since: Time | None = Field(description="When a server first recorded findings.")
    recorded_until: Time | None = Field(description="When one last did, to within ten minutes.")
    spend: Usage
    spend_before: Usage = Field(description="Of the equal period just before.")
    spend_by_model: dict[str, Usage] = Field(description="The costliest first.")
    jobs: list[JobRuns]
    learned: list[Change] = Field(description="Changes to memory and skills, newest first.")
    truncated: bool = Field(description="The period holds more events, runs or changes than this.")
    problems: list[Problem]


def digest_of(core: Core, profile: str | None, since: float, until: float) -> Digest:
    report = core.service(CheckRunner).check_now(profile)
    account = account_of(core, profile, since, until)
    period = Period(str(time_of(since)), str(time_of(until)), None)
    runs = list_cron_runs(core, profile, Paging(MAX_LIMIT, None), period)
    changes = list_changes(core, profile, Paging(_MOST_CHANGES, None), period)
    with querying_costs(core, profile, period) as costs:
        totals = costs.totals
        spend, before = totals.total(), totals.during(2 * since - until, since).total()
        models = sorted(totals.groups("model").values(), key=lambda group: -group.cost_usd)
        by_model = {group.key: totals.usage(group.usage()) for group in models}
    problems = report.problems + account.problems + runs.problems + costs.problems
    problems += changes.problems
    recorded_since, recorded_until = recorded_span(core) or (None, None)
    return Digest(
        since=time_of(since),
        until=time_of(until),
        timezone=str(totals.zone),
        findings=(findings := awake(report.findings)),
        snoozed=len(report.findings) - len(findings),
        unchecked=report.unchecked,
        events=[e for e in account.lines if e.kind not in ("memory_changed", "skill_changed")],
        recorded_since=time_of(recorded_since),
        recorded_until=time_of(recorded_until),
        spend=spend,
        spend_before=before,
        spend_by_model=by_model,
        jobs=_by_job(runs.items),
        learned=changes.items,
        truncated=bool(account.truncated or runs.next or changes.next),
        problems=list({(each.source, each.kind): each for each in problems}.values()),
    )


def digest_until_now(core: Core, profile: str | None, length_s: float) -> Digest:
    """This is for a command, in which no job runs by itself."""
    # Starts, changes and removals leave evidence, so they are known without a server.
    for job in events.FEATURE.jobs:
        job.run(core)
    now = time.time()
    return digest_of(core, profile, now - length_s, now)


def _by_job(runs: Sequence[CronRun]) -> list[JobRuns]:
    counts: dict[tuple[str, str, str], Counter[str]] = defaultdict(Counter)
    for run in runs:
        outcome = "undelivered" if run.delivery_failed and run.outcome == "ok" else run.outcome
        counts[run.profile, run.job_name or run.job_id, run.job_id][outcome] += (
            run.missed_count or 1
        )
    return [
        JobRuns(profile=profile, name=name, outcomes=dict(outcomes))
        for (profile, name, _), outcomes in sorted(counts.items())
    ]
