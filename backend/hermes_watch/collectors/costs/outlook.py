"""What is being spent now, where the month is heading, and what cron jobs will cost."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import Literal

from hermes_watch.analysis.costs import budgets
from hermes_watch.analysis.costs.standings import Standing, Standings
from hermes_watch.analysis.tally import Usage
from hermes_watch.collectors.costs.account import Account, Priced
from hermes_watch.collectors.costs.books import Run
from hermes_watch.collectors.cron.jobs import CronJob
from hermes_watch.model import Model
from hermes_watch.settings import Budgets
from hermes_watch.units import DAY_S, HOUR_S

RECENT_RUNS = 30


class Outlook(Model):
    last_hour: Usage
    today: Usage
    month: Usage
    """The calendar month so far."""
    burn_usd_per_hour: float | None
    """The cost of the last 60 minutes."""
    pace_usd_per_day: float | None
    """The mean of the last 7 days, or of fewer where usage began later."""
    projected_today_usd: float | None
    projected_month_usd: float | None
    """The month so far, and the rest of it at that pace."""
    leaves_out_unpriced: bool
    """Whether the projections rest on usage of which some has no price."""


class Budget(Model):
    """It is a warning, over all profiles. Nothing here can stop Hermes from spending."""

    period: Literal["day", "month"]
    limit_usd: float
    spent_usd: float | None
    projected_usd: float | None
    state: budgets.BudgetState
    leaves_out_unpriced: bool
    """Whether some usage has no price, so that more may be spent."""


class JobCost(Model):
    id: str
    profile: str
    name: str
    overall: Usage
    """Of all its runs that we know of, with their subagents."""
    runs: int | None
    """Those that had a session."""
    recent: Usage
    """Of its latest 30 runs."""
    per_run_usd: float | None
    """The mean of those."""
    runs_per_month: float | None
    projected_month_usd: float | None
    """For 30 days on its schedule."""


def outlook(account: Account, now: float) -> Outlook:
    def since(start: float, end: float) -> Usage:
        return replace(account, since=start, until=end).total()

    day, month = budgets.day_and_month(now, account.zone)
    pace_days = budgets.pace_days(_first_use(account), now)
    # A writer's clock can be a little ahead of ours.
    soon = now + 60
    last_hour, recent = since(now - HOUR_S, soon), since(now - budgets.PACE_DAYS * DAY_S, soon)
    today, this_month = since(*day), since(*month)
    pace = None if recent.cost_usd is None else round(recent.cost_usd / pace_days, 10)
    return Outlook(
        last_hour=last_hour,
        today=today,
        month=this_month,
        burn_usd_per_hour=last_hour.cost_usd,
        pace_usd_per_day=pace,
        projected_today_usd=budgets.project(today.cost_usd, pace, now, day.end),
        projected_month_usd=budgets.project(this_month.cost_usd, pace, now, month.end),
        leaves_out_unpriced=_has_unpriced(recent) or _has_unpriced(this_month),
    )


def check_budgets(limits: Budgets, whole: Outlook) -> Iterator[Budget]:
    periods: list[tuple[Literal["day", "month"], float | None, Usage, float | None]] = [
        ("day", limits.daily_usd, whole.today, whole.projected_today_usd),
        ("month", limits.monthly_usd, whole.month, whole.projected_month_usd),
    ]
    for period, limit, spent, projected in periods:
        if limit:
            yield Budget(
                period=period,
                limit_usd=limit,
                spent_usd=spent.cost_usd,
                projected_usd=projected,
                state=budgets.budget_state(
                    limit, limits.warn_at_percent, spent.cost_usd, projected
                ),
                leaves_out_unpriced=_has_unpriced(spent),
            )


def job_costs(account: Account, jobs: Sequence[CronJob]) -> Iterator[JobCost]:
    """`account` and `jobs` are of one profile."""
    [profile] = account.profiles
    runs, groups = profile.value.runs, {group.key: group for group in account.groups("cron_job")}

    def usage(priced: Iterator[Priced]) -> Usage:
        return Usage(**account.tally(priced)) if account.is_known else Usage()

    with account.standings() as standings:
        latest_runs = {job: _latest(own, standings) for job, own in runs.items()}
    for job in jobs:
        if job.id is None:
            continue
        known, latest = runs.get(job.id, ()), latest_runs.get(job.id, [])
        recent = usage(p for run in latest if run for p in account.conversation(run).usage())
        per_run = 0.0 if job.script_only else None
        if latest and recent.cost_usd is not None and not job.script_only:
            per_run = round(recent.cost_usd / len(latest), 10)
        projected = 0.0 if job.runs_per_month == 0 else None
        if per_run is not None and job.runs_per_month is not None:
            projected = round(per_run * job.runs_per_month, 10)
        yield JobCost(
            id=job.id,
            profile=job.profile,
            name=job.name,
            overall=usage(groups[job.id].usage() if job.id in groups else iter(())),
            runs=len(known) if account.is_known else None,
            recent=recent,
            per_run_usd=per_run,
            runs_per_month=job.runs_per_month,
            projected_month_usd=projected,
        )


def _latest(runs: Sequence[Run], standings: Standings) -> list[Standing | None]:
    """None for a run that used nothing."""
    counted = (run for run in reversed(runs) if run.is_counted or run.id in standings.by_key)
    return [standings.by_key.get(run.id) for run in islice(counted, RECENT_RUNS)]


def _first_use(account: Account) -> float | None:
    firsts = []
    for profile in account.profiles:
        days = profile.value.days
        if (first := min((number for number in days if number), default=None)) is not None:
            firsts += [entry.at for entry in days[first].entries() if entry.at]
    return min(firsts, default=None)


def _has_unpriced(usage: Usage) -> bool:
    return bool(usage.unpriced_tokens or usage.partly_priced_tokens)
