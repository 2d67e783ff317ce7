"""The list of savings, over the profiles that were asked for."""

import time
from collections.abc import Iterator
from typing import Any

from pydantic import Field

from hermes_watch.core.collector import Collector
from hermes_watch.core.core import Core
from hermes_watch.core.model import Time, time_of
from hermes_watch.core.paging import Page, Paging
from hermes_watch.core.periods import Period
from hermes_watch.features.activity import ACTIVITY
from hermes_watch.features.bill.cheaper_calls import (
    costly_side_tasks,
    poor_cache_use,
    short_cache_life,
    silent_jobs,
)
from hermes_watch.features.bill.fewer_tools import unused_tools
from hermes_watch.features.bill.lighter_prompts import (
    large_context_files,
    long_conversations,
    unused_skills,
)
from hermes_watch.features.bill.proposal import Advice
from hermes_watch.features.bill.ranking import rank
from hermes_watch.features.bill.spending import SilentRuns, Spending
from hermes_watch.features.conversations import querying_conversations
from hermes_watch.features.costs import COSTS, MONTH_DAYS, Scanned, typical_month
from hermes_watch.features.cron import CRON_RECORDS, JOINED_JOBS, CronRecords
from hermes_watch.features.skills import SKILLS
from hermes_watch.hermes.config import config_or_defaults
from hermes_watch.hermes.home import Profile

_RULES = (
    unused_tools, large_context_files, unused_skills, long_conversations, silent_jobs,
    short_cache_life, poor_cache_use, costly_side_tasks,
)  # fmt: skip
_RECENT_RUNS, _FEWEST_RUNS = 50, 4


class Saving(Advice):
    profile: str
    monthly_usd: float | None = Field(
        description="For 30 days like the period, once the larger savings are made, so that the "
        "items add up. Null where none of the usage has a cost."
    )
    monthly_alone_usd: float | None = Field(description="If this were the only change.")
    monthly_included_tokens: int = Field(description="What it spares of a subscription.")
    monthly_unpriced_tokens: int = Field(description="What it spares of usage with no price.")


class SavingPage(Scanned, Page[Saving]):
    since: Time | None = Field(description="Null where no profile could be read.")
    until: Time | None
    monthly_usd: float | None = Field(description="All the savings together.")
    monthly_bill_usd: float | None = Field(description="What 30 days like the period cost.")


def find_savings(core: Core, profile: str | None, period: Period, paging: Paging) -> SavingPage:
    bounds, now, costs = period.bounds(core, profile), time.time(), core.gather(COSTS, profile)
    used: list[Collector[Any]] = [ACTIVITY, CRON_RECORDS, SKILLS]
    found = [core.gather(each, profile) for each in used]
    activity, records, skills = ({r.profile: r for r in each.profiles} for each in found)
    silent = {each: dict(_silent_runs(core, each, own.value)) for each, own in records.items()}
    savings, bills, shown = [], [], None
    with querying_conversations(core, profile, waits_for=None, with_costs=True) as query:
        for own in query.profiles:
            if not (own.totals and own.totals.is_known and own.profile in activity):
                continue
            shown, days = typical_month(own.totals.during(*bounds), now)
            months = days / MONTH_DAYS
            spending = Spending(
                *(shown, query, own, config_or_defaults(own.profile)),
                jobs=records[own.profile].value.jobs or {},
                skills=skills[own.profile].value,
                silent_runs=silent[own.profile],
                knows_tool_calls=all(
                    p.kind in ("missing", "unknown_version") for p in activity[own.profile].problems
                ),
            )
            proposals = [proposal for rule in _RULES for proposal in rule(spending)]
            savings += [
                Saving(
                    **dict(advice),
                    profile=own.profile.name,
                    monthly_usd=net.usd,
                    monthly_alone_usd=alone.usd,
                    monthly_included_tokens=net.included_tokens,
                    monthly_unpriced_tokens=net.unpriced_tokens,
                )
                for advice, net, alone in rank(proposals, spending.usage, months)
            ]
            if (usd := shown.total().cost_usd) is not None:
                bills.append(usd / months)
    scans = [each.scan for each in costs.values if each.scan]
    problems = [*costs.problems, *query.problems, *(p for each in found for p in each.problems)]
    return SavingPage(
        **vars(paging.cut(savings, _order)),
        partial=bool(scans),
        scans=scans,
        problems=list({(p.source, p.kind): p for p in reversed(problems)}.values()),
        since=time_of(max(shown.since or 0, 0)) if shown else None,
        until=time_of(max(shown.until or 0, 0)) if shown else None,
        monthly_usd=round(sum(each.monthly_usd or 0 for each in savings), 6) if bills else None,
        monthly_bill_usd=round(sum(bills), 6) if bills else None,
    )


def _order(saving: Saving) -> tuple[object, ...]:
    tokens = saving.monthly_included_tokens + saving.monthly_unpriced_tokens
    return (
        -(saving.monthly_usd or 0),
        -tokens,
        saving.profile,
        saving.kind,
        saving.subject,
        saving.link,
    )


def _silent_runs(
    core: Core, profile: Profile, records: CronRecords
) -> Iterator[tuple[str, SilentRuns]]:
    """Yields each job whose model mostly answers [SILENT]."""
    joined = None
    for job_id in (records.jobs or {}).keys() & records.outputs.keys():
        files = records.outputs[job_id].files
        recent = sorted(files)[-_RECENT_RUNS:]
        answers = {n: files[n].gist.result == "silent" for n in recent if files[n].gist.used_model}
        # A run that the script ended made no call, and shows that the job has been mended.
        is_mended = len(answers) < len(recent) and not any(map(answers.get, recent[-_FEWEST_RUNS:]))
        if is_mended or len(answers) < _FEWEST_RUNS or sum(answers.values()) * 2 <= len(answers):
            continue
        # Finding each output's conversation takes longer, so it is left to the jobs that need it.
        joined = joined or core.get(JOINED_JOBS, profile).value.jobs
        conversations = {
            run.session.id: answers[run.output.name]
            for run in (joined[job_id].runs if job_id in joined else ())
            if run.session and run.output and run.output.name in answers
        }
        yield job_id, SilentRuns(sum(answers.values()), len(answers), conversations)
