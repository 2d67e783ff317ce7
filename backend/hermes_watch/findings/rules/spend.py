"""Spend that is unusual, over its budget, or unknown."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime

from hermes_watch.analysis.costs.days import quantile
from hermes_watch.collectors.costs.outlook import Budget
from hermes_watch.findings.facts import BudgetFacts, SpikeFacts, UnpricedFacts
from hermes_watch.findings.finding import Finding, identify
from hermes_watch.findings.wording import hermes, link
from hermes_watch.settings import Severity, Thresholds
from hermes_watch.units import HOUR_S

STEP_S = 300
HISTORY_DAYS = 15
UNPRICED_DAYS = 7
_FEWEST_PERIODS = 3
# A runaway's own first hours must not become what is usual.
_LEAST_GAP_S = 6 * HOUR_S


def spend_spike(
    profile: str, spend: Mapping[float, float], limits: Thresholds, now: float
) -> Iterator[Finding]:
    """`spend` is in dollars, by the start of each five minutes."""
    for hours, least_usd in (1, limits.spike_hour_usd), (24, limits.spike_day_usd):
        span_s = hours * HOUR_S
        recent = {at: usd for at, usd in spend.items() if usd and at + STEP_S > now - span_s}
        if (spent := sum(recent.values())) < least_usd:
            continue
        usual = _usual(spend, span_s, now - max(span_s, _LEAST_GAP_S))
        if usual is None or spent < usual * limits.spike_factor:
            continue
        period, unit = ("hour", "hour") if hours == 1 else ("24 hours", "day")
        start = datetime.fromtimestamp(min(recent), UTC)
        yield Finding(
            id=identify("spend_spike", profile),
            kind="spend_spike",
            severity="warning",
            profile=profile,
            subject="spend",
            message=f"${spent:,.2f} was spent in the last {period}, "
            f"and a busy {unit} usually costs ${usual:,.2f}.",
            facts=SpikeFacts(hours=hours, spent_usd=round(spent, 6), usual_usd=round(usual, 6)),
            since=start,
            link=link("costs", by="conversation", since=start.isoformat(), profile=profile),
            fix="See which conversation spent it, and stop it if it is running away.",
        )
        return


def _usual(spend: Mapping[float, float], span_s: float, until: float) -> float | None:
    periods: dict[float, float] = defaultdict(float)
    for at, usd in spend.items():
        if usd and at + STEP_S <= until:
            periods[at // span_s] += usd
    return quantile(Counter(periods.values()), 0.9) if len(periods) >= _FEWEST_PERIODS else None


def over_budget(budget: Budget) -> Iterator[Finding]:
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
    yield Finding(
        id=identify("over_budget", None, budget.period),
        kind="over_budget",
        severity=severity,
        profile=None,
        subject=name,
        message=f"The {name} budget {predicate}: {'at least ' * budget.leaves_out_unpriced}"
        f"${spent:,.2f} of ${budget.limit_usd:,.2f}.",
        facts=BudgetFacts(**dict(budget)),
        link=link("costs"),
        fix="Nothing here stops Hermes from spending. Pause jobs, or choose a cheaper model.",
        command=hermes(None, "model"),
    )


def unpriced_usage(
    model: str, tokens: int, has_budget: bool, limits: Thresholds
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
