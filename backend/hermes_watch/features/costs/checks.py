"""Spend that is unusual, over its budget, or unknown."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import UTC, datetime
from typing import Literal

from pydantic import Field

from hermes_watch.core.checks import (
    Amount,
    Check,
    CheckContext,
    Finding,
    Kind,
    Severity,
    TokenCount,
    Unchecked,
    identify,
)
from hermes_watch.core.core import Core
from hermes_watch.core.model import Model, Section, time_of
from hermes_watch.core.wording import dollars, hermes, link, listed
from hermes_watch.features.costs.change import Comparison, CostChange
from hermes_watch.features.costs.collector import COSTS
from hermes_watch.features.costs.outlook import Budget, Span, check_budgets, outlook, reached_at
from hermes_watch.features.costs.report import querying_costs
from hermes_watch.features.costs.totals import CostTotals, quantile
from hermes_watch.features.machines import MACHINES
from hermes_watch.units import DAY_S, HOUR_S

STEP_S = 300
HISTORY_DAYS = 15
UNPRICED_DAYS = 7
_FEWEST_PERIODS = 3
# A runaway's own first hours must not become what is usual.
_LEAST_GAP_S = 6 * HOUR_S


class SpikeFacts(Model):
    hours: int
    spent_usd: float
    usual_usd: float = Field(
        description="The 90th percentile of such periods, among those with any spend."
    )
    cause: CostChange | None = Field(description="What adds most to that usual period's cost.")


class BudgetFacts(Model):
    period: Literal["day", "month"]
    state: Literal["on_course_to_exceed", "near", "exceeded"]
    limit_usd: float
    spent_usd: float
    projected_usd: float | None
    leaves_out_unpriced: bool
    machines: list[str] = Field(default_factory=list, description="Others that it covers too.")
    missing_machines: list[str] = Field(default_factory=list)


class UnpricedFacts(Model):
    model: str
    unpriced_tokens: int
    days: int


class SpendLimits(Section):
    spike_factor: Amount = 3
    spike_hour_usd: Amount = 2
    spike_day_usd: Amount = 10
    unpriced_tokens: TokenCount = 1_000_000


def spend_spike(
    core: Core, profile: str, spend: Mapping[float, float], limits: SpendLimits, now: float
) -> Iterator[Finding]:
    """`spend` is in dollars, by the start of each five minutes."""
    for hours, least_usd in (1, limits.spike_hour_usd), (24, limits.spike_day_usd):
        span_s = hours * HOUR_S
        recent = {at: usd for at, usd in spend.items() if usd and at + STEP_S > now - span_s}
        if (spent := sum(recent.values())) < least_usd:
            continue
        found = _usual(spend, span_s, now - max(span_s, _LEAST_GAP_S))
        if found is None or spent < found[0] * limits.spike_factor:
            continue
        usual, usual_period = found
        cause = _largest_cause(core, profile, usual_period, (min(recent), max(recent) + STEP_S))
        period, unit = ("hour", "hour") if hours == 1 else ("24 hours", "day")
        start = datetime.fromtimestamp(min(recent), UTC)
        yield Finding(
            id=identify("spend_spike", profile),
            kind="spend_spike",
            severity="warning",
            profile=profile,
            subject="spend",
            message=f"{dollars(spent)} was spent in the last {period}, "
            f"and a busy {unit} usually costs {dollars(usual)}."
            + (f" {cause.message}" if cause else ""),
            facts=SpikeFacts(
                hours=hours, spent_usd=round(spent, 6), usual_usd=round(usual, 6), cause=cause
            ),
            since=start,
            link=link("costs", by="conversation", since=start.isoformat(), profile=profile),
            fix="See which conversation spent it, and stop it if it is running away.",
        )
        return


def _usual(spend: Mapping[float, float], span_s: float, until: float) -> tuple[float, Span] | None:
    """Returns what a busy period costs, and one that cost so much."""
    periods: dict[float, float] = defaultdict(float)
    for at, usd in spend.items():
        if usd and at + STEP_S <= until:
            periods[at // span_s] += usd
    if len(periods) < _FEWEST_PERIODS:
        return None
    usual = quantile(Counter(periods.values()), 0.9)
    start = max(number for number, usd in periods.items() if usd == usual) * span_s
    return usual, Span(start, min(start + span_s, until // STEP_S * STEP_S))


def _largest_cause(
    core: Core, profile: str, usual: Span, spike: tuple[float, float]
) -> CostChange | None:
    with querying_costs(core, profile, grouped_by=("project", "cron_job")) as query:
        comparison = Comparison(query, query.totals.during(*usual), query.totals.during(*spike))
        largest = max(comparison.parts, key=lambda part: part.usd, default=None)
        return CostChange(**comparison.fields(largest)) if largest else None


def over_budget(budget: Budget, since: float | None) -> Iterator[Finding]:
    spent, state = budget.spent_usd, budget.state
    if spent is None or state == "ok" or state == "unknown":
        return
    outcomes: dict[str, tuple[Severity, str]] = {
        "exceeded": ("critical", "is exceeded"),
        "near": ("warning", "is nearly spent"),
        "on_course_to_exceed": ("info", "is on course to be exceeded"),
    }
    severity, predicate = outcomes[state]
    name = "daily" if budget.period == "day" else "monthly"
    is_more = budget.leaves_out_unpriced or bool(budget.missing_machines)
    where = f" on {len(budget.machines) + 1} machines" if budget.machines else ""
    yield Finding(
        id=identify("over_budget", None, budget.period),
        kind="over_budget",
        severity=severity,
        profile=None,
        subject=name,
        message=f"The {name} budget {predicate}: {'at least ' * is_more}"
        f"{dollars(spent)} of {dollars(budget.limit_usd)}{where}.",
        facts=BudgetFacts(**dict(budget)),
        since=time_of(since),
        link=link("" if budget.machines else "costs"),
        fix="Nothing here stops Hermes from spending. Pause jobs, or choose a cheaper model.",
        command=hermes(None, "model"),
    )


def unpriced_usage(
    model: str, tokens: int, has_budget: bool, limits: SpendLimits
) -> Iterator[Finding]:
    """It matters more with a budget, which cannot count it."""
    if tokens >= limits.unpriced_tokens:
        yield Finding(
            id=identify("unpriced_usage", None, model),
            kind="unpriced_usage",
            severity="warning" if has_budget else "info",
            profile=None,
            subject=model,
            message=f"{model} has no price, so costs leave out its {tokens:,} tokens "
            f"of the last {UNPRICED_DAYS} days.",
            facts=UnpricedFacts(model=model, unpriced_tokens=tokens, days=UNPRICED_DAYS),
            link=link("costs", model=model),
            fix="Give its rates under [prices] in the config: 0 for a local model.",
        )


def _check_spend(context: CheckContext[SpendLimits]) -> Iterator[Finding]:
    core, now, results = context.core, context.now.timestamp(), context.use(COSTS)
    today, zone, budgets = now - now % DAY_S, core.zone(None), core.settings.budgets
    deleted = core.identities.deleted()
    spend = {}
    with core.index.reading() as tables:
        for each in (each for each in results if each.profile.name not in deleted):
            recent = CostTotals(tables, [each], zone, since=today - HISTORY_DAYS * DAY_S)
            spend[each.profile.name] = recent.spend_in_steps(STEP_S)
        week = CostTotals(tables, results, zone, since=today - (UNPRICED_DAYS - 1) * DAY_S)
        has_budget = bool(budgets.daily_usd or budgets.monthly_usd)
        for (model, pricing), counters in week.sums(["model", "pricing"]):
            if model and pricing == "unpriced":
                yield from unpriced_usage(model, counters.total_tokens, has_budget, context.limits)
    for profile, steps in spend.items():
        yield from spend_spike(core, profile, steps, context.limits, now)


def _check_budgets(context: CheckContext[Section]) -> Iterator[Finding]:
    core, budgets = context.core, context.core.settings.budgets
    if not (budgets.daily_usd or budgets.monthly_usd):
        return
    zone, now = core.zone(None), context.now.timestamp()
    with core.index.reading() as tables:
        totals = CostTotals(tables, context.use(COSTS), zone, allows_partial=True)
        spent = outlook(totals, now)
    checked = list(check_budgets(core, spent, now))
    with core.index.reading() as tables:
        totals = replace(totals, tables=tables)
        times = [reached_at(each, budgets.warn_at_percent, totals, now) for each in checked]
    if missing := checked[0].missing_machines:
        message = f"The budgets lack some of the spend of {listed(missing)}."
        context.unchecked.append(
            Unchecked(reason="partial_sum", kinds=["over_budget"], message=message)
        )
    for budget, since in zip(checked, times, strict=True):
        if not totals.scans:
            yield from over_budget(budget, since)
        elif budget.state == "exceeded":
            # What is still to be counted can only add to it, so it is "at least" this much.
            yield from over_budget(budget.model_copy(update={"leaves_out_unpriced": True}), since)


CHECK_SPEND = Check(
    "spend",
    _check_spend,
    [Kind("spend_spike", SpikeFacts, rank=70), Kind("unpriced_usage", UnpricedFacts, rank=200)],
    uses=[COSTS],
    limits=SpendLimits,
    least_gap_s=5,
)
CHECK_BUDGETS = Check(
    "budgets",
    _check_budgets,
    [Kind("over_budget", BudgetFacts, rank=80)],
    uses=[COSTS, MACHINES],
    limits=Section,
    least_gap_s=5,
    accepts_partial=True,
)
